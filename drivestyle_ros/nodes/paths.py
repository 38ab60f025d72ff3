"""Planned paths and reference lines as nav_msgs/Path."""

import math

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path

from drivestyle_ros.arrays import Floats
from drivestyle_ros.io import codec
from drivestyle_ros.nodes.messages import FACTORY
from drivestyle_ros.traffic.frames import SECOND


class PathBuilder:
    """Keeps its poses between calls: making them costs rclpy ten times as much as filling them."""

    def __init__(self) -> None:
        self._poses: list[PoseStamped] = []

    def build(
        self, stamp: int, frame_id: str, times: Floats, x: Floats, y: Floats, heading: Floats
    ) -> Path:
        self._poses += [PoseStamped() for _ in range(len(self._poses), len(times))]
        poses = self._poses[: len(times)]
        points = zip(times.tolist(), x.tolist(), y.tolist(), heading.tolist(), strict=True)
        for pose, (time, east, north, yaw) in zip(poses, points, strict=True):
            header, position, orientation = pose.header, pose.pose.position, pose.pose.orientation
            header.frame_id = frame_id
            header.stamp.sec, header.stamp.nanosec = divmod(stamp + round(time * SECOND), SECOND)
            position.x, position.y = east, north
            orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        return Path(header=codec.header(stamp, FACTORY, frame_id), poses=poses)
