"""Counts the messages that never reached a callback, from the gaps in their sequence numbers."""

from collections.abc import Callable


class Losses:
    """DDS does not report what a full queue overwrote, and Jazzy does not say who sent a message.

    So a message is taken for that of the publisher whose last number is nearest below its own.
    """

    def __init__(self, count_publishers: Callable[[], int]) -> None:
        self._count_publishers = count_publishers
        self._latest: list[int] = []  # of each publisher; the one that spoke last is at the end

    def before(self, number: int) -> int:
        earlier = max((last for last in self._latest if last < number), default=None)
        if earlier != number - 1:
            publishers = max(self._count_publishers(), 1)
            if earlier is None or len(self._latest) < publishers:
                self._latest = [*self._latest, number][-publishers:]
                return 0
        assert earlier is not None
        self._latest.remove(earlier)
        self._latest.append(number)
        return number - 1 - earlier
