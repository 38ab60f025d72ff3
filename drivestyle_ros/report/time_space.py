"""A recording's time-space diagram: a panel for each lane, with tracks coloured by style."""

import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from drivestyle_ros.report.colours import STYLE_COLOURS

POINTS_A_SECOND = 2
MAX_STEP = 3.0  # s between two points that are still joined


def time_space_diagram(vehicles: pl.DataFrame, changes: pl.DataFrame, title: str) -> Figure:
    time, lane, style = pl.col("time"), pl.col("lane"), pl.col("style")
    ends = pl.any_horizontal(
        lane != lane.shift(-1), style != style.shift(-1), time.shift(-1) - time > MAX_STEP
    )
    ends = ends.fill_null(True).over("vehicle_id")
    due = (time * POINTS_A_SECOND).floor().diff().ne_missing(0).over("vehicle_id")
    points = vehicles.select("vehicle_id", time, "s", lane, style, ends=ends, due=due)
    points = points.sort("vehicle_id", maintain_order=True)
    points = points.filter(pl.col("due") | pl.col("ends") | pl.col("ends").shift())
    # An empty point after each stretch lifts the pen.
    pen = pl.when("ends").then(pl.concat_list("s", None)).otherwise(pl.concat_list("s"))
    points = points.with_columns(s=pen).explode("s")

    lanes = sorted(points["lane"].unique())
    figure = Figure(figsize=(8, 1 + 1.6 * len(lanes)), layout="constrained")
    panels = figure.subplots(len(lanes), sharex=True, sharey=True, squeeze=False)[:, 0]
    for number, axes in zip(lanes, panels, strict=True):
        for name, colour in STYLE_COLOURS.items():
            line = points.filter(lane=number, style=name)
            axes.plot(line["time"], line["s"], color=colour, linewidth=0.8)
        entered = changes.filter(to_lane=number)
        (marks,) = axes.plot(entered["time"], entered["s"], "k.", label="enters the lane")
        axes.set_ylabel(f"lane {number}\ns, m" if number else "no lane\ns, m")
    panels[0].set_title(title, parse_math=False)
    panels[-1].set_xlabel("time, s")
    keys = [Line2D([], [], color=colour, label=name) for name, colour in STYLE_COLOURS.items()]
    figure.legend(handles=[*keys, marks], loc="outside lower center", ncols=5, frameon=False)
    return figure
