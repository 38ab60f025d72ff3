"""One recording of any kind of input, as the messages that the stack takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from drivestyle_ros.io.account import Account
from drivestyle_ros.pipeline_inputs import Message
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import Road

if TYPE_CHECKING:
    from drivestyle_ros.traffic.reference_line import ReferenceLine

CanFilter = Callable[[int], bool] | None  # whether frames of a CAN id are needed


@dataclass(frozen=True)
class Source:
    name: str
    messages: Callable[[], Iterator[Message]]  # in stamp order, from the start on every call
    frame_count: int = 0  # messages to expect; 0 if not known before reading
    ego_id: int = NO_VEHICLE
    road: Road = field(default_factory=Road)
    notes: tuple[str, ...] = ()
    reference_line: ReferenceLine | None = None
    names: Mapping[int, str] = field(default_factory=dict)  # of the ids that stand for text


@dataclass(frozen=True)
class Input:
    sources: list[Source]
    settle: Callable[[], dict[str, Any]]

    @property
    def account(self) -> dict[str, Any]:
        """What became of each row. It reads a bag or log through, unless that has been done."""
        return self.settle()


@dataclass
class CountedStream:
    """Messages that are read as they are played. Keeps the account of the last whole pass."""

    read: Callable[[Account], Iterator[Message]]
    _account: Account | None = None

    def messages(self) -> Iterator[Message]:
        account = Account("")
        yield from self.read(account)
        self._account = account

    def account(self) -> Account:
        if self._account is None:
            for _ in self.messages():
                pass
        assert self._account
        return self._account
