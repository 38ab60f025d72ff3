"""Frames of tracks as the bytes of their messages, in little-endian CDR.

Going through a message object and rosbags' serialiser takes longer than writing the bag.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from struct import Struct

import numpy as np
from numpy.typing import DTypeLike

from drivestyle_ros.io.ordering import MEASURES
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.ros.codec import ROAD_FRAME
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import Road

_LITTLE_ENDIAN = b"\0\1\0\0"
_FRAME_ID = ROAD_FRAME.encode() + b"\0"
# The header and the ego. Each number is aligned to its own size, counted from the stamp.
_HEAD = Struct(f"<4siII{len(_FRAME_ID)}s{-(12 + len(_FRAME_ID)) % 8}xq")
_COUNT, _FLOAT = Struct("<I"), Struct("<d")
_INTS, _CODES, _FLOATS = np.dtype("<i8"), np.dtype("u1"), np.dtype("<f8")


def tracks_cdr(
    rows: Tracks | Recording, stamps: Sequence[int], bounds: Sequence[int]
) -> Iterator[bytes]:
    """Frame k has `stamps[k]` and the rows `bounds[k]:bounds[k + 1]`."""
    types: dict[str, DTypeLike] = {"ids": _INTS, "kind": _CODES, **dict.fromkeys(MEASURES, _FLOATS)}
    ids, kind, s, d, length, width, speed, spacing = (
        np.ascontiguousarray(getattr(rows, name), dtype).data for name, dtype in types.items()
    )
    for stamp, frame in zip(stamps, map(slice, bounds, bounds[1:]), strict=True):
        sec, nanosec = divmod(stamp, SECOND)
        head = _HEAD.pack(_LITTLE_ENDIAN, sec, nanosec, len(_FRAME_ID), _FRAME_ID, rows.ego_id)
        to_ids, to_kind, to_s, to_next = _between_arrays(rows.road, frame.stop - frame.start)
        first = b"".join((head, to_ids, ids[frame], to_kind, kind[frame], to_s, s[frame]))
        yield to_next.join(
            (first, d[frame], length[frame], width[frame], speed[frame], spacing[frame])
        )


@lru_cache(maxsize=1024)
def _between_arrays(road: Road, vehicles: int) -> tuple[bytes, ...]:
    """What comes before the ids, the kinds, s and each later array."""
    data = b""
    for values, dtype in (
        (road.boundaries, _FLOATS),
        (road.lane_types, _CODES),
        (road.lane_ends, _FLOATS),
    ):
        data += _opening(len(data), len(values), dtype.itemsize) + np.array(values, dtype).tobytes()
    data += bytes(-len(data) % 8) + _FLOAT.pack(road.speed_limit) + bytes([road.road_type])
    to_ids = data + _opening(len(data), vehicles, 8)
    to_s = _opening(_COUNT.size + vehicles, vehicles, 8)
    return to_ids, _opening(0, vehicles, 1), to_s, _opening(0, vehicles, 8)


def _opening(offset: int, count: int, item_size: int) -> bytes:
    """The length of a sequence, and the padding on both sides. An empty one has none after it."""
    length = bytes(-offset % _COUNT.size) + _COUNT.pack(count)
    return length + bytes(-(offset + len(length)) % item_size if count else 0)
