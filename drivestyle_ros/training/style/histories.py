"""Recordings run through the live stages, as a table with a row per track and second."""

from dataclasses import replace

import numpy as np
import polars as pl

from drivestyle_ros.io.recording import Recording
from drivestyle_ros.style import features, observer, traits
from drivestyle_ros.traffic.batch import batch_of
from drivestyle_ros.traffic.smoothing import Smoother

FEATURES = [f"feature_{name}" for name in features.FEATURES]
STATE = ["age", "speed", "acceleration", "lateral_speed", "spacing", "lead_speed"]
_POSTERIOR = [trait + part for trait in traits.TRAITS for part in ("", "_sd")]
_POSTERIOR += [f"{trait}_evidence" for trait in traits.TRAITS]
_COLUMNS = STATE + _POSTERIOR + FEATURES


def observe(recording: Recording) -> pl.DataFrame:
    """Sorted by `id` and `age`. A track that began again keeps only its longest stretch."""
    smoother, watching = Smoother(), observer.Observer()
    ids, values = [recording.ids[:0]], [np.zeros((0, len(_COLUMNS)))]
    for tracks in recording.frames():
        traffic = smoother.step(tracks)
        _, _, renewed, known, described = watching.step(traffic, batch_of([traffic]))
        if renewed.any():
            state = [getattr(traffic, name)[renewed] for name in STATE]
            ids.append(traffic.ids[renewed])
            values.append(np.column_stack([*state, known[1:, renewed].T, described]))
    stretch = (pl.col("age").diff() <= 0).fill_null(False).cum_sum().over("id")
    longest = pl.col("stretch").get(pl.col("age").arg_max()).over("id")
    return (
        pl.DataFrame(np.concatenate(values), _COLUMNS, orient="row")
        .with_columns(id=np.concatenate(ids))
        .sort("id", maintain_order=True)
        .with_columns(stretch=stretch)
        .filter(pl.col("stretch") == longest)
        .drop("stretch")
    )


def renumbered(recording: Recording, first: int) -> Recording:
    """With ids from `first` on, so that recordings can share a table."""
    return replace(recording, ids=first + np.unique(recording.ids, return_inverse=True)[1])


def halved(recording: Recording) -> Recording:
    """Vehicle n becomes 2n, and then 2n + 1 for the second half of its track."""
    place = pl.int_range(pl.len()).over("id") >= pl.len().over("id") // 2
    halves = pl.DataFrame({"id": recording.ids}).select(2 * pl.col("id") + place.cast(pl.Int64))
    return replace(recording, ids=halves.to_series().to_numpy(writable=True))


def finals(histories: pl.DataFrame) -> pl.DataFrame:
    return histories.unique("id", keep="last", maintain_order=True)
