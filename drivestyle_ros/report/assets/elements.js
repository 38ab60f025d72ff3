// Builds elements. Text only ever becomes text nodes, so a file's name cannot become markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/** Children may be nested arrays; null, undefined and false stand for nothing. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const quiet = (...children) => html("p", { class: "quiet" }, children);
const dotted = (parts) => parts.map((part, k) => [k > 0 && " · ", part]);
const words = (code) => code.replaceAll("_", " ");
const explained = (reason) => report.explanations[reason] ?? reason;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)} %`);
// Rounded twice, so that -0.04 reads 0.0.
const amount = (value, unit = "", digits = 1) =>
  value === null
    ? "–"
    : `${Number(value.toFixed(digits)).toFixed(digits)}\u00a0${unit.replace("s2", "s²")}`.trim();
const seconds = (time) => `${Number(time.toFixed(2))}\u00a0s`;
const shortGap = (gap, required) => `${amount(gap, "m")}, needs ${amount(required)}`;

function styleChip(style, suffix = "") {
  const attributes = { class: "chip", style: `background:${report.colours[style]};color:#000` };
  return html("span", attributes, `${report.symbols[style]} ${style}${suffix}`);
}

/** A table of [term, value] rows. */
function pairs(rows) {
  const shown = rows.map(([name, value]) =>
    html("tr", {}, html("th", {}, term(name)), html("td", {}, value)),
  );
  return html("table", { class: "pairs" }, shown);
}

/** A table with a column per term and a row per item; a click on a row goes to its time. */
function timedTable(headings, items, cells) {
  const rows = items.map((item) =>
    html(
      "tr",
      { "data-time": item.time },
      [seconds(item.time), ...cells(item)].map((cell) => html("td", {}, cell)),
    ),
  );
  const head = html(
    "tr",
    {},
    ["time", ...headings].map((heading) => html("th", {}, term(heading))),
  );
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
}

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
  return html(
    "span",
    {
      class: "chip",
      style: `background:${background};color:${text === "light" ? "#fff" : "#000"}`,
    },
    words(name),
  );
}

/** A linear map from [from, to] to [left, right], with its `inverse`. */
function scale(from, to, left, right) {
  const slope = (right - left) / (to - from || 1);
  return Object.assign((value) => left + (value - from) * slope, {
    inverse: (pixel) => from + (pixel - left) / slope,
  });
}

function ticks(from, to, count) {
  const rough = (to - from || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, k) =>
    Number(((first + k) * step).toPrecision(12)),
  );
}

/** A line through [x, y] points, broken at each null. */
function curve(points, className = "") {
  const steps = points.map((point, k) =>
    point ? `${points[k - 1] ? "L" : "M"}${point[0].toFixed(1)} ${point[1].toFixed(1)}h0` : "",
  );
  return svg("path", { class: `curve ${className}`, d: steps.join("") });
}
