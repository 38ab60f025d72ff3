"""Other people's object lists and odometry, in one form. Works on rclpy's and rosbags' messages."""

import math
from typing import Any

from drivestyle_ros.io.ids import hashed_id
from drivestyle_ros.io.sensors.objects import SensedObject
from drivestyle_ros.traffic.frames import Kind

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
_PRIMITIVE_BOX, _PRIMITIVE_SPHERE = 1, 2


def autoware_objects(message: Any) -> list[SensedObject]:
    """From autoware_perception_msgs/TrackedObjects, whose twists are in each object's own axes."""
    found = []
    for item in message.objects:
        label = max(item.classification, key=_probability).label if item.classification else 0
        if label not in _AUTOWARE_HARMLESS:
            motion = item.kinematics
            found.append(
                SensedObject(
                    hashed_id(bytes(item.object_id.uuid)),
                    _AUTOWARE_KINDS.get(label, Kind.OBSTACLE),
                    motion.is_stationary,
                    *own_motion(motion.pose_with_covariance, motion.twist_with_covariance),
                    *_autoware_size(item.shape),
                )
            )
    return found


def derived_objects(message: Any) -> list[SensedObject]:
    """From derived_object_msgs/ObjectArray, whose twists CARLA gives in the map's axes."""
    return [
        SensedObject(
            item.id,
            _DERIVED_KINDS.get(item.classification, Kind.OBSTACLE),
            False,
            item.pose.position.x,
            item.pose.position.y,
            _yaw(item.pose.orientation),
            item.twist.linear.x,
            item.twist.linear.y,
            *_primitive_size(item.shape),
        )
        for item in message.objects
    ]


def own_motion(pose: Any, twist: Any) -> tuple[float, float, float, float, float]:
    """x, y, yaw, vx and vy, from a pose and a twist in its own axes, both with covariance."""
    position, linear, yaw = pose.pose.position, twist.twist.linear, _yaw(pose.pose.orientation)
    cos, sin = math.cos(yaw), math.sin(yaw)
    vx, vy = linear.x * cos - linear.y * sin, linear.x * sin + linear.y * cos
    return position.x, position.y, yaw, vx, vy


def _probability(classification: Any) -> float:
    return float(classification.probability)


def _yaw(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)


def _autoware_size(shape: Any) -> tuple[float, float]:
    if shape.type == _AUTOWARE_POLYGON and shape.footprint.points:
        # The box is centred on the pose, which need not be the polygon's middle.
        points = shape.footprint.points
        return 2 * max(abs(point.x) for point in points), 2 * max(abs(point.y) for point in points)
    size = shape.dimensions
    return size.x, size.x if shape.type == _AUTOWARE_CYLINDER else size.y


def _primitive_size(shape: Any) -> tuple[float, float]:
    sizes = [*shape.dimensions, math.nan, math.nan]
    if shape.type <= _PRIMITIVE_BOX:
        return sizes[0], sizes[1]
    diameter = 2 * sizes[0 if shape.type == _PRIMITIVE_SPHERE else 1]  # else height, then radius
    return diameter, diameter
