"""Traffic, the braking style and the user's wishes in; the driving mode out."""

from drivestyle_ros import topics
from drivestyle_ros.braking.result import BrakingStyle
from drivestyle_ros.mode.commands import ModeOverride, ModeWeights, RideRating, RoadCondition
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.node_parameters import ModeNodeParameters
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.warm_up import warm_up

COMMANDS = {
    ModeWeights: topics.MODE_WEIGHTS,
    RideRating: topics.RIDE_RATING,
    ModeOverride: topics.MODE_OVERRIDE,
    RoadCondition: topics.ROAD_CONDITION,
}


class ModeNode(StackNode):
    def __init__(self) -> None:
        super().__init__("mode")
        self._selector = selector = ModeSelector(self.declared(ModeParameters))
        rehearsal = ModeSelector()
        warm_up(lambda traffic: rehearsal.step(traffic, None))
        publish = self.output(DrivingMode, topics.MODE)
        JoinedInputs(
            self,
            {BrakingStyle: topics.BRAKING_STYLE},
            self.declared(ModeNodeParameters).join_wait,
            lambda traffic, braking: publish(selector.step(traffic, braking)),
        )
        for kind, topic in COMMANDS.items():
            self.input(kind, topic, selector.command, required=False)

    def close(self) -> None:
        self._selector.close()
