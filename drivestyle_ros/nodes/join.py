"""Joins each frame with the results of the same stamp, waiting a bounded time for them."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from drivestyle_ros.traffic.frames import Traffic

BACKLOG = 256  # frames, and results of each kind


class StampJoin:
    """Frames come out in the order they went in. `now` is seconds on a steady clock."""

    def __init__(self, kinds: tuple[type, ...], wait: float) -> None:
        self._wait = wait
        self._frames: deque[tuple[Traffic, float]] = deque()
        self._results: dict[type, dict[int, Any]] = {kind: {} for kind in kinds}

    @property
    def waiting(self) -> bool:
        return bool(self._frames)

    def add(self, value: Any, now: float) -> None:
        if isinstance(value, Traffic):
            self._frames.append((value, now + self._wait))
            return
        results = self._results[type(value)]
        results.setdefault(value.stamp, value)
        if len(results) > BACKLOG:
            del results[next(iter(results))]

    def ready(self, now: float) -> Iterator[tuple[Any, ...]]:
        """Each a frame and then its results, with None for one that did not come in time."""
        while self._frames:
            traffic, deadline = self._frames[0]
            complete = all(traffic.stamp in results for results in self._results.values())
            if not complete and now < deadline and len(self._frames) <= BACKLOG:
                return
            self._frames.popleft()
            yield traffic, *(_take(results, traffic) for results in self._results.values())


def _take(results: dict[int, Any], traffic: Traffic) -> Any:
    """A late result can outlive its frame; it must not pass for another frame's of that stamp."""
    result = results.pop(traffic.stamp, None)
    ids = getattr(result, "ids", None)
    return result if ids is None or ids.tobytes() == traffic.ids.tobytes() else None
