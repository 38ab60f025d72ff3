"""What the planner is asked, and what it advises."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from drivestyle_ros.core.arrays import Floats

ACTIONS = ("keep", "change_left", "change_right", "give_way", "abort")
REQUESTS = ("left", "right", "veto", "release")
_empty = partial(np.zeros, 0)


@dataclass(frozen=True, slots=True)
class LaneRequest:
    """One change, when it is safe; no change until released; or the end of either."""

    stamp: int
    command: str  # one of REQUESTS


@dataclass(slots=True, unsafe_hash=True)
class Decision:
    stamp: int
    mode: str
    action: str
    reason: str  # a key of reasons.EXPLANATIONS
    vehicle_id: int  # the vehicle that decided it, or NO_VEHICLE
    gap: float  # m; NaN without such a vehicle
    required_gap: float  # m
    style_share: float  # the part of required_gap that is owed to style, 0 to 1
    target_lane: int  # 0 without an ego or a road
    target_speed: float  # m/s, one second ahead; NaN without an ego
    left_permitted: bool
    right_permitted: bool
    target_acceleration: float  # m/s2, now; NaN without an ego
    left_reason: str  # these six explain left_permitted, as the fields above explain the action
    left_vehicle_id: int
    left_gap: float
    left_required_gap: float
    left_style_share: float
    left_margin: float  # m, the gap less the required gap; NaN where no gap was judged
    right_reason: str
    right_vehicle_id: int
    right_gap: float
    right_required_gap: float
    right_style_share: float
    right_margin: float
    signal: str  # the indicator: "left", "right" or ""
    gap_leader_id: int  # this and the next bound the chosen gap; NO_VEHICLE at an open end
    gap_follower_id: int


@dataclass(slots=True)
class Plan:
    """The decision, and the way of the ego's centre, which is empty without an ego."""

    decision: Decision
    times: Floats = field(default_factory=_empty)  # s after the decision's stamp
    s: Floats = field(default_factory=_empty)
    d: Floats = field(default_factory=_empty)
    speed: Floats = field(default_factory=_empty)  # m/s along the road
    acceleration: Floats = field(default_factory=_empty)  # m/s2 along the road, until the next time
    heading: Floats = field(default_factory=_empty)  # rad to the left of the road's direction
