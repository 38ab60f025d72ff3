"""Figures of the emergency-braking comparison."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.aeb.trial import PAPER, RECIPES, STARTS, Method, Trial
from drivestyle_ros.evaluation.curves import LINES, median_curve


def errors(rmse: dict[Method, Floats]) -> Figure:
    figure = Figure((8, 6.5), layout="constrained")
    axes = figure.subplots()
    recipes = list(dict.fromkeys(recipe for recipe, _ in rmse))
    for row, ((recipe, _), values) in enumerate(rmse.items()):
        colour = LINES[recipes.index(recipe)]["color"]
        axes.plot(values, np.full(len(values), row), ".", color=colour, alpha=0.5)
        axes.plot(values.mean(), row, "k|", markersize=12)
    axes.set_yticks(range(len(rmse)), [f"{recipe}: {name}" for recipe, name in rmse])
    axes.set(xlabel="test RMSE, m (a dot per repeat, a bar at the mean)", xlim=(0, None))
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    return figure


def convergence(trials: Sequence[Trial]) -> Figure:
    figure = Figure((12, 6.5), layout="constrained")
    grid = figure.subplots(2, len(RECIPES), sharey="row")
    for recipe, (searching, training) in zip(RECIPES, grid.T, strict=True):
        for name, line in zip(STARTS, LINES, strict=False):
            searching.plot(
                median_curve([t.search_errors[recipe, name] for t in trials]), label=name, **line
            )
            training.plot(median_curve([t.training_errors[recipe, name] for t in trials]), **line)
        searching.set(title=recipe, xlabel="evaluations spent on the start", yscale="log")
        training.set(xlabel="epochs after the start", yscale="log")
    for axes in grid[:, 0]:
        axes.set_ylabel("median training MSE, m²")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(STARTS)
    )
    return figure


def predictions(trial: Trial) -> Figure:
    figure = Figure((8, 4.2), layout="constrained")
    axes = figure.subplots()
    order = trial.test.gap.argsort()
    places, default = np.arange(len(order)), trial.default
    axes.errorbar(
        places,
        default.gap[order],
        (default.high - default.gap)[order],
        fmt="o",
        markersize=3,
        color=LINES[1]["color"],
        label="train aeb, with its 95 % interval",
    )
    paper = trial.predicted[PAPER, "GA-BP"][order]
    axes.plot(places, paper, "x", color=LINES[2]["color"], label="the paper's GA-BP")
    axes.plot(places, trial.test.gap[order], "k_", label="actual")
    axes.axhline(0, color="grey", linewidth=0.6)
    axes.set(xlabel="test runs of the first repeat, in order of gap", ylabel="final gap, m")
    axes.legend()
    return figure
