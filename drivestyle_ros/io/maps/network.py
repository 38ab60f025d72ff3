"""A map's lanelets, how they are joined, and which one a vehicle is in."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drivestyle_ros.core.arrays import Floats, Ints

type Points = NDArray[np.complex128]  # x + iy

LEFT, RIGHT = SIDES = -1, 1
AHEAD, BEHIND = 1, -1
SPACING = 1.0  # m between a lanelet's points, at most
JUNCTION = 60.0  # m on either side of a fork or merge that show which way is the through lane
FACING = 0.5  # least cosine of the angle between a vehicle and its lane
CANDIDATES = 32  # points: enough for the lanelets that overlap in a crossroads


@dataclass(eq=False, repr=False)
class Lanelet:
    """A piece of one lane in one direction."""

    left: Points
    right: Points
    speed_limit: float
    road_type: int
    beside: dict[int, Lanelet] = field(default_factory=dict)  # by side
    may_change: dict[int, bool] = field(default_factory=dict)  # by side
    joined: dict[int, list[Lanelet]] = field(default_factory=dict)  # by way, the through lane first

    def __post_init__(self) -> None:
        count = math.ceil(max(distances(self.left)[-1], distances(self.right)[-1]) / SPACING) + 2
        self.left, self.right = spread(self.left, count), spread(self.right, count)
        self.centre = (self.left + self.right) / 2
        self.along = distances(self.centre)
        self.length = float(self.along[-1])
        self.direction = np.exp(1j * np.angle(np.gradient(self.centre)))
        self.width = ((self.left - self.right) / self.direction).imag

    @cached_property
    def abreast(self) -> list[Lanelet]:
        """The carriageway's lanelets from left to right, this one among them."""
        row = [self]
        for side in SIDES:
            row.reverse()
            while (other := row[-1].beside.get(side)) and other not in row:
                row.append(other)
        return row

    def onward(self, way: int = AHEAD) -> Lanelet | None:
        return next(iter(self.joined[way]), None)

    def lane(self, reach: float, way: int = AHEAD) -> Iterator[tuple[float, Lanelet]]:
        """This and the next lanelets up to `reach` beyond it, each with the distance to it."""
        piece: Lanelet | None = self
        distance, seen = 0.0, set()
        while piece and piece not in seen and distance < self.length + reach:
            yield distance, piece
            seen.add(piece)
            distance, piece = distance + piece.length, piece.onward(way)

    def path(self, reach: float, way: int = AHEAD) -> Points:
        """The centre line of `lane`."""
        return np.concatenate([piece.centre[::way] for _, piece in self.lane(reach, way)])


class Matches(NamedTuple):
    """A row for each pose, and a column for each of the map's points that are nearest to it."""

    lanelet: Ints  # index
    along: Floats  # m from the lanelet's start
    outside: Floats  # m beyond its nearer side; inf if the pose is not level with it or across it
    misfit: Floats  # grows with the distance from its centre and the angle to it


class Network:
    def __init__(self, lanelets: Sequence[Lanelet], warning: str = "") -> None:
        from scipy.spatial import KDTree  # slow to import, and most adapters have no map

        self.lanelets, self.warning = lanelets, warning
        for way in AHEAD, BEHIND:
            for item in (item for item in lanelets if len(item.joined[way]) > 1):
                item.joined[way] = sorted(item.joined[way], key=partial(rank, item, way=way))
        self._owner = np.repeat(np.arange(len(lanelets)), [len(item.along) for item in lanelets])
        self._centre, self._direction, self._width, self._along = (
            np.concatenate([getattr(item, name) for item in lanelets])
            for name in ("centre", "direction", "width", "along")
        )
        self._length = np.array([item.length for item in lanelets])[self._owner]
        middle = self._centre.mean()
        self.where = f"the map is around {middle.real:.0f}, {middle.imag:.0f} (see map_origin)"
        self._tree = KDTree(self._centre.view(np.float64).reshape(-1, 2))

    def near(self, x: ArrayLike, y: ArrayLike, heading: ArrayLike) -> Matches:
        """A heading that is NaN fits every lane."""
        count = min(CANDIDATES, len(self._owner))
        distance, k = self._tree.query(np.column_stack([x, y]), count)
        direction = self._direction[k]
        offset = (
            np.reshape(x, (-1, 1)) + 1j * np.reshape(y, (-1, 1)) - self._centre[k]
        ) / direction
        along = self._along[k] + offset.real
        beyond = np.maximum(-along, along - self._length[k])
        outside = np.abs(offset.imag) - self._width[k] / 2
        facing = np.nan_to_num(np.cos(np.reshape(heading, (-1, 1)) - np.angle(direction)), nan=1.0)
        fits = (facing > FACING) & (np.abs(offset.real) < SPACING) & (beyond < SPACING / 2)
        misfit = distance + 10 * (1 - facing)
        return Matches(self._owner[k], along, np.where(fits, outside, np.inf), misfit)


def rank(before: Lanelet, after: Lanelet, way: int = AHEAD) -> tuple[int, float]:
    """Least for the through road: it has the most lanes, and else the steadiest curve."""
    behind, ahead = before.path(JUNCTION, -way), after.path(JUNCTION, way)
    behind, ahead = (points[distances(points) < JUNCTION] for points in (behind, ahead))
    chords = np.diff(spread(np.append(behind[::-1], ahead), 16))
    return -len(after.abreast), float(np.var(np.diff(np.unwrap(np.angle(chords)))))


def distances(points: Points) -> Floats:
    return np.append(0.0, np.abs(np.diff(points)).cumsum())


def spread(points: Points, count: int) -> Points:
    """So many points at equal steps along a polyline."""
    along = distances(points)
    return np.interp(np.linspace(0, along[-1], count), along, points)
