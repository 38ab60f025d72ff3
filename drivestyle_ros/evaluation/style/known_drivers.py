"""On simulated traffic, where each driver's class and traits are known."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.evaluation.classification import (
    balanced_accuracy,
    calibration_error,
    confusion_matrix,
    top_choice,
)
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.evaluation.style import baselines
from drivestyle_ros.evaluation.style.baselines import BASELINE, OURS, PAPER
from drivestyle_ros.evaluation.style.folds import splits
from drivestyle_ros.evaluation.style.persistence import NINETY, SECONDS, Rows, logarithms
from drivestyle_ros.style.model import CLASSES
from drivestyle_ros.style.population import STYLE_SHARES
from drivestyle_ros.style.traits import FITTED, TRAITS
from drivestyle_ros.training.style.examples import RUN_TIME, Run
from drivestyle_ros.training.style.histories import FEATURES

JUDGED_AFTER = 15  # s
BEST_BOOSTING = "boosting that also sees our features"
BOOSTING_ROUNDS = 100
# Never trained on: another car-following model, and another frame rate.
UNSEEN = (*product(["W99"], (8, 14, 25, 55), [10.0]), *product(["IDM"], (8, 55), [25.0]))
CONDITION = ["model", "density", "rate"]


def unseen_runs(first: int, rounds: int, seed: int) -> list[Run]:
    conditions = UNSEEN * rounds
    seeds = np.random.SeedSequence([seed, 1]).generate_state(len(conditions)).tolist()
    return [Run(first + k, seeds[k], *condition) for k, condition in enumerate(conditions)]


def _accuracy(labels: Ints, predicted: Ints) -> float:
    return balanced_accuracy(confusion_matrix(labels, predicted, len(CLASSES)))


@dataclass(frozen=True)
class Judged:
    """Simulated histories, and each method's out-of-fold probabilities row for row."""

    table: pl.DataFrame
    probabilities: dict[str, Floats]

    @classmethod
    def beside_rivals(cls, table: pl.DataFrame, ours: Floats, seed: int) -> "Judged":
        whole = round(RUN_TIME)
        signals = (pl.col("lateral_speed").abs(), baselines.SPEED, baselines.ACCELERATION)
        extremes = [part for signal in signals for part in (signal.cum_min(), signal.cum_max())]
        extras = (*extremes, baselines.TIME_HEADWAY.cum_min(), pl.col("truck"), pl.col("age"))
        plain = np.hstack(
            [baselines.plain_statistics(table, whole), baselines.columns(table, *extras)]
        )
        seen = table["seen"].to_numpy()
        fitting = seen & _after(table, JUDGED_AFTER)
        paper = baselines.paper_labels(table, baselines.paper_window(table, whole), fitting, seed)
        everything = np.hstack([plain, table.select(FEATURES).to_numpy()])
        return cls(
            table,
            {
                OURS: ours,
                PAPER: np.eye(len(CLASSES))[paper],
                BASELINE: _boosted(table, plain, seen, seed),
                BEST_BOOSTING: _boosted(table, everything, seen, seed),
            },
        )

    def after(self, seconds: float, where: pl.Expr) -> "Judged":
        rows = _after(self.table, seconds) & self.table.select(where).to_series().to_numpy()
        kept = {method: values[rows] for method, values in self.probabilities.items()}
        return Judged(self.table.filter(rows), kept)

    @property
    def labels(self) -> Ints:
        return self.table["label"].to_numpy()

    def accuracies(self) -> dict[str, float]:
        return {
            method: _accuracy(self.labels, values.argmax(axis=1))
            for method, values in self.probabilities.items()
        }


def accuracy(judged: Judged, seed: int) -> Rows:
    """`equal_shares` picks the class that has gained most over its share of the population."""
    labels = judged.labels

    def row(method: str, values: Floats) -> dict[str, Any]:
        best = values.argmax(axis=1)
        return {
            "method": method,
            **bootstrap(lambda k: _accuracy(labels[k], best[k]), len(labels), seed),
            "equal_shares": _accuracy(labels, (values / STYLE_SHARES).argmax(axis=1)),
        }

    return [row(*item) for item in judged.probabilities.items()]


def calibration(judged: Judged, seed: int) -> Rows:
    labels = judged.labels

    def interval(values: Floats) -> dict[str, float]:
        confidence, right = top_choice(labels, values)
        return bootstrap(lambda k: calibration_error(confidence[k], right[k]), len(labels), seed)

    return [{"method": method, **interval(p)} for method, p in judged.probabilities.items()]


def by_condition(judged: Judged) -> Rows:
    """Accuracy and the share of each style given, for each kind of traffic and of vehicle."""
    groups = {
        f"{model}, {density:g} per km, {rate:g} Hz": pl.all_horizontal(
            pl.col(name) == value
            for name, value in zip(CONDITION, (model, density, rate), strict=True)
        )
        for model, density, rate in judged.table.select(CONDITION).unique().sort(CONDITION).rows()
    }
    groups |= {
        "cars": pl.col("seen") & ~pl.col("truck"),
        "trucks": pl.col("seen") & pl.col("truck"),
    }
    rows = []
    for name, where in groups.items():
        part = judged.after(JUDGED_AFTER, where)
        given = np.bincount(part.probabilities[OURS].argmax(axis=1), minlength=len(CLASSES))
        found = part.accuracies()
        rows.append(
            {"traffic": name, "drivers": len(part.table), OURS: found[OURS]}
            | {BASELINE: found[BASELINE], **dict(zip(CLASSES, given / given.sum(), strict=True))}
        )
    return rows


def against_time(judged: Judged) -> Rows:
    return [
        {"seconds": seconds, **judged.after(seconds, pl.col("seen")).accuracies()}
        for seconds in SECONDS
    ]


def trait_errors(table: pl.DataFrame) -> Rows:
    """RMS error of each trait's logarithm, and how often the 90 % interval holds the truth."""
    rows = []
    for (model,), drivers in table.group_by("model", maintain_order=True):
        for trait, seconds in product(list(TRAITS)[:FITTED], (5, 15, 30)):
            part = drivers.filter(_after(drivers, seconds))
            (mean, sd), truth = logarithms(part, trait), part[f"true_{trait}"].log()
            error = mean - truth.to_numpy()
            spread = truth.filter(~part["truck"]).std()
            rows.append(
                {"model": model, "trait": trait, "seconds": seconds, "population_sd": spread}
                | {"rms_error": np.sqrt(np.mean(error**2)), "bias": error.mean()}
                | {"coverage_90": (abs(error) < NINETY * sd).mean()}
            )
    return rows


def _after(table: pl.DataFrame, seconds: float) -> Flags:
    """The rows that are in force at that age."""
    return table["age"].is_between(seconds - 1, seconds, "right").to_numpy()


def _boosted(table: pl.DataFrame, inputs: Floats, seen: Flags, seed: int) -> Floats:
    labels, found = table["label"].to_numpy(), np.empty((len(table), len(CLASSES)))
    thinned = seen & (np.arange(len(table)) % 3 == 0)  # neighbouring seconds add little
    for training, test in splits(table):
        model = HistGradientBoostingClassifier(
            max_iter=BOOSTING_ROUNDS, max_depth=5, early_stopping=False, random_state=seed % 2**32
        )
        model.fit(inputs[training & thinned], labels[training & thinned])
        found[test] = model.predict_proba(inputs[test])
    return found
