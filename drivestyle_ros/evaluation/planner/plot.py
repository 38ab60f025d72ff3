"""Conflicts against speed gained."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.planner.policies import BLIND, CONTENDERS, PEERS, PLANNER


def trade_off(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(6, 4.5), layout="constrained")
    figure.suptitle("Simulated ring. Large marks are defaults; bars are 95 % intervals", size=10)
    axes = figure.subplots()
    for name, line, marker in zip((PLANNER, BLIND, *PEERS), LINES, "osD^v", strict=False):
        if own := [row for row in rows if row["policy"] == name]:
            ordered = sorted(own, key=lambda row: row["setting"])
            x, y = (_with_interval(ordered, key) for key in ("speed_gained", "conflicts"))
            errors = abs(y[1:] - y[0]), abs(x[1:] - x[0])
            axes.errorbar(x[0], y[0], *errors, fmt="none", ecolor=line["color"], alpha=0.15)
            axes.plot(x[0], y[0], marker=marker, ms=4, label=CONTENDERS[name].title, **line)
            axes.plot(own[0]["speed_gained"], own[0]["conflicts"], marker=marker, ms=9, **line)
    axes.set_xlabel("speed gained over never changing lane, m/s")
    axes.set_ylabel("conflicts per 100 episodes")
    axes.set_yscale("symlog", linthresh=5, linscale=0.5)
    axes.set_ylim(bottom=0)
    ticks = [tick for tick in (0, 2, 5, 10, 20, 50, 100, 200) if tick <= axes.get_ylim()[1]]
    axes.set_yticks(ticks, map(str, ticks))
    axes.grid(alpha=0.2)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=8)
    return figure


def _with_interval(rows: list[dict[str, Any]], key: str) -> Any:
    return np.array([[row[key + end] for row in rows] for end in ("", "_low", "_high")])
