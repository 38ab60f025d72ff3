"""A topic's recent messages, for object lists that arrive some tenths of a second late."""

from collections import deque

from drivestyle_ros.traffic.frames import SECOND

KEPT = 500


class History[Value]:
    def __init__(self) -> None:
        self._entries: deque[tuple[int, Value]] = deque(maxlen=KEPT)

    @property
    def latest(self) -> Value | None:
        return self._entries[-1][1] if self._entries else None

    def add(self, stamp: int, value: Value) -> None:
        if self._entries and stamp < self._entries[-1][0] - SECOND:  # a seek or a loop
            self._entries.clear()
        self._entries.append((stamp, value))

    def at(self, stamp: int, timeout: float, name: str) -> tuple[tuple[float, Value] | None, str]:
        """The last value up to `stamp` with its age in seconds, or else why there is none."""
        for then, value in reversed(self._entries):
            if then <= stamp:
                age = (stamp - then) / SECOND
                return ((age, value), "") if age <= timeout else (None, f"the {name} is stale")
        return None, f"no {name} at or before the objects' stamp"
