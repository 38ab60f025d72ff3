// The list of decision changes.

const LISTED_CHANGES = 200;

const reasonsOf = (decision) => [
  decision.reason,
  ...SIDES.map((side) => decision[`${side}_reason`]),
];

class ChangeList {
  constructor(recording) {
    this.all = recording.changes;
    const reasons = groupBy(
      this.all.flatMap((change) => [...new Set(reasonsOf(change))]),
      (reason) => reason,
    );
    fill(
      byId("reason"),
      html("option", { value: "" }, "All reasons"),
      [...reasons].map(([reason, { length }]) =>
        html("option", { value: reason }, `${words(reason)} (${length})`),
      ),
    );
    byId("changes").hidden = !this.all.length;
    this.filter("");
  }

  filter(reason) {
    this.changes = this.all.filter((change) => !reason || reasonsOf(change).includes(reason));
    this.first = this.current = null;
  }

  /** Lists the changes around `time`, and marks the one in force. */
  show(time) {
    const current = lastAt(this.changes, time);
    if (current === this.current) return;
    this.current = current;
    const step = LISTED_CHANGES / 2;
    const first = Math.max(
      Math.min((Math.round(current / step) - 1) * step, this.changes.length - LISTED_CHANGES),
      0,
    );
    if (first !== this.first) this.draw(first);
    const list = byId("change-list");
    list.querySelector(".current")?.classList.remove("current");
    const row = list.querySelector("tbody").rows[current - first];
    if (!row) return;
    row.classList.add("current");
    const place = row.offsetTop - list.scrollTop;
    if (place < 24 || place > list.clientHeight - row.offsetHeight)
      list.scrollTop = row.offsetTop - list.clientHeight / 2;
  }

  draw(first) {
    this.first = first;
    const shown = this.changes.slice(first, first + LISTED_CHANGES);
    const cell = (chip, text, found) => [
      toneChip(chip),
      text,
      found.vehicle_id !== null &&
        html(
          "div",
          { class: "quiet" },
          `vehicle ${found.vehicle_id}: ${shortGap(found.gap, found.required_gap)}`,
        ),
    ];
    fill(
      byId("change-list"),
      timedTable(["action", ...SIDES, "mode"], shown, (change) => [
        cell(change.action, explained(change.reason), change),
        ...SIDES.map((side) => sideOf(change, side)).map((found) =>
          cell(permission(found), !found.permitted && words(found.reason), found),
        ),
        change.mode,
      ]),
    );
    const partial = shown.length < this.changes.length;
    fill(
      byId("change-count"),
      partial &&
        `Changes ${first + 1} to ${first + shown.length} of ${this.changes.length}; the list follows the time.`,
    );
  }
}
