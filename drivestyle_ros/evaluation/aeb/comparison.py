"""The emergency-braking paper's comparison, repeated over seeds."""

from dataclasses import replace
from typing import Any

import numpy as np

from drivestyle_ros.aeb.runs import Runs, features
from drivestyle_ros.aeb.screening import Dropped, possible
from drivestyle_ros.aeb.simulator import simulate_runs
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.aeb import plots
from drivestyle_ros.evaluation.aeb.trial import (
    DEFAULT,
    RECIPES,
    STARTS,
    Method,
    Trial,
    polynomial,
    run_trial,
)
from drivestyle_ros.evaluation.intervals import mean_interval
from drivestyle_ros.evaluation.outcome import Outcome

MIN_RUNS = 50
PAPER_RUNS = 200
# With this many runs a higher degree no longer helps: what is left is not in the inputs.
FLOOR_RUNS, FLOOR_DEGREE = 20_000, 5
FLOOR = ("noise floor", f"degree {FLOOR_DEGREE} on {FLOOR_RUNS} other runs")


def compare(runs: Runs | None, source: str, seed: int, repeats: int, workers: Workers) -> Outcome:
    """Each repeat splits `runs` anew or, without any, simulates its own."""
    *seeds, floor_seed = np.random.SeedSequence(seed).generate_state(repeats + 1).tolist()
    impossible: list[Dropped] = []
    if runs is None:
        jobs = [(simulate_runs(PAPER_RUNS, own), own) for own in seeds]
        data = f"simulated: {repeats} sets of {PAPER_RUNS} emergency stops, each split 80/20"
    else:
        runs, impossible = possible(runs)
        if len(runs) < MIN_RUNS:
            raise InputError(f"{source}: {len(runs)} usable runs, at least {MIN_RUNS} are needed")
        jobs = [(runs, own) for own in seeds]
        data = f"{len(runs)} runs from {source}, split 80/20 {repeats} times"
    trials = workers.map(run_trial, jobs, "Repeats")
    if runs is None:
        best = polynomial(simulate_runs(FLOOR_RUNS, floor_seed), FLOOR_DEGREE)
        trials = [
            replace(
                trial,
                predicted={**trial.predicted, FLOOR: best.predict(features(trial.test.inputs))},
            )
            for trial in trials
        ]
    scores = {
        method: np.array([_scores(trial.test.gap, trial.predicted[method]) for trial in trials])
        for method in trials[0].predicted
    }
    rmse = {method: values[:, 1] for method, values in scores.items()}
    rows = {method: _error_row(method, values, seed) for method, values in scores.items()}
    tables = {
        "errors": list(rows.values()),
        "ga_against_rivals": _differences(rmse, seed),
        "train_aeb": _default_rows(trials, seed),
    }
    if impossible:
        tables["unusable_runs"] = [run._asdict() for run in impossible]
    figures = {
        "errors": plots.errors(rmse),
        "convergence": plots.convergence(trials),
        "predictions": plots.predictions(trials[0]),
    }
    return Outcome(
        data, {key: rows[DEFAULT][key] for key in ("mse", "rmse", "mae", "r2")}, tables, figures
    )


def _scores(true: Floats, predicted: Floats) -> tuple[float, float, float, float]:
    mse = float(np.square(predicted - true).mean())
    return mse, mse**0.5, abs(predicted - true).mean(), 1 - mse / (true.var() or np.nan)


def _error_row(method: Method, scores: Floats, seed: int) -> dict[str, Any]:
    interval = mean_interval(scores[:, 1], seed)
    means = dict(zip(("mse", "rmse", "mae", "r2"), scores.mean(axis=0), strict=True))
    return {
        "recipe": method[0],
        "method": method[1],
        **means,
        "rmse_low": interval["low"],
        "rmse_high": interval["high"],
    }


def _differences(rmse: dict[Method, Floats], seed: int) -> list[dict[str, Any]]:
    """Paired by repeat. Below zero, the genetic algorithm is ahead."""
    return [
        {
            "recipe": recipe,
            "ga_rmse_minus": rival,
            **mean_interval(rmse[recipe, "GA-BP"] - rmse[recipe, rival], seed),
        }
        for recipe in RECIPES
        for rival in STARTS
        if rival != "GA-BP"
    ]


def _default_rows(trials: list[Trial], seed: int) -> list[dict[str, Any]]:
    def shares(trial: Trial) -> dict[str, Any]:
        gap, predicted = trial.test.gap, trial.default
        return {
            "gaps within the 95 % interval": (
                (predicted.low <= gap) & (gap <= predicted.high)
            ).mean(),
            "width of the interval, m": (predicted.high - predicted.low).mean(),
            "runs that collided": (gap <= 0).mean(),
            "runs that passed": predicted.passes(0).mean(),
            "runs that passed, yet collided": (predicted.passes(0) & (gap <= 0)).mean(),
            "runs outside the training range": np.mean([bool(name) for name in predicted.outside]),
            **{f"runs dropped at {cut:g} robust SD": share for cut, share in trial.dropped.items()},
        }

    measured = [shares(trial) for trial in trials]
    return [
        {"figure": name, **mean_interval(np.array([each[name] for each in measured]), seed)}
        for name in measured[0]
    ]
