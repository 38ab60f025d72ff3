"""Emergency-braking test runs, in SI units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints

MAX_SPEED = 100.0  # m/s
MAX_TIME = 1e5  # s
WEAKEST_BRAKING = 1.0  # m/s2

# The three times are nearly equal, and what tells of the brakes is the small differences.
FEATURES = {"speed": "m/s", "warning": "s", "warning_duration": "s", "partial_duration": "s"}


@dataclass(frozen=True, eq=False)
class Runs:
    inputs: Floats  # (runs, 4): speed, and the times of warning, partial and full braking
    gap: Floats  # at a standstill; zero or less is a collision; NaN where not known
    places: Sequence[str]  # where each run came from, for messages

    def __len__(self) -> int:
        return len(self.gap)

    def __getitem__(self, chosen: Ints | Flags) -> "Runs":
        rows = np.arange(len(self))[chosen]
        return Runs(self.inputs[rows], self.gap[rows], [self.places[row] for row in rows])


def features(inputs: Floats) -> Floats:
    return np.column_stack([inputs[:, :2], np.diff(inputs[:, 1:])])


def input_faults(inputs: Floats) -> list[str]:
    """Why each row cannot be a three-stage stop, or an empty string."""
    speed, times = inputs[:, 0], inputs[:, 1:]
    faults = {
        "a speed or time is missing": ~np.isfinite(inputs).all(axis=1),
        f"the speed is not between 0 and {MAX_SPEED:g} m/s": (speed <= 0) | (speed > MAX_SPEED),
        f"a time is not between 0 and {MAX_TIME:g} s": ((times < 0) | (times > MAX_TIME)).any(
            axis=1
        ),
        "warning, partial and full braking are out of order": (times[:, 1:] < times[:, :-1]).any(
            axis=1
        ),
    }
    return np.select(list(faults.values()), list(faults), "").tolist()


def faults(runs: Runs) -> list[str]:
    """As `input_faults`, for runs that must also have a result."""
    longest_stop = runs.inputs[:, 0].clip(0, MAX_SPEED) ** 2 / (2 * WEAKEST_BRAKING)
    of_gap = np.select(
        [~np.isfinite(runs.gap), runs.gap < -longest_stop],
        ["the gap is missing", "the overrun is longer than any stop from this speed"],
        "",
    )
    return [
        first or str(second)
        for first, second in zip(input_faults(runs.inputs), of_gap, strict=True)
    ]
