"""What counts as a braking, and as an emergency, in one signal's unit."""

import math
from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Thresholds:
    """Levels are measured from `rest`."""

    unit: str
    onset: float
    peak: float
    impulse: float  # unit times s
    rest: float = 0.0  # the reading with the brake released
    noise: float = 0.0  # its SD; above 0, the signal is smoothed and a drift of `rest` followed

    def __post_init__(self) -> None:
        if not isinstance(self.unit, str):
            raise ValueError(f"unit must be text, not {self.unit!r}")
        for name in (item.name for item in fields(self) if item.name != "unit"):
            object.__setattr__(self, name, finite_number(name, getattr(self, name)))
        if not (0 < self.onset < self.peak and self.impulse > 0 and self.noise >= 0):
            raise ValueError("thresholds need 0 < onset < peak, impulse > 0 and noise >= 0")


def finite_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number such as 2.5, not {value!r}")
    return float(value)


# The paper's 80 MPa*Hz is a sum of samples at 10 Hz.
PAPER = Thresholds("MPa", onset=1.0, peak=9.0, impulse=8.0)
# Set so that the shipped model finds the usual driver on US-101 ordinary.
DECELERATION = Thresholds("m/s2", onset=0.8, peak=2.5, impulse=2.2)
