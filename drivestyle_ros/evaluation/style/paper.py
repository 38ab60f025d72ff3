"""The style paper's protocol: screening, PCA, K-means, and classifiers that learn the clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.style import paper_plots
from drivestyle_ros.evaluation.style.paper_features import (
    FEATURES,
    SPEED,
    STYLES,
    PaperLabeller,
    describe_vehicles,
    screened,
)
from drivestyle_ros.evaluation.style.paper_split import HIDDEN_SIZES, Split, run_split
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.learning.clusters import Projection

SPLITS = 20
MIN_CARS = 30

Rows = list[dict[str, Any]]


def paper_protocol(recordings: Sequence[Recording], seed: int, workers: Workers) -> Outcome:
    """As in the paper, all the cars are clustered first: that defines the task."""
    described = workers.map(describe_vehicles, recordings, "Features")
    cars, left = screened([vehicle for vehicles in described for vehicle in vehicles])
    if len(cars) < MIN_CARS:
        counts = ", ".join(f"{condition}: {count}" for condition, count in left.items())
        raise InputError(f"the paper's protocol needs {MIN_CARS} cars after screening ({counts})")
    features = np.array([car.features for car in cars])
    labeller = PaperLabeller.fit(features, seed)
    scores, labels = labeller.scores(features), labeller.labels(features)
    seeds = np.random.SeedSequence(seed).generate_state(SPLITS).tolist()
    jobs = [(scores, features[:, SPEED], labels, own) for own in seeds]
    splits = workers.map(run_split, jobs, "Splits")
    tested = np.sum([split.tested for split in splits], axis=0)
    correct = {name: _times_correct(name, labels, splits) for name in splits[0].predicted}
    accuracy = _accuracy(correct, tested, labels, seed)
    lead = [
        {"aco_bp_minus": rival, **_share(correct["ACO-BP"] - correct[rival], tested, seed)}
        for rival in ("BP", "random restarts", "logistic regression")
    ]
    return Outcome(
        f"{len(cars)} lane-changing cars, labelled by K-means; {SPLITS} stratified 70/30 splits",
        {
            "paper": {
                "cars": len(cars),
                "accuracy": {row["method"]: row["accuracy"] for row in accuracy},
            }
        },
        {
            "paper_screening": [{"condition": name, "left": count} for name, count in left.items()],
            "paper_components": _components(labeller.projection),
            "paper_clusters": _clusters(features, labels),
            "paper_hidden_sizes": _hidden_sizes(splits),
            "paper_accuracy": accuracy,
            "paper_aco_against_rivals": lead,
        },
        {
            "paper_clusters": paper_plots.clusters(labeller.projection, scores, features, labels),
            "paper_training": paper_plots.training(splits),
            "paper_accuracy": paper_plots.accuracy(accuracy),
        },
        [
            {
                "method": name,
                "us_per_sample": np.median([split.microseconds[name] for split in splits]),
            }
            for name in splits[0].microseconds
        ],
    )


def _times_correct(method: str, labels: Ints, splits: Sequence[Split]) -> Ints:
    correct = np.zeros(len(labels), dtype=np.int64)
    for split in splits:
        correct[split.tested] += split.predicted[method] == labels[split.tested]
    return correct


def _share(counts: Ints, tested: Ints, seed: int) -> dict[str, float]:
    """The splits share their cars, so it is the cars that are resampled."""
    return bootstrap(lambda cars: counts[cars].sum() / tested[cars].sum(), len(tested), seed)


def _accuracy(correct: dict[str, Ints], tested: Ints, labels: Ints, seed: int) -> Rows:
    rows = []
    for method, counts in correct.items():
        overall = _share(counts, tested, seed)
        by_style = {
            style: counts[labels == label].sum() / (tested[labels == label].sum() or np.nan)
            for label, style in enumerate(STYLES)
        }
        rows.append({"method": method, "accuracy": overall.pop("value"), **overall, **by_style})
    return rows


def _components(projection: Projection) -> Rows:
    """Loadings are given for the components that were kept."""
    rows: Rows = [
        {"component": k + 1, "variance": share, "cumulative": projection.shares[: k + 1].sum()}
        for k, share in enumerate(projection.shares)
    ]
    for row, loadings in zip(rows, projection.loadings, strict=False):
        row.update(zip(FEATURES, loadings, strict=True))
    return rows


def _clusters(features: Floats, labels: Ints) -> Rows:
    return [
        {
            "style": style,
            "cars": (labels == label).sum(),
            **dict(zip(FEATURES, features[labels == label].mean(axis=0), strict=True)),
        }
        for label, style in enumerate(STYLES)
    ]


def _hidden_sizes(splits: Sequence[Split]) -> Rows:
    errors = np.array([split.size_errors for split in splits])
    return [
        {
            "hidden": hidden,
            "validation_mse": errors[:, k].mean(),
            "splits_that_chose_it": (errors.argmin(axis=1) == k).sum(),
        }
        for k, hidden in enumerate(HIDDEN_SIZES)
    ]
