"""CAN frames, a brake signal or the ego's deceleration in; brake events and their style out."""

from typing import Any

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.parameters import END_OF_DATA, BrakingParameters
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal, BrakingStyle, CanFrame
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.adapters import can_frame
from drivestyle_ros.io.ros.node_parameters import BrakingNodeParameters
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import BUS, message_class
from drivestyle_ros.nodes.warm_up import warm_up_traffic
from drivestyle_ros.nodes.watchdog import Watchdog
from drivestyle_ros.traffic.frames import Traffic


class BrakingNode(StackNode):
    def __init__(self) -> None:
        super().__init__("braking")
        parameters = self.declared(BrakingParameters)
        bus = self.declared(BrakingNodeParameters)
        BrakingClassifier(parameters).step(warm_up_traffic())
        self._classifier = BrakingClassifier(parameters)
        self._own_frames = bus.can_type == codec.type_name(CanFrame)
        self._publish_event = self.output(BrakeEvent, topics.BRAKE_EVENTS)
        self._publish_style = self.output(BrakingStyle, topics.BRAKING_STYLE)
        self._watchdog = Watchdog(
            self,
            max(END_OF_DATA, parameters.signal_timeout),
            lambda: self._announce(self._classifier.finish()),
        )
        self.input(Traffic, topics.TRAFFIC, self._on_traffic)
        self.input(BrakeSignal, topics.BRAKE_SIGNAL, self._on_signal, BUS, required=False)
        self.listen(
            message_class(bus.can_type), bus.can_topic, self._on_can, BUS, bool(parameters.dbc)
        )

    def _on_traffic(self, traffic: Traffic) -> None:
        self.relay.afterwards(self._watchdog.feed)
        style, events = self._classifier.step(traffic)
        self._publish_style(style)
        for event in events:
            self._publish_event(event)

    def _on_signal(self, signal: BrakeSignal) -> None:
        self._watchdog.feed()
        self._announce(self._classifier.on_signal(signal))

    def _on_can(self, message: Any) -> None:
        if self._classifier.wants(message.id):
            self._watchdog.feed()
            frame = codec.decode(CanFrame, message) if self._own_frames else can_frame(message)
            self._announce(self._classifier.on_can(frame))

    def _announce(self, events: list[BrakeEvent]) -> None:
        """The style follows each event, because there may be no tracks to prompt it."""
        for event in events:
            self._publish_event(event)
            self._publish_style(self._classifier.style(event.stamp))
