"""Lane changes that people made, replayed with the changer as the ego."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import flat, mean_interval, share_interval
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.planner.replayed import LEADS, Change, Reaction, human_changes
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.inputs import distinct_recordings

FIRM_BRAKING = 1.5  # m/s2

Row = dict[str, Any]


def evaluate_human_changes(inputs: Sequence[Path], workers: Workers, seed: int = 0) -> Outcome:
    files = distinct_recordings(inputs)
    changes = [change for found in workers.map(_in_file, files, "files") for change in found]
    if not changes:
        raise InputError(f"{files[0]}: no change into a driving lane in this or any other input")
    reactions = [change.reaction for change in changes if change.reaction]
    tables = {
        "gap_choice": [row for lead in LEADS for row in _gap_choice(changes, lead)],
        "follower_reaction": _follower_reaction(reactions, seed) if reactions else [],
    }
    return Outcome(
        f"{len(changes)} lane changes recorded in {len(files)} files",
        {"changes": len(changes), "ever_permitted": sum(c.ever_permitted for c in changes)},
        {name: rows for name, rows in tables.items() if rows},
        {"follower_braking": _plot(reactions)},
    )


def _in_file(path: Path) -> list[Change]:
    return [change for each in read_dataset(path).recordings for change in human_changes(each)]


def _gap_choice(changes: list[Change], lead: int) -> list[Row]:
    """Shares of the changes that were in view `lead` seconds before they crossed the line."""
    seen = [change.advice[lead] for change in changes if lead in change.advice]
    return [
        {"seconds_before": lead, "changes": len(seen), "measure": name}
        | share_interval(np.array([getattr(advice, name) for advice in seen]))
        for name in (seen[0]._fields if seen else ())
    ]


def _follower_reaction(reactions: list[Reaction], seed: int) -> list[Row]:
    real, predicted, missed, missed_steady = np.array(reactions).T
    rows = (
        ("real", real, 0 * missed),
        ("driver model", predicted, missed),
        ("constant speed", 0 * real, missed_steady),
    )
    return [
        {
            "motion": name,
            "followers": len(real),
            "median_braking": np.median(braking),
            "hardest_braking": braking.max(),
            f"over_{FIRM_BRAKING:g}": int((braking > FIRM_BRAKING).sum()),
            **flat("braking_error", mean_interval(abs(braking - real), seed)),
            **flat("position_error", mean_interval(abs(distance), seed)),
        }
        for name, braking, distance in rows
    ]


def _plot(reactions: list[Reaction]) -> Figure:
    figure = Figure(figsize=(5, 4.5))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    axes.scatter([r.predicted_braking for r in reactions], [r.real_braking for r in reactions])
    axes.set(xlabel="follower's predicted peak braking, m/s²", ylabel="its real peak braking, m/s²")
    return figure
