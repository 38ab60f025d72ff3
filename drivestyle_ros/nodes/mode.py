"""Traffic, the braking style and the user's wishes in; the driving mode out."""

from drivestyle_ros.braking.result import BrakingStyle
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.node_parameters import ModeNodeParameters
from drivestyle_ros.mode.commands import ModeOverride, ModeWeights, RideRating, RoadCondition
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.traffic.frames import Traffic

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
        self._publish = self.output(DrivingMode, topics.MODE)
        wait = self.declared(ModeNodeParameters).join_wait
        JoinedInputs(self, {BrakingStyle: topics.BRAKING_STYLE}, wait, self._on_frame)
        for kind, topic in COMMANDS.items():
            self.command(kind, topic, selector.command, lasts=_is_a_setting)

    def _on_frame(self, traffic: Traffic, braking: BrakingStyle | None) -> None:
        mode = self._selector.step(traffic, braking)
        if braking:  # without it the mode could be bolder, so the planner gets none
            self._publish(mode)

    def close(self) -> None:
        self._selector.close()


def _is_a_setting(command: object) -> bool:
    """A rating would count twice."""
    return not isinstance(command, RideRating)
