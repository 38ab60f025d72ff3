"""Notices that frames have stopped, at whatever steady rate they came."""

from collections import deque
from collections.abc import Callable
from statistics import median_low
from time import monotonic

from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.health import SILENT_AFTER
from drivestyle_ros.traffic.frames import SECOND

PERIODS = 1.5  # of the source, for which a frame may be awaited


class Watchdog:
    def __init__(self, node: StackNode, shortest: float, on_silence: Callable[[], None]) -> None:
        self._shortest = shortest
        self._timer = node.every(shortest, on_silence)
        self._fed_at: float | None = None
        self._periods: deque[float] = deque(maxlen=5)

    def feed(self) -> None:
        now = monotonic()
        if self._fed_at is not None:
            self._periods.append(now - self._fed_at)
            patience = min(PERIODS * median_low(self._periods), SILENT_AFTER)
            self._timer.timer_period_ns = round(max(patience, self._shortest) * SECOND)
        self._fed_at = now
        self._timer.reset()
