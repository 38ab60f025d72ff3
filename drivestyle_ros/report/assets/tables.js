// Reads the tables that page_packing.py writes.

const STEP_TYPES = { 1: Int8Array, 2: Int16Array, 4: Int32Array, 8: Float64Array };

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

/** A function from a row number to the cell's value, which is null for an empty cell. */
async function unpackColumn({ steps, size, labels, offset, scale }) {
  const codes = new Float64Array(new STEP_TYPES[size](await inflate(steps)));
  for (let i = 1; i < codes.length; i++) codes[i] += codes[i - 1];
  if (labels) return (row) => labels[codes[row] - 1] ?? null;
  return (row) => (codes[row] ? (codes[row] + offset) / scale : null);
}

async function mapValues(object, convert) {
  const entries = Object.entries(object).map(async ([key, value]) => [key, await convert(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

async function unpackTable({ rows, columns }) {
  const cell = await mapValues(columns, unpackColumn);
  const groups = {};
  return {
    rows,
    cell,
    row: (row) => Object.fromEntries(Object.keys(cell).map((name) => [name, cell[name](row)])),
    /** The numbers of the rows that have this value in this column. */
    where(name, value) {
      groups[name] ??= groupBy(Array(rows).keys(), cell[name]);
      return groups[name].get(value) ?? [];
    },
  };
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const report = JSON.parse(document.getElementById("data").textContent);
const tables = await mapValues(report.tables, unpackTable);
