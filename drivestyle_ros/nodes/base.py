"""What all nodes share: declared parameters, guarded callbacks and diagnostics."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, qos_policy_name_from_kind
from rclpy.task import Future

from drivestyle_ros.core.parameters import Parameters
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import node_name
from drivestyle_ros.nodes.health import READY, Health, InputHealth
from drivestyle_ros.nodes.messages import LATCHED, RELIABLE, message_class, to_message

REPORT_PERIOD = 1.0  # s


class StackNode(Node):
    def __init__(self, role: str, **overrides: Any) -> None:
        given = [Parameter(name, value=value) for name, value in overrides.items()]
        super().__init__(node_name(role), parameter_overrides=given)
        self.health = Health(monotonic())
        self.done: Future[bool] = Future()
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)  # /clock stops with the player
        self._required: list[Any] = []
        self._diagnostics = self.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
        self.every(REPORT_PERIOD, self._report)

    def unused_parameters(self) -> set[str]:
        """Those that were given, and that this node does not have."""
        return set(self._parameter_overrides.keys() - self._parameters.keys())

    def declared[Group: Parameters](self, group: type[Group]) -> Group:
        """Typing is left to the definitions, so that YAML's 1 may stand for 1.0."""
        values: dict[str, Any] = {}
        for name, definition in group.definitions().items():
            descriptor = ParameterDescriptor(
                description=definition.meaning,
                additional_constraints=definition.allowed,
                read_only=True,
                dynamic_typing=True,
            )
            values[name] = self.declare_parameter(name, definition.default, descriptor).value
        return group(**values)

    def every(self, period: float, callback: Callable[[], None]) -> Any:
        return self.create_timer(period, callback, clock=self._steady)

    def output[Value](self, kind: type[Value], topic: str) -> Callable[[Value], None]:
        publisher = self.create_publisher(message_class(codec.type_name(kind)), topic, RELIABLE)
        return lambda value: publisher.publish(to_message(value))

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

        return self.listen(message_class(codec.type_name(kind)), topic, decoded, qos, required)

    def command[Value](
        self,
        kind: type[Value],
        topic: str,
        handle: Callable[[Value], object],
        lasts: Callable[[Value], bool],
    ) -> None:
        """A restarted node takes up a command that `lasts` from a transient-local publisher."""

        def restored(message: Any) -> None:
            value = codec.decode(kind, message)
            if not self.health.inputs[topic].received and lasts(value):
                handle(value)

        latched = self.input(kind, topic, handle, required=False).msg_type
        self.listen(latched, topic, restored, LATCHED, required=False, watch_qos=False)

    def listen(
        self,
        message_type: type,
        topic: str,
        handle: Callable[[Any], object],
        qos: QoSProfile = RELIABLE,
        required: bool = True,
        watch_qos: bool = True,
    ) -> Any:
        """Bad input costs its own message and no more."""
        source = self.health.inputs.setdefault(topic, InputHealth(required))

        def guarded(message: Any) -> None:
            start = monotonic()
            try:
                handle(message)
            except InputError as error:
                self.drop(f"{topic}: {error}")
            self.health.handled(topic, start, monotonic())

        def mismatched(event: Any) -> None:
            if watch_qos:
                source.qos_mismatch = qos_policy_name_from_kind(event.last_policy_kind)

        def lost(event: Any) -> None:
            self.drop(f"{topic}: lost in transport", event.total_count_change)

        events = SubscriptionEventCallbacks(incompatible_qos=mismatched, message_lost=lost)
        subscription = self.create_subscription(
            message_type, topic, guarded, qos, event_callbacks=events
        )
        if required and qos is RELIABLE:
            self._required.append(subscription)
        return subscription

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
