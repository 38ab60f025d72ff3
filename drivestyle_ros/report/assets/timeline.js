// Decisions, gaps and brakings over time.

const LABEL_WIDTH = 96;
const BAND = 18;
const GAP_HEIGHT = 38;

const permission = (verdict) => (verdict.permitted ? "permitted" : "refused");

function sideBand(side) {
  return (decision) => {
    const verdict = sideOf(decision, side);
    return [
      permission(verdict),
      verdict.permitted ? permission(verdict) : `refused: ${words(verdict.reason)}`,
    ];
  };
}

class Timeline {
  constructor(recording) {
    this.recording = recording;
    const { decisions, duration } = recording;
    // The ego may be on the road for only one minute of fifteen.
    this.extent = decisions.length
      ? [decisions[0].time, decisions.at(-1).until]
      : [0, duration * 1.02 || 1];
    this.advice = spans(decisions, ({ action, reason }) => [
      action,
      `${words(action)}: ${words(reason)}`,
    ]);
    this.modes = spans(decisions, ({ mode }) => [mode, mode]);
    this.sides = Object.fromEntries(SIDES.map((side) => [side, spans(decisions, sideBand(side))]));
  }

  /** Turns a page of `span` seconds when the time leaves the one shown. */
  show(time, span, width) {
    const [first, last] = this.extent;
    const page = Math.floor((Math.min(Math.max(time, first), last - ROUNDING) - first) / span);
    const from = page ? first + page * span : first;
    const to = span < last - first ? from + span : last;
    if (this.shown !== `${from} ${to} ${width}`) this.draw(from, to, width);
    this.shown = `${from} ${to} ${width}`;
    this.cursor.setAttribute(
      "transform",
      `translate(${time < from || time > to ? -9 : this.x(time)})`,
    );
  }

  draw(from, to, width) {
    const { decisions, brakings } = this.recording;
    this.x = scale(from, to, LABEL_WIDTH, width - 16);
    const within = (items) => items.filter(({ time, until = time }) => until >= from && time <= to);
    const band = (name, all) => [name, BAND, this.band(within(all), from, to)];
    const judged = decisions.filter(({ time }) => from <= time && time <= to);
    const sides = SIDES.flatMap((side) => {
      const hasGaps = decisions.some((decision) => decision[`${side}_gap`] !== null);
      const chart = hasGaps ? [[null, GAP_HEIGHT, this.gapChart(judged, side)]] : [];
      return [band(side, this.sides[side]), ...chart];
    });
    const rows = decisions.length
      ? [band("action", this.advice), ...sides, band("mode", this.modes)]
      : [];
    const bars = decisions.length ? BAND : 6 * BAND;
    if (brakings.length) rows.push(["brakings", bars, this.brakings(within(brakings), bars)]);
    let top = 0;
    const drawn = rows.map(([name, height, content]) => {
      const row = svg(
        "g",
        { transform: `translate(0 ${top})` },
        name && chartTerm(name, { y: 13 }),
        content,
      );
      top += height + 2;
      return row;
    });
    const axis = ticks(from, to, 12).map((time) => [
      svg("path", { class: "grid", d: `M${this.x(time)} 0v${top + 2}` }),
      svg("text", { x: this.x(time), y: top + 14, "text-anchor": "middle" }, `${time} s`),
    ]);
    this.cursor = svg("path", { class: "cursor", d: `M0 0v${top + 2}` });
    filled(byId("timeline"), { height: rows.length ? top + 18 : 0 }, [
      axis,
      drawn,
      this.recording.frames > 0 && this.cursor,
    ]);
  }

  band(shown, from, to) {
    const taken = new Set(); // one sliver of each tone to a pixel bounds the drawing
    return shown.map(({ time, until, tone, label }) => {
      const [x, end] = [this.x(Math.max(time, from)), this.x(Math.min(until, to))];
      const pixel = `${Math.round(x)} ${tone}`;
      if (end - x < 1 && taken.has(pixel)) return null;
      taken.add(pixel);
      const [background, text] = TONES[tone] ?? PALE;
      const verdict = label.split(":")[0];
      const wordings = [label, verdict, verdict.replace("change ", "")];
      const fitting = wordings.find((wording) => 6 * wording.length + 6 < end - x);
      return [
        svg(
          "rect",
          { x, width: Math.max(end - x - 0.5, 1), height: BAND, fill: background },
          svg("title", {}, `${seconds(time)}: ${label}`),
        ),
        fitting && svg("text", { class: text, x: x + 4, y: 13 }, fitting),
      ];
    });
  }

  /** The gap to the vehicle that decides a side, and the gap required. */
  gapChart(decisions, side) {
    const stride = Math.ceil(decisions.length / 4000);
    const shown = decisions
      .filter((_, k) => k % stride === 0)
      .map((decision) => ({ ...sideOf(decision, side), time: decision.time }));
    const required = Float64Array.from(shown, (found) => found.required_gap ?? 0).sort();
    const ceiling = 10 * Math.ceil(0.15 * (required[Math.floor(0.95 * required.length)] || 10));
    const y = scale(0, ceiling, GAP_HEIGHT - 3, 2);
    const line = (name) =>
      shown.flatMap((found, k) => [
        ...(found.vehicle_id === shown[k - 1]?.vehicle_id ? [] : [null]),
        found[name] === null
          ? null
          : [this.x(found.time), y(Math.min(Math.max(found[name], 0), ceiling))],
      ]);
    return [
      chartTerm("gap", { y: 9 }, `0 to ${ceiling} m`),
      [
        ["gap", ""],
        ["required_gap", "required"],
      ].map(([name, className], k) => [
        curve(
          [
            [1, 18 + 12 * k],
            [17, 18 + 12 * k],
          ],
          className,
        ),
        chartTerm(name, { x: 23, y: 21 + 12 * k }),
      ]),
      curve(line("gap")),
      curve(line("required_gap"), "required"),
    ];
  }

  /** A bar from each braking's onset, as high as its peak. */
  brakings(shown, height) {
    const highest =
      this.recording.brakings.reduce((most, { peak }) => Math.max(most, peak), 0) || 1;
    return shown.map(({ time, onset, peak, unit, emergency }) => {
      const [x, bar] = [
        Math.max(this.x(onset), LABEL_WIDTH),
        Math.max((height * peak) / highest, 3),
      ];
      const box = { x, y: height - bar, width: Math.max(this.x(time) - x - 1, 2), height: bar };
      const label = amount(peak, unit, peak < 100 ? 1 : 0);
      return [
        svg(
          "rect",
          { ...box, fill: emergency ? "#1c2530" : "#66717e" },
          svg("title", {}, `${emergency ? "emergency" : "general"} braking, peak ${label}`),
        ),
        bar > 14 &&
          box.width > 7 * label.length + 6 &&
          svg("text", { class: "light", x: x + 4, y: box.y + 12 }, label),
      ];
    });
  }
}

/** Runs of decisions that `describe` gives the same label. */
function spans(decisions, describe) {
  const runs = [];
  for (const decision of decisions) {
    const [tone, label] = describe(decision);
    const { time, until } = decision;
    const last = runs.at(-1);
    if (last?.label === label && last.until === time) last.until = until;
    else runs.push({ time, until, tone, label });
  }
  return runs;
}
