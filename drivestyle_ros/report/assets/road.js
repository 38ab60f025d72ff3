// The road from above. Traffic moves to the right, so the driver's left is up.

const VERGE = 2; // m
const RULER_HEIGHT = 18;
const OVERVIEW_HEIGHT = 30;

class RoadView {
  constructor(recording) {
    this.road = recording.road;
    const { boundaries } = this.road;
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

  draw({ vehicles, centre, metres, decision, egoId, selected, width }) {
    const across = this.left - this.right;
    // Lanes stay tall enough for labels, at the cost of true proportions in a wide view.
    const height = Math.min(Math.max(width / metres, 9) * across, 340);
    const [from, to] = [centre - metres / 2, centre + metres / 2];
    this.x = scale(from, to, 0, width);
    this.y = scale(this.left, this.right, 0, height);
    const visible = vehicles.filter(({ s, length }) => s + length > from && s - length < to);
    const find = (id) => vehicles.find((vehicle) => vehicle.id === id);
    const gaps = decision ? this.gaps(decision, find) : [];
    filled(byId("road"), { height: height + RULER_HEIGHT }, [
      this.lanes(width, height),
      ticks(from, to, 10).map((s) =>
        svg("text", { x: this.x(s), y: height + 10, "text-anchor": "middle" }, `${s} m`),
      ),
      gaps.map(({ bar }) => bar),
      visible.map((vehicle) =>
        this.vehicle(vehicle, vehicle.id === egoId, vehicle.id === selected),
      ),
      gaps.map(({ label }) => label),
    ]);
    this.drawOverview(vehicles, find(egoId), from, to, width);
  }

  lanes(width, height) {
    const { boundaries, lane_types: types, lane_ends: ends } = this.road;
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
          special && ` ${name}`,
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
    const name = isEgo ? "ego" : id;
    const label = box.width > 12 + 6.5 * name.length ? `${symbol}${name}` : symbol;
    return svg(
      "g",
      { class: "vehicle", "data-vehicle": id },
      svg("title", {}, `${id}: ${obstacle ? kind : style}`),
      svg("rect", { ...box, fill: obstacle ? "#fff" : report.colours[style] }),
      svg(
        "text",
        { class: "dark", x: this.x(vehicle.s), y: this.y(vehicle.d) + 4, "text-anchor": "middle" },
        label,
      ),
      (isEgo || isSelected) &&
        svg("rect", { ...this.box(vehicle, 3), class: isEgo ? "ring" : "ring selected" }),
      isEgo &&
        label === symbol &&
        svg(
          "text",
          { class: "outlined", x: box.x + box.width + 7, y: box.y + box.height / 2 + 4 },
          name,
        ),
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
      const outwards = other.d > ego.d + 1 ? -13 : 21;
      const place = {
        x: start + 6 * direction,
        y: y + outwards,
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
      return { bar, label: svg("text", { class: "outlined", ...place }, shortGap(gap, required)) };
    });
  }

  drawOverview(vehicles, ego, from, to, width) {
    const places = vehicles.map(({ s }) => s);
    const x = scale(Math.min(from, ...places), Math.max(to, ...places), 4, width - 4);
    const y = scale(this.left, this.right, 0, OVERVIEW_HEIGHT);
    const dots = (group) => group.map(({ s, d }) => `M${x(s) - 3} ${y(d) - 1}h6v3h-6z`).join("");
    this.overviewPlace = x.inverse;
    filled(byId("overview"), { height: OVERVIEW_HEIGHT }, [
      svg("rect", {
        class: "window",
        x: x(from),
        y: 1,
        width: x(to) - x(from),
        height: OVERVIEW_HEIGHT - 2,
        rx: 3,
      }),
      [...groupBy(vehicles, ({ style }) => style)].map(([style, group]) =>
        svg("path", { d: dots(group), fill: report.colours[style] }),
      ),
      ego && svg("circle", { class: "ring", cx: x(ego.s), cy: y(ego.d), r: 5 }),
    ]);
  }
}
