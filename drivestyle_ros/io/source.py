"""One recording of any kind of input, as the messages that the stack takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from drivestyle_ros.pipeline_inputs import Message
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import Road

if TYPE_CHECKING:
    from drivestyle_ros.io.recording import Recording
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
    recording: Recording | None = None  # if `messages` are the frames of one


@dataclass(frozen=True)
class Input:
    sources: list[Source]
    settle: Callable[[], dict[str, Any]]

    @property
    def account(self) -> dict[str, Any]:
        """What became of each row. It reads a bag or log through, unless that has been done."""
        return self.settle()
