"""The physical numbers that each mode sets."""

from drivestyle_ros.mode.result import DrivingMode

# Time gap, acceleration, deceleration, lane-change incentive and duration, as in DrivingMode.
_SETTINGS = {
    "aggressive": (1.1, 2.0, 3.0, 0.5, 3.5),
    "normal": (1.4, 1.5, 2.5, 1.0, 4.0),
    "defensive": (1.8, 1.0, 2.0, 2.0, 5.0),
}


def driving_mode(
    name: str, stamp: int, reason: str = "", applies_from: int | None = None
) -> DrivingMode:
    """The mode applies from `stamp` unless an earlier stamp is given."""
    since = stamp if applies_from is None else applies_from
    return DrivingMode(stamp, since, name, reason, *_SETTINGS[name])
