"""The tendency paper's figures."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.tendency.paper import segment_means
from drivestyle_ros.tendency.features import ROLES, SETTLING, STEP, UNITS
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.result import AGGRESSIVE_TENDENCY
from drivestyle_ros.tendency.semantics import PARTS
from drivestyle_ros.training.tendency.distributions import FAMILIES, Fit
from drivestyle_ros.training.tendency.fit import Track

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")


def _label(feature: str, separator: str = ", ") -> str:
    return f"{feature.replace('_', ' ')}{separator}{UNITS[feature]}"


def distributions(fits: dict[str, tuple[Floats, list[Fit]]], model: TendencyModel) -> Figure:
    figure = Figure((11, 5.5), layout="constrained")
    cuts = {n: c for t in model.thresholds for n, c in zip(t.features, t.cuts, strict=True)}
    for place, (name, (values, found)) in enumerate(fits.items(), 1):
        axes = figure.add_subplot(2, 3, place)
        lowest, highest = np.percentile(values, [1, 99])
        edges = np.linspace(lowest, highest, 61)
        density = np.histogram(values, edges)[0] / len(values) / np.diff(edges)
        axes.stairs(density, edges, fill=True, color="0.82")
        by_family = {fit.family: fit.distribution for fit in found}
        lines = [
            axes.plot(edges, by_family[family].pdf(edges), style, color=colour)[0]
            for family, colour, style in zip(FAMILIES, COLOURS, ("-", "--", "-.", ":"), strict=True)
        ]
        marks = [axes.axvline(cut, color="black", linewidth=0.6) for cut in cuts[name]]
        axes.set(xlabel=_label(name), ylabel="density", title=f"best: {found[0].family}")
    figure.legend([*lines, marks[0]], [*FAMILIES, "thresholds"], loc=(0.76, 0.16), frameon=False)
    return figure


def segmentation(model: TendencyModel, track: Track) -> Figure:
    figure = Figure((11, 5.5), layout="constrained")
    figure.suptitle(f"Vehicle {track.vehicle_id} of {track.recording}", parse_math=False)
    times = SETTLING + STEP * np.arange(1, len(track.samples) + 2)
    panels = figure.subplots(3, 2, sharex=True).T
    for column, hsmm, thresholds in zip(panels, model.primitives, model.thresholds, strict=True):
        sequence = track.of(thresholds.features)
        starts, means = segment_means(hsmm, thresholds, track)
        edges = times[np.append(starts, len(sequence))] - STEP / 2
        for i, (axes, name) in enumerate(zip(column, thresholds.features, strict=True)):
            for left, right in zip(edges[::2], edges[1::2], strict=False):
                axes.axvspan(left, right, color="0.92", linewidth=0)
            axes.plot(times[:-1], sequence[:, i], color=COLOURS[0], label="smoothed")
            axes.hlines(means[:, i], edges[:-1], edges[1:], COLOURS[1], label="segment mean")
            axes.set(ylabel=_label(name, "\n"), xlim=edges[[0, -1]])
        score = np.mean([thresholds.score(mean) for mean in means])
        column[0].set_title(f"{thresholds.role} role: score {score:.2f}")
        column[-1].set_xlabel("time in track, s")
    panels[0, 0].legend(fontsize=8)
    return figure


def semantic_grids(model: TendencyModel, track: Track) -> Figure:
    figure = Figure((11, 7.5), layout="constrained")
    figure.suptitle(f"Each cell's score; in brackets, vehicle {track.vehicle_id}'s segments in it")
    panels = figure.subplots(2, 3, sharex="row", sharey="row")
    for row, hsmm, thresholds in zip(panels, model.primitives, model.thresholds, strict=True):
        across, up, layer = parts = PARTS[thresholds.role]
        x_points, y_points, z_points = np.ix_(*(part.points for part in parts))
        scores = 1 + x_points + y_points + z_points
        visits = np.zeros_like(scores)
        for mean in segment_means(hsmm, thresholds, track)[1]:
            visits[tuple(thresholds.levels(mean))] += 1
        names = [name.replace("_", " ") for name in thresholds.features]
        for z, axes in enumerate(row):
            axes.imshow(scores[:, :, z].T, "Blues", origin="lower", vmin=1, vmax=13, aspect="auto")
            for x, y in product(range(len(across.levels)), range(len(up.levels))):
                count = visits[x, y, z]
                text = f"{scores[x, y, z]}" + (f" ({count})" if count else "")
                axes.text(x, y, text, ha="center", va="center", weight="bold" if count else None)
            axes.set_xticks(range(len(across.levels)), across.levels, rotation=30, ha="right")
            axes.set_yticks(range(len(up.levels)), up.levels)
            axes.set_title(f"{thresholds.role} role\n{names[2]}: {layer.levels[z]}", fontsize=10)
            axes.set_xlabel(names[0])
        row[0].set_ylabel(names[1])
    return figure


def score_spread(scores: dict[str, dict[str, Floats]]) -> Figure:
    """`scores[traffic][thresholds]` has a row per track and a column per role."""
    figure = Figure((10, 1.6 + 0.6 * len(scores)), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, len(ROLES), sharey=True)):
        for shift, choice in enumerate(next(iter(scores.values()))):
            shares = [5, 25, 50, 75, 95]
            marks = np.array([np.percentile(s[choice][:, column], shares) for s in scores.values()])
            places = np.arange(len(scores)) + 0.3 * shift - 0.15
            colour, label = COLOURS[shift], f"thresholds: {choice}"
            axes.hlines(places, marks[:, 0], marks[:, 4], colour)
            axes.hlines(places, marks[:, 1], marks[:, 3], colour, linewidth=8, label=label)
            axes.plot(marks[:, 2], places, "|", color="black", markersize=10)
        axes.axvline(AGGRESSIVE_TENDENCY, color="black", linestyle=":", label="aggressive")
        axes.set_yticks(range(len(scores)), list(scores))
        axes.set(xlabel=f"{ROLES[column]} tendency: 5, 25, 50, 75, 95 %", xlim=(0.8, 8))
        axes.set_ylim(len(scores) - 0.5, -0.5)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure
