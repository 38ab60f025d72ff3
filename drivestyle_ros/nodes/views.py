"""Markers for RViz and scalars for rqt_plot, made only while somebody subscribes to them."""

import math
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import TransformStamped
from visualization_msgs.msg import MarkerArray

from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs, answers_a_frame
from drivestyle_ros.nodes.markers import Scene
from drivestyle_ros.nodes.messages import FACTORY, RELIABLE, message_class
from drivestyle_ros.nodes.paths import ReferenceLines
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.style.result import STYLE_NAMES, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic

RESULTS = {Styles: topics.STYLES, Tendencies: topics.TENDENCIES, Decision: topics.DECISION}
PLACES = ("leader", "follower", "left_leader", "left_follower", "right_leader", "right_follower")
CAMERA_FRAME = "drivestyle_view"
AUDIENCE_PERIOD = 0.5  # s between looks for subscribers
JOIN_WAIT = 0.5  # s
MARKER_INTERVAL = 0.09 * SECOND  # of the data's time; markers cost far more than the stages do


class ViewsNode(StackNode):
    def __init__(self) -> None:
        super().__init__("views")
        neighbours = message_class(f"{codec.PACKAGE}/msg/Neighbours")
        self._neighbours = self.create_publisher(neighbours, topics.NEIGHBOURS, RELIABLE)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, 1)
        self._transforms: Any = None
        self._inputs: JoinedInputs | None = None
        self._scene = Scene()
        self._drawn: tuple[Traffic, Styles | None, Decision | None] | None = None
        ReferenceLines(self, self._scene.follow)
        self.every(AUDIENCE_PERIOD, self._serve_audience)

    def _serve_audience(self) -> None:
        watched = any(view.get_subscription_count() for view in (self._markers, self._neighbours))
        if watched and not self._inputs:
            self._inputs = JoinedInputs(
                self, RESULTS, JOIN_WAIT, self._on_frame, required=False, accept=self._screen
            )
        elif self._inputs and not watched:
            self._inputs.destroy()
            self._inputs = self._drawn = None

    def _screen(self, value: Any) -> bool:
        """Silence answers no frame, but must not leave a permission on the screen."""
        if answers_a_frame(value):
            return True
        if self._drawn:
            self._draw(*self._drawn[:2], value)
        return False

    def _on_frame(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        decision: Decision | None,
    ) -> None:
        if self._neighbours.get_subscription_count():
            self._neighbours.publish(neighbours_message(traffic, styles, tendencies))
        recent = self._drawn and 0 < traffic.stamp - self._drawn[0].stamp < MARKER_INTERVAL
        if self._markers.get_subscription_count() and not recent:
            self._draw(traffic, styles, decision)

    def _draw(self, traffic: Traffic, styles: Styles | None, decision: Decision | None) -> None:
        self._drawn = traffic, styles, decision
        self._markers.publish(self._scene.draw(traffic, styles, decision))
        self._move_camera()

    def _move_camera(self) -> None:
        """RViz can follow only a tf frame. It brings tf2_msgs along, which the stack may lack."""
        if not self._transforms:
            if not find_spec("tf2_msgs"):
                return
            kind = message_class("tf2_msgs/msg/TFMessage")
            self._transforms = self.create_publisher(kind, "/tf", RELIABLE)
        view = TransformStamped(child_frame_id=CAMERA_FRAME)
        # Not the data's stamp: tf ignores those of a second lap as too old.
        view.header.stamp = self.get_clock().now().to_msg()
        view.header.frame_id = self._scene.frame_id
        place, turn = view.transform.translation, view.transform.rotation
        place.x, place.y, heading = self._scene.focus
        turn.z, turn.w = math.sin(heading / 2), math.cos(heading / 2)
        self._transforms.publish(self._transforms.msg_type(transforms=[view]))


def neighbours_message(
    traffic: Traffic, styles: Styles | None, tendencies: Tendencies | None
) -> Any:
    ego = traffic.ego_row
    values = {"header": codec.header(traffic.stamp, FACTORY)}
    values["ego_id"] = NO_VEHICLE if ego == NO_VEHICLE else traffic.ego_id
    for place in PLACES:
        found: dict[str, Any] = {"id": NO_VEHICLE, "style": STYLE_NAMES[0]}
        numbers = dict.fromkeys(("gap", "relative_speed", "aggressiveness", "tendency"), math.nan)
        row = NO_VEHICLE if ego == NO_VEHICLE else getattr(traffic, place)[ego]
        if row != NO_VEHICLE:
            found["id"] = int(traffic.ids[row])
            bodies = (traffic.length[row] + traffic.length[ego]) / 2
            numbers["gap"] = abs(traffic.s[row] - traffic.s[ego]) - bodies
            numbers["relative_speed"] = traffic.speed[row] - traffic.speed[ego]
            if styles:
                found["style"] = STYLE_NAMES[styles.style[row]]
                numbers["aggressiveness"] = styles.aggressiveness[row]
            if tendencies:
                ahead = place.endswith("leader")
                scores = tendencies.front_tendency if ahead else tendencies.rear_tendency
                numbers["tendency"] = scores[row]
        elif place == "leader" and ego != NO_VEHICLE and math.isfinite(traffic.gap[ego]):
            numbers["gap"] = traffic.gap[ego]
            numbers["relative_speed"] = traffic.lead_speed[ego] - traffic.speed[ego]
        found |= {name: float(value) for name, value in numbers.items()}
        values[place] = FACTORY.message(f"{codec.PACKAGE}/msg/Neighbour", found)
    return FACTORY.message(f"{codec.PACKAGE}/msg/Neighbours", values)
