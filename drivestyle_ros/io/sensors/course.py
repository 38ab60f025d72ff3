"""The road's course round the ego, with no map.

An extended Kalman filter holds the road's heading every few metres, relative to the vehicle's. The
ego's speed and yaw rate carry it forward. Lane lines, other vehicles and the ego itself all tell
it the same thing: each keeps its distance from the course, a line closely and a vehicle loosely.
So one vehicle that changes lane is outvoted, the yaw rate's bias is learnt, and the filter knows
how far to trust each object's d.
"""

import cmath
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.traffic.reference_line import ReferenceLine

SPACING = 20.0  # m between the headings
BEHIND, AHEAD = 8, 10  # headings
MAX_TURN = 1.2  # rad; the course goes straight on where it would turn further from the vehicle
TIGHT = 0.5  # of a bend's radius
ASKEW = 0.5  # rad between vehicle and road, at which it has turned off that road

# Standard deviations.
CURVATURE = 1 / 300  # 1/m, of a road of which nothing is known
CURVATURE_STEP = 5e-4  # 1/m from one heading to the next
HEADING = 0.012  # rad between vehicle and road
DIRECTION = 0.03  # rad between the road and another vehicle's reported velocity
STEERING = 0.08  # rad/s of yaw rate that the road does not explain
BIAS, BIAS_DRIFT = 0.005, 1e-4  # rad/s of the yaw rate; and per root of a second, as the next four
YAW_DRIFT = 0.002  # rad
SLIP = 0.2  # m that the ego moves sideways
LINE_DRIFT, WANDER = 0.03, 0.5  # m
UNKNOWN_OFFSET = 100.0  # m
OUTLIER = 3.0  # SDs

NOISE_PERIOD = 0.1  # s; a faster sensor repeats its errors

_COUNT = BEHIND + AHEAD + 1
_HEADINGS, _D, _BIAS, _OFFSETS = slice(_COUNT), _COUNT, _COUNT + 1, _COUNT + 2
_STATIONS = SPACING * np.arange(_COUNT)
_METRES = np.arange(_STATIONS[-1] + 1)


class Marks(NamedTuple):
    """Points in the vehicle's frame. Those of one owner lie at one distance from the course."""

    owners: Sequence[Hashable]
    x: Floats
    y: Floats
    sd: Floats  # m across the road
    painted: Sequence[bool]


class Course:
    """`s` and `d` are those of the origin of the vehicle's frame."""

    def __init__(self, speed: float, yaw_rate: float, s: float = 0.0, d: float = 0.0) -> None:
        self.s = s
        self._first = s - BEHIND * SPACING  # s of the first heading
        self._owners: list[Hashable] = []
        apart = _STATIONS - BEHIND * SPACING
        trust = 1 / (1 / CURVATURE**2 + (speed / STEERING) ** 2)
        self._mean = np.zeros(_OFFSETS)
        self._mean[_HEADINGS] = apart * trust * speed * yaw_rate / STEERING**2
        self._mean[_D] = d
        # The curvature may change at each heading, which bends all the road beyond it.
        beyond = (apart[:, None] - apart) * np.where(apart < 0, -1, 1)
        bends = CURVATURE_STEP * np.maximum(beyond, 0)
        self._covariance = np.zeros((_OFFSETS, _OFFSETS))
        self._covariance[_HEADINGS, _HEADINGS] = (
            HEADING**2 + trust * np.outer(apart, apart) + bends @ bends.T
        )
        self._covariance[_BIAS, _BIAS] = BIAS**2
        self._draw()

    @property
    def d(self) -> float:
        return float(self._mean[_D])

    @property
    def lost(self) -> bool:
        """The vehicle has left this road, or a bend is too tight for its distance from the line."""
        bend = np.abs(np.diff(self._mean[_HEADINGS])).max() / SPACING
        on_it = abs(self._heading()) < ASKEW and 0 < self.s - self._first < _STATIONS[-1]
        return not (on_it and abs(self.d) * max(bend, CURVATURE) < TIGHT)

    def advance(self, elapsed: float, speed: float, sideways: float, yaw_rate: float) -> None:
        mean, turn = self._mean, (yaw_rate - self._mean[_BIAS]) * elapsed
        shift = complex(speed, sideways) * elapsed * cmath.rect(1, turn / 2)
        self._moved = shift, cmath.rect(1, turn)
        s, d = self.to_road(np.zeros(1), np.zeros(1))
        driven, halfway = s[0] - self.s, _weights((s[0] + self.s) / 2 - self._first)
        self.s, mean[_D] = float(s[0]), d[0]
        mean[_HEADINGS] -= turn
        step = np.eye(len(mean))
        step[_HEADINGS, _BIAS] = elapsed
        step[_D, _HEADINGS] = -driven * halfway
        self._covariance = covariance = step @ self._covariance @ step.T
        covariance[_HEADINGS, _HEADINGS] += YAW_DRIFT**2 * elapsed
        covariance[_D, _D] += SLIP**2 * elapsed
        covariance[_BIAS, _BIAS] += BIAS_DRIFT**2 * elapsed
        while self.s - self._first > (BEHIND + 1) * SPACING:
            self._roll()

    def to_road(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """s and d of points in the vehicle's present frame."""
        shift, turn = self._moved
        points = shift + (x + 1j * y) * turn
        return self.line.to_road(points.real, points.imag)[:2]

    def correct(self, elapsed: float, marks: Marks) -> None:
        """An owner that is not among the marks is forgotten."""
        s, d = self.to_road(marks.x, marks.y)
        columns = self._follow(elapsed, marks, d)
        gradient = np.zeros((len(s), len(self._mean)))
        gradient[:, _HEADINGS], gradient[:, _D] = self._levers(s), -1
        gradient[np.arange(len(s)), columns] = 1
        self._update(
            gradient, d - self._mean[columns], marks.sd**2 * max(NOISE_PERIOD / elapsed, 1)
        )

    def aim(self, x: Floats, directions: Floats) -> None:
        """A first guess from the directions in which vehicles drive, before any is seen to move."""
        gradient = np.zeros((len(x), len(self._mean)))
        gradient[:, _HEADINGS] = _weights(x[:, None] + self.s - self._first)
        self._update(gradient, directions - gradient @ self._mean, np.full(len(x), DIRECTION**2))

    def doubt(self, s: Floats) -> Floats:
        """The SD, relative to the ego's, that the course leaves in the d of something at `s`."""
        levers = self._levers(s)
        return np.sqrt(((levers @ self._covariance[_HEADINGS, _HEADINGS]) * levers).sum(axis=1))

    def _update(self, gradient: Floats, error: Floats, noise: Floats) -> None:
        shared = self._covariance @ gradient.T
        spread = gradient @ shared
        noise = np.maximum(noise, (error / OUTLIER) ** 2 - spread.diagonal())
        gain = np.linalg.solve(spread + np.diag(noise), shared.T).T
        self._mean += gain @ error
        covariance = self._covariance - gain @ shared.T
        self._covariance = (covariance + covariance.T) / 2
        self._draw()

    def _follow(self, elapsed: float, marks: Marks, d: Floats) -> list[int]:
        """Gives each owner a place in the state, lets it drift, and returns each mark's place."""
        old = {owner: place for place, owner in enumerate(self._owners, _OFFSETS)}
        first = {owner: row for row, owner in reversed(list(enumerate(marks.owners)))}
        kept = [owner for owner in first if owner in old]
        new = [owner for owner in first if owner not in old]
        places = [*range(_OFFSETS), *(old[owner] for owner in kept)]
        self._owners = [*kept, *new]
        self._mean = np.concatenate([self._mean[places], d[[first[owner] for owner in new]]])
        covariance = np.diag(np.full(len(self._mean), UNKNOWN_OFFSET**2))
        covariance[: len(places), : len(places)] = self._covariance[np.ix_(places, places)]
        place_of = {owner: place for place, owner in enumerate(self._owners, _OFFSETS)}
        for owner, place in place_of.items():
            drift = LINE_DRIFT if marks.painted[first[owner]] else WANDER
            covariance[place, place] += elapsed * drift**2
        self._covariance = covariance
        return [place_of[owner] for owner in marks.owners]

    def _roll(self) -> None:
        """Forgets the last heading behind, and adds one ahead at the same curvature."""
        step, last = np.eye(len(self._mean)), _COUNT - 1
        step[_HEADINGS, _HEADINGS] = np.eye(_COUNT, k=1)
        step[last, last - 1 : last + 1] = -1, 2
        self._mean, self._covariance = step @ self._mean, step @ self._covariance @ step.T
        self._covariance[last, last] += (CURVATURE_STEP * SPACING) ** 2
        self._first += SPACING

    def _heading(self) -> float:
        return float(np.interp(self.s - self._first, _STATIONS, self._mean[_HEADINGS]))

    def _levers(self, s: Floats) -> Floats:
        """The metres by which the course at each `s` moves left, per radian of each heading."""
        areas = _areas(np.append(s, self.s) - self._first)
        return areas[:-1] - areas[-1]

    def _draw(self) -> None:
        """Makes `line` anew, in the vehicle's present frame."""
        headings = np.clip(self._mean[_HEADINGS], -MAX_TURN, MAX_TURN)
        directions = np.exp(1j * np.interp(_METRES[1:] - 0.5, _STATIONS, headings))
        points = np.concatenate([[0], np.cumsum(directions)])
        left = 1j * cmath.rect(1, self._heading())
        points -= np.interp(self.s - self._first, _METRES, points) + self.d * left
        knots = points[:: int(SPACING / 2)]
        self.line = ReferenceLine(np.column_stack([knots.real, knots.imag]), start=self._first)
        self._moved = 0j, 1 + 0j  # the shift and turn of the vehicle since


def _weights(along: float | Floats) -> Floats:
    """The share of each heading in that at `along`."""
    return np.maximum(1 - np.abs(along - _STATIONS) / SPACING, 0)


def _areas(along: Floats) -> Floats:
    """The integrals of `_weights` up to each of `along`; past an end, its heading holds."""
    inside = np.clip(along, 0, _STATIONS[-1])
    t = np.clip((inside[:, None] - _STATIONS) / SPACING, -1, 1)
    areas = SPACING * (t - t * np.abs(t) / 2)
    areas[:, 0] += np.minimum(along, 0)
    areas[:, -1] += np.maximum(along - _STATIONS[-1], 0)
    return areas
