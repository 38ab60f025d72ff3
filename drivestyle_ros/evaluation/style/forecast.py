"""On recorded tracks: what knowing the driver adds to a forecast of the time headway."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.evaluation.style import baselines
from drivestyle_ros.evaluation.style.baselines import BASELINE, OURS, PAPER
from drivestyle_ros.evaluation.style.folds import splits
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.training.style.examples import MIN_VEHICLES

PAST, NEAR, FAR = 15, 10, 20  # s
PENALTIES = np.logspace(-3, 0, 7)  # per row; the training folds choose one


def r2_gains(wholes: pl.DataFrame, seed: int) -> list[dict[str, Any]]:
    """One linear model of the mean log time headway NEAR to FAR ahead, with different inputs."""
    headway = baselines.TIME_HEADWAY.log()
    ahead = headway.rolling_mean(FAR - NEAR, min_samples=(FAR - NEAR) // 2).shift(-FAR)
    state = (baselines.SPACING.log(), baselines.SPEED, baselines.ACCELERATION, baselines.CLOSING)
    values = baselines.columns(wholes, ahead, headway, *state)
    usable = np.isfinite(values).all(axis=1) & (wholes["age"].to_numpy() > PAST - 1)
    table = wholes.filter(usable)
    if table["id"].n_unique() < MIN_VEHICLES:
        raise InputError(
            f"{table['id'].n_unique()} vehicles follow a leader on a track of {PAST + FAR} s; "
            f"{MIN_VEHICLES} are needed"
        )
    target, present = values[usable, 0], values[usable, 1:]
    window = baselines.paper_window(wholes, PAST)[usable]
    added = {
        OURS: table.select("aggressiveness", pl.col(*TRAITS).log()).to_numpy(),
        PAPER: np.eye(3)[baselines.paper_labels(table, window, np.ones(len(table), bool), seed)],
        BASELINE: baselines.plain_statistics(wholes, PAST)[usable],
    }
    vehicle = np.unique(table["id"].to_numpy(), return_inverse=True)[1]
    total = np.bincount(vehicle, (target - target.mean()) ** 2)

    def errors(*inputs: Floats) -> Floats:
        squares = (_predicted(table, np.hstack(inputs), target) - target) ** 2
        return np.bincount(vehicle, squares).astype(np.float64)

    def share(saved: Floats) -> dict[str, float]:
        return bootstrap(lambda drawn: saved[drawn].sum() / total[drawn].sum(), len(total), seed)

    before = errors(present)
    after = {method: errors(present, inputs) for method, inputs in added.items()}
    gains = {method: before - left for method, left in after.items()}
    gains["ours minus the baseline"] = after[BASELINE] - after[OURS]
    gains["R2 of the present state"] = total - before
    return [{"method": method, **share(saved)} for method, saved in gains.items()]


def _predicted(table: pl.DataFrame, inputs: Floats, target: Floats) -> Floats:
    predicted = np.empty(len(target))
    for training, test in splits(table):
        inner = PredefinedSplit(table["fold"].to_numpy()[training])
        ridge = RidgeCV(PENALTIES * training.sum(), scoring="neg_mean_squared_error", cv=inner)
        model = make_pipeline(StandardScaler(), ridge).fit(inputs[training], target[training])
        predicted[test] = model.predict(inputs[test])
    return predicted
