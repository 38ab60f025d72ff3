"""Figures of the recogniser's evaluation."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from drivestyle_ros.evaluation.classification import reliability, top_choice
from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.style.baselines import BASELINE, OURS, PAPER
from drivestyle_ros.evaluation.style.known_drivers import BEST_BOOSTING, Judged

STYLES = dict(zip((OURS, PAPER, BASELINE, BEST_BOOSTING), LINES[1:], strict=False))
RARE = 0.005  # share of drivers below which a bin is only noise
PANELS = {
    "halves_against_time": ("Recorded drivers", "rank correlation with the track's other half"),
    "accuracy_against_time": ("Simulated drivers", "balanced accuracy"),
}


def against_time(tables: Mapping[str, list[dict[str, Any]]]) -> Figure:
    shown = [name for name in PANELS if name in tables]
    figure = Figure((5 * len(shown), 3.8), layout="constrained")
    for name, axes in zip(shown, figure.subplots(1, len(shown), squeeze=False)[0], strict=True):
        rows = tables[name]
        for method in (method for method in STYLES if method in rows[0]):
            points = ([row[key] for row in rows] for key in ("seconds", method))
            axes.plot(*points, marker=".", label=method, **STYLES[method])
        title, measure = PANELS[name]
        axes.set(title=title, xlabel="seconds observed", ylabel=measure, xlim=0)
        axes.set_ylim(top=1)
        axes.legend(frameon=False)
    return figure


def calibration(judged: Judged) -> Figure:
    figure = Figure((4.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot((0.3, 1), (0.3, 1), color="grey", linewidth=0.7)
    for method in (OURS, BASELINE):
        chosen = top_choice(judged.labels, judged.probabilities[method])
        share, confidence, accuracy = reliability(*chosen)
        share, confidence, accuracy = (part[share > RARE] for part in (share, confidence, accuracy))
        axes.plot(confidence, accuracy, label=method, **STYLES[method])
        axes.scatter(confidence, accuracy, 300 * share, STYLES[method]["color"])
    axes.set(xlabel="probability of the chosen style", ylabel="share that was right")
    axes.set_title("Simulated drivers; area is the number")
    axes.legend(frameon=False)
    return figure
