"""The driving mode and the physical numbers that it sets."""

from dataclasses import dataclass

MODES = ("aggressive", "normal", "defensive")


@dataclass(slots=True, unsafe_hash=True)
class DrivingMode:
    stamp: int
    applies_from: int  # stamp at which this mode took effect
    mode: str
    reason: str
    time_gap: float  # s, to the leader
    max_acceleration: float  # m/s2
    max_deceleration: float  # m/s2, positive
    change_incentive: float  # m/s that a lane change must gain
    change_duration: float  # s
