"""Outliers among test runs, by their distance from the median in robust standard deviations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivestyle_ros.aeb.runs import FEATURES, Runs, faults, features
from drivestyle_ros.core.arrays import Floats

SIGMAS = 3.0
MAD_TO_SD, DECILES_TO_SD = 1.4826, 1 / 2.5631  # for normal data
RESOLUTION = 0.04  # a radar scan in seconds; no finer spread means anything in m or m/s either
COLUMNS = {**FEATURES, "gap": "m"}


class Dropped(NamedTuple):
    place: str
    reason: str


@dataclass(frozen=True, eq=False)
class Limits:
    low: Floats
    high: Floats

    @classmethod
    def fit(cls, runs: Runs, sigmas: float = SIGMAS) -> "Limits":
        values = _columns(runs)
        first, median, last = np.percentile(values, [10, 50, 90], axis=0)
        # Test plans repeat a few settings. Where most runs share one, the MAD alone is nil.
        sd = np.maximum(
            MAD_TO_SD * np.median(abs(values - median), axis=0), DECILES_TO_SD * (last - first)
        ).clip(RESOLUTION)
        low = median - sigmas * sd
        low[-1] = -np.inf  # dropping the near misses would make the brakes look safer
        return cls(low, median + sigmas * sd)

    def apply(self, runs: Runs) -> tuple[Runs, list[Dropped]]:
        """A collision is a result, however unusual its run."""
        values = _columns(runs)
        beyond = ((values < self.low) | (values > self.high)) & (runs.gap > 0)[:, None]
        reasons = [""] * len(runs)
        for row in np.flatnonzero(beyond.any(axis=1)):
            reasons[row] = self._reason(values[row], int(beyond[row].argmax()))
        return _without(runs, reasons)

    def _reason(self, values: Floats, column: int) -> str:
        name, unit = list(COLUMNS.items())[column]
        above = values[column] > self.high[column]
        side, limit = ("above", self.high) if above else ("below", self.low)
        return f"outlier: {name} {values[column]:.4g} {unit} is {side} {limit[column]:.4g}"


def possible(runs: Runs) -> tuple[Runs, list[Dropped]]:
    """Without the runs that are incomplete or cannot have happened."""
    return _without(runs, faults(runs))


def screen(runs: Runs, sigmas: float = SIGMAS) -> tuple[Runs, list[Dropped]]:
    """The runs to train on, and every other one with its reason."""
    whole, impossible = possible(runs)
    if not len(whole):
        return whole, impossible
    kept, outliers = Limits.fit(whole, sigmas).apply(whole)
    return kept, impossible + outliers


def _columns(runs: Runs) -> Floats:
    return np.column_stack([features(runs.inputs), runs.gap])


def _without(runs: Runs, reasons: list[str]) -> tuple[Runs, list[Dropped]]:
    dropped = [Dropped(*pair) for pair in zip(runs.places, reasons, strict=True) if pair[1]]
    return runs[np.array([not reason for reason in reasons], dtype=bool)], dropped
