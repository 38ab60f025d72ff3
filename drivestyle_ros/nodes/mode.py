"""Traffic, the braking style and the user's wishes in; the driving mode out."""

from operator import attrgetter
from typing import Any

from drivestyle_ros.braking.result import BrakingStyle
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.node_parameters import ModeNodeParameters
from drivestyle_ros.mode.commands import ModeOverride, ModeWeights, RideRating, RoadCondition
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.nodes.standing import StandingCommand
from drivestyle_ros.traffic.frames import Traffic


class ModeNode(StackNode):
    def __init__(self) -> None:
        super().__init__("mode")
        parameters = self.declared(ModeParameters, lambda surface: self._surface.say(surface))
        self._selector = ModeSelector(parameters)
        self._publish = self.output(DrivingMode, topics.MODE)
        wait = self.declared(ModeNodeParameters).join_wait
        JoinedInputs(self, {BrakingStyle: topics.BRAKING_STYLE}, wait, self._on_frame)
        obey = self._selector.command
        self.input(RideRating, topics.RIDE_RATING, obey, required=False)
        weights = self.input(ModeWeights, topics.MODE_WEIGHTS, obey, required=False).msg_type
        self.catch_up(weights, topics.MODE_WEIGHTS, self._on_latched_weights)
        self._override = StandingCommand(
            self, topics.MODE_OVERRIDE, obey, attrgetter("mode"), ModeOverride, usual=""
        )
        self._surface = StandingCommand(
            self,
            topics.ROAD_CONDITION,
            obey,
            attrgetter("surface"),
            RoadCondition,
            parameters.surface,
        )

    def _on_frame(self, traffic: Traffic, braking: BrakingStyle | None) -> None:
        mode = self._selector.step(traffic, braking)
        # Without any of these the mode could be bolder, so the planner gets none.
        if braking and not (self._override.lost or self._surface.lost):
            self._publish(mode)

    def _on_latched_weights(self, message: Any, _: int) -> None:
        if not self.health.inputs[topics.MODE_WEIGHTS].received:
            self._selector.command(codec.decode(ModeWeights, message))

    def close(self) -> None:
        self._selector.close()
