"""Traffic and the other stages' results in; the explained decision and its trajectory out."""

import os
from functools import partial
from typing import Any

from nav_msgs.msg import Path

from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import node_name
from drivestyle_ros.io.ros.node_parameters import PlannerNodeParameters
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.nodes.messages import RELIABLE, message_class, to_message
from drivestyle_ros.nodes.paths import PathBuilder, ReferenceLines
from drivestyle_ros.nodes.standing import StandingCommand
from drivestyle_ros.nodes.warm_up import warm_up_planner_inputs
from drivestyle_ros.nodes.watchdog import Watchdog
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.reasons import OLD_INPUT
from drivestyle_ros.planning.result import Decision, LaneRequest, Plan
from drivestyle_ros.planning.trajectory import Trajectory, trajectory
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import SECOND, Traffic

RESULTS = {
    Styles: topics.STYLES,
    Tendencies: topics.TENDENCIES,
    DrivingMode: topics.MODE,
    Predictions: topics.PREDICTIONS,
}
OTHER_CLOCK = 3600.0  # s; a stamp further behind the node's clock is a recording's or a simulator's
PLAYERS = (node_name("player"), "rosbag2_player")


class PlannerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("planner")
        parameters = self.declared(PlannerParameters, lambda **new: self._planner.configure(**new))
        timing = self.declared(PlannerNodeParameters)
        Planner(parameters).step(*warm_up_planner_inputs())
        self._planner = Planner(parameters)
        self._builder = PathBuilder()
        self._publish_decision = self.sender(Decision, topics.DECISION)
        kind = message_class(codec.type_name(Trajectory))
        self._trajectories = self.create_publisher(kind, topics.TRAJECTORY, RELIABLE)
        self._paths = self.create_publisher(Path, topics.PATH, RELIABLE)
        self._watchdog = Watchdog(self, timing.silence_timeout, self._on_silence)
        self._max_age = timing.max_age
        JoinedInputs(self, RESULTS, timing.join_wait, self._on_frame)
        veto = StandingCommand(
            self,
            topics.LANE_REQUEST,
            self._planner.request,
            word=lambda request: "veto" if request.command == "veto" else "release",
            command=partial(LaneRequest, 0),
            usual="release",
        )
        if veto.lost:
            self._planner.request(LaneRequest(0, "veto"))
        self._lines = ReferenceLines(self)

    def _on_frame(self, traffic: Traffic, *results: Any) -> None:
        age = (self.get_clock().now().nanoseconds - traffic.stamp) / SECOND
        if self._max_age < age < OTHER_CLOCK and not self._is_played():
            self._planner.step(traffic, None, None, None, None)  # it must start no change
            self._publish(self._planner.silence(OLD_INPUT))
            self.drop(f"the tracks are older than max_age, {self._max_age:g} s")
        else:
            self._publish(self._planner.step(traffic, *results))
            self.relay.afterwards(self._planner.think_ahead)
        self.health.values["age of the tracks (s)"] = f"{age:.2f}"
        self._watchdog.feed()

    def _is_played(self) -> bool:
        sources = self.get_publishers_info_by_topic(self.resolve_topic_name(topics.TRACKS))
        return bool(sources) and all(source.node_name in PLAYERS for source in sources)

    def _on_silence(self) -> None:
        self._publish(self._planner.silence())

    def _publish(self, plan: Plan) -> None:
        self._publish_decision(plan.decision)
        os.sched_yield()  # a reader that was woken on this core would wait for all that follows
        way = None
        for publisher, message in (
            (self._trajectories, to_message),
            (self._paths, self._builder.from_trajectory),
        ):
            if publisher.get_subscription_count():
                way = way or trajectory(plan, self._lines.at(plan.decision.stamp))
                publisher.publish(message(way))
