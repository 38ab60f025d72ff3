"""From a primitive's mean to its levels, its words and its score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from drivestyle_ros.core.arrays import Floats, Ints, Records, record
from drivestyle_ros.tendency.features import FEATURE_SETS, ROLES

BLEND = 0.1  # a level's point is earned over this share of the span between the outer cuts
MAX_CUTS = 4
_RAMP = record(start=float, slope=float)  # the slope's sign points to the riskier side


@dataclass(frozen=True)
class Part:
    """One feature's part in a score. Levels run from its lowest values to its highest."""

    levels: tuple[str, ...]
    points: tuple[int, ...]
    percentiles: tuple[int, ...]  # of the cuts; the front's deceleration has one more, at zero


_FIFTHS = (20, 40, 60, 80)
_LATERAL = Part(
    ("sudden right", "gradual right", "stable", "gradual left", "sudden left"),
    (2, 1, 0, 1, 2),
    _FIFTHS,
)
_BRAKING = ("sudden deceleration", "gradual deceleration")
PARTS = {
    "front": (_LATERAL, _LATERAL, Part((*_BRAKING, "no deceleration"), (2, 1, 0), (20,))),
    "rear": (
        Part(("low", "rather low", "medium", "rather high", "high"), (0, 0, 1, 2, 3), _FIFTHS),
        Part(
            (*_BRAKING, "uniform", "gradual acceleration", "sudden acceleration"),
            (0, 0, 0, 1, 2),
            _FIFTHS,
        ),
        Part(("short", "medium", "long"), (2, 1, 0), (25, 85)),
    ),
}


@dataclass(frozen=True)
class Thresholds:
    role: str
    features: tuple[str, ...]
    cuts: tuple[tuple[float, ...], ...]  # rising, for each feature

    def __post_init__(self) -> None:
        for name, cuts, part in zip(self.features, self.cuts, PARTS[self.role], strict=True):
            rising = np.isfinite(cuts).all() and np.all(np.diff(cuts) > 0)
            if len(cuts) != len(part.levels) - 1 or not rising:
                raise ValueError(f"{name} needs {len(part.levels) - 1} rising thresholds")

    def levels(self, mean: Floats) -> Ints:
        """A value on a cut belongs to the level below, as in the paper's tables."""
        return np.array([np.searchsorted(*pair) for pair in zip(self.cuts, mean, strict=True)])

    def words(self, mean: Floats) -> list[str]:
        pairs = zip(PARTS[self.role], self.levels(mean), strict=True)
        return [part.levels[level] for part, level in pairs]

    def score(self, mean: Floats) -> float:
        return score(self.ramps, *map(float, mean))

    def squashed(self, sequence: Floats) -> Floats:
        """The samples as the HSMM sees them."""
        return squash(sequence, *self.scales)

    @cached_property
    def scales(self) -> Floats:
        """The middle and the span of each feature's outer cuts."""
        lowest, highest = np.array([(cuts[0], cuts[-1]) for cuts in self.cuts]).T
        return np.array([(lowest + highest) / 2, highest - lowest])

    @cached_property
    def ramps(self) -> Records:
        """By feature and cut."""
        table = np.zeros((len(self.cuts), MAX_CUTS), _RAMP)
        for rows, cuts, part in zip(table, self.cuts, PARTS[self.role], strict=True):
            rows["start"][: len(cuts)] = cuts
            rows["slope"][: len(cuts)] = np.diff(part.points) / (BLEND * (cuts[-1] - cuts[0]))
        return table


@register_jitable
def squash(value: Any, middle: Any, span: Any) -> Any:
    """Into -1 to 1. Otherwise one broad state takes all violent driving, whose swings cancel."""
    return (value - middle) / (span + abs(value - middle))


@njit(cache=True, inline="always")
def score(ramps: Records, x: float, y: float, z: float) -> float:
    """Points ramp up just past each cut, so that rounding cannot make a score jump."""
    total = 1.0
    for feature, value in enumerate((x, y, z)):
        for cut in range(MAX_CUTS):
            ramp = ramps[feature, cut]
            total += min(max((value - ramp.start) * ramp.slope, 0.0), 1.0)
    return total


# The paper's Tables 2 and 3.
_HIGHD_CUTS = (
    ((-0.10, -0.03, 0.04, 0.13), (-0.06, -0.01, 0.01, 0.06), (-0.12, 0.0)),
    ((24.12, 27.39, 31.46, 37.59), (-0.12, -0.03, 0.07, 0.18), (27.15, 79.27)),
)
HIGHD = tuple(map(Thresholds, ROLES, FEATURE_SETS["paper"], _HIGHD_CUTS))
