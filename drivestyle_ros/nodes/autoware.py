"""The trajectory and the turn signal as Autoware's controller and vehicle interface take them."""

from typing import Any

import numpy as np
from rclpy.event_handler import PublisherEventCallbacks

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import FACTORY, RELIABLE, message_class
from drivestyle_ros.nodes.paths import fill_pose
from drivestyle_ros.planning.trajectory import Trajectory, at_rear_axle, without_repeats
from drivestyle_ros.traffic.frames import ROAD_FRAME, SECOND


class AutowareOutputs:
    """It listens to the planner only while somebody listens to it."""

    def __init__(self, node: StackNode, wheelbase: float) -> None:
        self._node, self._wheelbase = node, wheelbase
        self._subscription: Any = None
        self._points: list[Any] = []  # kept between calls, like PathBuilder's poses
        try:
            self._point = message_class("autoware_planning_msgs/msg/TrajectoryPoint")
            self._trajectory = message_class("autoware_planning_msgs/msg/Trajectory")
            self._command = message_class("autoware_vehicle_msgs/msg/TurnIndicatorsCommand")
        except InputError as error:
            node.get_logger().info(f"nothing is published for Autoware's controller: {error}")
            return
        events = PublisherEventCallbacks(matched=lambda _: self._serve_audience())
        self._trajectories, self._commands = (
            node.create_publisher(kind, topic, RELIABLE, event_callbacks=events)
            for kind, topic in (
                (self._trajectory, topics.AUTOWARE_TRAJECTORY),
                (self._command, topics.AUTOWARE_TURN_INDICATORS),
            )
        )

    def _serve_audience(self) -> None:
        wanted = any(out.get_subscription_count() for out in (self._trajectories, self._commands))
        if wanted and not self._subscription:
            self._subscription = self._node.input(
                Trajectory, topics.TRAJECTORY, self._on_trajectory, required=False
            )
        elif self._subscription and not wanted:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _on_trajectory(self, way: Trajectory) -> None:
        # Autoware would take s and d for the map's x and y.
        usable = len(way.times) > 1 and way.frame_id != ROAD_FRAME
        if usable and self._trajectories.get_subscription_count():
            rear = without_repeats(at_rear_axle(way, self._wheelbase))
            self._trajectories.publish(self._message(rear))
        kind = self._command
        sides = {"left": kind.ENABLE_LEFT, "right": kind.ENABLE_RIGHT}
        stamp = codec.time_message(way.stamp, FACTORY)
        self._commands.publish(kind(stamp=stamp, command=sides.get(way.signal, kind.DISABLE)))

    def _message(self, way: Trajectory) -> Any:
        self._points += [self._point() for _ in range(len(self._points), len(way.times))]
        points, speeds = self._points[: len(way.times)], way.speed.copy()
        speeds[0] = speeds[0] or speeds[1]  # to Autoware, the first speed of 0 is the place to stop
        steering = np.arctan(way.curvature * self._wheelbase)
        columns = (way.times, way.x, way.y, way.heading, speeds, way.acceleration, way.curvature)
        rows = np.column_stack([*columns, steering]).tolist()
        for point, row in zip(points, rows, strict=True):
            time, x, y, heading, speed, acceleration, curvature, point.front_wheel_angle_rad = row
            after = point.time_from_start
            after.sec, after.nanosec = divmod(round(time * SECOND), SECOND)
            fill_pose(point.pose, x, y, heading)
            point.longitudinal_velocity_mps, point.acceleration_mps2 = speed, acceleration
            point.heading_rate_rps = speed * curvature
        return self._trajectory(
            header=codec.header(way.stamp, FACTORY, way.frame_id), points=points
        )
