"""What all nodes share: declared parameters, guarded callbacks and diagnostics."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, qos_policy_name_from_kind
from rclpy.task import Future

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import node_name
from drivestyle_ros.nodes.health import READY, Health, InputHealth
from drivestyle_ros.nodes.losses import Losses
from drivestyle_ros.nodes.messages import LATCHED, RELIABLE, Refilling, message_class, with_info
from drivestyle_ros.nodes.parameters import DeclaredParameters
from drivestyle_ros.nodes.relay import Relay

REPORT_PERIOD = 1.0  # s


class StackNode(Node):
    def __init__(self, role: str, **overrides: Any) -> None:
        given = [Parameter(name, value=value) for name, value in overrides.items()]
        super().__init__(node_name(role), parameter_overrides=given)
        self.declared = DeclaredParameters(self, self._parameter_overrides).declare
        self.health = Health(monotonic())
        self.done: Future[bool] = Future()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # /clock stops with the player
        self.relay = Relay()
        self.outputs: set[str] = set()
        self._readers: dict[Any, Callable[[Any], None]] = {}
        self._required: set[Any] = set()
        self._latchable: dict[str, tuple[type, Callable[[Any, Any], None]]] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self.every(REPORT_PERIOD, self._report)

    def unused_parameters(self) -> set[str]:
        """Those that were given, and that this node does not have."""
        return set(self._parameter_overrides.keys() - self._parameters.keys())

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        return self.create_timer(period, callback, clock=self._steady)

    def sender[Value](self, kind: type[Value], topic: str) -> Callable[[Value], None]:
        """Publishes at once. Any one thread may call it."""
        publisher = self.create_publisher(message_class(codec.type_name(kind)), topic, RELIABLE)
        factory = Refilling()

        def send(value: Value) -> None:
            if publisher.get_subscription_count():
                publisher.publish(codec.encode(value, factory))

        return send

    def output[Value](self, kind: type[Value], topic: str) -> Callable[[Value], None]:
        """A stage's result, which nodes in this process get before it is published."""
        send, name = self.sender(kind, topic), self.resolve_topic_name(topic)
        self.outputs.add(name)
        return lambda value: self.relay.hand_on(name, value, send)

    def input[Value](
        self,
        kind: type[Value],
        topic: str,
        handle: Callable[[Value], object],
        qos: QoSProfile = RELIABLE,
        required: bool = True,
    ) -> Any:
        def decoded(message: Any) -> None:
            handle(codec.decode(kind, message))

        message_type = message_class(codec.type_name(kind))
        subscription = self.listen(message_type, topic, decoded, qos, required)
        self._readers[subscription] = partial(self._guarded, topic, handle)
        return subscription

    def share(self, relay: Relay, outputs: set[str]) -> None:
        """What this process makes itself comes by `relay` from now on."""
        self.relay = relay
        for subscription, read in self._readers.items():
            if subscription.topic_name in outputs:
                relay.readers[subscription.topic_name].append(read)
                self._required.discard(subscription)
                self.destroy_subscription(subscription)

    def listen(
        self,
        message_type: type,
        topic: str,
        handle: Callable[[Any], object],
        qos: QoSProfile = RELIABLE,
        required: bool = True,
    ) -> Any:
        source = self.health.inputs.setdefault(topic, InputHealth(required))
        losses = Losses(lambda: subscription.get_publisher_count())

        @with_info
        def received(message: Any, about: Any) -> None:
            number = about["publication_sequence_number"]  # None where the middleware has none
            if number and (lost := losses.before(number)):
                self.drop(f"{topic}: lost in transport or in a full queue", lost)
            self._guarded(topic, handle, message)

        def mismatched(event: Any) -> None:
            source.qos_mismatch = qos_policy_name_from_kind(event.last_policy_kind)

        events = SubscriptionEventCallbacks(
            incompatible_qos=mismatched, matched=lambda _: self._look_for_latched()
        )
        subscription: Any = self.create_subscription(
            message_type, topic, received, qos, event_callbacks=events
        )
        if required and qos is RELIABLE:
            self._required.add(subscription)
        return subscription

    def catch_up(self, message_type: type, topic: str, handle: Callable[[Any, int], None]) -> None:
        """Also hands over what a transient-local publisher sent earlier, and when it did.

        It waits for such a publisher, because any other would warn of the subscription's QoS.
        """

        @with_info
        def received(message: Any, about: Any) -> None:
            try:
                handle(message, about["source_timestamp"])
            except InputError as error:
                self.drop(f"{topic}: {error}")

        self._latchable[self.resolve_topic_name(topic)] = message_type, received

    def _look_for_latched(self) -> None:
        for topic in list(self._latchable):
            publishers = self.get_publishers_info_by_topic(topic)
            if any(found.qos_profile.durability == LATCHED.durability for found in publishers):
                message_type, received = self._latchable.pop(topic)
                self.create_subscription(message_type, topic, received, LATCHED)

    def _guarded(self, topic: str, handle: Callable[[Any], object], value: Any) -> None:
        """Bad input costs its own message and no more."""
        start = monotonic()
        try:
            handle(value)
        except InputError as error:
            self.drop(f"{topic}: {error}")
        self.health.handled(topic, start, monotonic())

    def fault(self, subject: str, cause: str) -> None:
        """An error that stands until its subject has another cause, or none."""
        if cause and cause != self.health.faults.get(subject):
            self.get_logger().error(cause)
        self.health.faults[subject] = cause

    def drop(self, cause: str, count: int = 1) -> None:
        self.health.dropped(cause, monotonic(), count)
        self.get_logger().warning(cause, throttle_duration_sec=2.0)

    def finish(self, error: Exception | None = None) -> None:
        """Ends the process that this node runs in. Any thread may call it."""
        if self.done.done():
            return
        if error:
            self.done.set_exception(error)
        else:
            self.done.set_result(True)

    def start(self) -> None:
        """Called just before the node spins."""

    def close(self) -> None:
        """Called once the node has stopped spinning."""

    def _report(self) -> None:
        self._look_for_latched()  # the graph may learn of a publisher after the match
        level, summary, values = self.health.report(monotonic())
        values[READY] = str(all(source.get_publisher_count() for source in self._required))
        status = DiagnosticStatus(
            level=bytes([level]),
            name=self.get_fully_qualified_name(),
            message=summary,
            hardware_id="drivestyle",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
