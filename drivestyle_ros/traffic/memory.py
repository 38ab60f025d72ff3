"""Per-vehicle state for a stage, in flat memory however many ids come and go."""

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

from drivestyle_ros.core.arrays import Codes, Floats, Ints, Records, record
from drivestyle_ros.traffic.batch import Batch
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

    def visit(self, batch: Batch, ids: Ints, age: Floats | None = None) -> tuple[Ints, Floats]:
        """Each vehicle's row in `state`, and the seconds since its last visit (0 if new).

        No row serves two tracks within a batch. Read `state` after this call, as it may have grown.
        """
        if batch.item(0, 0) <= self._stamp:
            self._tracks["last_seen"] = _FREE
        self._stamp = batch.item(-1, 0)
        keep, age = round(self.keep * SECOND), _NO_AGES if age is None else age
        rows, elapsed = np.empty(len(ids), np.int64), np.zeros(len(ids))
        while missing := _visit(self._tracks, self._bytes, batch, keep, ids, age, rows, elapsed):
            self._grow(max(missing, len(self.state) // 2))
        return rows, elapsed

    def _grow(self, extra: int) -> None:
        kept, size = self._bytes.shape
        tracks, state = np.zeros(kept + extra, _TRACK), np.zeros((kept + extra, size), np.uint8)
        tracks["last_seen"] = _FREE
        tracks[:kept], state[:kept] = self._tracks, self._bytes
        self._tracks, self._bytes = tracks, state
        self.state = np.frombuffer(self._bytes, self._kind)


@njit(cache=True)
def _visit(
    kept: Records,
    state: Codes,
    batch: Batch,
    keep: int,
    ids: Ints,
    age: Floats,
    rows: Ints,
    elapsed: Floats,
) -> int:
    """Fills `rows` and `elapsed`. If rows run out, it changes no track and asks for so many."""
    tracks, row_of = kept.copy(), np.full(2 * len(kept) + 1, -1, dtype=np.int64)
    free, free_count = np.zeros(len(tracks), dtype=np.int64), 0
    for row in range(len(tracks)):
        if tracks[row].last_seen >= batch[0, 0] - keep:
            row_of[_slot(row_of, tracks, tracks[row].id)] = row
        else:
            free[free_count] = row
            free_count += 1
    for stamp, first, end, _ in batch:
        for i in range(first, end):
            slot = _slot(row_of, tracks, ids[i])
            row, began = row_of[slot], stamp - round(age[i] * SECOND) if len(age) else 0
            since = stamp - tracks[row].last_seen if row >= 0 else keep + 1
            if 0 < since <= keep and abs(tracks[row].began - began) <= _SAME_START:
                rows[i], elapsed[i], tracks[row].last_seen = row, since / SECOND, stamp
                continue
            if not free_count:
                return int(end - i)
            free_count -= 1
            rows[i] = new = free[free_count]
            state[new].fill(0)
            if since:  # or else the id is used twice, and this row only once
                if row >= 0:
                    tracks[row].last_seen = _FREE
                row_of[slot], track = new, tracks[new]
                track.id, track.last_seen, track.began = ids[i], stamp, began
    for row in range(len(tracks)):
        kept[row] = tracks[row]
        if kept[row].last_seen < batch[-1, 0] - keep:  # or a longer `keep` would bring it back
            kept[row].last_seen = _FREE
    return 0


@njit(cache=True, inline="always")
def _slot(row_of: Ints, tracks: Records, vehicle_id: int) -> int:
    """Open addressing: Numba's dict is slower, and takes seconds to compile."""
    slot = (vehicle_id * _SCATTER >> 32) % len(row_of)
    while row_of[slot] >= 0 and tracks[row_of[slot]].id != vehicle_id:
        slot = (slot + 1) % len(row_of)
    return slot
