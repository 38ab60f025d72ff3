"""An episode frame by frame."""

from typing import Any

import numpy as np
import polars as pl

from drivestyle_ros.evaluation.planner.measures import nearest
from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.simulation.episode import Episode
from drivestyle_ros.simulation.world import EGO

_ADVICE = ("action", "reason", "signal", "gap_leader_id", "gap_follower_id")


def trace(episode: Episode) -> pl.DataFrame:
    """The true ego, the advice, and its neighbours in the lane that it wants, or else its own."""
    truth, ego = episode.truth, episode.ego
    frames = np.arange(len(truth.s))
    columns: dict[str, Any] = {"time": frames * STEP}
    columns |= {name: values[:, EGO] for name, values in truth._asdict().items()}
    if decisions := episode.decisions:
        columns |= {name: [getattr(decision, name) for decision in decisions] for name in _ADVICE}
    wanted = [ego.entering, ego.signalled]
    lanes = np.select([lane > 0 for lane in wanted], wanted, truth.lane[:, EGO])
    ahead, behind = (nearest(episode, frames, lanes, ahead) for ahead in (True, False))
    kinds = [driver.style.name.lower() for driver in episode.drivers]
    for number, attitude in enumerate(episode.attitudes):
        kinds[number] += f", {attitude.name.lower()}"
    columns |= {
        "in_lane": lanes,
        "leader": ahead.other + 1,
        "gap_ahead": ahead.gap,
        "follower": behind.other + 1,
        "gap_behind": behind.gap,
        "its_acceleration": behind.acceleration,
        "its_driver": np.take(kinds, behind.other),
    }
    return pl.DataFrame(columns).with_columns(
        pl.when(pl.col("gap_ahead").is_finite()).then("leader"),
        pl.when(pl.col("gap_behind").is_finite()).then(pl.col("follower", "^its_.*$")),
    )
