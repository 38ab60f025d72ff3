"""Other people's object lists and odometry, in one form. Works on rclpy's and rosbags' messages."""

import cmath
import math
from typing import Any

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ids import hashed_id
from drivestyle_ros.io.parameters import TRACKED_OBJECTS
from drivestyle_ros.io.sensors.objects import LaneLine, SensedObject
from drivestyle_ros.traffic.frames import MAX_VEHICLES, Kind

# By ObjectClassification.label; a label that is not listed is an obstacle.
_AUTOWARE_KINDS = {
    0: Kind.UNKNOWN,
    1: Kind.CAR,
    2: Kind.TRUCK,
    3: Kind.TRUCK,
    4: Kind.TRUCK,
    5: Kind.MOTORCYCLE,
}
_AUTOWARE_HARMLESS = (10, 11)  # can be driven over or under
_AUTOWARE_CYLINDER, _AUTOWARE_POLYGON = 1, 2
# By Object.classification.
_DERIVED_KINDS = {
    **dict.fromkeys((0, 1, 2, 3), Kind.UNKNOWN),
    6: Kind.CAR,
    7: Kind.TRUCK,
    8: Kind.MOTORCYCLE,
    9: Kind.CAR,
}
_PRIMITIVE_BOX, _PRIMITIVE_SPHERE, _PRIMITIVE_PRISM = 1, 2, 5


def listed_objects(message: Any, object_type: str) -> list[SensedObject]:
    if len(message.objects) >= MAX_VEHICLES:
        raise InputError(f"{len(message.objects)} objects, the limit is {MAX_VEHICLES - 1}")
    return (_autoware_objects if object_type == TRACKED_OBJECTS else _derived_objects)(message)


def _autoware_objects(message: Any) -> list[SensedObject]:
    """From autoware_perception_msgs/TrackedObjects, whose twists are in each object's own axes."""
    found = []
    for item in message.objects:
        label = max(item.classification, key=_probability).label if item.classification else 0
        if label not in _AUTOWARE_HARMLESS:
            motion, shape = item.kinematics, item.shape
            found.append(
                SensedObject(
                    hashed_id(bytes(item.object_id.uuid)),
                    *own_motion(motion.pose_with_covariance, motion.twist_with_covariance),
                    *_autoware_size(shape),
                    _AUTOWARE_KINDS.get(label, Kind.OBSTACLE),
                    motion.is_stationary,
                    _points(shape.footprint) if shape.type == _AUTOWARE_POLYGON else (),
                )
            )
    return found


def _derived_objects(message: Any) -> list[SensedObject]:
    """From derived_object_msgs/ObjectArray, whose twists are in the axes of its frame."""
    return [
        SensedObject(
            item.id,
            item.pose.position.x,
            item.pose.position.y,
            _yaw(item.pose.orientation),
            item.twist.linear.x,
            item.twist.linear.y,
            *_primitive_size(item.shape),
            _DERIVED_KINDS.get(item.classification, Kind.OBSTACLE),
            outline=_points(item.shape.polygon) if item.shape.type == _PRIMITIVE_PRISM else (),
        )
        for item in message.objects
    ]


def lane_line(marker: Any) -> LaneLine:
    """From a visualization_msgs/Marker whose points run along the line."""
    origin, turn = marker.pose.position, cmath.rect(1, _yaw(marker.pose.orientation))
    points = [complex(origin.x, origin.y) + complex(*point) * turn for point in _points(marker)]
    return LaneLine([(point.real, point.imag) for point in points], marker.ns == "dashed")


def own_motion(pose: Any, twist: Any) -> tuple[float, float, float, float, float]:
    """x, y, yaw, vx and vy, from a pose and a twist in its own axes, both with covariance."""
    position, linear, yaw = pose.pose.position, twist.twist.linear, _yaw(pose.pose.orientation)
    cos, sin = math.cos(yaw), math.sin(yaw)
    vx, vy = linear.x * cos - linear.y * sin, linear.x * sin + linear.y * cos
    return position.x, position.y, yaw, vx, vy


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _points(owner: Any) -> list[tuple[float, float]]:
    return [(point.x, point.y) for point in owner.points]


def _probability(classification: Any) -> float:
    return float(classification.probability)


def _yaw(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def _autoware_size(shape: Any) -> tuple[float, float]:
    size = shape.dimensions
    return size.x, size.x if shape.type == _AUTOWARE_CYLINDER else size.y


def _primitive_size(shape: Any) -> tuple[float, float]:
    sizes = [*shape.dimensions, math.nan, math.nan]
    if shape.type <= _PRIMITIVE_BOX:
        return sizes[0], sizes[1]
    diameter = 2 * sizes[0 if shape.type == _PRIMITIVE_SPHERE else 1]  # else height, then radius
    return diameter, diameter
