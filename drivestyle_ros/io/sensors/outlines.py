"""An object's outline as boxes in the road frame, which is all that `Tracks` can hold."""

import math

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.io.ids import hashed_id
from drivestyle_ros.io.sensors.objects import SensedObject
from drivestyle_ros.traffic.reference_line import ReferenceLine

STEP = 1.0  # m between the points that are projected; an edge bends in the road frame
PIECE = 4.0  # m; the centre of one that grows moves too little to be taken for motion
MAX_STEPS, MAX_PIECES = 2000, 64
SLACK = 0.3  # m by which one box may be wider than the narrowest piece
MAX_EXTENT = 1e4  # m

Box = tuple[int, float, float, float, float]  # id, s, d, length, width


def boxes(item: SensedObject, line: ReferenceLine, near: float, stands: bool) -> list[Box]:
    """One box round the outline, or if that is too wide and it stands, one every few metres.

    Pieces are cut at fixed s, so they keep their ids while more or less of the object is seen.
    An outline that is not finite gives no box.
    """
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (item.length / 2, item.width / 2)
    own = np.array(item.outline, np.float64) if len(item.outline) else corners
    if not (np.abs(own).max() < MAX_EXTENT and math.isfinite(item.yaw)):
        return []
    points = item.x + 1j * item.y + _round_the_edge(own) * np.exp(1j * item.yaw)
    s, d, _, _ = line.to_road(points.real, points.imag)
    s = line.same_lap(s, near)
    if not np.isfinite(s).all():
        return []
    whole = _box(item.id, s.min(), s.max(), d.min(), d.max())
    if not stands or np.ptp(s) < 2 * PIECE:
        return [whole]
    size = PIECE * 2 ** math.ceil(math.log2(max(np.ptp(s) / PIECE / MAX_PIECES, 1)))
    first, last = np.minimum(s[:-1], s[1:]) // size, np.maximum(s[:-1], s[1:]) // size
    right, left = np.minimum(d[:-1], d[1:]), np.maximum(d[:-1], d[1:])
    pieces = []
    for number in range(int(first.min()), int(last.max()) + 1):
        edges = (first <= number) & (number <= last)
        start, end = max(number * size, s.min()), min((number + 1) * size, s.max())
        name = hashed_id(f"{item.id} {number}".encode())
        pieces.append(_box(name, start, end, right[edges].min(), left[edges].max()))
    return pieces if np.ptp(d) > min(width for *_, width in pieces[1:-1]) + SLACK else [whole]


def _round_the_edge(corners: Floats) -> np.ndarray:
    """As complex numbers, from the first corner back to it."""
    closed = np.vstack([corners, corners[:1]]) @ (1, 1j)
    along = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(closed)))])
    steps = np.linspace(0, along[-1], min(math.ceil(along[-1] / STEP), MAX_STEPS) + 1)
    return np.interp(np.sort(np.concatenate([along, steps])), along, closed)


def _box(name: int, start: float, end: float, right: float, left: float) -> Box:
    """A size of 0 would be taken as unknown, and replaced by a car's."""
    length, width = max(end - start, 0.01), max(left - right, 0.01)
    return name, (start + end) / 2, (left + right) / 2, length, width
