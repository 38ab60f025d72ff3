"""What a tracker and a camera report, in SI units. y is to the left of x."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from drivestyle_ros.traffic.frames import Kind

EGO_ID = 2**32  # which no object of a derived_object_msgs list has
SAME_AS_EGO = 1.5  # m between centres; no other vehicle can be this near

Points = Sequence[tuple[float, float]]


class SensedObject(NamedTuple):
    """The centre and the velocity are in the axes of the tracker's frame."""

    id: int
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    length: float
    width: float
    kind: int = Kind.CAR
    flagged_standing: bool = False
    outline: Points = ()  # a polygon in the object's own axes, which outranks length and width

    def is_echo_of(self, ego: "SensedObject") -> bool:
        """Some trackers list the ego. An outline's pose says nothing of where its body is."""
        is_vehicle = self.kind != Kind.OBSTACLE and not len(self.outline)
        return is_vehicle and math.hypot(self.x - ego.x, self.y - ego.y) < SAME_AS_EGO


class LaneLine(NamedTuple):
    points: Points
    dashed: bool  # it may be crossed, into a lane of the same direction
