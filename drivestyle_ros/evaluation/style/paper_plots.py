"""Figures of the style paper's protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.evaluation.curves import LINES, median_curve
from drivestyle_ros.evaluation.style.paper_features import SPACING, SPEED, STYLES
from drivestyle_ros.evaluation.style.paper_split import HIDDEN_SIZES, Split
from drivestyle_ros.learning.clusters import Projection
from drivestyle_ros.learning.starts import POPULATION
from drivestyle_ros.report.colours import STYLE_COLOURS

PAPER_ACCURACY = 96.7  # %


def clusters(projection: Projection, scores: Floats, features: Floats, labels: Ints) -> Figure:
    figure = Figure((12, 3.8), layout="constrained")
    variance, projected, physical = figure.subplots(1, 3)
    numbers = np.arange(len(projection.shares)) + 1
    variance.bar(numbers, 100 * projection.shares, color="grey", label="own")
    variance.plot(numbers, 100 * projection.shares.cumsum(), "ko-", label="cumulative")
    variance.axhline(85, color="grey", linestyle=":", label="85 %")
    variance.set(xlabel="principal component", ylabel="share of the variance, %")
    variance.legend()
    second = min(1, scores.shape[1] - 1)
    for label, (style, marker) in enumerate(zip(STYLES, "^os", strict=True)):
        look: dict[str, Any] = {
            "c": STYLE_COLOURS[style],
            "marker": marker,
            "s": 22,
            "edgecolors": "k",
            "linewidths": 0.4,
        }
        projected.scatter(*scores[labels == label][:, [0, second]].T, **look)
        physical.scatter(*features[labels == label][:, [SPEED, SPACING]].T, label=style, **look)
    projected.set(xlabel="component 1", ylabel=f"component {second + 1}")
    physical.set(xlabel="mean speed, m/s", ylabel="mean spacing, m")
    physical.legend()
    return figure


def training(splits: Sequence[Split]) -> Figure:
    figure = Figure((9, 3.6), layout="constrained")
    sizes, search = figure.subplots(1, 2)
    errors = np.array([split.size_errors for split in splits])
    sizes.plot(HIDDEN_SIZES, errors.T, ".", color="grey", alpha=0.4)
    sizes.plot(HIDDEN_SIZES, errors.mean(axis=0), "ko-")
    sizes.set(
        xlabel="hidden units", ylabel="validation MSE: each split, and the mean", ylim=(0, None)
    )
    for name, line in zip(splits[0].search_errors, LINES[1:], strict=False):
        curve = median_curve([split.search_errors[name] for split in splits])
        by_generation = curve[POPULATION - 1 :: POPULATION]
        search.plot(np.arange(len(by_generation)) + 1, by_generation, label=name, **line)
    search.set(
        xlabel=f"generations of {POPULATION}", ylabel="median MSE of the best start", ylim=(0, None)
    )
    search.legend()
    return figure


def accuracy(rows: Sequence[dict[str, Any]]) -> Figure:
    figure = Figure((7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        axes.plot([100 * row["low"], 100 * row["high"]], [place, place], **LINES[1])
        axes.plot(100 * row["accuracy"], place, "ko", markersize=4)
    axes.axvline(PAPER_ACCURACY, color="grey", linestyle=":", label="the paper's ACO-BP")
    axes.set_yticks(range(len(rows)), [row["method"] for row in rows])
    axes.set(xlabel="test accuracy, %, with its 95 % interval")
    axes.invert_yaxis()
    axes.legend(loc="upper left")
    return figure
