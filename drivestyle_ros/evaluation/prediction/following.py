"""The position after 5 s against ridge regression, and how often its interval holds."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from drivestyle_ros.core.arrays import Flags, Floats, Ints, Records
from drivestyle_ros.evaluation.prediction.trial import Row, Trial
from drivestyle_ros.prediction.driver import average_driver
from drivestyle_ros.prediction.forecast import STEP, STEPS
from drivestyle_ros.prediction.model import HORIZONS, PredictionModel, Z
from drivestyle_ros.training.prediction.fit import forecast, misses
from drivestyle_ros.training.prediction.samples import Samples

FREE_FLOW = 20.0  # m/s


def forecast_rows(trial: Trial, seed: int) -> Iterator[Row]:
    """RMSE in metres, of drivers who keep their leader. The ridge is fitted to this input alone."""
    samples = trial.samples
    for leader, future in (("given", samples.leaders()), ("unknown", None)):
        ours, average = (_misses(trial, future, adapted) for adapted in (True, False))
        steady = HORIZONS * samples.vehicles["speed"] - samples.travelled[:, -1]
        for speeds, rows in _by_speed(trial, samples.led):
            features = _features(trial, rows, future is not None)
            folds = PredefinedSplit(trial.fold[rows])
            ridge = cross_val_predict(Ridge(), features, steady[rows], cv=folds) - steady[rows]
            ratio = trial.ratio(rows, ours[rows] ** 2, ridge**2, seed)
            yield {
                "speeds": speeds,
                "leader": leader,
                "drivers": len(np.unique(samples.track[rows])),
                "constant_speed": _rms(steady[rows]),
                "ridge": _rms(ridge),
                "average_driver": _rms(average[rows]),
                "ours": _rms(ours[rows]),
                "ratio": ratio["value"] ** 0.5,
                "low": ratio["low"] ** 0.5,
                "high": ratio["high"] ** 0.5,
            }


def interval_rows(trial: Trial, seed: int) -> Iterator[Row]:
    """Of what the stage publishes for every driver, whether it has a leader or changes lane."""
    samples = trial.samples

    miss = trial.unseen(lambda _, run: misses(forecast(run.drivers, run.vehicles), run.travelled))
    sd = trial.unseen(lambda _, run: run.sd)
    for speeds, rows in _by_speed(trial, samples.judged):
        held = np.abs(miss[rows]) <= Z * sd[rows]
        share = trial.ratio(rows, held[:, -1].astype(float), np.ones(len(rows)), seed)
        yield {
            "speeds": speeds,
            "drivers": len(np.unique(samples.track[rows])),
            "rmse_5s": _rms(miss[rows, -1]),
            "mean_sd_5s": sd[rows, -1].mean(),
            **{f"held_{k + 1}s": held[:, k].mean() for k in range(HORIZONS)},
            "low": share["low"],
            "high": share["high"],
            "taken_for_idm": np.mean(samples.drivers["p_idm"][rows] > 0.5),
        }


def _by_speed(trial: Trial, usable: Flags) -> Iterator[tuple[str, Ints]]:
    fast = trial.samples.vehicles["speed"] > FREE_FLOW
    for name, chosen in (("all", usable), (f"over {FREE_FLOW:g} m/s", usable & fast)):
        rows = np.flatnonzero(chosen)
        if trial.spans_folds(rows) and len(rows) >= usable.sum() / 10:
            yield name, rows


def _misses(trial: Trial, future: Records | None, adapted: bool) -> Floats:
    samples = trial.samples

    def last(model: PredictionModel, run: Samples) -> Floats:
        drivers = run.drivers if adapted else average_driver(model.law).repeat(len(run.drivers))
        return misses(forecast(drivers, samples.vehicles, future), samples.travelled)[:, -1]

    return trial.unseen(last)


def _features(trial: Trial, rows: Ints, leader_given: bool) -> Floats:
    samples = trial.samples
    own = samples.vehicles[rows]
    leader = own["leader"]
    columns = [
        own["speed"],
        own["gap"],
        own["speed"] - own["lead_speed"],
        own["acceleration"],
        samples.vehicles["acceleration"][leader],
        samples.past_speeds[rows],
        samples.past_speeds[leader],
    ]
    if leader_given:
        steady = np.outer(own["speed"], STEP * np.arange(STEPS + 1))
        columns.append(samples.future["travelled"][leader] - steady)
    return np.column_stack(columns)


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
