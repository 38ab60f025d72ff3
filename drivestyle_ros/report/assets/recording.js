// One recording's results, looked up by time.

const ROUNDING = 1e-6; // s
const SIDES = ["left", "right"];

/** The place of the last item whose time is not after `time`, or -1. */
function lastAt(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].time <= time + ROUNDING) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * Gives each item the time `until` which it holds: that of the next, unless they are further apart
 * than the frames left out between them can explain.
 */
function withSpans(items) {
  const pairs = items
    .slice(1)
    .map((next, k) => [next.time - items[k].time, next.ordinal - items[k].ordinal]);
  const periods = pairs.map(([seconds, frames]) => seconds / frames).sort((a, b) => a - b);
  const period = periods[periods.length >> 1] ?? 0.1;
  items.forEach((item, k) => {
    const [seconds, frames] = pairs[k] ?? [Infinity, 0];
    item.joined = seconds <= (frames + 2) * period * 1.5;
    item.until = item.joined ? items[k + 1].time : item.time + period;
  });
  return items;
}

function holdingAt(items, time) {
  const item = items[lastAt(items, time)];
  return item && time < item.until ? item : null;
}

/** What the planner found on one side, in the fields of a decision. */
function sideOf(decision, side) {
  const names = ["permitted", "reason", "vehicle_id", "gap", "required_gap", "style_share"];
  return Object.fromEntries(names.map((name) => [name, decision[`${side}_${name}`]]));
}

class Recording {
  constructor(summary) {
    Object.assign(this, summary);
    // Earlier releases kept one road, and a killed recorder's summary may be behind its tables.
    if (!this.roads?.length) this.roads = [{ ...this.road, time: 0 }];
    const own = (table) =>
      table.where("recording", this.key).map((row) => ({ ...table.row(row), row }));
    this.snapshots = withSpans(own(tables.snapshots));
    this.decisions = withSpans(own(tables.decisions));
    this.changes = this.decisions.filter((decision) => decision.changed);
    this.brakings = own(tables.brakings);
    const ends = [this.snapshots, this.decisions, this.brakings].map(
      (items) => items.at(-1)?.time ?? 0,
    );
    this.duration = Math.max(...ends);
  }

  /** The ego's first moment, or a little later if most drivers have no style until then. */
  get opening() {
    const first = this.decisions[0]?.time ?? 0;
    const isJudged = ({ row }) => {
      const styles = tables.vehicles.where("snapshot", row).map(tables.vehicles.cell.style);
      return 2 * styles.filter((style) => style === "unknown").length < styles.length;
    };
    const soon = this.snapshots.filter(({ time }) => first <= time && time < first + 5);
    return soon.find(isJudged)?.time ?? first;
  }

  decisionAt(time) {
    return holdingAt(this.decisions, time);
  }

  /** Positions glide to the next snapshot's; all else is as it was in the last one. */
  vehiclesAt(time) {
    const snapshot = holdingAt(this.snapshots, time);
    if (!snapshot) return [];
    const { cell } = tables.vehicles;
    const elapsed = Math.max(time - snapshot.time, 0);
    const share = elapsed / (snapshot.until - snapshot.time);
    const placed = tables.vehicles
      .where("snapshot", snapshot.row)
      .filter((row) => cell.s(row) !== null);
    return placed.map((row) => {
      const [id, s, d] = [cell.vehicle_id(row), cell.s(row), cell.d(row)];
      const driven = (cell.speed(row) ?? 0) * elapsed;
      const vehicle = { row, id, seen: snapshot.time, s: s + driven, d };
      const next = row + 1; // a vehicle's rows follow each other
      if (
        snapshot.joined &&
        cell.vehicle_id(next) === id &&
        cell.snapshot(next) === snapshot.row + 1
      ) {
        // An id that comes back far from where it left is another vehicle.
        const glided = (cell.s(next) - s) * share;
        if (cell.s(next) !== null && Math.abs(glided - driven) < 20 * elapsed) {
          Object.assign(vehicle, { s: s + glided, d: d + (cell.d(next) - d) * share });
        }
      }
      for (const name of ["length", "width", "style", "kind"]) vehicle[name] = cell[name](row);
      const predicted = cell.s_in_5s?.(row) ?? null;
      vehicle.covers = predicted === null ? null : predicted - s;
      return vehicle;
    });
  }

  /** The vehicle's rows, each with its time. */
  history(id) {
    const { recording, time } = tables.snapshots.cell;
    const { snapshot } = tables.vehicles.cell;
    return tables.vehicles
      .where("vehicle_id", id)
      .filter((row) => recording(snapshot(row)) === this.key)
      .map((row) => ({ row, time: time(snapshot(row)) }));
  }
}
