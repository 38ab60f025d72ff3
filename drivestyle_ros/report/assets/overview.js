// The view on which the page opens: sortable lists, whose rows lead to their moments.

const PAGE_ROWS = 50;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const numberOf = new Map(report.recordings.map(({ key }, number) => [key, number]));

/** The address of a moment in the recording of this number. */
function momentOf(recording, time, vehicle, follow = vehicle) {
  const place = { recording, time, vehicle, follow };
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value != null))}`;
}

/**
 * `columns` maps each term to a function from a row's number to its value. `link` and `hint` take
 * a row's number and a term, and give the cell's address and tooltip, if it has any.
 */
class Listing {
  constructor(id, title, { rows, columns, link = () => null, hint = () => null, sortedBy }) {
    Object.assign(this, { id, title, columns, link, hint });
    this.order = Array.from({ length: rows }, (_, row) => row);
    this.words = [];
    this.shown = PAGE_ROWS;
    if (sortedBy) this.sort(sortedBy);
    else this.draw();
  }

  /** Numbers begin with the largest, and text with A. Empty cells stay at the end. */
  sort(key) {
    const values = Array.from(this.order.keys(), this.columns[key]);
    const isText = values.some((value) => typeof value === "string");
    this.sign = key === this.sortedBy ? -this.sign : isText ? 1 : -1;
    this.sortedBy = key;
    const compare = isText ? byName : (a, b) => a - b;
    this.order.sort((first, second) => {
      const [a, b] = [values[first], values[second]];
      return a == null || b == null ? (a == null) - (b == null) : this.sign * compare(a, b);
    });
    this.draw();
  }

  /** Keeps the rows whose text cells hold every word. */
  search(text) {
    this.words = text.toLowerCase().split(" ").filter(Boolean);
    this.texts ??= Array.from(this.order.keys(), (row) =>
      Object.values(this.columns)
        .map((value) => value(row))
        .filter((value) => typeof value === "string")
        .join(" ")
        .toLowerCase(),
    );
    this.draw();
  }

  draw(top = 0) {
    const found = this.order.filter((row) =>
      this.words.every((word) => this.texts[row].includes(word)),
    );
    const keys = Object.keys(this.columns);
    const rows = found.slice(0, this.shown).map((row) =>
      html(
        "tr",
        {},
        keys.map((key) => this.cell(row, key)),
      ),
    );
    const head = html(
      "tr",
      {},
      keys.map((key) => this.heading(key)),
    );
    const table = html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
    const more = html("button", {}, `Show more of the ${whole(found.length)}`);
    const list = html("div", { class: "scroll" }, table, rows.length < found.length && more);
    more.onclick = () => {
      this.shown *= 4;
      this.draw(list.scrollTop);
    };
    const count = this.words.length ? `${whole(found.length)} of ` : "";
    const title = html("h2", {}, `${this.title}: ${count}${whole(this.order.length)}`);
    fill(byId(this.id), title, found.length > 0 && list);
    list.scrollTop = top;
  }

  heading(key) {
    const order = key === this.sortedBy && (this.sign > 0 ? "ascending" : "descending");
    const button = html("button", { "data-sort": key }, term(key));
    button.onclick = () => {
      this.sort(key);
      byId(this.id).querySelector(`[data-sort=${key}]`).focus();
    };
    return html("th", { "aria-sort": order || "none" }, button);
  }

  cell(row, key) {
    const [href, title] = [this.link(row, key), this.hint(row, key)];
    const content = written(key, this.columns[key](row));
    // One stop of the Tab key for each row.
    const tabindex = key === Object.keys(this.columns)[0] ? 0 : -1;
    return html(
      "td",
      title ? { title } : {},
      href ? html("a", { href, tabindex }, content) : content,
    );
  }
}

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
const share = (part, all) => (all ? part / all : null);
const pick = (cell, keys) => Object.fromEntries(keys.map((key) => [key, cell[key]]));

/** A listing's rows and columns, from plain objects. */
function fromObjects(items) {
  const columns = Object.keys(items[0] ?? {}).map((key) => [key, (row) => items[row][key]]);
  return { rows: items.length, columns: Object.fromEntries(columns) };
}

function recordingListing() {
  const items = report.recordings.map(
    ({ name, key, frames, ego_id: ego, road, roads = [road], digest }) => {
      const { styles, actions = {}, braking } = digest;
      const lastSnapshot = tables.snapshots.where("recording", key).at(-1);
      return {
        recording: name,
        span: tables.snapshots.cell.time(lastSnapshot),
        frames,
        vehicles: total(styles),
        aggressive_share: share(styles.aggressive ?? 0, total(styles) - (styles.unknown ?? 0)),
        lane_changes: roads.some(({ boundaries }) => boundaries.length)
          ? tables.lane_changes?.where("recording", key).length
          : null,
        ego_id: total(actions) ? ego : null,
        advised: share(total(actions) - (actions.keep ?? 0), total(actions)),
        brakings: braking.events ?? 0,
      };
    },
  );
  const link = (row) => momentOf(row);
  return new Listing("recordings", "Recordings", { ...fromObjects(items), link });
}

/** The recording's name as it was given, and the given columns of a table. */
function withRecording({ cell }, keys) {
  const recording = (row) => report.recordings[numberOf.get(cell.recording(row))]?.name;
  return { recording, ...pick(cell, keys) };
}

function driverListing(table) {
  const { cell } = table;
  return new Listing("drivers", "Drivers", {
    rows: table.rows,
    columns: {
      ...withRecording(table, ["vehicle_id", "kind", "style"]),
      confidence: (row) => cell[`p_${cell.style(row)}`]?.(row),
      ...pick(cell, ["aggressiveness", "time_judged", "mean_speed", "mean_time_headway"]),
      ...pick(cell, ["min_time_to_collision", "front_tendency", "rear_tendency", "lane_changes"]),
    },
    link(row, key) {
      // The middle of the time in which it had a style.
      const [first, last] = [cell.first_time(row), cell.last_time(row)];
      const middle = Number((last - (cell.time_judged(row) || last - first) / 2).toFixed(1));
      const closest = key === "min_time_to_collision" ? cell.closest_time(row) : null;
      return momentOf(numberOf.get(cell.recording(row)), closest ?? middle, cell.vehicle_id(row));
    },
    hint: (row, key) => key === "style" && driverSentence(table.row(row), cell.time_tracked(row)),
    sortedBy: "aggressiveness",
  });
}

function laneChangeListing(table) {
  const { cell } = table;
  return new Listing("lane-changes", "Lane changes", {
    rows: table.rows,
    columns: {
      ...withRecording(table, ["time", "vehicle_id", "style", "side", "duration", "speed"]),
      ...pick(cell, ["leader_gap", "follower_gap", "follower_time_gap"]),
      ...pick(cell, ["follower_style", "follower_braking"]),
      guard: (row) =>
        cell.guard_reason(row) && permission({ permitted: cell.guard_permitted(row) }),
    },
    link: (row) =>
      momentOf(numberOf.get(cell.recording(row)), cell.time(row), cell.vehicle_id(row)),
    hint: (row, key) => key === "guard" && explained(cell.guard_reason(row)),
  });
}

function inputListing() {
  const failedFirst = report.inputs.toSorted((a, b) => ("error" in b) - ("error" in a));
  const items = failedFirst.map(({ path, account, error }) => ({
    path,
    ...pick(account ?? {}, ["format", "rows", "used", "duplicate"]),
    dropped: account && total(account.dropped),
    remarks: error ?? (accountRemarks(account).join("; ") || null),
  }));
  return new Listing("inputs", "Inputs", fromObjects(items));
}

function drawOverview() {
  const { drivers, lane_changes: changes } = tables;
  const listings = [
    recordingListing(),
    drivers && driverListing(drivers),
    changes && laneChangeListing(changes),
    inputListing(),
  ].filter(Boolean);
  byId("search").oninput = ({ target }) => listings.forEach((list) => list.search(target.value));
  byId("lacking").hidden = Boolean(drivers);
}
