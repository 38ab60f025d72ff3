"""Gaps that people took or passed up, each played to the guard as 3 s of steady driving."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import flat, share_interval
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.io.inputs import distinct, named
from drivestyle_ros.io.tables.header import Column, find_header
from drivestyle_ros.io.tables.reader import read_table
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

LENGTH, WIDTH = 4.5, 1.8  # m; the table has no sizes
CLEAR = 1.0  # m; nearer than this, the person was still waiting for the gap
FRAMES, RATE = 30, 10

_OTHERS = ("follower", "leader", "own_leader")
_OUTCOME = Column("outcome", kind=str)
_SPEEDS, _PLACES = ["speed", *(f"{n}_speed" for n in _OTHERS)], [f"{n}_s" for n in _OTHERS]
_ROAD = Road((0.0, -3.66, -7.32), (LaneType.DRIVING,) * 2)
_D = np.array([_ROAD.centre(lane) for lane in (2, 1, 1, 2)])


def is_gap_table(path: Path) -> bool:
    try:
        return path.is_file() and bool(find_header(path, [_OUTCOME, Column("follower_s")], {}))
    except InputError:
        return False


def evaluate_gaps(paths: Sequence[Path]) -> Outcome:
    columns = [_OUTCOME, *map(Column, _SPEEDS + _PLACES)]
    rows = pl.concat(read_table(path, columns).rows for path in distinct(paths))
    speeds, places = rows.select(_SPEEDS).to_numpy(), rows.select(_PLACES).to_numpy()
    if not np.isfinite(speeds).all() or not np.isfinite(places).all():
        raise InputError(f"{named(paths)}: a speed or a position is missing")
    outcome = rows["outcome"].str.to_lowercase().to_numpy()
    behind, ahead = -places[:, 0] - LENGTH, places[:, 1] - LENGTH
    groups = {
        "taken": (outcome == "taken") & (np.minimum(behind, ahead) >= CLEAR),
        "passed_up": outcome == "passed_up",
    }
    if not all(group.any() for group in groups.values()):
        raise InputError(f"{named(paths)}: outcome needs rows of both taken and passed_up")
    pipeline, counted = Pipeline(), groups["taken"] | groups["passed_up"]
    ours = [
        used and _permitted(pipeline, *row)
        for used, *row in zip(counted, speeds, places, strict=True)
    ]
    rules = {"this guard": np.array(ours), "UN R79": r79_permits(behind, ahead, *speeds.T[:3])}
    table = [
        {"rule": rule}
        | {
            k: v
            for name, group in groups.items()
            for k, v in flat(name, share_interval(permitted[group])).items()
        }
        for rule, permitted in rules.items()
    ]
    counts = {name: int(group.sum()) for name, group in groups.items()}
    data = f"{counts['taken']} gaps taken and {counts['passed_up']} passed up, in {named(paths)}"
    return Outcome(data, counts, {"share_permitted": table})


def r79_permits(
    behind: Floats, ahead: Floats, speed: Floats, follower_speed: Floats, leader_speed: Floats
) -> Floats:
    """The regulation has no rule ahead, so there it is room to stop when both brake at 6 m/s2."""
    closing = np.maximum(follower_speed - speed, 0)
    critical = 0.4 * closing + closing**2 / (2 * 3) + 1.0 * speed
    stopping = 1.0 + 0.3 * speed + np.maximum(speed**2 - leader_speed**2, 0) / (2 * 6)
    return (behind >= critical) & (ahead >= stopping)


def _permitted(pipeline: Pipeline, speeds: Floats, places: Floats) -> bool:
    """The row is the last frame. Time starts again for each row, and with it every stage."""
    count = 4 if places[2] >= LENGTH + CLEAR else 3  # or else it is not the ego's leader
    same = np.ones(count)
    for frame in range(FRAMES + 1):
        s = np.append(0.0, places) + speeds * (frame - FRAMES) / RATE
        tracks = Tracks(
            *(
                frame * SECOND // RATE,
                0,
                _ROAD,
                np.arange(count),
                np.full(count, Kind.CAR, np.uint8),
            ),
            *(
                s[:count],
                _D[:count],
                LENGTH * same,
                WIDTH * same,
                speeds[:count].copy(),
                np.nan * same,
            ),
        )
        decision = pipeline.step(tracks).plan.decision
    return decision.left_permitted
