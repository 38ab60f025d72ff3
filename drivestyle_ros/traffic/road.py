"""Lanes in the road frame."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.errors import InputError

MAX_LANES = 32


class LaneType(IntEnum):
    """A lane change may only enter a DRIVING lane."""

    UNKNOWN = 0
    DRIVING = 1
    AUXILIARY = 2
    RAMP = 3
    CLOSED = 4


class RoadType(IntEnum):
    UNKNOWN = 0
    MOTORWAY = 1
    RURAL = 2
    URBAN = 3


@dataclass(frozen=True)
class Road:
    """Lane k lies between `boundaries[k - 1]` and `boundaries[k]`. No lanes: no road known."""

    boundaries: tuple[float, ...] = ()  # d in metres, from the left edge to the right
    lane_types: tuple[int, ...] = ()
    lane_ends: tuple[float, ...] = ()  # s at which each lane ends; empty if none does
    speed_limit: float = 0.0  # m/s; 0 if unknown or none
    road_type: int = RoadType.UNKNOWN

    def __post_init__(self) -> None:
        if self.lanes > MAX_LANES:
            raise InputError(f"road: {self.lanes} lanes, the limit is {MAX_LANES}")
        if len(self.boundaries) != (self.lanes + 1 if self.lanes else 0):
            raise InputError(f"road: {self.lanes} lane types for {len(self.boundaries)} boundaries")
        if not all(map(math.isfinite, self.boundaries)) or any(
            left <= right for left, right in pairwise(self.boundaries)
        ):
            raise InputError("road: boundaries must be finite and fall from left to right")
        if len(self.lane_ends) not in (0, self.lanes) or any(map(math.isnan, self.lane_ends)):
            raise InputError("road: lane_ends must be empty or hold one number per lane")
        if not set(self.lane_types) <= set(LaneType) or self.road_type not in set(RoadType):
            raise InputError("road: unknown lane type or road type")
        if not 0 <= self.speed_limit < math.inf:
            raise InputError(f"road: speed limit {self.speed_limit} is not a speed")

    @property
    def lanes(self) -> int:
        return len(self.lane_types)

    @cached_property
    def edges(self) -> Floats:
        return np.array(self.boundaries, dtype=np.float64)

    def centre(self, lane: int) -> float:
        return (self.boundaries[lane - 1] + self.boundaries[lane]) / 2

    def end(self, lane: int) -> float:
        return self.lane_ends[lane - 1] if self.lane_ends else math.inf

    def renumbered(self, before: "Road") -> Ints:
        """For each lane number of an earlier road, that of the same lane now; 0 if it is gone.

        Numbers shift when a lane begins or ends on the left, while d stays.
        """
        centres = (before.edges[:-1] + before.edges[1:]) / 2
        return np.append(0, np.searchsorted(-self.edges, -centres) % (self.lanes + 1))

    def may_enter(self, lane: int) -> bool:
        return 1 <= lane <= self.lanes and self.lane_types[lane - 1] == LaneType.DRIVING
