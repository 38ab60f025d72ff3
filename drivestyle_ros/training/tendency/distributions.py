"""Thresholds as percentiles of the best-fitting of the paper's four distributions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, stats

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.tendency.features import DISTANT, MAX_TIME_GAP
from drivestyle_ros.tendency.semantics import PARTS, Thresholds

# Each family's starting shapes, and the bounds of any of its shapes.
FAMILIES = {
    "skew-normal": (stats.skewnorm, (1.0,), (-50, 50)),
    "beta": (stats.beta, (4.0, 4.0), (0.2, 500)),
    "gamma": (stats.gamma, (6.0,), (0.2, 2000)),
    "F": (stats.f, (20.0, 20.0), (0.5, 2000)),
}
_SHARES = np.linspace(0.01, 0.99, 99)
_NO_LEADER = {"spacing": DISTANT, "time_gap": MAX_TIME_GAP}
_MIN_SAMPLES = 100
_MIN_SPREAD = 1e-4


@dataclass(frozen=True)
class Fit:
    family: str
    distribution: Any  # frozen, from scipy.stats
    error: float  # RMS distance from the samples' cumulative distribution


def population(name: str, values: Floats) -> Floats:
    """The samples that a feature's thresholds rest on."""
    if name in _NO_LEADER:
        values = values[values < _NO_LEADER[name]]
    if len(values) < _MIN_SAMPLES:
        raise InputError(f"{len(values)} usable samples of {name}; thresholds need {_MIN_SAMPLES}")
    if stats.iqr(values) < _MIN_SPREAD:
        raise InputError(f"{name} hardly varies, so it has no thresholds")
    # A swerve to the left is no safer for being commoner in the training data.
    return np.concatenate([values, -values]) if name.startswith("lateral") else values


def fit_families(values: Floats) -> list[Fit]:
    """Best first. Least squares on the cumulative distribution, which a wild sample cannot sway."""
    quantiles = np.quantile(values, _SHARES)
    centre, spread = np.median(values), stats.iqr(values)
    fits = []
    for name, (family, shapes, (lowest, highest)) in FAMILIES.items():
        # The search runs over median and spread, which unlike loc and scale barely move with shape.
        def arguments(guess: Floats, family: Any = family) -> tuple[float, ...]:
            low, middle, high = family.ppf([0.25, 0.5, 0.75], *guess[2:])
            scale = spread * np.exp(guess[1]) / (high - low)
            return (*guess[2:], centre + spread * guess[0] - scale * middle, scale)

        def errors(guess: Floats, family: Any = family, arguments: Any = arguments) -> Floats:
            return family.cdf(quantiles, *arguments(guess)) - _SHARES

        bounds = ([-3, -3] + [lowest] * len(shapes), [3, 3] + [highest] * len(shapes))
        found = optimize.least_squares(errors, [0, 0, *shapes], bounds=bounds, x_scale="jac")
        fits.append(Fit(name, family(*arguments(found.x)), float(np.sqrt(np.mean(found.fun**2)))))
    return sorted(fits, key=lambda fit: fit.error)


def fit_thresholds(role: str, features: tuple[str, ...], samples: Floats) -> Thresholds:
    cuts = []
    for name, values, part in zip(features, samples.T, PARTS[role], strict=True):
        best = fit_families(population(name, values))[0]
        found = best.distribution.ppf(np.array(part.percentiles) / 100)
        if name.startswith("lateral"):
            found = (found - found[::-1]) / 2
        if len(found) == 1:
            if found[0] >= 0:
                raise InputError("vehicles slow down under a fifth of the time: no braking level")
            found = np.append(found, 0.0)
        cuts.append(tuple(found.tolist()))
    return Thresholds(role, features, tuple(cuts))
