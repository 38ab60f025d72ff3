// What does not change with the time: brakings, and the account of the data.

const LISTED = 500;

function drawBrakings({ brakings }) {
  const derived = brakings.some((braking) => braking.derived);
  const table = timedTable(
    ["onset", "emergency", "peak", "impulse", "braking_style"],
    brakings.slice(0, LISTED),
    (braking) => [
      seconds(braking.onset),
      braking.emergency ? html("b", {}, "emergency") : "general",
      amount(braking.peak, braking.unit),
      amount(braking.impulse, `${braking.unit}·s`),
      styleChip(braking.style),
    ],
  );
  fill(
    byId("brakings"),
    html("h2", {}, "Ego brakings"),
    brakings.length
      ? [
          quiet(
            derived
              ? "Derived from deceleration, not from a brake signal."
              : "From the brake signal.",
          ),
          html("div", { class: "scroll" }, table),
        ]
      : quiet("None found."),
    brakings.length > LISTED &&
      quiet(`The first ${LISTED} of ${whole(brakings.length)}; brake_events.csv has all.`),
  );
}

const accountRemarks = ({ dropped, notes }) => [
  ...Object.entries(dropped).map(([reason, count]) => `${whole(count)} dropped: ${reason}`),
  ...notes,
];

function drawQuality(recording) {
  // Earlier releases did not say which input a recording came from; the overview lists them all.
  const read = report.inputs.filter(({ account }) => account);
  const own = read.length === 1 ? read : read.filter(({ path }) => path === recording.input);
  const notice = (text) => html("p", { class: "notice" }, text);
  const accounts = own.map(({ path, account }) => {
    const counts = { ...account, dropped: total(account.dropped) };
    const keys = ["format", "rows", "used", "duplicate", "dropped"];
    return [
      html("h3", {}, path),
      pairs(keys.map((key) => [key, written(key, counts[key])])),
      accountRemarks(account).map(notice),
    ];
  });
  fill(
    byId("quality"),
    html("h2", {}, "Data quality"),
    recording.warnings.map(notice),
    recording.notes.map((note) => html("p", {}, note)),
    accounts,
  );
}

function drawFacts(recording) {
  const { digest, frames, duration, snapshots, changes, decisions } = recording;
  const facts = [
    term("span", seconds(duration)),
    term("frames", counted(frames, "frame")),
    term("vehicles", counted(total(digest.styles), "vehicle")),
    decisions.length ? term("changes", counted(changes.length, "decision change")) : "no ego",
  ];
  fill(
    byId("facts"),
    report.recordings.length === 1 && html("b", {}, `${recording.name} · `),
    frames ? dotted(facts) : "no tracks",
  );
  const thinned = snapshots.length
    ? `To keep this page small, vehicles are drawn from ${snapshots.length.toLocaleString("en")} of ${counted(frames, "frame")} and glide between them.`
    : "The page has no room for this recording's vehicles; replay it with fewer others to see them.";
  fill(
    byId("thinning"),
    snapshots.length < frames &&
      `${thinned} Every decision change is kept, and vehicles.csv has every frame.`,
  );
}

const failedInputs = report.inputs.filter((input) => "error" in input).length;

function drawProblems() {
  fill(
    byId("problems"),
    failedInputs > 0 &&
      `${counted(failedInputs, "input")} could not be replayed; see Inputs below.`,
  );
}
