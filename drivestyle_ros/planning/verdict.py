"""An explanation, and the decision that is put together from three of them."""

import math
from typing import NamedTuple

from drivestyle_ros.planning.result import Decision
from drivestyle_ros.traffic.frames import NO_VEHICLE

CLEAR = "clear"  # the one reason with which a side is permitted


class Verdict(NamedTuple):
    reason: str
    vehicle_id: int = NO_VEHICLE
    gap: float = math.nan
    required: float = math.nan
    style_share: float = 0.0
    margin: float = math.nan

    @property
    def clear(self) -> bool:
        return self.margin >= 0

    def because(self, reason: str) -> "Verdict":
        return Verdict(reason, *self[1:])


def explained(
    stamp: int,
    mode: str,
    action: str,
    why: Verdict,
    left: Verdict,
    right: Verdict,
    lane: int = 0,
    speed: float = math.nan,
    acceleration: float = math.nan,
) -> Decision:
    head = (stamp, mode, action, *why[:5], lane, speed, left.reason == CLEAR, right.reason == CLEAR)
    values = (*head, acceleration, *left, *right, "", NO_VEHICLE, NO_VEHICLE)
    return Decision(*values)
