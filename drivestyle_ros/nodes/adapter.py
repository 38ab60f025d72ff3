"""Autoware's or CARLA's objects and odometry in, tracks in the road frame out."""

from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Path
from visualization_msgs.msg import MarkerArray

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import ODOMETRY, AdapterParameters
from drivestyle_ros.io.roads import has_map
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.adapters import ObjectAdapter
from drivestyle_ros.io.ros.vehicle_adapter import VehicleAdapter
from drivestyle_ros.nodes.autoware import AutowareOutputs
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import FACTORY, LATCHED, RELIABLE, SENSOR, message_class
from drivestyle_ros.nodes.paths import PathBuilder
from drivestyle_ros.nodes.warm_up import warm_up_reference_line
from drivestyle_ros.planning.guard import unseen_gap
from drivestyle_ros.traffic.frames import Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine

Convert = Callable[[Any], Tracks]


class AdapterNode(StackNode):
    def __init__(self) -> None:
        super().__init__("adapter")
        given = self.declared(AdapterParameters)
        object_type = message_class(given.object_type)
        warm_up_reference_line()
        self._builder = PathBuilder()
        self._publish = self.sender(Tracks, topics.TRACKS)
        AutowareOutputs(self, given.ego_wheelbase)
        on_map = given.reference_line or given.reference_line_topic or has_map(given)
        adapter, on_objects = self._with_map(given) if on_map else self._without_map(given)

        def converted(message: Any) -> None:
            tracks = on_objects(message)
            if adapter.why_no_ego:
                self.drop(f"no ego: {adapter.why_no_ego}", count=0)
            self._publish(tracks)

        odometry_type = message_class(given.odometry_type)
        self.listen(odometry_type, given.odometry_topic, adapter.on_odometry, SENSOR)
        self.listen(object_type, given.objects_topic, converted, SENSOR)

    def _with_map(self, given: AdapterParameters) -> tuple[ObjectAdapter, Convert]:
        if given.odometry_type != ODOMETRY:
            raise InputError(f"a twist has no position on a map; set odometry_type to {ODOMETRY}")
        adapter = ObjectAdapter(given, given.object_type)
        if adapter.map_warning:
            self.get_logger().warning(adapter.map_warning)
        if not adapter.road.lanes and not has_map(given):
            self.get_logger().warning("no road or lane_widths is set, so no change is permitted")
        lines = self.create_publisher(Path, topics.REFERENCE_LINE, LATCHED)
        shared: ReferenceLine | None = None
        if topic := given.reference_line_topic:
            self.listen(Path, topic, adapter.on_path, SENSOR, required=False)
            self.catch_up(Path, topic, lambda line, _: adapter.on_path(line))

        def on_objects(message: Any) -> Tracks:
            nonlocal shared
            tracks = adapter.on_objects(message)
            if adapter.line and adapter.line is not shared:
                shared = adapter.line
                lines.publish(self._builder.from_line(shared))
            return tracks

        return adapter, on_objects

    def _without_map(self, given: AdapterParameters) -> tuple[VehicleAdapter, Convert]:
        unseen_gap(0.0)  # loads the kernel that the lanes need
        adapter = VehicleAdapter(given, given.object_type)
        lines = self.create_publisher(Path, topics.LOCAL_LINE, RELIABLE)
        if topic := given.lane_lines_topic:
            self.listen(MarkerArray, topic, adapter.on_lane_lines, SENSOR, required=False)

        def on_objects(message: Any) -> Tracks:
            tracks = adapter.on_objects(message)
            if line := adapter.local_line():
                path = self._builder.from_line(line)
                path.header = codec.header(tracks.stamp, FACTORY, line.frame_id)
                lines.publish(path)
            if adapter.warning:
                self.drop(adapter.warning, count=0)
            return tracks

        return adapter, on_objects
