"""The line along a road that turns map coordinates into the road frame and back."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from drivestyle_ros.core.arrays import Floats, Records, record
from drivestyle_ros.errors import InputError

MAX_LENGTH = 1_000_000.0  # m
STEP = 1.0  # m between samples; a chord this long is 0.4 mm off a 300 m curve
MIN_SPACING = 4.0  # m; closer points would turn their rounding into curvature
STRAIGHT = 50.0  # m; a segment this long, and far longer than its neighbour, is a straight
_SAMPLE = record(x=float, y=float, heading=float)


class ReferenceLine:
    """A smooth curve through `points`, given in the direction of travel.

    `s` is `start` plus the distance along it, and `d` is to its left. It goes on straight past
    both ends, unless they meet in a circuit. An empty `frame_id` matches any frame.
    """

    def __init__(self, points: ArrayLike, frame_id: str = "", start: float = 0.0) -> None:
        self.points: Floats = np.array(points, dtype=np.float64).reshape(-1, 2)
        self.frame_id = frame_id
        self.start = start
        knots = _knots(self.points)
        self.is_circuit = _ends_meet(knots)
        dense = _curve(_knots(np.vstack([knots, knots[:1]])) if self.is_circuit else knots)
        along = _distances(dense)
        self.length = float(along[-1])
        stations = np.linspace(0, self.length, max(3, math.ceil(self.length / STEP) + 1))
        self._step = float(stations[1])
        x, y, heading = (np.interp(stations, along, column) for column in dense.T)
        self._samples = np.column_stack([x, y, heading]).ravel().view(_SAMPLE)

    def to_road(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
        """s, d, the line's heading there, and the metres of s per metre driven at that d."""
        s, d, heading, stretch = _project(self._samples, self._step, _floats(x), _floats(y))
        return s + self.start, d, heading, stretch

    def to_map(self, s: ArrayLike, d: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """x, y and the line's heading there."""
        along = self.same_lap(_floats(s) - self.start, self.length / 2)
        x, y, heading = _place(self._samples, self._step, along, _floats(d))
        return x, y, heading

    def same_lap(self, s: Floats, near: float | Floats) -> Floats:
        """On a circuit, each s moved by whole laps to within half a lap of `near`."""
        return s - np.round((s - near) / self.length) * self.length if self.is_circuit else s

    def reversed(self) -> "ReferenceLine":
        """For the opposite direction, in which s and d change their signs."""
        return ReferenceLine(self.points[::-1], self.frame_id, -self.start - self.length)

    def continued_by(self, points: ArrayLike, frame_id: str) -> "ReferenceLine":
        """A line that replaces this one with no jump in s, as a rolling path needs."""
        line = ReferenceLine(points, frame_id)
        line.start = float(self.to_road(*line.points[0])[0][0])
        return line


def _floats(values: ArrayLike) -> Floats:
    return np.array(values, dtype=np.float64, ndmin=1)


def _distances(points: Floats) -> Floats:
    steps = np.hypot(np.diff(points[:, 0]), np.diff(points[:, 1]))
    return np.concatenate([[0.0], np.cumsum(steps)])


def _knots(points: Floats) -> Floats:
    if not np.isfinite(points).all():
        raise InputError("reference line: a point is not finite")
    kept = points[:1].tolist()
    for point in points.tolist():
        if math.dist(point, kept[-1]) >= MIN_SPACING:
            kept.append(point)
    if len(points) < 2 or math.dist(kept[0], points[-1]) + len(kept) - 1 < 1:
        raise InputError("reference line: it needs two points at least 1 m apart, in metres")
    knots = np.array([*kept[: max(1, len(kept) - 1)], points[-1]])
    along = _distances(knots)
    if along[-1] > MAX_LENGTH:
        raise InputError(f"reference line: longer than {MAX_LENGTH / 1000:.0f} km, the limit")
    chords = np.diff(knots, axis=0)
    if ((chords[1:] * chords[:-1]).sum(axis=1) < 0).any():
        raise InputError("reference line: it doubles back; give the points in driving order")
    # Maps give a straight by its ends; a knot near each end keeps the next bend out of it.
    lengths = np.diff(along)
    padded = np.pad(lengths, 1, constant_values=np.inf)
    straight = (lengths > STRAIGHT) & (lengths > 3 * np.minimum(padded[:-2], padded[2:]))
    near_ends = np.array([1, 2]) * MIN_SPACING
    extra = [along[:-1][straight, None] + near_ends, along[1:][straight, None] - near_ends]
    stations = np.sort(np.concatenate([along, *extra], axis=None))
    return np.column_stack([np.interp(stations, along, column) for column in knots.T])


def _ends_meet(knots: Floats) -> bool:
    """The first point lies about one more step ahead of the last."""
    chords = np.diff(knots, axis=0)
    closing, longest = knots[0] - knots[-1], np.hypot(*chords.T).max()
    ahead = closing @ chords[-1] >= 0 or np.hypot(*closing) < MIN_SPACING
    return bool(
        len(knots) > 4 and ahead and chords[0] @ chords[-1] > 0 and np.hypot(*closing) < 2 * longest
    )


def _curve(knots: Floats) -> Floats:
    """x, y and heading along cubics whose tangents are those of the circle through three knots."""
    along = _distances(knots)
    lengths, chords = np.diff(along), np.diff(knots, axis=0)
    bearing = np.unwrap(np.arctan2(chords[:, 1], chords[:, 0]))
    inner = bearing[:-1] + np.diff(bearing) * lengths[:-1] / (lengths[:-1] + lengths[1:])
    ends = 2 * bearing[[0, -1]] - inner[[0, -1]] if len(inner) else bearing[[0, 0]]
    heading = np.concatenate([ends[:1], inner, ends[1:]])
    tangents = np.column_stack([np.cos(heading), np.sin(heading)])

    stations = np.linspace(0, along[-1], math.ceil(2 * along[-1] / STEP) + 2)
    k = np.minimum(np.searchsorted(along, stations, side="right") - 1, len(lengths) - 1)
    t = ((stations - along[k]) / lengths[k])[:, None]
    first, last = lengths[k, None] * tangents[k], lengths[k, None] * tangents[k + 1]
    square, cube = 3 * chords[k] - 2 * first - last, first + last - 2 * chords[k]
    position = knots[k] + t * (first + t * (square + t * cube))
    slope = first + t * (2 * square + 3 * t * cube)
    return np.column_stack([position, np.unwrap(np.arctan2(slope[:, 1], slope[:, 0]))])


@njit(cache=True)
def _pose(samples: Records, step: float, s: float) -> tuple[float, float, float, float]:
    """x, y, heading and curvature."""
    inside = min(max(s, 0.0), step * (len(samples) - 1))
    k = min(int(inside / step), len(samples) - 2)
    t = inside / step - k
    here, ahead = samples[k], samples[k + 1]
    turn = ahead.heading - here.heading
    heading = here.heading + t * turn
    x = here.x + t * (ahead.x - here.x) + (s - inside) * math.cos(heading)
    y = here.y + t * (ahead.y - here.y) + (s - inside) * math.sin(heading)
    return x, y, heading, turn / step if s == inside else 0.0


@njit(cache=True)
def _nearest(samples: Records, step: float, x: float, y: float) -> int:
    best, nearest = np.inf, 0
    stride = int(math.sqrt(len(samples)))
    while stride:
        k = 0
        while k < len(samples):
            distance = math.sqrt((samples[k].x - x) ** 2 + (samples[k].y - y) ** 2)
            if distance < best:
                best, nearest = distance, k
            # No sample can be nearer until the line has run the excess distance.
            k += max(stride, int((distance - best) / step))
        stride //= 8
    return nearest


@njit(cache=True)
def _project(samples: Records, step: float, x: Floats, y: Floats) -> Floats:
    found = np.full((4, len(x)), np.nan)
    for i in range(len(x)):
        if not abs(x[i]) + abs(y[i]) < 1e9:
            continue
        s = step * _nearest(samples, step, x[i], y[i])
        d = heading = stretch = 0.0
        for _ in range(6):
            east, north, heading, curvature = _pose(samples, step, s)
            cos, sin = math.cos(heading), math.sin(heading)
            d = (y[i] - north) * cos - (x[i] - east) * sin
            stretch = 1 / max(1 - curvature * d, 0.2)
            ahead = ((x[i] - east) * cos + (y[i] - north) * sin) * stretch
            s += ahead
            if abs(ahead) < 1e-7:
                break
        found[0, i], found[1, i], found[2, i], found[3, i] = s, d, heading, stretch
    return found


@njit(cache=True)
def _place(samples: Records, step: float, s: Floats, d: Floats) -> Floats:
    placed = np.full((3, len(s)), np.nan)
    for i in range(len(s)):
        if math.isfinite(s[i]):
            x, y, heading, _ = _pose(samples, step, s[i])
            placed[0, i] = x - d[i] * math.sin(heading)
            placed[1, i] = y + d[i] * math.cos(heading)
            placed[2, i] = heading
    return placed
