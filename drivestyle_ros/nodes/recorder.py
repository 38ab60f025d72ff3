"""Writes what the running graph publishes as the same tables and report that `replay` writes."""

from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.node_parameters import RecorderParameters
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs, answers_a_frame
from drivestyle_ros.nodes.warm_up import warm_up_planner_inputs
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.report.frames import Frame
from drivestyle_ros.report.journal import Journal
from drivestyle_ros.report.page import write_page
from drivestyle_ros.report.second_opinion import guard_says
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies

RESULTS = {
    Styles: topics.STYLES,
    Tendencies: topics.TENDENCIES,
    Predictions: topics.PREDICTIONS,
    Decision: topics.DECISION,
}
SAVE_PERIOD = 1.0  # s


class RecorderNode(StackNode):
    def __init__(
        self, name: str = "live", about: dict[str, Any] | None = None, **overrides: Any
    ) -> None:
        """`about` holds the `Journal`'s further arguments."""
        super().__init__("recorder", **overrides)
        settings = self.declared(RecorderParameters)
        if not settings.out:
            raise InputError("parameter out: name a new folder for the results")
        # Or the first lane change would wait for the guard's kernels.
        traffic, styles, tendencies, _, predictions = warm_up_planner_inputs()
        guard_says([(Frame(traffic, styles, tendencies, predictions), 0)], 0.0, PlannerParameters())
        self._journal = journal = Journal(Path(settings.out).expanduser(), name, **(about or {}))
        self._joined = JoinedInputs(
            self, RESULTS, settings.join_wait, journal.add, accept=answers_a_frame
        )
        self.input(BrakeEvent, topics.BRAKE_EVENTS, journal.add_event, required=False)
        self.every(SAVE_PERIOD, self._save)

    def drop(self, cause: str, count: int = 1) -> None:
        super().drop(cause, count)
        self._journal.warn(cause, count)

    def close(self) -> None:
        folder = self._journal.folder
        try:
            with self._journal:
                self._joined.flush()
                self._journal.save(last=True)
            write_page(folder)
        except OSError as error:
            raise InputError(
                f"{folder}: {error}. What was written is kept: run `drivestyle report` on it"
            ) from error

    def _save(self) -> None:
        try:
            self._journal.save()
        except OSError as error:
            self.fault("out", f"cannot write to {self._journal.folder}: {error}")
        else:
            self.fault("out", "")
