"""One recording's results as tables, a bounded chunk at a time."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from operator import attrgetter
from typing import Any, get_type_hints

import numpy as np
import polars as pl

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.report.drivers import UNCOUNTED, Drivers
from drivestyle_ros.report.frames import Columns, Frame, HeldFrame
from drivestyle_ros.report.lane_changes import NEVER, LaneChange, LaneChanges, Stamp
from drivestyle_ros.report.vehicles import WORKING, vehicle_columns
from drivestyle_ros.style.result import STYLE_NAMES, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.batch import Batch, batch_of
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Traffic
from drivestyle_ros.traffic.road import Road

Emit = Callable[[str, pl.DataFrame], None]

STREAMED = ("vehicles", "decisions", "brake_events")
SUMMED_UP = ("drivers", "lane_changes")
TABLES = (*STREAMED, *SUMMED_UP)

CHUNK_ROWS = 40_000  # the memory of a larger chunk would come fresh from the system each time
CHUNK_FRAMES = 2_000

# The columns that come first, after the recording.
_FIRST = {
    "vehicles": (
        *("time", "vehicle_id", "s", "d", "lane", "speed", "acceleration", "style"),
        *("p_aggressive", "p_ordinary", "p_conservative", "aggressiveness"),
        *("front_tendency", "rear_tendency", "length", "width", "kind"),
    ),
    "decisions": (
        *("time", "mode", "action", "reason", "vehicle_id", "gap", "required_gap", "ego_id"),
    ),
    "brake_events": ("time",),
}
_STAMPS = {
    *("time", "onset", "first_time", "last_time", "closest_time"),
    *("start_time", "end_time", "guard_time"),
}
_CODES = {
    name: pl.Series(words, dtype=pl.Enum(words))
    for name, words in (("style", STYLE_NAMES), ("kind", [kind.name.lower() for kind in Kind]))
}
_SCALARS = {int: np.int64, Stamp: np.int64, float: np.float64, bool: np.bool_}
# By name, and whether ids are text. Most short recordings have some, which are slow to make.
_EMPTY: dict[tuple[str, bool], pl.DataFrame] = {}
_hints = cache(get_type_hints)


class Tabulator:
    """Calls `emit` with the next chunk of each STREAMED table, and with all of a SUMMED_UP one.

    A full chunk is dealt with in another thread, while the stages' kernels release the GIL.
    """

    def __init__(
        self,
        recording: str,
        emit: Emit,
        names: Mapping[int, str] | None = None,
        guard: PlannerParameters | None = None,
    ) -> None:
        """`names` are those of the vehicles whose ids were text."""
        self._names = {str(key): name for key, name in (names or {}).items()}
        self._recording = recording
        self._emit = emit
        self.origin: int | None = None  # the stamp from which `time` counts
        self.roads: list[tuple[float, Road]] = []  # each from its `time` on; one a second at most
        self._frames: list[HeldFrame] = []
        self._rows = 0
        self._decisions: list[Decision] = []
        self._egos: list[int] = []
        self._events: list[BrakeEvent] = []
        self._drivers, self._changes = Drivers(), LaneChanges(guard or PlannerParameters())
        self._thread = ThreadPoolExecutor(1)
        self._behind: deque[Future[None]] = deque()

    def add(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        predictions: Predictions | None,
        decision: Decision | None,
    ) -> None:
        """None is a result that never arrived."""
        frame = Frame(traffic, styles, tendencies, predictions)
        self.add_batch(batch_of([traffic]), frame, [decision] if decision else [])

    def add_batch(self, batch: Batch, results: Frame, decisions: Sequence[Decision]) -> None:
        traffic, road = results.traffic, results.traffic.road
        if self.origin is None:
            self.origin = traffic.stamp
        if self._frames and traffic.stamp <= self._frames[-1].stamp:
            self._hand_over()
        decided = {decision.stamp: decision for decision in decisions}
        for stamp, first, end, ego in batch.tolist():
            if not self.roads or road is not self.roads[-1][1]:
                self._note_road((stamp - self.origin) / SECOND, road)
            self._frames.append(HeldFrame(stamp, road, results, first, end - first))
            if ego != NO_VEHICLE and stamp in decided:
                self._decisions.append(decided[stamp])
                self._egos.append(traffic.ego_id)
        self._rows += len(traffic.ids)
        if self._rows >= CHUNK_ROWS or len(self._frames) >= CHUNK_FRAMES:
            self._hand_over()

    def add_event(self, event: BrakeEvent) -> None:
        self._events.append(event)

    def flush(self, first_stamp: int | None = None) -> None:
        """Emits every table.

        With no tracks so far, time counts from `first_stamp`, or else from the first braking.
        """
        if self.origin is None and self._events:
            self.origin = self._events[0].onset if first_stamp is None else first_stamp
        self._wait(pending=0)
        self._emit_chunk(*self._taken())
        changes = _records(LaneChange, self._changes.so_far())
        self._emit_table("drivers", self._drivers.columns(changes["vehicle_id"]))
        for role in ("leader_style", "follower_style"):
            changes[role] = [style or None for style in changes[role]]
        self._emit_table("lane_changes", changes)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _note_road(self, time: float, road: Road) -> None:
        if not self.roads or (time >= self.roads[-1][0] + 1 and road != self.roads[-1][1]):
            self.roads.append((time, road))

    def _taken(self) -> tuple[list[HeldFrame], list[Decision], list[int], list[BrakeEvent]]:
        chunk = self._frames, self._decisions, self._egos, self._events
        self._frames, self._rows, self._decisions, self._egos, self._events = [], 0, [], [], []
        return chunk

    def _hand_over(self) -> None:
        self._behind.append(self._thread.submit(self._emit_chunk, *self._taken()))
        self._wait(pending=2)

    def _wait(self, pending: int) -> None:
        while len(self._behind) > pending:
            self._behind.popleft().result()

    def _emit_chunk(
        self,
        frames: list[HeldFrame],
        decisions: list[Decision],
        egos: list[int],
        events: list[BrakeEvent],
    ) -> None:
        rows = vehicle_columns(frames)
        self._emit_table("vehicles", {name: rows[name] for name in rows if name not in WORKING})
        ego_ids = np.array(egos, np.int64)
        self._emit_table("decisions", _records(Decision, decisions) | {"ego_id": ego_ids})
        self._emit_table("brake_events", _records(BrakeEvent, events))
        self._drivers.add(rows)
        self._changes.add(frames, rows)

    def _emit_table(self, table: str, given: Columns) -> None:
        if len(next(iter(given.values()))):
            self._emit(table, self._table(table, given))
            return
        if (key := (table, bool(self._names))) not in _EMPTY:
            _EMPTY[key] = self._table(table, given)
        self._emit(table, _EMPTY[key].clone())

    def _table(self, table: str, given: Columns) -> pl.DataFrame:
        columns = {"time" if name == "stamp" else name: given[name] for name in given}
        order = dict.fromkeys((*_FIRST.get(table, ()), *columns))
        series = [self._series(name, columns[name]) for name in order]
        recording = pl.Series("recording", [self._recording]).new_from_index(0, len(series[0]))
        return pl.DataFrame([recording, *series])

    def _series(self, name: str, values: Any) -> pl.Series:
        if isinstance(values, list):
            return pl.Series(name, values, pl.String)
        if name in _STAMPS:
            seconds = (values - (self.origin or 0)) / SECOND
            return pl.Series(name, np.where(values == NEVER, np.nan, seconds))
        if (words := _CODES.get(name)) is not None:
            return words[np.where(values < len(words), values, 0)].alias(name)
        series = pl.Series(name, values)
        if name == "lane_changes":
            return series.set(pl.Series(values == UNCOUNTED), None)
        if name.endswith("_id"):
            series = series.set(pl.Series(values == NO_VEHICLE), None)
            return series.cast(pl.String).replace(self._names) if self._names else series
        return series


def _records(kind: type, values: Sequence[Any]) -> dict[str, Any]:
    """Text as lists, and numbers as arrays."""
    columns: dict[str, Any] = {}
    for name, hint in _hints(kind).items():
        cells = map(attrgetter(name), values)
        columns[name] = list(cells) if hint is str else np.fromiter(cells, _SCALARS[hint])
    return columns
