// Decisions, gaps and brakings over time.

const LABEL_WIDTH = 96;
const BAND = 20;
const GAP_HEIGHT = 56;

// [background, class of the text on it]. None is a style's colour.
const PALE = ["#e4e8ed", "dark"];
const TONES = {
  change_left: ["#00795a", "light"],
  change_right: ["#0b5cad", "light"],
  give_way: ["#e2a9cb", "dark"],
  abort: ["#1c2530", "light"],
  permitted: ["#bfe8d9", "dark"],
  refused: ["#66717e", "light"],
  aggressive: ["#5e4b8b", "light"],
  defensive: ["#cbc0e6", "dark"],
};

function toneChip(name) {
  const [background, text] = TONES[name] ?? PALE;
  return html("span", { class: "chip", style: `background:${background};color:${text === "light" ? "#fff" : "#000"}` }, words(name));
}

const permission = (verdict) => (verdict.permitted ? "permitted" : "refused");

function sideBand(side) {
  return (decision) => {
    const verdict = sideOf(decision, side);
    return [permission(verdict), verdict.permitted || !verdict.reason ? permission(verdict) : `refused: ${words(verdict.reason)}`];
  };
}

// Each gives a decision's tone and label.
const BANDS = {
  "Advice": ({ action, reason }) => [action, `${words(action)}: ${words(reason)}`],
  "Left lane": sideBand("left"),
  "Right lane": sideBand("right"),
  "Mode": ({ mode }) => [mode, mode],
};

class Timeline {
  constructor(recording) {
    this.recording = recording;
    const { decisions, duration } = recording;
    // The ego may be on the road for only one minute of fifteen.
    this.extent = decisions.length ? [decisions[0].time, decisions.at(-1).until] : [0, duration * 1.02 || 1];
    this.bands = Object.entries(BANDS).map(([name, describe]) => [name, spans(decisions, describe)]);
  }

  /** Turns a page of `span` seconds when the time leaves the one shown. */
  show(time, span) {
    const [first, last] = this.extent;
    const page = Math.floor((Math.min(Math.max(time, first), last - ROUNDING) - first) / span);
    const from = page ? first + page * span : first;
    const to = span < last - first ? from + span : last;
    const width = byId("timeline").clientWidth;
    if (this.shown !== `${from} ${to} ${width}`) this.draw(from, to, width);
    this.shown = `${from} ${to} ${width}`;
    this.cursor.setAttribute("transform", `translate(${time < from || time > to ? -9 : this.x(time)})`);
  }

  draw(from, to, width) {
    const { decisions, brakings } = this.recording;
    this.x = scale(from, to, LABEL_WIDTH, width - 16);
    const within = (items) => items.filter(({ time, until = time }) => until >= from && time <= to);
    const rows = decisions.length ? this.bands.map(([name, all]) => [name, BAND, this.band(within(all), from, to)]) : [];
    if (decisions.length) rows.push(["", GAP_HEIGHT, this.gapChart(within(decisions).filter(({ time }) => time >= from))]);
    if (brakings.length) rows.push(["Ego brakings", decisions.length ? BAND : 4 * BAND, null]);
    let top = 0;
    const drawn = rows.map(([name, height, content]) => {
      const row = svg("g", { transform: `translate(0 ${top})` }, svg("text", { y: 14 }, name), content ?? this.brakings(within(brakings), height));
      top += height + 2;
      return row;
    });
    const axis = ticks(from, to, 12).map((time) => [
      svg("path", { class: "grid", d: `M${this.x(time)} 0v${top + 2}` }),
      svg("text", { x: this.x(time), y: top + 14, "text-anchor": "middle" }, `${time} s`),
    ]);
    this.cursor = svg("path", { class: "cursor", d: `M0 0v${top + 2}` });
    filled(byId("timeline"), { height: rows.length ? top + 18 : 0 }, [axis, drawn, this.cursor]);
  }

  band(shown, from, to) {
    const taken = new Set(); // one sliver of each tone to a pixel bounds the drawing
    return shown.map(({ time, until, tone, label }) => {
      const [x, end] = [this.x(Math.max(time, from)), this.x(Math.min(until, to))];
      const pixel = `${Math.round(x)} ${tone}`;
      if (end - x < 1 && taken.has(pixel)) return null;
      taken.add(pixel);
      const [background, text] = TONES[tone] ?? PALE;
      const fitting = [label, label.split(":")[0]].find((option) => 6 * option.length + 8 < end - x);
      return [
        svg("rect", { x, width: Math.max(end - x - 0.5, 1), height: BAND, fill: background }, svg("title", {}, `${seconds(time)}: ${label}`)),
        fitting && svg("text", { class: text, x: x + 4, y: 14 }, fitting),
      ];
    });
  }

  gapChart(decisions) {
    const largest = decisions.reduce((most, { required_gap: gap }) => Math.max(most, gap), 10);
    const ceiling = Math.ceil((1.25 * largest) / 10) * 10;
    const y = scale(0, ceiling, GAP_HEIGHT - 3, 5);
    const stride = Math.ceil(decisions.length / 4000);
    const shown = decisions.filter((_, k) => k % stride === 0);
    const line = (name) => shown.flatMap((decision, k) => [
      ...(decision.vehicle_id === shown[k - 1]?.vehicle_id ? [] : [null]),
      decision[name] === null ? null : [this.x(decision.time), y(Math.min(Math.max(decision[name], 0), ceiling))],
    ]);
    return [
      svg("text", { y: 14 }, `0 to ${ceiling} m`),
      [["gap", ""], ["required", "required"]].map(([name, className], k) => [
        curve([[1, 26 + 14 * k], [17, 26 + 14 * k]], className),
        svg("text", { x: 23, y: 30 + 14 * k }, name),
      ]),
      svg("path", { class: "grid", d: `M${LABEL_WIDTH} ${y(0)}H${byId("timeline").clientWidth - 16}` }),
      curve(line("gap")),
      curve(line("required_gap"), "required"),
    ];
  }

  /** A bar from each braking's onset, as high as its peak. */
  brakings(shown, height) {
    const highest = this.recording.brakings.reduce((most, { peak }) => Math.max(most, peak), 0) || 1;
    return shown.map(({ time, onset, peak, unit, emergency }) => {
      const [x, bar] = [Math.max(this.x(onset), LABEL_WIDTH), Math.max((height * peak) / highest, 3)];
      const box = { x, y: height - bar, width: Math.max(this.x(time) - x, 2), height: bar };
      return svg("rect", { ...box, fill: emergency ? "#1c2530" : "#9aa5b1" },
        svg("title", {}, `${emergency ? "emergency" : "general"} braking, peak ${amount(peak, unit)}`));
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
