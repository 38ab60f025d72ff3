"""Subscriptions that deliver a frame together with the results of the same stamp."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.join import StampJoin
from drivestyle_ros.planning.reasons import INPUT_SILENT
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.traffic.frames import Traffic


def answers_a_frame(value: Any) -> bool:
    """The planner's word of silence repeats the last frame's stamp, and advises no speed.

    A change that is aborted after a silence has the same reason, and is an answer.
    """
    silent = isinstance(value, Decision) and value.reason == INPUT_SILENT
    return not (silent and math.isnan(value.target_speed))


class JoinedInputs:
    def __init__(
        self,
        node: StackNode,
        results: dict[type, str],
        wait: float,
        handle: Callable[..., None],
        required: bool = True,
        accept: Callable[[Any], bool] = lambda _: True,
    ) -> None:
        self._node = node
        self._topics = list(results.values())
        self._handle = handle
        self._accept = accept
        self._join = StampJoin(tuple(results), wait)
        self._subscriptions = [
            node.input(kind, topic, self._add, required=required)
            for kind, topic in {Traffic: topics.TRAFFIC, **results}.items()
        ]
        # It runs only while a frame waits, so that an idle node sleeps.
        self._timer = node.every(min(wait / 4, 0.05), self._check_deadlines)
        self._timer.cancel()

    def destroy(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def flush(self) -> None:
        """Delivers every waiting frame with what it has."""
        self._deliver(math.inf)

    def _add(self, value: Any) -> None:
        if self._accept(value):
            self._join.add(value, monotonic())
            self._deliver(monotonic())
            if isinstance(value, Traffic):
                self._node.relay.afterwards(self._watch_deadlines)

    def _watch_deadlines(self) -> None:
        if self._join.waiting and self._timer.is_canceled():
            self._timer.reset()

    def _check_deadlines(self) -> None:
        self._deliver(monotonic())
        if not self._join.waiting:
            self._timer.cancel()

    def _deliver(self, now: float) -> None:
        for traffic, *results in self._join.ready(now):
            for topic, result in zip(self._topics, results, strict=True):
                if result is None:
                    self._node.drop(f"{topic} is stale")
            try:
                self._handle(traffic, *results)
            except InputError as error:
                self._node.drop(str(error))
