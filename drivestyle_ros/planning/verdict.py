"""An explanation, and the decision that is put together from three of them."""

import math
from typing import NamedTuple

from drivestyle_ros.planning.reasons import ESCAPE
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.traffic.frames import NO_VEHICLE

CLEAR = "clear"  # a side is permitted for this reason, or as the only escape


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
    aim: tuple[str, int, int] = ("", NO_VEHICLE, NO_VEHICLE),
) -> Decision:
    """`aim` is the signal, and the leader and follower of the chosen gap."""
    permitted = (left.reason in (CLEAR, ESCAPE), right.reason in (CLEAR, ESCAPE))
    head = (stamp, mode, action, *why[:5], lane, speed, *permitted, acceleration)
    values = (*head, *left, *right, *aim)
    return Decision(*values)
