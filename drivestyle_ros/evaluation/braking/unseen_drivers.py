"""Accuracy on drivers that neither the thresholds nor the models have seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drivestyle_ros.braking.model import STYLES, BrakingModel
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.classification import balanced_accuracy
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.training.braking.calibration import calibrate
from drivestyle_ros.training.braking.fit import Run, fit_default, fit_paper, observe
from drivestyle_ros.training.braking.trips import Trip

CLASSIFIERS = ("default_hmm", "paper_hmm", "logistic")
MAX_FOLDS = 40  # beyond this many drivers, several are left out together


@dataclass(frozen=True)
class Verdicts:
    """One left-out driver's confusion matrices, indexed by classifier, true and given style."""

    driver: str
    thresholds: Thresholds
    sequences: Floats
    trips: Floats
    confidence: Floats  # the default's: a row per sequence, of its probability and whether right


def leave_drivers_out(trips: Sequence[Trip], seed: int, workers: Workers) -> list[Verdicts]:
    for style in sorted({trip.style for trip in trips}):
        if len({trip.driver for trip in trips if trip.style == style}) < 2:
            raise InputError(f"leaving a driver out needs two drivers a style; {style} has one")
    drivers = sorted({trip.driver for trip in trips})
    folds = [drivers[first::MAX_FOLDS] for first in range(min(len(drivers), MAX_FOLDS))]
    results = workers.map(partial(_fold, trips, seed), folds, "drivers left out")
    return [verdict for fold in results for verdict in fold]


def accuracy_rows(verdicts: Sequence[Verdicts], seed: int) -> list[dict[str, Any]]:
    """Intervals come from resampling drivers."""
    tested = [verdict for verdict in verdicts if verdict.sequences.any()]
    sequences = np.array([verdict.sequences for verdict in tested])
    trips = sum(verdict.trips for verdict in verdicts)

    def score(classifier: int, drivers: Any) -> float:
        return balanced_accuracy(sequences[drivers, classifier].sum(0))

    def lead(classifier: int, drivers: Any) -> float:
        return score(0, drivers) - score(classifier, drivers)

    rows = []
    for number, name in enumerate(CLASSIFIERS):
        own = bootstrap(partial(score, number), len(tested), seed)
        behind = bootstrap(partial(lead, number), len(tested), seed)
        rows.append(
            {"classifier": name, "balanced_accuracy": own.pop("value"), **own}
            | {f"default_lead_{end}": behind[end] for end in ("low", "high")}
            | {"sequences": int(sequences[:, number].sum()), "drivers": len(tested)}
            | {"whole_trips": balanced_accuracy(np.asarray(trips)[number])}
        )
    return rows


def _fold(trips: Sequence[Trip], seed: int, left_out: Sequence[str]) -> list[Verdicts]:
    seen = [trip for trip in trips if trip.driver not in left_out]
    try:
        thresholds = calibrate(seen, "")
        runs = observe(seen, thresholds)
        default, paper = (fit(runs, thresholds, seed).model for fit in (fit_default, fit_paper))
    except InputError as error:
        raise InputError(f"without driver {', '.join(left_out)}: {error}") from error
    logistic = _fit_logistic(runs)

    def confusion(cases: Sequence[Run]) -> Floats:
        counts = np.zeros((len(CLASSIFIERS), len(STYLES), len(STYLES)))
        for case in cases:
            linear = logistic.predict(case.observed.mean(0)[None])[0]
            for number, style in enumerate(
                (likeliest(default, case), likeliest(paper, case), linear)
            ):
                counts[number, STYLES.index(case.style), STYLES.index(style)] += 1
        return counts

    def judge(driver: str) -> Verdicts:
        own = observe([trip for trip in trips if trip.driver == driver], thresholds)
        cases = [case for run in own for case in run.cases()]
        confidence = [
            (default.posterior(case.observed).max(), likeliest(default, case) == case.style)
            for case in cases
        ]
        whole = confusion([run for run in own if len(run.observed)])
        return Verdicts(
            driver, thresholds, confusion(cases), whole, np.reshape(confidence, (-1, 2))
        )

    return [judge(driver) for driver in left_out]


def likeliest(model: BrakingModel, case: Run) -> str:
    return model.styles[model.log_likelihoods(case.observed).argmax()]


def _fit_logistic(runs: Sequence[Run]) -> Any:
    """The simple baseline: it sees a sequence's mean of everything that the HMMs see."""
    cases = [case for run in runs for case in run.cases()]
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    return model.fit([case.observed.mean(0) for case in cases], [case.style for case in cases])
