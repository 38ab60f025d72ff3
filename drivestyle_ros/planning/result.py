"""The planner's advice."""

from dataclasses import dataclass

from drivestyle_ros.arrays import Floats

ACTIONS = ("keep", "change_left", "change_right", "give_way", "abort")


@dataclass(frozen=True, slots=True)
class Decision:
    stamp: int
    mode: str
    action: str
    reason: str  # a short code, listed in the docs
    vehicle_id: int  # the vehicle that decided it, or NO_VEHICLE
    gap: float  # m; NaN without such a vehicle
    required_gap: float  # m
    style_share: float  # the part of required_gap that is owed to style, 0 to 1
    target_lane: int
    target_speed: float  # m/s
    left_permitted: bool
    right_permitted: bool


@dataclass(frozen=True, slots=True)
class Plan:
    decision: Decision
    times: Floats  # s after the decision's stamp; the path is empty without an ego
    s: Floats
    d: Floats
