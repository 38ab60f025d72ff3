"""Traffic, styles, tendencies and the mode in; the explained decision and its path out."""

from nav_msgs.msg import Path

from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.node_parameters import PlannerNodeParameters
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.nodes.messages import RELIABLE
from drivestyle_ros.nodes.paths import PathBuilder, follow_reference_line
from drivestyle_ros.nodes.warm_up import warm_up_planner_inputs
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import Decision, LaneRequest, Plan
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import Traffic
from drivestyle_ros.traffic.reference_line import ReferenceLine

RESULTS = {Styles: topics.STYLES, Tendencies: topics.TENDENCIES, DrivingMode: topics.MODE}


class PlannerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("planner")
        parameters = self.declared(PlannerParameters)
        timing = self.declared(PlannerNodeParameters)
        Planner(parameters).step(*warm_up_planner_inputs())
        self._planner = Planner(parameters)
        self._line: ReferenceLine | None = None
        self._builder = PathBuilder()
        self._publish_decision = self.output(Decision, topics.DECISION)
        self._paths = self.create_publisher(Path, topics.PATH, RELIABLE)
        self._watchdog = self.every(timing.silence_timeout, self._on_silence)
        JoinedInputs(self, RESULTS, timing.join_wait, self._on_frame)
        self.command(
            LaneRequest,
            topics.LANE_REQUEST,
            self._planner.request,
            lasts=lambda request: request.command == "veto",
        )
        follow_reference_line(self, self._on_line)

    def _on_frame(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        mode: DrivingMode | None,
    ) -> None:
        self._publish(self._planner.step(traffic, styles, tendencies, mode))
        self._watchdog.reset()

    def _on_silence(self) -> None:
        self._publish(self._planner.silence())

    def _on_line(self, line: ReferenceLine) -> None:
        self._line = line

    def _publish(self, plan: Plan) -> None:
        self._publish_decision(plan.decision)
        if self._paths.get_subscription_count():
            self._paths.publish(self._builder.from_plan(plan, self._line))
