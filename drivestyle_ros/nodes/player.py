"""Plays a data set, a CAN log or a bag into the stack."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Path as PathMessage
from rosgraph_msgs.msg import Clock

from drivestyle_ros.braking.parameters import END_OF_DATA
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.codec import TOPIC_OF
from drivestyle_ros.io.ros.configuration import NODE_PARAMETERS, node_name
from drivestyle_ros.io.ros.node_parameters import PlayerParameters
from drivestyle_ros.io.sources import Input, Source, open_input
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.health import READY
from drivestyle_ros.nodes.messages import FACTORY, LATCHED
from drivestyle_ros.nodes.paths import PathBuilder
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Tracks
from drivestyle_ros.traffic.smoothing import LATE_LIMIT

UNPACED_BUS_PERIOD = 1 / 4000  # s; nothing answers a CAN frame, so rate 0 sends a full bus's worth
RESEND_AFTER = 1.0  # s; the tracks' subscription is best effort
ATTEMPTS = 10
LAP_PAUSE = 0.1  # s
LAST_RESULTS = 0.5  # s for them to arrive


class PlayerNode(StackNode):
    def __init__(self, **overrides: Any) -> None:
        super().__init__("player", **overrides)
        self._settings = settings = self.declared(PlayerParameters)
        if not settings.input:
            raise InputError("parameter input: name a data set, CAN log or bag to play")
        self.opened = open_input(Path(settings.input), self.declared(InputOptions))
        self.source = _choose(self.opened, settings)
        self._awaited = {self._full_name(role) for role in settings.wait_for.split(",") if role}
        self._stopping, self._decided = Event(), Event()
        self._sent = -LATE_LIMIT
        self._outputs: dict[type, Callable[[Any], None]] = {
            kind: self.sender(kind, topic) for kind, topic in TOPIC_OF.items()
        }
        self._ticks = settings.publish_clock and self.create_publisher(Clock, topics.CLOCK, 10)
        if line := self.source.reference_line:
            lines = self.create_publisher(PathMessage, topics.REFERENCE_LINE, LATCHED)
            lines.publish(PathBuilder().from_line(line))
        if settings.rate == 0:
            self.input(Decision, topics.DECISION, self._on_decision, required=False)
        self._reports = self.create_subscription(
            DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, 100
        )
        self._thread = Thread(target=self._run)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._decided.set()
        if self._thread.is_alive():
            self._thread.join()

    def _full_name(self, role: str) -> str:
        if role.strip() not in NODE_PARAMETERS:
            raise InputError(f"parameter wait_for: {role!r} is not one of {list(NODE_PARAMETERS)}")
        return f"{self.get_namespace().rstrip('/')}/{node_name(role.strip())}"

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if any(item.key == READY and item.value == "True" for item in status.values):
                self._awaited = self._awaited - {status.name}

    def _on_decision(self, decision: Decision) -> None:
        if decision.stamp == self._sent:
            self._decided.set()

    def _run(self) -> None:
        try:
            self._wait_for_subscribers()
            self.get_logger().info("; ".join([f"playing {self.source.name}", *self.source.notes]))
            for _ in count() if self._settings.loop else range(1):
                self._play_lap()
                if self._stopping.wait(LAP_PAUSE):
                    break
            self._stopping.wait(END_OF_DATA + LAST_RESULTS)  # its end may end the whole graph
        except Exception as error:
            self.finish(error)
        else:
            self.finish()

    def _wait_for_subscribers(self) -> None:
        names = [self.resolve_topic_name(topic) for topic in TOPIC_OF.values()]
        while missing := sorted(self._awaited) or not any(map(self.count_subscribers, names)):
            waited_for = "a subscriber" if missing is True else ", ".join(missing)
            self.get_logger().info(
                f"waiting for {waited_for}", skip_first=True, throttle_duration_sec=10.0
            )
            if self._stopping.wait(0.02):
                return

    def _play_lap(self) -> None:
        rate, began, first = self._settings.rate, monotonic(), None
        for message in self.source.messages():
            first = message.stamp if first is None else first
            if rate:
                pause = began + (message.stamp - first) / SECOND / rate - monotonic()
            else:
                pause = 0 if isinstance(message, Tracks) else UNPACED_BUS_PERIOD
            if self._stopping.wait(max(pause, 0)):
                return
            if self._ticks:
                self._ticks.publish(Clock(clock=codec.time_message(message.stamp, FACTORY)))
            if rate == 0 and isinstance(message, Tracks):
                self._send_until_decided(message)
            else:
                self._outputs[type(message)](message)

    def _send_until_decided(self, tracks: Tracks) -> None:
        if 0 <= self._sent - tracks.stamp < LATE_LIMIT:  # the stack will drop it unanswered
            self._outputs[Tracks](tracks)
            return
        self._sent = tracks.stamp
        self._decided.clear()
        for _ in range(ATTEMPTS):
            self._outputs[Tracks](tracks)
            if self._decided.wait(RESEND_AFTER) or self._stopping.is_set():
                return
        self.drop(f"no decision came for the frame at {tracks.stamp / SECOND:.3f} s")


def _choose(opened: Input, settings: PlayerParameters) -> Source:
    """The named recording, else the first that has an ego, else the first."""
    names, first = [], None
    for source in opened.sources:
        if source.name == settings.recording or (
            not settings.recording and source.ego_id != NO_VEHICLE
        ):
            return source
        names.append(source.name)
        first = first or source
    if settings.recording or first is None:
        raise InputError(f"{settings.input}: no recording {settings.recording!r}; it has {names}")
    return first
