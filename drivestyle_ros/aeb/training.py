"""Fitting GA-BP to test runs, with an interval from the errors on runs held out."""

import math
from functools import partial

import numpy as np

from drivestyle_ros.aeb.model import CONFIDENCE, SHAPE, GapModel, TrainingRange
from drivestyle_ros.aeb.runs import Runs, features
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.network import forward
from drivestyle_ros.errors import InputError
from drivestyle_ros.learning.starts import fit_network
from drivestyle_ros.learning.training import Samples, levenberg_marquardt

MIN_RUNS = 30  # a 95 % quantile of the errors needs 19
FOLDS = 5
DECAYS = (1e-6, 1e-4, 1e-3, 1e-2)  # noisier runs need more
EPOCHS = 100
START_BOUND = 1.0
NARROWEST = 0.3  # of the mean error; no speed's interval may shrink to nothing


def train_gap_model(runs: Runs, seed: int = 0) -> tuple[GapModel, Floats]:
    """For screened runs. Also returns each run's error from the network that did not see it."""
    if len(runs) < MIN_RUNS:
        raise InputError(f"{len(runs)} usable runs, at least {MIN_RUNS} are needed")
    x = features(runs.inputs)
    seen = TrainingRange.fit(x)
    fits = [_fit_folds(seen.standardised(x), runs.gap, decay, seed) for decay in DECAYS]
    weights, errors = min(fits, key=lambda fit: fit[1] @ fit[1])
    return GapModel(seen, weights, _half_widths(x[:, 0], abs(errors))), errors


def _fit_folds(z: Floats, gap: Floats, decay: float, seed: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seed)
    fold_of = rng.permutation(len(z)) % FOLDS
    mean, scale = gap.mean(), gap.std() or 1.0
    train = partial(levenberg_marquardt, decay=decay)
    weights, errors = np.empty((FOLDS, SHAPE.size)), np.empty(len(z))
    for fold, row in enumerate(weights):
        held = fold_of == fold
        training = Samples(z[~held], (gap[~held, None] - mean) / scale)
        fit = fit_network("ga", SHAPE, training, rng, train, epochs=EPOCHS, bound=START_BOUND)
        row[:] = fit.network.weights
        output_layer = SHAPE.layers(row)[1]
        output_layer *= scale
        output_layer[-1] += mean
        errors[held] = forward(SHAPE, row, z[held])[1][:, 0] - gap[held]
    return weights, errors


def _half_widths(speed: Floats, errors: Floats) -> Floats:
    """Errors grow with speed, so the conformal quantile is taken relative to that trend."""
    if not errors.any():
        return np.zeros(2)
    along = (speed - speed.min()) / (np.ptp(speed) or 1.0)
    mix = np.column_stack([1 - along, along])
    ends = np.linalg.lstsq(mix, errors, rcond=None)[0].clip(NARROWEST * errors.mean())
    rank = math.ceil(CONFIDENCE * (len(errors) + 1))
    return ends * np.sort(errors / (mix @ ends))[rank - 1]
