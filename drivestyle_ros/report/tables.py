"""One recording's results as tables, a bounded chunk at a time."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from operator import attrgetter
from typing import Any, get_type_hints

import numpy as np
import polars as pl

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import OBSERVED, STYLE_NAMES, Styles
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Traffic

Emit = Callable[[str, pl.DataFrame], None]

CHUNK_ROWS = 100_000
CHUNK_FRAMES = 2_000

VEHICLE_COLUMNS = (
    *("recording", "time", "vehicle_id", "s", "d", "lane", "speed", "acceleration", "style"),
    *("p_aggressive", "p_ordinary", "p_conservative", "aggressiveness"),
    *("front_tendency", "rear_tendency", "length", "width", "kind"),
)
DECISION_COLUMNS = (
    *("recording", "time", "mode", "action", "reason", "vehicle_id", "gap", "required_gap"),
    "ego_id",
)
IDS = "^.*_id$"
_MOTION = ("ids", "s", "d", "lane", "speed", "acceleration", "length", "width", "kind")
_PER_VEHICLE = {
    Traffic: _MOTION,
    Styles: tuple(get_type_hints(Styles)),
    Tendencies: tuple(get_type_hints(Tendencies)),
    Predictions: ("s_in_5s", "s_in_5s_sd"),
}
_KIND_NAMES = [kind.name.lower() for kind in Kind]
_SCALARS = {int: pl.Int64, float: pl.Float64, str: pl.String, bool: pl.Boolean}


class Tabulator:
    """Calls `emit` with chunks of each table, at least one of each."""

    def __init__(self, recording: str, emit: Emit, names: Mapping[int, str] | None = None) -> None:
        """`names` are those of the vehicles whose ids were text."""
        self._names = {str(key): name for key, name in (names or {}).items()}
        self._recording = recording
        self._emit = emit
        self.origin: int | None = None  # the stamp from which `time` counts
        self._frames: list[
            tuple[Traffic, Styles | None, Tendencies | None, Predictions | None]
        ] = []
        self._rows = 0
        self._decisions: list[Decision] = []
        self._egos: list[int] = []
        self._events: list[BrakeEvent] = []

    def add(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        predictions: Predictions | None,
        decision: Decision | None,
    ) -> None:
        """None is a result that never arrived."""
        if self.origin is None:
            self.origin = traffic.stamp
        self._frames.append((traffic, styles, tendencies, predictions))
        self._rows += len(traffic.ids)
        if decision and traffic.ego_row != NO_VEHICLE:
            self._decisions.append(decision)
            self._egos.append(traffic.ego_id)
        if self._rows >= CHUNK_ROWS or len(self._frames) >= CHUNK_FRAMES:
            self.flush()

    def add_event(self, event: BrakeEvent) -> None:
        self._events.append(event)

    def flush(self, first_stamp: int | None = None) -> None:
        """With no tracks so far, time counts from `first_stamp`, or else from the first braking."""
        if self.origin is None and self._events:
            self.origin = self._events[0].onset if first_stamp is None else first_stamp
        events = _records(BrakeEvent, self._events).with_columns(self._seconds("onset"))
        decisions = _records(Decision, self._decisions).with_columns(
            pl.col(IDS).replace(NO_VEHICLE, None),
            ego_id=pl.Series(self._egos, dtype=pl.Int64),
        )
        self._emit("vehicles", self._labelled(self._vehicles(), VEHICLE_COLUMNS))
        self._emit("decisions", self._labelled(decisions, DECISION_COLUMNS))
        self._emit("brake_events", self._labelled(events, ("recording", "time")))
        self._frames, self._rows, self._decisions, self._egos, self._events = [], 0, [], [], []

    def _vehicles(self) -> pl.DataFrame:
        counts = [len(frame[0].ids) for frame in self._frames]
        stamps = np.array([frame[0].stamp for frame in self._frames], np.int64)
        columns: dict[str, Any] = {"stamp": np.repeat(stamps, counts)}
        for position, (kind, wanted) in enumerate(_PER_VEHICLE.items()):
            hints = get_type_hints(kind)
            results = [frame[position] for frame in self._frames]
            for name in wanted:
                if name not in columns:
                    columns[name] = _column(name, hints[name], results, counts)
        for trait in TRAITS:
            assumed = columns[f"{trait}_evidence"] < OBSERVED
            columns[trait][assumed] = columns[f"{trait}_sd"][assumed] = np.nan
        for name, names in (("style", STYLE_NAMES), ("kind", _KIND_NAMES)):
            codes = np.where(columns[name] < len(names), columns[name], 0)
            columns[name] = pl.Series(names, dtype=pl.Enum(names)).gather(codes)
        return pl.DataFrame(columns).rename({"ids": "vehicle_id"})

    def _labelled(self, table: pl.DataFrame, first: tuple[str, ...]) -> pl.DataFrame:
        timed = table.with_columns(recording=pl.lit(self._recording), time=self._seconds("stamp"))
        if self._names:
            timed = timed.with_columns(pl.col(IDS).cast(pl.String).replace(self._names))
        return timed.select(*first, pl.exclude(*first, "stamp"))

    def _seconds(self, stamp: str) -> pl.Expr:
        return (pl.col(stamp) - (self.origin or 0)) / SECOND


def _column(name: str, hint: Any, results: list[Any], counts: list[int]) -> np.ndarray[Any, Any]:
    blank: Any = {Floats: np.nan, Ints: np.int64(-1)}.get(hint, np.uint8(0))
    parts = [
        np.full(count, blank) if result is None else getattr(result, name)
        for result, count in zip(results, counts, strict=True)
    ]
    return np.concatenate([np.full(0, blank), *parts])


def _records(kind: type, values: list[Any]) -> pl.DataFrame:
    hints = get_type_hints(kind)
    schema = {item.name: _SCALARS[hints[item.name]] for item in fields(kind)}
    return pl.DataFrame(list(map(attrgetter(*schema), values)), schema, orient="row")
