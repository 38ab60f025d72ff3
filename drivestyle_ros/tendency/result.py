"""What the tendency stage says about each vehicle."""

from dataclasses import dataclass

from drivestyle_ros.core.arrays import Floats, Ints

AGGRESSIVE_TENDENCY = 5.5


@dataclass(slots=True)
class Tendencies:
    """Row for row with the `Traffic` of the same stamp."""

    stamp: int
    ids: Ints
    front_tendency: Floats  # 1 to 7, as a vehicle ahead; NaN before any evidence
    rear_tendency: Floats  # 1 to 8, as a vehicle behind; NaN before any evidence
    front_primitive: Ints  # the most probable HDP-HSMM state; -1 before any evidence
    rear_primitive: Ints
