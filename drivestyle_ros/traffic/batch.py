"""Frames whose rows lie end to end, so that one call of a stage's kernel serves them all.

With few vehicles, calling a kernel costs ten times what it computes. A live frame is a batch of
one. A batch has one road and one ego, its stamps rise, and neighbours' rows count within a frame.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, cast

import numpy as np

from drivestyle_ros.core.arrays import Ints
from drivestyle_ros.traffic.frames import TRACK_COLUMNS, Tracks, Traffic, row_of

# For each frame: its stamp, its first row, the row after its last, and the ego's row within it.
Batch = Ints
_columns = attrgetter(*TRACK_COLUMNS)


def batch_of(frames: Iterable[Tracks | Traffic]) -> Batch:
    places, end = [], 0
    for frame in frames:
        first, end = end, end + len(frame.ids)
        places.append((frame.stamp, first, end, row_of(frame.ego_id, frame.ids)))
    return np.array(places, np.int64)


def end_to_end(frames: Sequence[Tracks]) -> Tracks:
    """It has the first frame's stamp, as have the results that come of it."""
    columns = (np.concatenate(column) for column in zip(*map(_columns, frames), strict=True))
    return Tracks(frames[0].stamp, frames[0].ego_id, frames[0].road, *columns)


def one_frame[Result](result: Result, rows: slice, **own: Any) -> Result:
    """Of a batch's result. `own` has what differs between frames and is no column, as `stamp`."""
    frame = _Frame()
    frame.__dict__ = own
    frame.whole, frame.rows = result, rows
    return cast(Result, frame)


class _Frame:
    """It cuts a column when that is read, since most never are."""

    __slots__ = ("__dict__", "rows", "whole")
    whole: Any
    rows: slice

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.whole, name)
        return value[self.rows] if type(value) is np.ndarray else value
