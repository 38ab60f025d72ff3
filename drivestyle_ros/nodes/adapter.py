"""Autoware's or CARLA's objects and odometry in, tracks in the road frame out."""

from typing import Any

from nav_msgs.msg import Odometry, Path

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import AdapterParameters
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.adapters import ObjectAdapter
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import LATCHED, SENSOR, message_class
from drivestyle_ros.nodes.paths import PathBuilder
from drivestyle_ros.nodes.warm_up import warm_up_reference_line
from drivestyle_ros.traffic.frames import Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine


class AdapterNode(StackNode):
    def __init__(self) -> None:
        super().__init__("adapter")
        given = self.declared(AdapterParameters)
        object_type = message_class(given.object_type)
        if not (given.reference_line or given.reference_line_topic):
            raise InputError("set the parameter reference_line or reference_line_topic")
        self._adapter = adapter = ObjectAdapter(given, given.object_type)
        if not adapter.road.lanes:
            self.get_logger().warning("no road or lane_widths is set, so no change is permitted")
        warm_up_reference_line()
        self._shared_line: ReferenceLine | None = None
        self._builder = PathBuilder()
        self._publish = self.sender(Tracks, topics.TRACKS)
        self._lines = self.create_publisher(Path, topics.REFERENCE_LINE, LATCHED)
        self.listen(Odometry, given.odometry_topic, adapter.on_odometry, SENSOR)
        self.listen(object_type, given.objects_topic, self._on_objects, SENSOR)
        if topic := given.reference_line_topic:
            self.listen(Path, topic, adapter.on_path, SENSOR, required=False)
            self.catch_up(Path, topic, lambda line, _: adapter.on_path(line))

    def _on_objects(self, message: Any) -> None:
        tracks = self._adapter.on_objects(message)
        line = self._adapter.line
        if line and line is not self._shared_line:
            self._lines.publish(self._builder.from_line(line))
            self._shared_line = line
        if self._adapter.why_no_ego:
            self.drop(f"no ego: {self._adapter.why_no_ego}", count=0)
        self._publish(tracks)
