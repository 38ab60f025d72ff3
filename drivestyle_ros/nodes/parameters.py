"""A node's parameters as ROS's parameter services, `ros2 param` and rqt see them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from drivestyle_ros.core.parameters import Definition, Parameters
from drivestyle_ros.errors import InputError

SLIDER_RANGE = 2**31  # Qt's integers
type AnyParameter = Parameter[Any]  # evaluated lazily, as Jazzy's class is not generic


class DeclaredParameters:
    """One for a node, because rclpy does not chain the callbacks that may rewrite a request."""

    def __init__(self, node: Node, given: Mapping[str, AnyParameter]) -> None:
        self._node, self._given = node, given
        self._definitions: dict[str, Definition] = {}
        self._groups: list[tuple[type[Parameters], Callable[..., object]]] = []
        node.add_pre_set_parameters_callback(lambda asked: list(map(self._typed, asked)))
        node.add_on_set_parameters_callback(self._judge)
        node.add_post_set_parameters_callback(self._apply)

    def declare[Group: Parameters](
        self, kind: type[Group], on_change: Callable[..., object] | None = None
    ) -> Group:
        """The values at the start. `on_change` gets the live ones that a valid request sets."""
        group = kind(**_values(kind, self._given.values()))
        self._definitions |= kind.definitions()
        for name, definition in kind.definitions().items():
            value, descriptor = getattr(group, name), _descriptor(definition)
            self._node.declare_parameter(name, value, descriptor, ignore_override=True)
        if on_change:
            self._groups.append((kind, on_change))
        return group

    def _typed(self, asked: AnyParameter) -> AnyParameter:
        """So that 25 may stand for 25.0. What is wrong is refused later, with its reason."""
        value, definition = asked.value, self._definitions.get(asked.name)
        if not definition:
            return asked
        if type(definition.default) is float and type(value) is int:
            value = float(value)
        with suppress(InputError):
            value = definition.checked(asked.name, value)
        return Parameter(asked.name, value=value)

    def _judge(self, asked: list[AnyParameter]) -> SetParametersResult:
        try:
            for kind, _ in self._groups:
                now = self._node.get_parameters(list(kind.definitions()))
                kind(**_values(kind, [*now, *asked]))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, accepted: list[AnyParameter]) -> None:
        for kind, on_change in self._groups:
            if values := _values(kind, accepted):
                on_change(**values)


def _values(kind: type[Parameters], parameters: Iterable[AnyParameter]) -> dict[str, Any]:
    names = kind.definitions()
    return {item.name: item.value for item in parameters if item.name in names}


def _descriptor(definition: Definition) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=definition.meaning,
        additional_constraints=definition.allowed,
        read_only=not definition.live,
    )
    if definition.limits:
        low, high = definition.limits
        if isinstance(definition.default, float):
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        elif high < SLIDER_RANGE:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
