// What does not change with the time: brakings, and the account of the data.

const LISTED = 500;

function limited(items, noun, file) {
  return (
    items.length > LISTED &&
    quiet(`The first ${LISTED} of ${counted(items.length, noun)}; ${file} has all.`)
  );
}

function drawBrakings({ brakings }) {
  const derived = brakings.some((braking) => braking.derived);
  const table = timedTable(
    ["Onset", "Kind", "Peak", "Impulse", "Style so far"],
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
    limited(brakings, "braking", "brake_events.csv"),
  );
}

function accountTable({ format, rows, used, duplicate, dropped }) {
  const reasons = Object.entries(dropped).map(([reason, count]) => [`dropped: ${reason}`, count]);
  const counts = [
    [`read as ${format}`, rows],
    ["used", used],
    ["duplicate", duplicate],
    ...(reasons.length ? reasons : [["dropped", 0]]),
  ];
  return pairs(counts.map(([name, count]) => [name, count.toLocaleString("en")]));
}

function drawQuality(recording) {
  const failedFirst = report.inputs.toSorted((a, b) => ("error" in b) - ("error" in a));
  const notice = (text) => html("p", { class: "notice" }, text);
  const inputs = failedFirst
    .slice(0, LISTED)
    .map(({ path, account, error }) => [
      html("h3", {}, path),
      account ? [accountTable(account), account.notes.map(notice)] : notice(error),
    ]);
  fill(
    byId("quality"),
    html("h2", {}, "Data quality"),
    html(
      "div",
      { class: "scroll" },
      recording.warnings.map(notice),
      recording.notes.map((note) => html("p", {}, note)),
      inputs,
    ),
    limited(report.inputs, "input", "summary.json"),
  );
}

function drawFacts(recording) {
  const { digest, frames, duration, snapshots, changes, decisions } = recording;
  const vehicles = Object.values(digest.styles).reduce((sum, count) => sum + count, 0);
  const facts = frames
    ? [seconds(duration), counted(frames, "frame"), counted(vehicles, "vehicle")]
    : ["no tracks"];
  fill(
    byId("facts"),
    [...facts, decisions.length ? counted(changes.length, "decision change") : "no ego"].join(
      " · ",
    ),
  );
  fill(
    byId("legend"),
    Object.keys(report.colours).map((style) => styleChip(style, ` ${digest.styles[style] ?? 0}`)),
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

function drawProblems() {
  const failed = report.inputs.filter((input) => "error" in input).length;
  fill(
    byId("problems"),
    failed > 0 && `${counted(failed, "input")} could not be replayed; see Data quality below.`,
  );
}
