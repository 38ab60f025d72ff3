"""The reference line and the `Road` at a vehicle that drives over a map."""

import math

import numpy as np

from drivestyle_ros.io.maps.course import STEP, course, runs_like
from drivestyle_ros.io.maps.lanes_ahead import NARROW, branches_off, crossing_ends, lane_end
from drivestyle_ros.io.maps.network import AHEAD, BEHIND, SIDES, Lanelet, Network
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import MAX_LANES, LaneType, Road

REACH = 700.0  # m of line on either side of the ego
HYSTERESIS = 0.5  # m that the ego's centre may be outside its lane, as in the smoother
CHECK_EVERY = 20.0  # m
ASKEW = 0.2  # rad between line and lane, from which it is checked at once
FAR = 15.0  # m; an ego that has come this far beside the line is on another road
STEADY = 0.1  # m that a boundary moves before it is told: each move restarts the planned curve
SLIVER = 0.5  # m of width from which a lane counts
# Seconds before a solid line in which no change may start, and in which none may go on.
TOO_LATE_TO_START, TOO_LATE_TO_GO_ON = 5.0, 2.0
SLOWEST = 3.0  # m/s; a change takes some road even at a crawl
EXIT_TIME, EXIT_DISTANCE = 15.0, 100.0  # s and m before its fork from which a lane is an exit


class MapFollower:
    """When `line` is replaced, the ego's s and d do not jump, unless the ego itself does."""

    def __init__(self, network: Network, reach: float = REACH) -> None:
        self.line: ReferenceLine | None = None
        self.s = 0.0  # the ego's
        self.road = Road()
        self.network, self._reach = network, reach
        self._own: Lanelet | None = None
        self._checked: tuple[Lanelet | None, float] = None, 0.0  # where the line last fitted

    def follow(self, x: float, y: float, heading: float, speed: float, frame: str = "") -> None:
        """Off the map, the line stays and the road has no lanes."""
        self._own, along = self._locate(x, y, heading)
        if not (own := self._own):
            self.road = Road()
            return
        self.line = self._line_at(complex(x, y), own, along, frame)
        self.road = self._steadied(_road_at(own, along, max(speed, SLOWEST), self.line))

    def _locate(self, x: float, y: float, heading: float) -> tuple[Lanelet | None, float]:
        """Where lanelets overlap, the ego keeps to its lane, and else to its carriageway."""
        if not abs(x) + abs(y) < 1e9:
            return None, 0.0
        own, found = self._own, []
        lane = [item for way in (AHEAD, BEHIND) for _, item in own.lane(50, way)] if own else []
        matches = (column[0].tolist() for column in self.network.near(x, y, heading))
        for index, along, outside, misfit in zip(*matches, strict=True):
            if outside < HYSTERESIS:
                item = self.network.lanelets[index]
                elsewhere = not any(other in lane for other in item.abreast)
                past = not 0 <= along <= item.length
                found.append(((item not in lane, elsewhere, past, misfit), item, along))
        _, best, along = min(found, key=lambda entry: entry[0], default=(0, None, 0.0))
        return best, along

    def _line_at(self, ego: complex, own: Lanelet, along: float, frame: str) -> ReferenceLine:
        anchor, start = complex(np.interp(along, own.along, own.centre)), 0.0
        if line := self.line:
            start, d, heading, _ = (value.item() for value in line.to_road(ego.real, ego.imag))
            self.s = start
            forward = np.interp(along, own.along, own.direction)
            angle = abs(np.angle(forward / np.exp(1j * heading)))
            lately = own is self._checked[0] and abs(along - self._checked[1]) < CHECK_EVERY
            if lately and angle < ASKEW:
                return line
            self._checked = own, along
            if angle < math.pi / 2 and abs(d) < FAR + sum(item.width.max() for item in own.abreast):
                anchor = ego - 1j * d * forward
                if runs_like(line, *course(anchor, own, along, REACH)):
                    return line
        points, _ = course(anchor, own, along, self._reach)
        line = ReferenceLine(np.column_stack([points.real, points.imag]), frame)
        line.start = start - line.to_road(ego.real, ego.imag)[0].item()
        return line

    def _steadied(self, road: Road) -> Road:
        last = self.road
        if last.lanes != road.lanes:
            return road
        edges = np.where(np.abs(road.edges - last.edges) < STEADY, last.edges, road.edges)
        values = road.lane_types, road.lane_ends, road.speed_limit, road.road_type
        steady = Road(tuple(edges.tolist()), *values)
        return last if steady == last else steady


def _road_at(own: Lanelet, along: float, speed: float, line: ReferenceLine) -> Road:
    ego, row = np.interp(along, own.along, own.centre), own.abreast[:MAX_LANES]
    bounds = [row[0].left, *(item.right for item in row)]
    nearest = np.array([points[np.abs(points - ego).argmin()] for points in bounds])
    ends = [lane_end(item) for item in row]
    points = np.append(nearest, [end.point if end else np.nan for end in ends])
    s, d, _, _ = line.to_road(points.real, points.imag)
    edges, end_s = d[: len(bounds)], s[len(bounds) :]
    widths, first = -np.diff(edges), own.abreast.index(own)
    if first >= len(row) or not widths[first] > 2 * STEADY:
        return Road()
    types = {first: LaneType.DRIVING}
    for side in SIDES:
        k, room = first + side, math.inf
        while 0 <= k < len(row) and widths[k] > SLIVER:
            share = along / own.length
            room = min(room, crossing_ends(row[k - side], side) - share * row[k - side].length)
            to_fork = branches_off(own, row[k]) - along
            types[k] = _lane_type(room if widths[k] >= NARROW else 0.0, to_fork, speed)
            k += side
    kept = range(min(types), max(types) + 1)
    # An end is told once the line reaches it.
    known = line.start + line.length - s[0] + along + 3 * STEP
    lane_ends = [
        round(end_s.item(k), 1) if (end := ends[k]) and end.distance < known else math.inf
        for k in kept
    ]
    return Road(
        tuple(edges[kept.start : kept.stop + 1].round(3).tolist()),
        tuple(int(types[k]) for k in kept),
        tuple(lane_ends) if min(lane_ends) < math.inf else (),
        own.speed_limit,
        own.road_type,
    )


def _lane_type(room: float, to_fork: float, speed: float) -> LaneType:
    """`room` is the road that is left for crossing into the lane."""
    if room < TOO_LATE_TO_GO_ON * speed:
        return LaneType.UNKNOWN
    if to_fork < max(EXIT_DISTANCE, EXIT_TIME * speed):
        return LaneType.RAMP
    return LaneType.AUXILIARY if room < TOO_LATE_TO_START * speed else LaneType.DRIVING
