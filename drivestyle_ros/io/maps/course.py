"""A reference line along the carriageway that the ego is on."""

from collections.abc import Mapping

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.maps.lanes_ahead import lane_end, stays_with
from drivestyle_ros.io.maps.network import AHEAD, BEHIND, Lanelet, Points, distances
from drivestyle_ros.traffic.reference_line import MIN_SPACING, ReferenceLine

STEP = MIN_SPACING * 1.2  # m between the line's points
SMOOTHED = 0.25  # m by which a point may be moved; maps are drawn by hand, with corners
_SMOOTHING = np.linalg.pinv(np.vander(np.arange(-4, 5), 3))[-1]  # Savitzky and Golay's
MAX_TURN = 2.3  # rad each way, so that the line never meets itself
SHARPEST = 1.2  # rad in one step
TIGHT = 0.2  # of a bend's radius, by which the line may lie beside its lane
SHORTEST_RETURN = 20.0  # m in which it moves onto its lane before a tighter bend
NEAR = 150.0  # m within which the line must run like the ego's lane
ASTRAY = 0.5  # m by which it may not
AS_GOOD = 0.97  # outer lanes are longer in a bend
COVERED = 400.0  # m each way that it must reach


def course(anchor: complex, own: Lanelet, along: float, reach: float) -> tuple[Points, int]:
    """Points in the direction of travel, and which of them is `anchor`, level with the ego."""
    heading = np.exp(1j * np.angle(np.interp(along, own.along, own.direction)))
    behind, ahead = (
        _beside(_guide(own, along, reach, way), anchor, heading * way) for way in (BEHIND, AHEAD)
    )
    points, k = np.append(behind[:0:-1], ahead), len(behind) - 1
    if len(points) >= len(_SMOOTHING):
        inner = points[len(_SMOOTHING) // 2 : -(len(_SMOOTHING) // 2)]
        change = np.convolve(points, _SMOOTHING, "valid") - inner
        inner += change * SMOOTHED / np.maximum(np.abs(change), SMOOTHED)
    # The line stops short of a turn that is too sharp or too long, and goes on straight.
    angle = np.unwrap(np.angle(np.diff(points)))
    stops = (np.abs(angle - angle[k]) > MAX_TURN) | (np.abs(np.diff(points)) < MIN_SPACING)
    sharp = np.abs(np.diff(angle)) > SHARPEST
    stops |= np.concatenate([sharp[:k], [False], sharp[k:]])
    first = np.flatnonzero(stops[:k]).max(initial=-1) + 1
    last = k + np.flatnonzero(stops[k:]).min(initial=len(angle) - k)
    if last == k:
        return anchor + np.array([0, STEP * heading]), 0
    return points[first : last + 1] + anchor - points[k], int(k - first)


def runs_like(line: ReferenceLine, points: Points, k: int) -> bool:
    """Whether a line lies on a course around point k, and reaches far enough."""
    s, d, _, _ = line.to_road(points.real, points.imag)
    away = (np.arange(len(points)) - k) * STEP
    needed = s[np.abs(away) < COVERED] - line.start
    covered = needed.min() > -2 * STEP and needed.max() < line.length + 2 * STEP
    return bool(covered and np.abs(d[np.abs(away) < NEAR]).max() < ASTRAY)


def whole_line(lines: Mapping[ReferenceLine, float]) -> ReferenceLine | None:
    """One line for a whole drive, from those that served in turn and the s from which each did."""
    if len(lines) < 2:
        return next(iter(lines), None)
    first, *_, last = lines
    s = np.arange(first.start, last.start + last.length, STEP)
    cuts = np.searchsorted(s, np.maximum.accumulate(list(lines.values())[1:]))
    parts = zip(lines, np.split(s, cuts), strict=True)
    points = np.hstack([line.to_map(part, 0 * part)[:2] for line, part in parts])
    try:
        return ReferenceLine(points.T, first.frame_id, first.start)
    except InputError:  # the ego jumped to another road
        return first


def _guide(own: Lanelet, along: float, reach: float, way: int) -> Points:
    """From the ego on, the centre of the lane that best shows the carriageway's course.

    The ego's own may not: it veers where it begins or ends.
    """
    row, passed = own.abreast, along if way == AHEAD else own.length - along
    lanes = [item for item in row if way == BEHIND or stays_with(own, item) > along + NEAR] or [own]
    worth = {item: _lane_metres(item, passed + reach, way) for item in lanes}
    good = (item for item in lanes if worth[item] >= AS_GOOD * max(worth.values()))
    chosen = min(good, key=lambda item: abs(row.index(item) - row.index(own)))
    ego = np.interp(along, own.along, own.centre)
    k = np.abs(chosen.centre - ego).argmin()
    start = chosen.along[k] + ((ego - chosen.centre[k]) / chosen.direction[k]).real
    start = start if way == AHEAD else chosen.length - start
    path = chosen.path(reach, way)
    stations = distances(path)
    return np.interp(np.arange(start, min(stations[-1], start + reach), STEP), stations, path)


def _lane_metres(lanelet: Lanelet, reach: float, way: int) -> float:
    """The length for which a lane is whole and the through lane, times the lanes abreast."""
    if way == AHEAD and (end := lane_end(lanelet)):
        reach = min(reach, end.distance)
    total, before = 0.0, None
    for distance, piece in lanelet.lane(reach, way):
        if distance >= reach or (before and piece.onward(-way) is not before):
            break
        whole = (piece.width > piece.width.max() / 2).mean()
        total += min(piece.length, reach - distance) * whole * len(piece.abreast)
        before = piece
    return total


def _beside(path: Points, anchor: complex, heading: complex) -> Points:
    """The parallel to a path that starts at `anchor`."""
    if len(path) < 3:
        return anchor + np.array([0, STEP * heading])
    angle = np.unwrap(np.angle(np.gradient(path, edge_order=2)))
    offset = np.full(len(path), ((anchor - path[0]) / np.exp(1j * angle[0])).imag)
    if len(tight := np.flatnonzero(np.abs(offset * np.gradient(angle, STEP)) > TIGHT)):
        end = max(tight[0] * STEP, SHORTEST_RETURN)
        offset *= np.interp(STEP * np.arange(len(path)), [max(end - NEAR, 0), end], [1, 0])
    points = path + 1j * offset * np.exp(1j * angle)
    stations = distances(points)
    return np.interp(np.arange(0, max(stations[-1], 1.5 * STEP), STEP), stations, points)
