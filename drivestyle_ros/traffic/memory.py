"""Per-vehicle state for a stage, in flat memory however many ids come and go."""

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

from drivestyle_ros.core.arrays import Codes, Floats, Ints, Records, record
from drivestyle_ros.traffic.frames import SECOND

_FREE = np.iinfo(np.int64).min
_SCATTER = 0x61C8864680B583EB  # Fibonacci hashing
_SAME_START = SECOND // 1000
_TRACK = record(id=np.int64, last_seen=np.int64, began=np.int64)
_NO_AGES: Floats = np.zeros(0)


class TrackMemory:
    """One record of type `kind` per vehicle, zeroed whenever its track is new.

    A track is new when its id was not seen for `keep` seconds, when its age says that it began
    again, or when time ran backwards. A second use of an id within a frame is always new.
    """

    def __init__(self, kind: DTypeLike, keep: float) -> None:
        self.keep = keep
        self.state: Records = np.zeros(0, kind)
        self._tracks: Records = np.zeros(0, _TRACK)
        # The kernel sees the state as bytes, so that it is compiled once for all stages.
        self._bytes: Codes = np.zeros((0, np.dtype(kind).itemsize), np.uint8)
        self._kind = kind
        self._stamp = _FREE
        self._found: tuple[Ints, Floats] = np.zeros(0, np.int64), np.zeros(0)

    def visit(self, stamp: int, ids: Ints, age: Floats | None = None) -> tuple[Ints, Floats]:
        """Each vehicle's row in `state`, and the seconds since its last visit (0 if new).

        Read `state` after this call: it is replaced when it grows. The next call overwrites
        both results.
        """
        if stamp <= self._stamp:
            self._tracks["last_seen"] = _FREE
        self._stamp = stamp
        keep, age = round(self.keep * SECOND), _NO_AGES if age is None else age
        if len(ids) != len(self._found[0]):
            self._found = np.empty(len(ids), np.int64), np.empty(len(ids))
        rows, elapsed = self._found
        while missing := _visit(self._tracks, self._bytes, stamp, keep, ids, age, rows, elapsed):
            self._grow(max(missing, len(self.state) // 2))
        return self._found

    def _grow(self, extra: int) -> None:
        kept, size = self._bytes.shape
        tracks, state = np.zeros(kept + extra, _TRACK), np.zeros((kept + extra, size), np.uint8)
        tracks["last_seen"] = _FREE
        tracks[:kept], state[:kept] = self._tracks, self._bytes
        self._tracks, self._bytes = tracks, state
        self.state = np.frombuffer(self._bytes, self._kind)


@njit(cache=True)
def _visit(
    tracks: Records,
    state: Codes,
    stamp: int,
    keep: int,
    ids: Ints,
    age: Floats,
    rows: Ints,
    elapsed: Floats,
) -> int:
    """Fills `rows` and `elapsed`. If rows are missing, it changes no track and returns how many."""
    row_of = np.full(2 * len(tracks) + 1, -1, dtype=np.int64)
    (free, taken), free_count = np.zeros((2, len(tracks)), dtype=np.int64), 0
    for row in range(len(tracks)):
        if tracks[row].last_seen >= stamp - keep:
            row_of[_slot(row_of, tracks, tracks[row].id)] = row
        else:
            free[free_count] = row
            free_count += 1
    missing = len(ids) - free_count
    for i in range(len(ids)):
        row = row_of[_slot(row_of, tracks, ids[i])]
        rows[i], elapsed[i] = -1, 0.0
        if row >= 0 and not taken[row]:
            rows[i], taken[row] = row, 1
            missing -= 1
    if missing > 0:
        return missing
    for i in range(len(ids)):
        began = stamp - round(age[i] * SECOND) if len(age) else 0
        if rows[i] < 0:
            free_count -= 1
            rows[i], slot = free[free_count], _slot(row_of, tracks, ids[i])
            track = tracks[rows[i]]
            track.id, track.last_seen = ids[i], stamp if row_of[slot] < 0 else _FREE
            row_of[slot] = rows[i]
        else:
            track = tracks[rows[i]]
            if abs(track.began - began) <= _SAME_START:
                elapsed[i] = (stamp - track.last_seen) / SECOND
            track.last_seen = stamp
        if elapsed[i] == 0:
            track.began = began
            state[rows[i]].fill(0)
    return 0


@njit(cache=True, inline="always")
def _slot(row_of: Ints, tracks: Records, vehicle_id: int) -> int:
    """Open addressing: Numba's dict is slower, and takes seconds to compile."""
    slot = (vehicle_id * _SCATTER >> 32) % len(row_of)
    while row_of[slot] >= 0 and tracks[row_of[slot]].id != vehicle_id:
        slot = (slot + 1) % len(row_of)
    return slot
