// The decision and the vehicle of the moment.

const ROLES = { front: 7, rear: 8 }; // the highest tendency score in each

const vehicleLink = (id) => html("button", { class: "link", "data-vehicle": id }, `vehicle ${id}`);
const timeLink = ({ time }) => html("button", { class: "link", "data-time": time }, seconds(time));
const seenBetween = (items) => [
  " It is seen between ",
  timeLink(items[0]),
  " and ",
  timeLink(items.at(-1)),
  ".",
];

function gapText({ gap, required_gap: required, style_share: share }) {
  if (gap === null || required === null) return "";
  return `gap ${amount(gap, "m")}, required ${amount(required, "m")}${share ? `, ${percent(share)} of it for style` : ""}`;
}

function chosenGap({ signal, gap_leader_id: leader, gap_follower_id: follower }) {
  const parts = [
    signal && [`Signalling ${signal}. `],
    leader != null && ["The chosen gap is behind ", vehicleLink(leader), ". "],
    follower != null && ["The ego goes ahead of ", vehicleLink(follower), "."],
  ].filter(Boolean);
  return parts.length > 0 && html("p", { id: "chosen-gap" }, parts.flat());
}

function drawDecision(recording, decision, vehicles) {
  if (!decision) {
    const { decisions } = recording;
    const why = decisions.length
      ? ["The ego is not on the road now.", seenBetween(decisions)]
      : "This recording has no ego, so there are no decisions.";
    return fill(byId("decision"), html("h2", {}, "Decision"), quiet(why));
  }
  const verdict = (id, title, chip, found) => {
    const style = vehicles.find((vehicle) => vehicle.id === found.vehicle_id)?.style;
    return html(
      "div",
      { class: "verdict", id },
      html("p", {}, html("b", {}, `${title} `), toneChip(chip), explained(found.reason)),
      found.vehicle_id !== null &&
        html(
          "p",
          {},
          vehicleLink(found.vehicle_id),
          " ",
          style && styleChip(style),
          gapText(found),
        ),
    );
  };
  const sides = SIDES.map((side) => {
    const found = sideOf(decision, side);
    return verdict(side, laneName(side), permission(found), found);
  });
  return fill(
    byId("decision"),
    html("h2", {}, `Decision at ${seconds(decision.time)}`),
    quiet(
      "Ego: ",
      vehicleLink(decision.ego_id),
      ` · ${decision.mode} mode · target lane ${decision.target_lane} · target speed ${amount(decision.target_speed, "m/s")}`,
    ),
    verdict("advice", "Advice", decision.action, decision),
    chosenGap(decision),
    sides,
  );
}

function drawVehicle(recording, id, vehicle, width) {
  if (id === null)
    return fill(
      byId("vehicle"),
      html("h2", {}, "Vehicle"),
      quiet("Click a vehicle for its traits, primitives and scores."),
    );
  const history = recording.history(id);
  if (!vehicle) {
    return fill(
      byId("vehicle"),
      html("h2", {}, `Vehicle ${id}`),
      quiet("Not on the road now.", history.length > 0 && seenBetween(history)),
    );
  }
  const row = tables.vehicles.row(vehicle.row);
  const primitive = (state) => (state < 0 ? "–" : `no. ${state}`);
  const scores = [
    ...["aggressive", "ordinary", "conservative"].map((style) => [
      `p(${style})`,
      percent(row[`p_${style}`]),
    ]),
    ["aggressiveness, 0 to 1", amount(row.aggressiveness, "", 2)],
    [
      "predicted to cover in 5 s",
      row.s_in_5s == null ? "–" : `${amount(row.s_in_5s - row.s)} ± ${amount(row.s_in_5s_sd, "m")}`,
    ],
    ...Object.entries(ROLES).map(([role, top]) => [
      `${role} tendency, 1 to ${top}`,
      amount(row[`${role}_tendency`]),
    ]),
  ];
  const traits = Object.entries(report.traits).map(([name, unit]) => [
    words(name),
    Number.isFinite(row[name])
      ? `${amount(row[name], "", 2)} ± ${amount(row[`${name}_sd`], unit, 2)}`
      : "not observed",
  ]);
  const motion = `${row.kind} · lane ${row.lane || "–"} · ${amount(row.speed, "m/s")} · ${amount(row.acceleration, "m/s2")}`;
  const primitives = Object.keys(ROLES).map((role) => [
    `${role} primitive, ${primitive(row[`${role}_primitive`])}`,
    primitiveStrip(`${role}_primitive`),
  ]);
  return fill(
    byId("vehicle"),
    html("h2", {}, `Vehicle ${id} `, styleChip(row.style)),
    quiet(
      `At ${seconds(vehicle.seen)}: ${motion} · observed for ${amount(row.time_observed, "s")}`,
    ),
    html("div", { class: "columns" }, pairs(scores), pairs(traits)),
    historyChart(history, vehicle.seen, width, [
      ["aggressiveness", aggressivenessLine],
      ...primitives,
    ]),
  );
}

const HISTORY_LABELS = 130;
const HISTORY_POINTS = 400;

/** Rows of [label, drawing], over the part of the vehicle's history that is nearest to `now`. */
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
    rows.map(([label, draw], k) =>
      svg(
        "g",
        { transform: `translate(0 ${18 * k})` },
        svg("text", { y: 12 }, label),
        draw(shown, x),
      ),
    ),
    svg("text", { x: HISTORY_LABELS, y: bottom + 10 }, seconds(from)),
    svg("text", { x: right, y: bottom + 10, "text-anchor": "end" }, seconds(to)),
    svg("path", { class: "cursor", d: `M${x(now)} 0v${bottom}` }),
  );
}

function aggressivenessLine(shown, x) {
  const value = tables.vehicles.cell.aggressiveness;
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
