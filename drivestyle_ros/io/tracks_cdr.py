"""A frame of tracks as the bytes of its message, in little-endian CDR.

Going through a message object and rosbags' serialiser takes longer than writing the bag.
"""

from functools import lru_cache
from struct import Struct
from typing import Any

import numpy as np

from drivestyle_ros.io.codec import ROAD_FRAME
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import Road

_LITTLE_ENDIAN = b"\0\1\0\0"
_FRAME_ID = ROAD_FRAME.encode() + b"\0"
# The header and the ego. Each number is aligned to its own size, counted from the stamp.
_HEAD = Struct(f"<4siII{len(_FRAME_ID)}s{-(12 + len(_FRAME_ID)) % 8}xq")
_COUNT, _FLOAT = Struct("<I"), Struct("<d")
_INTS, _CODES, _FLOATS = np.dtype("<i8"), np.dtype("u1"), np.dtype("<f8")


def tracks_cdr(tracks: Tracks) -> bytes:
    sec, nanosec = divmod(tracks.stamp, SECOND)
    head = _HEAD.pack(_LITTLE_ENDIAN, sec, nanosec, len(_FRAME_ID), _FRAME_ID, tracks.ego_id)
    to_ids, to_kind, to_s, to_next = _between_arrays(tracks.road, len(tracks.ids))
    packed = np.ascontiguousarray
    parts: list[Any] = [head, to_ids, packed(tracks.ids, _INTS), to_kind]
    parts += packed(tracks.kind, _CODES), to_s, packed(tracks.s, _FLOATS)
    for values in (tracks.d, tracks.length, tracks.width, tracks.speed, tracks.spacing):
        parts += to_next, packed(values, _FLOATS)
    return b"".join(parts)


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
