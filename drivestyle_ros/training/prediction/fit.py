"""Fits the law, the urge, the spread of the forecasts and the chance of a lane change."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares, minimize
from sklearn.linear_model import LogisticRegression, Ridge

from drivestyle_ros.core.arrays import Flags, Floats, Records
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.prediction.forecast import (
    MOTION,
    STEPS,
    STEPS_PER_SECOND,
    roll_out,
    spread_cues,
)
from drivestyle_ros.prediction.lane_changes import SOON
from drivestyle_ros.prediction.model import (
    COVERAGE,
    HORIZONS,
    LAW,
    LAW_LIMITS,
    PredictionModel,
    Z,
    shipped,
)
from drivestyle_ros.prediction.urge import MAX_URGE, shares
from drivestyle_ros.training.prediction.samples import Samples, collect

LEAST_DRIVERS, LEAST_CHANGES = 10, 10
MAX_SAMPLES = 40_000  # in the fit of the law
# A plausible law, to which the fit is drawn where the data says little.
START = np.array([4.0, 1.0, 0.8, 1.0, 0.5, 0.4, 0.2, 0.4, 2.5, 0.1, 1.5])
PULL = 0.03  # m/s of miss, for a factor of e in one value
URGE_PENALTY = 10.0  # m2 of miss, for a weight of 1
NUDGE = 0.2  # m/s2 of urge, to find its effect


def train(recordings: Iterable[Recording]) -> tuple[PredictionModel, int]:
    """Also says how many tracks it saw."""
    samples = watch(recordings)
    return fit(samples, np.ones(len(samples.track), bool)), len(np.unique(samples.track))


def watch(recordings: Iterable[Recording]) -> Samples:
    """What the stage learns of a driver depends slightly on the law, so it uses no fitted one."""
    return collect(recordings, replace(shipped(), law=START))


def fit(samples: Samples, rows: Flags) -> PredictionModel:
    """From the outcomes of those rows alone. With too few lane changes, that part is as shipped."""
    followers = len(np.unique(samples.track[rows & samples.led]))
    if followers < LEAST_DRIVERS:
        raise InputError(
            f"{followers} vehicles follow one leader for 6 s; training needs {LEAST_DRIVERS}"
        )
    law = _fit_law(samples, rows)
    cues, changes = change_examples(samples, rows)
    enough = min(changes.sum(), (~changes).sum()) >= LEAST_CHANGES * SOON
    change = fit_logistic(cues, changes) if enough else shipped().change
    drivers = with_law(samples.drivers, law)
    features = _urge_features(samples.vehicles)
    urge = _fit_urge(samples, rows, drivers, features)
    drivers["urge"] = np.clip(features @ urge, -MAX_URGE, MAX_URGE)
    spread = _fit_spread(samples, rows, drivers)
    return PredictionModel(law, urge.reshape(shipped().urge.shape), spread, change)


def with_law(drivers: Records, law: Floats) -> Records:
    """And with no urge."""
    changed = drivers.copy()
    changed["urge"] = 0
    for name, value in zip(LAW, law, strict=True):
        changed[name] = value
    return changed


def forecast(drivers: Records, vehicles: Records, leaders: Records | None = None) -> Records:
    """[step, row] of MOTION. `leaders` is their known future."""
    motion = np.empty((STEPS + 1, len(vehicles)), MOTION)
    roll_out(drivers, vehicles, motion, motion if leaders is None else leaders)
    return motion


def misses(motion: Records, travelled: Floats) -> Floats:
    """[row, horizon]"""
    return motion["travelled"][STEPS_PER_SECOND::STEPS_PER_SECOND].T - travelled


def _explained(samples: Samples) -> Flags:
    """Followers, whose leader's future can be given, and vehicles that have no leader."""
    return samples.led | samples.judged & np.isinf(samples.vehicles["gap"])


def _fit_law(samples: Samples, rows: Flags) -> Floats:
    used = np.flatnonzero(rows & _explained(samples))
    used = np.random.default_rng(0).permutation(used)[:MAX_SAMPLES]
    drivers, vehicles = samples.drivers[used], samples.vehicles[used]
    travelled = samples.travelled[used]
    drivers["p_idm"] = 0
    leaders = samples.leaders()
    seconds = np.arange(1, HORIZONS + 1)

    def residuals(logarithms: Floats) -> Floats:
        motion = forecast(with_law(drivers, np.exp(logarithms)), vehicles, leaders)
        speeds = (misses(motion, travelled) / seconds).ravel()
        return np.r_[speeds, PULL * np.sqrt(len(used)) * (logarithms - np.log(START))]

    found = least_squares(residuals, np.log(START), bounds=np.log(LAW_LIMITS), ftol=1e-5)
    return np.clip(np.exp(found.x), *LAW_LIMITS)


def _urge_features(vehicles: Records) -> Floats:
    """[row, URGE_SETS by URGE_CUES]"""
    cues = vehicles["cues"]
    sets = np.column_stack(shares(cues["smooth"], cues["led"]))
    return (sets[:, :, None] * cues["values"][:, None]).reshape(len(cues), -1)


def _fit_urge(samples: Samples, rows: Flags, drivers: Records, features: Floats) -> Floats:
    """To the position after 5 s, which is nearly linear in the urge."""
    used, leaders = rows & _explained(samples), samples.leaders()

    def miss(urge: float) -> Floats:
        urged = drivers[used]
        urged["urge"] = urge
        motion = forecast(urged, samples.vehicles[used], leaders)
        return misses(motion, samples.travelled[used])[:, -1]

    effects = features[used] * (miss(NUDGE) - miss(-NUDGE))[:, None] / (2 * NUDGE)
    return np.array(Ridge(URGE_PENALTY, fit_intercept=False).fit(effects, -miss(0.0)).coef_)


def _fit_spread(samples: Samples, rows: Flags, drivers: Records) -> Floats:
    """Quantile regression, as the misses have heavier tails than a normal distribution."""
    used = rows & samples.judged
    motion = forecast(drivers, samples.vehicles)
    cues = spread_cues(drivers, samples.vehicles, motion)[used]
    sizes = np.log(np.abs(misses(motion, samples.travelled)[used]) / Z + 1e-6)
    # Or a long recording would count as more than the little that it says of other traffic.
    weights = 1 / np.sqrt(np.bincount(samples.track[used])[samples.track[used]])
    weights /= weights.sum()

    def loss(found: Floats, size: Floats) -> tuple[float, Floats]:
        excess = size - cues @ found
        slope = weights * (COVERAGE - (excess < 0))
        return float(slope @ excess), -slope @ cues

    start = np.zeros(cues.shape[1])
    return np.array([minimize(loss, start, (size,), jac=True).x for size in sizes.T])


def change_examples(samples: Samples, rows: Flags) -> tuple[Floats, Flags]:
    known = change_is_known(samples) & rows[:, None]
    return samples.change_cues[known], samples.time_to_line[known] <= SOON


def change_is_known(samples: Samples) -> Flags:
    """[row, side]"""
    return np.isfinite(samples.change_cues).all(axis=2) & ~np.isnan(samples.time_to_line)


def fit_logistic(cues: Floats, changes: Flags) -> Floats:
    learner = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return np.array(learner.fit(cues, changes).coef_[0])
