// The road from above. Traffic moves to the right, so the driver's left is up.

const VERGE = 1.4; // m
const RULER_HEIGHT = 16;
const STRIP_HEIGHT = 22;
const BESIDE_ROAD = 510; // px of the window, for the decision and the timeline
const OPEN_END = 25; // m that are drawn of a gap with no vehicle at one end
const LONGEST_ID = 7; // characters on the road

class RoadView {
  constructor(recording) {
    const boundaries = new Set(recording.roads.flatMap((road) => road.boundaries));
    const { d } = tables.vehicles.cell;
    const seen = recording.snapshots.flatMap(({ row }) =>
      tables.vehicles.where("snapshot", row).map(d),
    );
    // Percentiles, so that one stray track does not squeeze the road.
    const sorted = Float64Array.from(seen.filter((value) => value !== null)).sort();
    const [low, high] = [0.005, 0.995].map(
      (share) => sorted[Math.floor(share * sorted.length)] ?? 0,
    );
    this.left = Math.max(high + VERGE / 2, ...boundaries) + VERGE;
    this.right = Math.min(low - VERGE / 2, ...boundaries) - VERGE;
  }

  draw({ road, vehicles, centre, followed, metres, decision, egoId, selected, width }) {
    const across = this.left - this.right;
    // Lanes stay tall enough for labels, at the cost of true proportions in a wide view.
    const room = Math.max(innerHeight - BESIDE_ROAD, 200);
    const height = Math.min(Math.max(width / metres, 11) * across, room);
    const [from, to] = [centre - metres / 2, centre + metres / 2];
    this.x = scale(from, to, 0, width);
    this.y = scale(this.left, this.right, 0, height);
    const visible = vehicles.filter(({ s, length }) => s + length > from && s - length < to);
    const find = (id) => vehicles.find((vehicle) => vehicle.id === id);
    const gaps = decision ? this.gaps(decision, find) : [];
    const bounds = [decision?.gap_follower_id, decision?.gap_leader_id].map(find);
    const deciding = ["", "left_", "right_"].map((side) => decision?.[`${side}vehicle_id`]);
    const watched = new Set([...bounds, ...[selected, ...deciding].map(find)].filter(Boolean));
    watched.delete(followed);
    this.labelledAbove = new Set(gaps.filter(({ above }) => above).map(({ id }) => id));
    filled(byId("road"), { height: height + RULER_HEIGHT }, [
      this.lanes(road, width, height),
      ticks(from, to, 10).map((s) =>
        svg("text", { x: this.x(s), y: height + 11, "text-anchor": "middle" }, `${s} m`),
      ),
      this.chosenGap(...bounds, find(egoId)),
      gaps.map(({ bar }) => bar),
      [...watched].map((vehicle) => this.prediction(vehicle, followed?.covers ?? 0)),
      visible.map((vehicle) =>
        this.vehicle(vehicle, vehicle.id === egoId, vehicle.id === selected),
      ),
      visible.map((vehicle) => this.arrows(vehicle, vehicle.id === egoId && decision.signal)),
      gaps.map(({ label }) => label),
    ]);
    this.drawStrip(vehicles, find(egoId), from, to, width);
  }

  lanes({ boundaries, lane_types: types, lane_ends: ends }, width, height) {
    if (!types.length) return svg("rect", { class: "lane special", width, height });
    const dash = this.x(3) - this.x(0);
    const surfaces = types.map((type, k) => {
      const name = report.laneTypes[type];
      const [top, bottom] = [this.y(boundaries[k]), this.y(boundaries[k + 1])];
      const end = Math.min(Math.max(this.x(ends[k] ?? Infinity), 0), width);
      const special = name !== "driving";
      return [
        svg("rect", {
          class: special ? "lane special" : "lane",
          y: top,
          width: end,
          height: bottom - top,
        }),
        svg(
          "text",
          { class: "lane-name", x: 6, y: (top + bottom) / 2 + 4 },
          k + 1,
          special && name !== "unknown" && ` ${name}`,
        ),
      ];
    });
    const dashes = {
      "stroke-dasharray": `${dash} ${3 * dash}`,
      "stroke-dashoffset": -this.x(0) % (4 * dash),
    };
    const markings = boundaries
      .slice(1, -1)
      .map((d) => svg("path", { class: "marking", d: `M0 ${this.y(d)}h${width}`, ...dashes }));
    return [surfaces, markings];
  }

  box({ s, d, length, width }, margin = 0) {
    const [x, y] = [this.x(s - length / 2) - margin, this.y(d + width / 2) - margin];
    return {
      x,
      y,
      width: this.x(s + length / 2) + margin - x,
      height: this.y(d - width / 2) + margin - y,
      rx: 3 + margin,
    };
  }

  vehicle(vehicle, isEgo, isSelected) {
    const { id, style, kind } = vehicle;
    const box = this.box(vehicle);
    const obstacle = kind === "obstacle";
    const symbol = obstacle ? "×" : report.symbols[style];
    const name = isEgo ? "ego" : id.length > LONGEST_ID ? `…${id.slice(1 - LONGEST_ID)}` : id;
    const fits = box.width > 10 + 6.5 * name.length;
    const outside = this.labelledAbove.has(id) ? box.y + box.height + 9 : box.y - 2;
    const middle = { x: this.x(vehicle.s), "text-anchor": "middle" };
    return svg(
      "g",
      { class: "vehicle", "data-vehicle": id },
      svg("title", {}, `${id}: ${obstacle ? kind : style}`),
      svg("rect", { ...box, fill: obstacle ? "#fff" : report.colours[style] }),
      svg("text", { class: "dark", ...middle, y: this.y(vehicle.d) + 4 }, symbol, fits && name),
      (isEgo || isSelected) &&
        svg("rect", { ...this.box(vehicle, 3), class: isEgo ? "ring" : "ring selected" }),
      !fits && svg("text", { class: "outlined id", ...middle, y: outside }, name),
    );
  }

  /** Amber for the ego's indicator, white for a lane change that is more likely than not. */
  arrows({ row, s, d, length }, signal) {
    return SIDES.map((side) => {
      const likely = tables.vehicles.cell[`p_change_${side}`]?.(row) > 0.5;
      const place = { x: this.x(s + length / 2) + 4, y: this.y(d) + 4 };
      const kind = `outlined arrow${signal === side ? " signal" : ""}`;
      return (
        (likely || signal === side) &&
        svg("text", { class: kind, ...place }, side === "left" ? "↗" : "↘")
      );
    });
  }

  chosenGap(follower, leader, ego) {
    if (!ego || !(follower || leader)) return null;
    const rear = follower && follower.s + follower.length / 2;
    const front = leader && leader.s - leader.length / 2;
    const from = rear ?? Math.min(ego.s, front) - OPEN_END;
    const to = front ?? Math.max(ego.s, rear) + OPEN_END;
    const d = ((follower ?? leader).d + (leader ?? follower).d) / 2;
    const box = this.box({ s: (from + to) / 2, d, length: Math.max(to - from, 0.5), width: 3 });
    return svg("rect", { class: "chosen", ...box }, svg("title", {}, TERMS.chosen_gap[2]));
  }

  /** Where a vehicle will be in the view in 5 s, in which the view `moves` on. */
  prediction(vehicle, moves) {
    if (vehicle.covers === null) return null;
    const s = vehicle.s + vehicle.covers - moves;
    const spread = tables.vehicles.cell.s_in_5s_sd(vehicle.row);
    const box = this.box({ ...vehicle, s });
    const [from, to, y] = [this.x(s - spread), this.x(s + spread), box.y + box.height + 3];
    return svg(
      "g",
      { class: "predicted", stroke: report.colours[vehicle.style] },
      svg("title", {}, `Vehicle ${vehicle.id} in 5 s. ${TERMS.s_in_5s[2]}`),
      svg("rect", box),
      svg("path", { d: `M${from} ${y - 2}v4m0 -2H${to}m0 -2v4` }),
      svg("path", { class: "way", d: `M${this.x(vehicle.s)} ${this.y(vehicle.d)}H${this.x(s)}` }),
    );
  }

  /** For each vehicle that decided something: its gap to the ego, over the gap that is required. */
  gaps(decision, find) {
    const ego = find(decision.ego_id);
    const verdicts = [...SIDES.map((side) => sideOf(decision, side)), decision];
    const distinct = new Map(verdicts.map((verdict) => [verdict.vehicle_id, verdict]));
    return [...distinct.values()].flatMap(({ vehicle_id: id, gap, required_gap: required }) => {
      const other = find(id);
      if (!ego || !other || gap === null || required === null) return [];
      const direction = other.s < ego.s ? -1 : 1;
      const bumper = ego.s + (direction * ego.length) / 2;
      const [start, end, needed] = [0, Math.max(gap, 0), required].map((metres) =>
        this.x(bumper + direction * metres),
      );
      const y = this.y(other.d);
      const above = other.d > ego.d + 1;
      const place = {
        x: start + 6 * direction,
        y: y + (above ? -12 : 21),
        "text-anchor": direction < 0 ? "end" : "start",
      };
      const bar = [
        svg("rect", {
          class: "needed",
          x: Math.min(start, needed),
          y: y - 10,
          width: Math.abs(needed - start),
          height: 20,
        }),
        svg("path", { class: "measure", d: `M${start} ${y - 5}v10m0 -5H${end}m0 -5v10` }),
      ];
      const label = svg("text", { class: "outlined", ...place }, shortGap(gap, required));
      return { id, above, bar, label };
    });
  }

  drawStrip(vehicles, ego, from, to, width) {
    const places = vehicles.map(({ s }) => s);
    const x = scale(Math.min(from, ...places), Math.max(to, ...places), 4, width - 4);
    const y = scale(this.left, this.right, 0, STRIP_HEIGHT);
    const dots = (group) => group.map(({ s, d }) => `M${x(s) - 3} ${y(d) - 1}h6v3h-6z`).join("");
    this.stripPlace = x.inverse;
    filled(byId("strip"), { height: STRIP_HEIGHT }, [
      svg("rect", {
        class: "window",
        x: x(from),
        y: 1,
        width: x(to) - x(from),
        height: STRIP_HEIGHT - 2,
        rx: 3,
      }),
      [...groupBy(vehicles, ({ style }) => style)].map(([style, group]) =>
        svg("path", { d: dots(group), fill: report.colours[style] }),
      ),
      ego && svg("circle", { class: "ring", cx: x(ego.s), cy: y(ego.d), r: 5 }),
    ]);
  }
}
