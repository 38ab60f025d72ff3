"""Results handed from stage to stage within one process, and published after the decision."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any


class Relay:
    """Topics are named in full. Only the executor's thread may use it."""

    def __init__(self) -> None:
        self.readers: dict[str, list[Callable[[Any], None]]] = defaultdict(list)
        self._postponed: list[Callable[[], object]] | None = None

    def hand_on(self, topic: str, value: Any, publish: Callable[[Any], None]) -> None:
        if self._postponed is not None:
            self._postponed.append(lambda: publish(value))
            for read in self.readers[topic]:
                read(value)
            return
        postponed: list[Callable[[], object]] = []
        self._postponed = postponed
        try:
            self.hand_on(topic, value, publish)
        finally:
            self._postponed = None
        for job in postponed:
            job()

    def afterwards(self, job: Callable[[], object]) -> None:
        """Once every stage in this process has seen the present frame."""
        if self._postponed is None:
            job()
        else:
            self._postponed.append(job)
