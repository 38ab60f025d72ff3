"""The tables and figures of `drivestyle evaluate braking`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.braking.model import STYLES
from drivestyle_ros.braking.thresholds import PAPER
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.braking.paper_protocol import (
    PAPER_ACCURACY,
    Study,
    ceiling,
    run_study,
)
from drivestyle_ros.evaluation.braking.unseen_drivers import (
    CLASSIFIERS,
    Verdicts,
    accuracy_rows,
    leave_drivers_out,
)
from drivestyle_ros.evaluation.classification import balanced_accuracy, calibration_error
from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.intervals import mean_interval
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.io.inputs import named
from drivestyle_ros.training.braking.simulation import phone_trips, pressure_trips
from drivestyle_ros.training.braking.trip_files import read_trips

PHONE_STUDIES = 4
PRESSURE_STUDIES = 10
_CONFIDENCE_BINS = (0.5, 0.6, 0.7, 0.8, 0.9)


def evaluate(inputs: Sequence[Path], seed: int, workers: Workers) -> Outcome:
    if not inputs:
        return _evaluate_simulated(seed, workers)
    trips = read_trips(inputs)
    outcome = Outcome(f"{len(trips)} trips from {named(inputs)}")
    try:
        verdicts = leave_drivers_out(trips, seed, workers)
    except InputError as error:
        raise InputError(f"{outcome.data}: {error}") from error
    if unscored := len(trips) - round(sum(verdict.trips[0].sum() for verdict in verdicts)):
        outcome.data += f"; {unscored} of them have no braking, and are not scored"
    _add_unseen(outcome, {"given trips": verdicts}, seed)
    outcome.tables["drivers"] = [_driver_row(verdict) for verdict in verdicts]
    try:
        _add_paper_protocol(outcome, [run_study(trips, seed)], seed)
    except InputError as error:
        outcome.data += f"; the paper's protocol was left out: {error}"
    return outcome


def _evaluate_simulated(seed: int, workers: Workers) -> Outcome:
    """The studies' seeds differ from that of the shipped model, and from each other run's."""
    seeds = [(seed + 1) * 1000 + number for number in range(PRESSURE_STUDIES)]
    outcome = Outcome(
        f"simulated: brake pressure of 30 drivers in three styles (the paper's protocol on "
        f"{PRESSURE_STUDIES} such studies), and {PHONE_STUDIES} studies of phone deceleration "
        "by 6 drivers in two styles"
    )
    phone = [
        verdict
        for study in seeds[:PHONE_STUDIES]
        for verdict in leave_drivers_out(phone_trips(study), seed, workers)
    ]
    pressure = leave_drivers_out(pressure_trips(seeds[0]), seed, workers)
    _add_unseen(outcome, {"simulated pressure": pressure, "simulated phone": phone}, seed)
    studies = workers.map(partial(_simulated_study, seed), seeds, "the paper's protocol")
    _add_paper_protocol(outcome, studies, seed)
    return outcome


def _simulated_study(seed: int, study: int) -> Study:
    return run_study(pressure_trips(study), seed, PAPER)


def _add_unseen(outcome: Outcome, groups: dict[str, list[Verdicts]], seed: int) -> None:
    """The first group gives the headline figures."""
    rows = {name: accuracy_rows(verdicts, seed) for name, verdicts in groups.items()}
    default, paper, logistic = (row["balanced_accuracy"] for row in next(iter(rows.values())))
    outcome.summary |= {
        "balanced_accuracy": default,
        "paper_balanced_accuracy": paper,
        "logistic_balanced_accuracy": logistic,
    }
    outcome.tables["unseen_drivers"] = [{"data": name} | row for name in rows for row in rows[name]]
    outcome.tables["default_confusion"] = [
        {"data": name, "true_style": style} | dict(zip(STYLES, counts.astype(int), strict=True))
        for name, verdicts in groups.items()
        for style, counts in zip(STYLES, np.sum([v.sequences[0] for v in verdicts], 0), strict=True)
        if counts.any()
    ]
    outcome.tables["default_confidence"] = [
        {"data": name} | _confidence_row(verdicts) for name, verdicts in groups.items()
    ]
    outcome.plots["unseen_drivers"] = _accuracy_plot(rows)


def _confidence_row(verdicts: Sequence[Verdicts]) -> dict[str, float]:
    stated, right = np.concatenate([verdict.confidence for verdict in verdicts]).T
    return {
        "mean_probability": stated.mean(),
        "share_right": right.mean(),
        "calibration_error": calibration_error(stated, right, _CONFIDENCE_BINS),
    }


def _driver_row(verdict: Verdicts) -> dict[str, Any]:
    """With the thresholds that the other drivers gave."""
    levels = {name: value for name, value in asdict(verdict.thresholds).items() if name != "unit"}
    scores = {
        name: balanced_accuracy(confusion) if confusion.any() else None
        for name, confusion in zip(CLASSIFIERS, verdict.sequences, strict=True)
    }
    return (
        {"driver": verdict.driver, "sequences": int(verdict.sequences[0].sum())} | scores | levels
    )


def _add_paper_protocol(outcome: Outcome, studies: Sequence[Study], seed: int) -> None:
    rows = []
    for name in studies[0].right:
        right = np.concatenate([study.right[name] for study in studies], dtype=np.float64)
        interval = mean_interval(right, seed)
        rows.append(
            {"classifier": name, "accuracy": interval.pop("value"), **interval}
            | {"tested": len(right), "paper_reports": PAPER_ACCURACY.get(name)}
        )
    outcome.tables["paper_protocol"] = rows
    outcome.tables["best_possible_on_binary_codes"] = [
        {
            "bound": "all 256 sequences enumerated under the fitted HMMs",
            "accuracy": np.mean([ceiling(study.pattern_shares) for study in studies]),
        },
        {
            "bound": "a table of the 256 that knows every sequence's style",
            "accuracy": ceiling(np.sum([study.counts for study in studies], axis=0)),
        },
    ]
    outcome.plots["training_curves"] = _training_plot(studies[0])


def _accuracy_plot(groups: dict[str, list[dict[str, Any]]]) -> Figure:
    figure = Figure(figsize=(4 * len(groups) + 1, 2.4), layout="constrained")
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, (name, rows) in zip(panels, groups.items(), strict=True):
        for row, line in zip(rows, LINES[1:], strict=False):
            level, value = row["classifier"], row["balanced_accuracy"]
            axes.plot([row["low"], row["high"]], [level, level], color=line["color"])
            axes.plot(value, level, "o", color=line["color"])
            axes.annotate(f"{value:.2f}", (value, level), (-10, 6), textcoords="offset points")
        axes.set(title=name, xlim=(0.3, 1.02), ylim=(2.5, -0.7))
        axes.set_xlabel("balanced accuracy on unseen drivers, 95 % interval")
    return figure


def _training_plot(study: Study) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    hmm, bp = figure.subplots(1, 2)
    for (style, curve), line in zip(study.hmm_curves.items(), LINES[1:], strict=False):
        hmm.plot(range(1, len(curve) + 1), curve, label=style, **line)
    hmm.set(title="The paper's HMMs", xlabel="iteration", ylabel="log-likelihood a braking")
    hmm.legend()
    bp.plot(study.bp_curve, **LINES[0])
    bp.set(title="BP network", xlabel="epoch", ylabel="mean squared error")
    return figure
