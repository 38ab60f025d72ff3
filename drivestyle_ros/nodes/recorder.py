"""Writes what the running graph published as the same tables and report that `replay` writes."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.core.outputs import staged
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.node_parameters import RecorderParameters
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import VIEWED_RESULTS, JoinedInputs, answers_a_frame
from drivestyle_ros.report.folder import RecordingWriter, write_summary
from drivestyle_ros.report.page import write_page
from drivestyle_ros.traffic.frames import NO_VEHICLE, Traffic
from drivestyle_ros.traffic.road import Road


class RecorderNode(StackNode):
    def __init__(
        self,
        name: str = "live",
        notes: Sequence[str] = (),
        inputs: Sequence[dict[str, Any]] = (),
        **overrides: Any,
    ) -> None:
        super().__init__("recorder", **overrides)
        settings = self.declared(RecorderParameters)
        if not settings.out:
            raise InputError("parameter out: name a new folder for the results")
        self._name, self._notes, self._inputs = name, notes, inputs
        self._recordings: list[dict[str, Any]] = []
        self._last: Traffic | None = None
        self._first_onset: int | None = None
        self._staging = ExitStack()
        self._folder = self._staging.enter_context(staged(Path(settings.out)))
        self._folder.mkdir()
        self._writer = RecordingWriter(self._folder, name)
        self._joined = JoinedInputs(
            self, VIEWED_RESULTS, settings.join_wait, self._on_frame, accept=answers_a_frame
        )
        self.input(BrakeEvent, topics.BRAKE_EVENTS, self._on_event, required=False)

    def drop(self, cause: str, count: int = 1) -> None:
        super().drop(cause, count)
        self._writer.warn(cause)

    def close(self) -> None:
        self._joined.flush()
        self._end_recording()
        write_summary(self._folder, self._inputs, self._recordings, parameters={})
        write_page(self._folder)
        self._staging.close()

    def _on_frame(self, traffic: Traffic, *results: Any) -> None:
        if self._last and traffic.stamp <= self._last.stamp:  # a loop, a seek or a restart
            self._end_recording()
            name = f"{self._name} {len(self._recordings) + 1}"
            self._writer = RecordingWriter(self._folder, name)
        self._last = traffic
        self._writer.tabulator.add(traffic, *results)

    def _on_event(self, event: BrakeEvent) -> None:
        self._first_onset = self._first_onset or event.onset
        self._writer.tabulator.add_event(event)

    def _end_recording(self) -> None:
        ego_id, road = (self._last.ego_id, self._last.road) if self._last else (NO_VEHICLE, Road())
        with closing(self._writer) as writer:
            writer.tabulator.finish(self._first_onset or 0)
            self._recordings.append(writer.summary(ego_id, road, self._notes))
