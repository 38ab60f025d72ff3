"""rclpy's side of the codec, and the quality of service of each kind of topic."""

from array import array
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec
from drivestyle_ros.traffic.road import Road

# A best-effort subscription matches reliable and best-effort publishers alike.
SENSOR = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
BUS = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@cache
def message_class(type_name: str) -> Any:
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{type_name} is not installed: install ros-$ROS_DISTRO-{package.replace('_', '-')}"
            f" or build {package} in this workspace, then source it"
        ) from error


class _Factory:
    def message(self, type_name: str, values: dict[str, Any]) -> Any:
        return message_class(type_name)(**values)

    def sequence(self, values: np.ndarray[Any, Any]) -> Any:
        # rclpy takes an array.array without checking each element, but has none for bool.
        if values.dtype == np.bool_:
            return values.tolist()
        return array("q" if values.dtype == np.int64 else values.dtype.char, values.tobytes())


FACTORY = _Factory()
_ROAD = codec.type_name(Road)


class Refilling(_Factory):
    """For one publisher. It fills its last message again, which is quicker than making one."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}

    def message(self, type_name: str, values: dict[str, Any]) -> Any:
        if type_name not in self._kept or type_name == _ROAD:  # the codec keeps roads itself
            self._kept[type_name] = message_class(type_name)()
        message = self._kept[type_name]
        for name, value in values.items():
            setattr(message, name, value)
        return message


def to_message(value: Any) -> Any:
    return codec.encode(value, FACTORY)


def with_info(handle: Callable[[Any, Any], None]) -> Callable[..., None]:
    """A subscription's callback that is given the message and what DDS knows about it.

    rclpy asks for two parameters, but the events executor of 7.1 and 9.1 passes one pair.
    """

    @wraps(handle)  # the signature that rclpy sees
    def callback(*taken: Any) -> None:
        handle(*(taken[0] if len(taken) == 1 else taken))

    return callback
