"""Planned paths and reference lines as nav_msgs/Path."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Path

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.adapters import reference_line
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import FACTORY, LATCHED
from drivestyle_ros.nodes.warm_up import warm_up_reference_line
from drivestyle_ros.planning.trajectory import Trajectory
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.reference_line import ReferenceLine


class ReferenceLines:
    """The road's one line or, with no map, the line that the adapter sends with each frame."""

    def __init__(
        self, node: StackNode, handle: Callable[[ReferenceLine], object] | None = None
    ) -> None:
        self._handle = handle
        self._latest: ReferenceLine | None = None
        self._local: deque[tuple[int, ReferenceLine]] = deque(maxlen=20)
        warm_up_reference_line()
        node.listen(Path, topics.REFERENCE_LINE, self._on_line, LATCHED, required=False)
        node.listen(Path, topics.LOCAL_LINE, partial(self._on_line, local=True), required=False)

    def at(self, stamp: int) -> ReferenceLine | None:
        return next((line for sent, line in reversed(self._local) if sent == stamp), self._latest)

    def _on_line(self, message: Path, local: bool = False) -> None:
        self._latest = reference_line(message, local)
        if local:
            self._local.append((codec.stamp_of(message), self._latest))
        if self._handle:
            self._handle(self._latest)


class PathBuilder:
    """Keeps its poses between calls: making them costs rclpy ten times as much as filling them."""

    def __init__(self) -> None:
        self._poses: list[PoseStamped] = []

    def from_trajectory(self, way: Trajectory) -> Path:
        return self._build(way.stamp, way.frame_id, way.times, way.x, way.y, way.heading)

    def from_line(self, line: ReferenceLine) -> Path:
        """Path has no field for the first point's s, so the poses' stamps carry it."""
        x, y = line.points.T
        return self._build(0, line.frame_id, np.full(len(x), line.start), x, y, _heading(x, y))

    def _build(
        self, stamp: int, frame_id: str, times: Floats, x: Floats, y: Floats, heading: Floats
    ) -> Path:
        self._poses += [PoseStamped() for _ in range(len(self._poses), len(times))]
        poses = self._poses[: len(times)]
        points = zip(times.tolist(), x.tolist(), y.tolist(), heading.tolist(), strict=True)
        for pose, (time, east, north, yaw) in zip(poses, points, strict=True):
            header = pose.header
            header.frame_id = frame_id
            header.stamp.sec, header.stamp.nanosec = divmod(stamp + round(time * SECOND), SECOND)
            fill_pose(pose.pose, east, north, yaw)
        return Path(header=codec.header(stamp, FACTORY, frame_id), poses=poses)


def fill_pose(pose: Pose, x: float, y: float, heading: float) -> None:
    position, orientation = pose.position, pose.orientation
    position.x, position.y = x, y
    orientation.z, orientation.w = math.sin(heading / 2), math.cos(heading / 2)


def _heading(x: Floats, y: Floats) -> Floats:
    return np.arctan2(np.gradient(y), np.gradient(x)) if len(x) > 1 else np.zeros(len(x))
