"""Uncertainty of a figure, from resampling its independent units."""

from collections.abc import Callable

import numpy as np
from scipy.stats import binomtest

from drivestyle_ros.core.arrays import Floats, Ints


def bootstrap(
    statistic: Callable[[Ints], float], units: int, seed: int, resamples: int = 1000
) -> dict[str, float]:
    """`statistic` takes the numbers of the chosen vehicles, drivers or seeds. 95 % interval."""
    draws = np.random.default_rng(seed).integers(units, size=(resamples, units))
    low, high = np.nanpercentile([statistic(chosen) for chosen in draws], [2.5, 97.5])
    return {"value": float(statistic(np.arange(units))), "low": float(low), "high": float(high)}


def mean_interval(values: Floats, seed: int) -> dict[str, float]:
    """Of the mean of one value per unit."""
    return bootstrap(lambda chosen: values[chosen].mean(), len(values), seed)


def share_interval(happened: Floats) -> dict[str, float]:
    """Wilson's interval, since resampling gives none for a share of 0 or 1."""
    low, high = binomtest(int(happened.sum()), happened.size).proportion_ci(method="wilson")
    return {"value": float(happened.mean()), "low": low, "high": high}


def flat(name: str, interval: dict[str, float]) -> dict[str, float]:
    """As three columns of a table."""
    return {name: interval["value"], **{f"{name}_{end}": interval[end] for end in ("low", "high")}}
