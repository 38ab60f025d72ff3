// The decision and the vehicle of the moment.

const ROLES = ["front", "rear"];
const MANNERS = {
  aggressive: "more aggressively than",
  ordinary: "much like",
  conservative: "more cautiously than",
};

const vehicleLink = (id) => html("button", { class: "link", "data-vehicle": id }, `vehicle ${id}`);
const timeLink = ({ time }) => html("button", { class: "link", "data-time": time }, seconds(time));
const seenBetween = (items) => [
  " It is seen between ",
  timeLink(items[0]),
  " and ",
  timeLink(items.at(-1)),
  ".",
];

/** `row` is one of vehicles.csv or drivers.csv. */
function driverSentence(row, watched) {
  const { vehicle_id: id, style, preferred_headway: headway } = row;
  if (row.kind === "obstacle") return `Object ${id} is an obstacle, and has no driver.`;
  const time = written("time_observed", watched);
  if (style === "unknown") return `We cannot tell how vehicle ${id} drives after ${time} of data.`;
  const chance = row[`p_${style}`];
  const sure = chance >= 0.85 ? "sure" : chance >= 0.6 ? "fairly sure" : "not sure";
  const habit =
    headway !== null && report.traitsObserved ? `, at a headway of ${TIME(headway)}` : "";
  return `Vehicle ${id} drives ${MANNERS[style]} the traffic around it${habit}; we are ${sure} (${percent(chance)}) after watching for ${time}.`;
}

/** The lane change of this vehicle that is nearest in time. */
function drawCrossing(recording, id, time) {
  const table = tables.lane_changes;
  const [change] = (table?.where("vehicle_id", id) ?? [])
    .filter((row) => table.cell.recording(row) === recording.key)
    .map((row) => table.row(row))
    .sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time));
  if (!change) return fill(byId("crossing"));
  const { follower_id: follower, guard_reason: reason, guard_vehicle_id: cause } = change;
  const verdict = permission({ permitted: change.guard_permitted });
  return fill(
    byId("crossing"),
    `Vehicle ${id} crosses to the ${change.side} at `,
    timeLink(change),
    follower !== null && [`, ${METRES(change.follower_gap)} ahead of `, vehicleLink(follower)],
    reason && [". The ", term("guard"), " says ", toneChip(verdict), explained(reason)],
    cause !== null && [" (", vehicleLink(cause), ")"],
  );
}

/** The vehicles of each style on the road now, and why some have none. */
function drawLegend(vehicles) {
  const drivers = vehicles.filter(({ kind }) => kind !== "obstacle");
  const styles = groupBy(drivers, ({ style }) => style);
  fill(
    byId("legend"),
    Object.keys(report.colours).map((style) =>
      term("on_road", styleChip(style, ` ${styles.get(style)?.length ?? 0}`)),
    ),
    html(
      "span",
      { class: "quiet" },
      styles.has("unknown") && "Grey: too new to judge. ",
      term("chosen_gap", "Green: chosen gap"),
      ". ",
      term("s_in_5s", "Outline: place in 5 s"),
      ".",
    ),
  );
}

function gapText({ gap, required_gap: required, style_share: share }) {
  if (gap === null || required === null) return "";
  return [
    [labelled("gap", gap), ", ", labelled("required_gap", required)],
    share > 0 && [`, ${percent(share)} of it `, term("style_share")],
  ];
}

function chosenGap({ signal, gap_leader_id: leader, gap_follower_id: follower }) {
  const ends = [
    leader != null && [" behind ", vehicleLink(leader)],
    leader != null && follower != null && " and",
    follower != null && [" ahead of ", vehicleLink(follower)],
  ].filter(Boolean);
  const parts = [
    signal && `Signalling ${signal}. `,
    ends.length > 0 && ["The ", term("chosen_gap"), " is", ends, "."],
  ].filter(Boolean);
  return parts.length > 0 && html("p", { id: "chosen-gap" }, parts);
}

function drawDecision(recording, decision, vehicles) {
  if (!decision) {
    const { decisions } = recording;
    const why = decisions.length
      ? ["The ego is not on the road now.", seenBetween(decisions)]
      : "This recording has no ego, so there are no decisions.";
    return fill(byId("decision"), quiet(why));
  }
  const verdict = (id, key, chip, found, more) => {
    const style = vehicles.find((vehicle) => vehicle.id === found.vehicle_id)?.style;
    return html(
      "div",
      { id },
      html("p", {}, html("b", {}, term(key)), toneChip(chip), explained(found.reason)),
      found.vehicle_id !== null &&
        html(
          "p",
          {},
          vehicleLink(found.vehicle_id),
          " ",
          style && styleChip(style),
          gapText(found),
        ),
      more,
    );
  };
  const sides = SIDES.map((side) => {
    const found = sideOf(decision, side);
    return verdict(side, side, permission(found), found);
  });
  return fill(
    byId("decision"),
    quiet(
      dotted([
        `Decision at ${seconds(decision.time)}`,
        [term("ego_id"), ": ", vehicleLink(decision.ego_id)],
        term("mode", `${decision.mode} mode`),
        ...["target_lane", "target_speed"].map((key) => labelled(key, decision[key])),
      ]),
    ),
    verdict("advice", "action", decision.action, decision, chosenGap(decision)),
    sides,
  );
}

function drawVehicle(recording, id, vehicle, isEgo, width) {
  const history = id === null ? [] : recording.history(id);
  byId("vehicle").hidden = !vehicle;
  if (!vehicle) {
    const absent = [`Vehicle ${id} is not on the road now.`, history[0] && seenBetween(history)];
    return fill(byId("driver"), id === null ? "Click a vehicle to see how it drives." : absent);
  }
  const row = tables.vehicles.row(vehicle.row);
  fill(byId("driver"), styleChip(row.style), driverSentence(row, row.time_observed));
  // Results of an earlier release lack some columns.
  const listed = (keys, write = (key) => written(key, row[key])) =>
    keys.filter((key) => key in row).map((key) => [key, write(key)]);
  const spread = (key, value) =>
    `${written(key, value).split("\u00a0")[0]} ± ${written(key, row[`${key}_sd`])}`;
  const judged = (key) => (row.style === "unknown" ? "not observed" : written(key, row[key]));
  const groups = {
    Style: [
      ...listed(["p_aggressive", "p_ordinary", "p_conservative", "aggressiveness"], judged),
      ...listed(["front_tendency", "rear_tendency", "time_observed"]),
    ],
    [report.traitsObserved ? "Traits" : "Traits, partly assumed"]: listed(
      Object.keys(GLOSSARY.Traits),
      (key) => (row[key] === null ? "not observed" : spread(key, row[key])),
    ),
    Motion: listed([
      ...["speed", "acceleration", "lateral_speed", "gap", "time_headway"],
      ...["time_to_collision", "deceleration_to_avoid_crash"],
    ]),
    Predictions: [
      ...listed(["s_in_5s"], (key) => (row[key] === null ? "–" : spread(key, row[key] - row.s))),
      ...listed([...(isEgo ? [] : ["p_yield"]), "p_change_left", "p_change_right"]),
    ],
  };
  const columns = Object.entries(groups).map(
    ([title, rows]) =>
      rows.length > 0 &&
      html(
        "div",
        {},
        html("h3", {}, title.startsWith("Traits") ? term("traits", title) : title),
        pairs(rows),
      ),
  );
  const primitives = ROLES.map((role) => `${role}_primitive`);
  return fill(
    byId("vehicle"),
    html("h2", {}, `Vehicle ${id} `, styleChip(row.style)),
    quiet(
      `At ${seconds(vehicle.seen)}: `,
      dotted([labelled("kind", row.kind), labelled("lane", row.lane)]),
      row.leader_id != null && [" · behind ", vehicleLink(row.leader_id)],
    ),
    html("div", { class: "columns" }, columns),
    historyChart(history, vehicle.seen, width, [
      ["aggressiveness", aggressivenessLine],
      ...primitives.map((key) => [key, primitiveStrip(key)]),
    ]),
  );
}

const HISTORY_LABELS = 130;
const HISTORY_POINTS = 400;

/** Rows of [term, drawing], over the part of the vehicle's history that is nearest to `now`. */
function historyChart(history, now, right, rows) {
  const first = Math.max(
    Math.min(lastAt(history, now) - HISTORY_POINTS / 2, history.length - HISTORY_POINTS),
    0,
  );
  const shown = history.slice(first, first + HISTORY_POINTS);
  const [from, to] = [shown[0].time, shown.at(-1).time];
  const x = scale(from, to, HISTORY_LABELS, right);
  const bottom = rows.length * 18;
  return svg(
    "svg",
    { height: bottom + 12, style: "margin-top:8px" },
    rows.map(([key, draw], k) =>
      svg("g", { transform: `translate(0 ${18 * k})` }, chartTerm(key, { y: 12 }), draw(shown, x)),
    ),
    svg("text", { x: HISTORY_LABELS, y: bottom + 10 }, seconds(from)),
    svg("text", { x: right, y: bottom + 10, "text-anchor": "end" }, seconds(to)),
    svg("path", { class: "cursor", d: `M${x(now)} 0v${bottom}` }),
  );
}

function aggressivenessLine(shown, x) {
  const { aggressiveness, style } = tables.vehicles.cell;
  const value = (row) => (style(row) === "unknown" ? null : aggressiveness(row));
  return [
    svg("rect", {
      x: HISTORY_LABELS,
      width: x(shown.at(-1).time) - HISTORY_LABELS,
      height: 16,
      fill: "#f2f4f7",
    }),
    curve(
      shown.map(({ row, time }) => (value(row) === null ? null : [x(time), 15 - 14 * value(row)])),
    ),
  ];
}

function primitiveStrip(column) {
  const state = tables.vehicles.cell[column];
  return (shown, x) => {
    const steps = shown.map((item, k) => ({ ...item, until: (shown[k + 1] ?? item).time }));
    const runs = spans(steps, ({ row }) => [state(row), state(row)]).filter(
      ({ label }) => label >= 0,
    );
    return runs.map(({ time, until, label }) => [
      svg("rect", {
        x: x(time),
        width: Math.max(x(until) - x(time) - 0.5, 0.5),
        height: 16,
        fill: `hsl(${label * 137} 35% 84%)`,
      }),
      x(until) - x(time) > 16 && svg("text", { class: "dark", x: x(time) + 2, y: 12 }, label),
    ]);
  };
}
