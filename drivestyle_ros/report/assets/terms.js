// Every number's name, unit and meaning. Keys are the tables' columns, where there is one.

const plain = (text) => text;
const measure =
  (unit, digits = 1) =>
  (value) =>
    amount(value, unit, digits);
const whole = (count) => count.toLocaleString("en");
const [METRES, SPEED, RATE] = [measure("m"), measure("m/s"), measure("m/s²")];
const [TIME, SCORE] = [measure("s"), measure("")];

// Under each heading, key: [label, how a value is written, meaning]
// prettier-ignore
const GLOSSARY = {
  Recordings: {
    recording: ["recording", plain, "One unbroken scene on one carriageway."],
    time: ["time", seconds, "Seconds since the recording's first frame."],
    span: ["length", TIME, "From the recording's first frame to its last."],
    frames: ["frames", whole, "The instants at which the vehicles were measured."],
    vehicles: ["vehicles", whole, "All that were seen, however briefly."],
    aggressive_share: ["aggressive", percent, "The share of aggressive drivers among those who had a style when last seen."],
    lane_changes: ["lane changes", whole, "Lane changes that were really made, whatever was advised. None can be seen where no lanes are known."],
    ego_id: ["ego", plain, "The vehicle that the advice is for."],
    advised: ["change advised", percent, "The share of the ego's frames in which the advice was not to keep the lane."],
    brakings: ["ego brakings", whole, "How often the ego's driver braked."],
    changes: ["decision changes", whole, "Frames in which the advice, a permission, a reason or the deciding vehicle changed."],
  },
  Drivers: {
    vehicle_id: ["vehicle", plain, "Its id in the input."],
    kind: ["kind", plain, "What sort of vehicle it is."],
    style: ["style", styleChip, "How it drives compared with the traffic around it. Among the drivers, the style held longest; at a lane change, the style beforehand."],
    on_road: ["on the road", whole, "The vehicles of each style that are on the road now. A style takes 2 s of valid data."],
    confidence: ["how sure", percent, "The probability of this style, averaged over the time judged."],
    p_aggressive: ["p(aggressive)", percent, "The probability that this driver is aggressive."],
    p_ordinary: ["p(ordinary)", percent, "The probability that this driver is ordinary."],
    p_conservative: ["p(conservative)", percent, "The probability that this driver is conservative."],
    aggressiveness: ["aggressiveness", measure("", 2), "From 0, the most conservative, to 1, the most aggressive. It is relative to the traffic around."],
    time_judged: ["judged for", TIME, "How long it had a style. A few seconds say little."],
    time_observed: ["watched for", TIME, "The seconds of valid data on this driver so far."],
    front_tendency: ["front tendency", SCORE, "How much it has lately swerved and braked, from 1 (calm) to 7. This matters to its follower."],
    rear_tendency: ["rear tendency", SCORE, "How fast and close it has lately followed, from 1 (calm) to 8. This matters to its leader."],
    front_primitive: ["front primitive", plain, "A numbered pattern of swerving and braking. The same number is the same pattern; a higher one is not worse."],
    rear_primitive: ["rear primitive", plain, "A numbered pattern of following. The same number is the same pattern; a higher one is not worse."],
  },
  Traits: {
    traits: ["traits", plain, "Each is given ± one standard deviation, or is not observed if the driver's own data say too little."],
    preferred_headway: ["preferred headway", measure("s", 2), "The time gap that it keeps to its leader, beyond the standstill gap."],
    desired_speed: ["desired speed", SPEED, "Its speed on an empty road."],
    usual_acceleration: ["usual acceleration", RATE, "How briskly it pulls away from rest."],
    usual_braking: ["usual braking", RATE, "The deceleration that it finds comfortable."],
    standstill_gap: ["standstill gap", METRES, "The room that it leaves in a queue, bumper to bumper."],
    closing_response: ["closing response", measure("1/s", 2), "Its deceleration for each m/s by which it closes on its leader."],
  },
  Motion: {
    lane: ["lane", (lane) => lane || "none", "Lane 1 is the leftmost."],
    speed: ["speed", SPEED, "Along the road, smoothed. 10 m/s is 36 km/h."],
    mean_speed: ["mean speed", SPEED, "Over its whole track. 10 m/s is 36 km/h."],
    acceleration: ["acceleration", RATE, "Along the road; negative when it brakes."],
    lateral_speed: ["lateral speed", SPEED, "Across the road; positive to the left."],
    gap: ["gap", METRES, "The free road between two vehicles, bumper to bumper; negative when they are side by side."],
    time_headway: ["time headway", TIME, "The time that its front needs to reach where its leader's front is now."],
    mean_time_headway: ["mean headway", TIME, "Its mean time headway while following, which is at under 3 s."],
    time_to_collision: ["time to collision", TIME, "Until it would hit its leader if neither changed speed. It has none unless it is closing, with no room to pass."],
    min_time_to_collision: ["least time to collision", TIME, "Its closest call with a leader. Under 3 s counts as critical."],
    deceleration_to_avoid_crash: ["braking needed", RATE, "The steady deceleration that would just avoid hitting its leader."],
  },
  Predictions: {
    s_in_5s: ["covers in 5 s", METRES, "The predicted distance, ± one standard deviation. On the road, an outline shows where the vehicle will then be relative to the one that the view follows."],
    p_yield: ["p(makes room)", percent, "The chance that it lets the ego in. This is assumed from its style until the ego asks."],
    p_change_left: ["p(changes left)", percent, "The chance that it crosses the left line within 3 s. Above 50 %, the road shows an arrow."],
    p_change_right: ["p(changes right)", percent, "The chance that it crosses the right line within 3 s. Above 50 %, the road shows an arrow."],
  },
  "Lane changes": {
    side: ["to the", plain, "The side, as its driver sees it."],
    duration: ["duration", TIME, "How long it moved sideways; empty if that was not seen whole."],
    leader_gap: ["gap ahead", METRES, "To its new leader, as its centre crossed the line."],
    follower_gap: ["gap behind", METRES, "To its new follower, as its centre crossed the line."],
    follower_time_gap: ["time gap behind", TIME, "The time that the new follower needs to cover the gap."],
    follower_style: ["follower", styleChip, "The new follower's style beforehand."],
    follower_braking: ["follower braked", RATE, "Its hardest second of braking, from 1 s before the crossing to 3 s after."],
    guard: ["guard", toneChip, "Whether the planner's safety check would have permitted this change as it began."],
  },
  Decisions: {
    action: ["advice", toneChip, "What the planner wants, among what is safe."],
    left: ["left lane", toneChip, "Whether a change to the left is safe now, wanted or not."],
    right: ["right lane", toneChip, "Whether a change to the right is safe now, wanted or not."],
    mode: ["mode", plain, "How briskly the ego is to drive: aggressive, normal or defensive."],
    target_lane: ["target lane", (lane) => lane || "none", "The lane that the advice leads to; 1 is the leftmost."],
    target_speed: ["target speed", SPEED, "The speed advised for one second from now."],
    required_gap: ["required", METRES, "The least gap that is safe. On the road it is the pale bar, and the gap is the white line."],
    style_share: ["for style", percent, "The part of the required gap that is owed to how this driver drives."],
    chosen_gap: ["chosen gap", plain, "The place in the next lane that the ego aims for; green on the road."],
  },
  Brakings: {
    onset: ["onset", seconds, "When the braking began. It is judged a moment later."],
    emergency: ["kind", plain, "A braking is an emergency if its peak or impulse reaches the vehicle's threshold."],
    peak: ["peak", plain, "The highest reading of the signal early in the braking."],
    impulse: ["impulse", plain, "The signal summed over the same time."],
    braking_style: ["style so far", styleChip, "The style of the ego's driver, known from the third braking on."],
  },
  Inputs: {
    path: ["input", plain, "The file or bag that was read."],
    format: ["read as", plain, "The format that was recognised."],
    rows: ["rows", whole, "The rows or messages that were read."],
    used: ["used", whole, "The rows that went into the results."],
    duplicate: ["duplicate", whole, "Rows that repeat another, and were left out."],
    dropped: ["dropped", whole, "Rows that could not be used."],
    remarks: ["remarks", plain, "Why rows were dropped, or the input failed."],
  },
};
const TERMS = Object.assign({}, ...Object.values(GLOSSARY));

const written = (key, value) => (value == null ? "–" : TERMS[key][1](value));

/** A term's label, or other `content`, with its meaning as a tooltip. */
const term = (key, content = TERMS[key][0]) => html("abbr", { title: TERMS[key][2] }, content);
const labelled = (key, value) => [term(key), " ", written(key, value)];

/** A label in a chart, likewise. */
const chartTerm = (key, attributes, text = TERMS[key][0]) =>
  svg("text", { class: "term", ...attributes }, text, svg("title", {}, TERMS[key][2]));

function drawGlossary() {
  const entry = ([label, , meaning]) => html("p", {}, html("b", {}, label), " ", meaning);
  fill(
    byId("terms"),
    Object.entries(GLOSSARY).map(([heading, terms]) => [
      html("h3", {}, heading),
      Object.values(terms).map(entry),
    ]),
  );
}
