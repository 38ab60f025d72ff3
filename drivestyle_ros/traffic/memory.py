"""Per-vehicle state for a stage, in flat memory however many ids come and go."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.traffic.frames import SECOND

_FREE = np.iinfo(np.int64).min
_SAME_START = SECOND // 1000


class TrackMemory:
    """A row of `width` numbers per vehicle, zeroed whenever its track is new.

    A track is new when its id was not seen for `keep` seconds, when its age says that it began
    again, or when time ran backwards. A second use of an id within a frame is always new.
    """

    def __init__(self, width: int, keep: float) -> None:
        self.state: Floats = np.zeros((0, width))
        self._keep = round(keep * SECOND)
        self._tracks: Ints = np.zeros((0, 3), dtype=np.int64)  # id, last seen, began
        self._stamp = _FREE

    def visit(self, stamp: int, ids: Ints, age: Floats | None = None) -> tuple[Ints, Floats]:
        """Each vehicle's row in `state`, and the seconds since its last visit (0 if new).

        Read `state` after this call: it is replaced when it grows.
        """
        if stamp <= self._stamp:
            self._tracks[:, 1] = _FREE
        self._stamp = stamp
        self._tracks, self.state, rows, elapsed = _visit(
            self._tracks, self.state, stamp, self._keep, ids, _NO_AGES if age is None else age
        )
        return rows, elapsed


_NO_AGES: Floats = np.zeros(0)


@njit(cache=True)
def _visit(
    tracks: Ints, state: Floats, stamp: int, keep: int, ids: Ints, age: Floats
) -> tuple[Ints, Floats, Ints, Floats]:
    rows = np.full(len(ids), -1, dtype=np.int64)
    elapsed = np.zeros(len(ids))
    began = np.zeros(len(ids), dtype=np.int64)
    for i in range(len(age)):
        began[i] = stamp - round(age[i] * SECOND)
    row_of = {_FREE: 0}
    free = []
    for row in range(len(tracks)):
        if tracks[row, 1] >= stamp - keep:
            row_of[tracks[row, 0]] = row
        else:
            free.append(row)
    for i in range(len(ids)):
        if ids[i] in row_of and ids[i] != _FREE:
            row = row_of[ids[i]]
            if tracks[row, 1] != stamp:
                rows[i] = row
                if abs(tracks[row, 2] - began[i]) <= _SAME_START:
                    elapsed[i] = (stamp - tracks[row, 1]) / SECOND
                tracks[row, 1] = stamp
    missing = (rows < 0).sum() - len(free)
    if missing > 0:
        extra = max(missing, len(tracks) // 2)
        free.extend(range(len(tracks), len(tracks) + extra))
        tracks = np.concatenate((tracks, np.full((extra, 3), _FREE, dtype=np.int64)))
        state = np.concatenate((state, np.zeros((extra, state.shape[1]))))
    for i in range(len(ids)):
        if rows[i] < 0:
            rows[i] = free.pop()
            repeated = ids[i] in row_of
            tracks[rows[i], 0] = ids[i]
            tracks[rows[i], 1] = _FREE if repeated else stamp
            row_of[ids[i]] = rows[i]
        if elapsed[i] == 0:
            tracks[rows[i], 2] = began[i]
            state[rows[i]] = 0
    return tracks, state, rows, elapsed
