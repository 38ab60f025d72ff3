// What does not change with the time: brakings, and the account of the data.

const LISTED = 500;

function limited(items, noun, file) {
  return items.length > LISTED && quiet(`The first ${LISTED} of ${counted(items.length, noun)}; ${file} has all.`);
}

function drawBrakings({ brakings }) {
  const derived = brakings.some((braking) => braking.derived);
  const table = timedTable(["Onset", "Kind", "Peak", "Impulse", "Style so far"], brakings.slice(0, LISTED), (braking) => [
    seconds(braking.onset),
    braking.emergency ? html("b", {}, "emergency") : "general",
    amount(braking.peak, braking.unit),
    amount(braking.impulse, `${braking.unit}·s`),
    styleChip(braking.style),
  ]);
  fill(byId("brakings"),
    html("h2", {}, "Ego brakings"),
    brakings.length
      ? [quiet(derived ? "Derived from deceleration, not from a brake signal." : "From the brake signal."), html("div", { class: "scroll" }, table)]
      : quiet("None found."),
    limited(brakings, "braking", "brake_events.csv"));
}

/** Each reader has its own kind of account, so any nesting of names and values is shown. */
function entries(value) {
  if (Array.isArray(value)) return value.map((item) => html("div", {}, entries(item)));
  if (value === null || typeof value !== "object") return value?.toLocaleString("en");
  const shown = Object.entries(value).map(([name, item]) => [words(name), entries(item)]);
  return shown.length ? pairs(shown) : "none";
}

function drawQuality(recording) {
  const failedFirst = report.inputs.toSorted((a, b) => ("error" in b) - ("error" in a));
  const notice = (text) => html("p", { class: "notice" }, text);
  const inputs = failedFirst.slice(0, LISTED).map(({ path, account, error }) => {
    const { notes = [], ...counts } = account ?? {};
    return [html("h3", {}, path), error ? notice(error) : entries(counts), notes.map((note) => quiet(note))];
  });
  fill(byId("quality"),
    html("h2", {}, "Data quality"),
    html("div", { class: "scroll" }, recording.warnings.map(notice), recording.notes.map((note) => html("p", {}, note)), inputs),
    limited(report.inputs, "input", "summary.json"));
}

function drawFacts(recording) {
  const { digest, frames, duration, snapshots, changes, decisions } = recording;
  const vehicles = Object.values(digest.styles).reduce((sum, count) => sum + count, 0);
  const facts = frames ? [seconds(duration), counted(frames, "frame"), counted(vehicles, "vehicle")] : ["no tracks"];
  fill(byId("facts"), [...facts, decisions.length ? counted(changes.length, "decision change") : "no ego"].join(" · "));
  fill(byId("legend"),
    Object.keys(report.colours).map((style) => filled(styleChip(style), { title: "Vehicles of this style when last seen" }, [
      `${report.symbols[style]} ${style} ${digest.styles[style] ?? 0}`,
    ])));
  const thinned = snapshots.length
    ? `To keep this page small, vehicles are drawn from ${snapshots.length.toLocaleString("en")} of ${counted(frames, "frame")} and glide between them.`
    : "The page has no room for this recording's vehicles; replay it with fewer others to see them.";
  fill(byId("thinning"), snapshots.length < frames && `${thinned} Every decision change is kept, and vehicles.csv has every frame.`);
}

function drawProblems() {
  const failed = report.inputs.filter((input) => "error" in input).length;
  fill(byId("problems"), failed > 0 && `${counted(failed, "input")} could not be replayed; see Data quality below.`);
}
