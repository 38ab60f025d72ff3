"""Stage results to and from ROS messages, whose fields have the same names.

The same code serves rclpy's message classes and those of the rosbags library.
"""

from collections.abc import Callable, Hashable
from dataclasses import fields
from functools import cache, lru_cache
from typing import Any, Protocol, get_origin, get_type_hints

import numpy as np

from drivestyle_ros.braking.result import BrakeSignal, CanFrame
from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.traffic.frames import ROAD_FRAME, SECOND, Tracks, Traffic
from drivestyle_ros.traffic.road import Road

PACKAGE = "drivestyle_ros"
TOPIC_OF = {Tracks: topics.TRACKS, CanFrame: topics.CAN, BrakeSignal: topics.BRAKE_SIGNAL}

_FRAME_FIELDS = ("bus", "frame_id")
_DTYPES: dict[Any, Any] = {Floats: np.float64, Ints: np.int64, Codes: np.uint8, Flags: np.bool_}


class MessageFactory(Hashable, Protocol):
    def message(self, type_name: str, values: dict[str, Any]) -> Any:
        """An instance of a type such as `std_msgs/msg/Header`."""

    def sequence(self, values: np.ndarray[Any, Any]) -> Any:
        """The array in the form that this library's messages hold."""


def type_name(kind: type) -> str:
    return f"{PACKAGE}/msg/{kind.__name__}"


def stamp_of(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def nanoseconds(time: Any) -> int:
    return int(time.sec * SECOND + time.nanosec)


def time_message(stamp: int, factory: MessageFactory) -> Any:
    sec, nanosec = divmod(int(stamp), SECOND)
    return factory.message("builtin_interfaces/msg/Time", {"sec": sec, "nanosec": nanosec})


def header(stamp: int, factory: MessageFactory, frame_id: str = ROAD_FRAME) -> Any:
    values = {"stamp": time_message(stamp, factory), "frame_id": frame_id}
    return factory.message("std_msgs/msg/Header", values)


def encode(value: Any, factory: MessageFactory) -> Any:
    """The fields called `stamp`, and `bus` or `frame_id`, become the header."""
    values = {}
    for name, hint in _hints(type(value)):  # type: ignore[arg-type]
        item = getattr(value, name)
        if name == "stamp":
            values["header"] = header(item, factory)
        elif name in _FRAME_FIELDS:
            values["header"].frame_id = item
        elif hint in _DTYPES:
            values[name] = factory.sequence(np.asarray(item, _DTYPES[hint]))
        elif hint is Road:
            values[name] = _road_message(item, factory)
        elif hint is bytes:
            values[name] = factory.sequence(np.frombuffer(item, np.uint8))
        else:
            values[name] = hint(item)
    return factory.message(type_name(type(value)), values)


def decode[Value](kind: type[Value], message: Any) -> Value:
    """Raises InputError for a message whose parts do not fit together."""
    values = [read(message) for read in _readers(kind)]  # type: ignore[arg-type]
    # The kernels do not check bounds.
    if len({len(value) for value in values if type(value) is np.ndarray}) > 1:
        named = zip(_hints(kind), values, strict=True)  # type: ignore[arg-type]
        lengths = [f"{name} {len(value)}" for (name, hint), value in named if hint in _DTYPES]
        raise InputError(f"{kind.__name__} has arrays of unequal length: {', '.join(lengths)}")
    if kind is Tracks and (frame := message.header.frame_id) not in ("", ROAD_FRAME):
        raise InputError(f"Tracks are in frame {frame!r}, but s and d belong to {ROAD_FRAME!r}")
    value = kind(*values)
    if isinstance(value, Traffic):
        value.check_indices()
    return value


@cache
def _hints(kind: type) -> list[tuple[str, Any]]:
    hints = get_type_hints(kind)
    return [(item.name, hints[item.name]) for item in fields(kind)]


@cache
def _readers(kind: type) -> list[Callable[[Any], Any]]:
    def reader(name: str, hint: Any) -> Callable[[Any], Any]:
        if name == "stamp":
            return stamp_of
        if name in _FRAME_FIELDS:
            return lambda message: message.header.frame_id
        if get_origin(hint) is not None:
            # A copy, because Numba would compile again for a read-only or unaligned buffer.
            dtype = _DTYPES[hint]
            return lambda message: np.array(getattr(message, name), dtype)
        convert = _road if hint is Road else hint
        return lambda message: convert(getattr(message, name))

    return [reader(name, hint) for name, hint in _hints(kind)]


def _road(message: Any) -> Road:
    return _known_road(
        tuple(message.boundaries.tolist()),
        tuple(message.lane_types.tolist()),
        tuple(message.lane_ends.tolist()),
        message.speed_limit,
        message.road_type,
    )


_known_road = lru_cache(maxsize=8)(Road)


@lru_cache(maxsize=8)
def _road_message(road: Road, factory: MessageFactory) -> Any:
    values = {
        "boundaries": factory.sequence(road.edges),
        "lane_types": factory.sequence(np.array(road.lane_types, np.uint8)),
        "lane_ends": factory.sequence(np.array(road.lane_ends, np.float64)),
        "speed_limit": float(road.speed_limit),
        "road_type": int(road.road_type),
    }
    return factory.message(type_name(Road), values)
