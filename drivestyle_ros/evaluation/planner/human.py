"""Which of the lane changes that people made the planner would have allowed."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.inputs import distinct_recordings
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.pipeline import Pipeline, Step
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND

# A change is judged this long before it crosses the line, or as early as it was seen.
BEFORE, AT_LEAST_BEFORE = 2 * SECOND, SECOND
AFTER = 3 * SECOND  # past the crossing, for which the follower's braking is watched
FIRM_BRAKING = 1.5  # m/s2, smoothed

Row = dict[str, Any]


def evaluate_human_changes(inputs: Sequence[Path], workers: Workers) -> Outcome:
    files = distinct_recordings(inputs)
    changes = [row for rows in workers.map(_in_file, files, "files") for row in rows]
    if not changes:
        raise InputError(f"{files[0]}: no lane change in this or any other input")
    verdicts = [_summary(name, changes) for name in ("allowed", "refused", "not_judged")]
    reasons = Counter((row["verdict"], row["reason"]) for row in changes)
    return Outcome(
        f"{len(changes)} lane changes recorded in {len(files)} files",
        {row["verdict"]: row["changes"] for row in verdicts},
        {
            "verdicts": verdicts,
            "reasons": [
                {"verdict": verdict, "reason": reason, "changes": count}
                for (verdict, reason), count in sorted(reasons.items())
            ],
        },
        {"follower_braking": _plot(changes)},
    )


def human_changes(recording: Recording) -> list[Row]:
    """Each vehicle that changes lane is made the ego for one frame, shortly before it does."""
    pipeline, changes = Pipeline(), []
    recent: deque[Step] = deque()
    watched: list[tuple[int, Row]] = []
    lanes: dict[int, int] = {}
    for tracks in replace(recording, ego_id=NO_VEHICLE).frames():
        step = pipeline.step(tracks)
        traffic = step.traffic
        while recent and recent[0].traffic.stamp < traffic.stamp - BEFORE:
            recent.popleft()
        before, lanes = lanes, dict(zip(traffic.ids.tolist(), traffic.lane.tolist(), strict=True))
        watched = [(until, change) for until, change in watched if until >= traffic.stamp]
        for vehicle, lane in lanes.items():
            if lane and before.get(vehicle) and abs(lane - before[vehicle]) == 1:
                judged = _judge(recent, traffic.stamp, vehicle, before[vehicle], lane)
                changes.append({"vehicle": vehicle, **judged})
                watched.append((traffic.stamp + AFTER, changes[-1]))
                for past in recent:
                    _watch(changes[-1], past)
        for _, change in watched:
            _watch(change, step)
        recent.append(step)
    return changes


def _in_file(path: Path) -> list[Row]:
    return [row for recording in read_dataset(path).recordings for row in human_changes(recording)]


def _judge(recent: deque[Step], crossed: int, vehicle: int, origin: int, target: int) -> Row:
    side = "left" if target < origin else "right"
    for step in recent:
        traffic = replace(step.traffic, ego_id=vehicle)
        row = traffic.ego_row
        ready = row != NO_VEHICLE and traffic.valid[row] and traffic.lane[row] == origin
        if ready and crossed - traffic.stamp >= AT_LEAST_BEFORE:
            decision = Planner().step(traffic, step.styles, step.tendencies, step.mode).decision
            reason, margin = (getattr(decision, f"{side}_{name}") for name in ("reason", "margin"))
            follower = getattr(traffic, f"{side}_follower")[row]
            verdict = "allowed" if margin >= 0 else "refused" if margin < 0 else "not_judged"
            return {
                "verdict": verdict,
                "reason": "clear" if margin >= 0 else reason,
                "margin": margin,
                "follower": None if follower == NO_VEHICLE else traffic.ids[follower],
                "braking": None,
            }
    return {"verdict": "not_judged", "reason": "seen_too_late", "follower": None, "braking": None}


def _watch(change: Row, step: Step) -> None:
    seen = step.traffic.acceleration[(step.traffic.ids == change["follower"]) & step.traffic.valid]
    if len(seen):
        change["braking"] = max(change["braking"] or 0.0, -float(seen[0]))


def _summary(verdict: str, changes: list[Row]) -> Row:
    chosen = [change for change in changes if change["verdict"] == verdict]
    braking = [change["braking"] for change in chosen if change["braking"] is not None]
    return {
        "verdict": verdict,
        "changes": len(chosen),
        "with_follower": len(braking),
        "median_braking": float(np.median(braking)) if braking else None,
        "hardest_braking": max(braking, default=None),
        f"braking_over_{FIRM_BRAKING:g}": sum(value > FIRM_BRAKING for value in braking),
    }


def _plot(changes: list[Row]) -> Figure:
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    for verdict, line, marker in zip(("allowed", "refused"), LINES[1:], "ox", strict=False):
        rows = [c for c in changes if c["verdict"] == verdict and c["braking"] is not None]
        points = [c["margin"] for c in rows], [c["braking"] for c in rows]
        axes.scatter(*points, color=line["color"], marker=marker, label=verdict)
    axes.set(xlabel="tightest gap less its required gap, m", ylabel="follower's peak braking, m/s²")
    axes.legend()
    return figure
