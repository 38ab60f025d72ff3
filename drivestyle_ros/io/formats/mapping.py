"""Which column of a table of tracks holds what, and how that becomes SI units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

from drivestyle_ros.core.units import LENGTH_UNITS, SPEED_UNITS, TIME_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.recording import MEASURES
from drivestyle_ros.io.roads import ROAD_KEYS
from drivestyle_ros.io.tables.header import Column
from drivestyle_ros.traffic.frames import Kind

ONCE = ("ego_id", *(key for key in ROAD_KEYS if key != "lane_widths"))  # given in any one row
LENGTHS = ("s", "d", "x", "y", "length", "width", "spacing")
CENTRE_AHEAD = {"centre": 0.0, "center": 0.0, "front": -0.5, "rear": 0.5}  # in lengths

_DATE = "date"  # as a unit of time: text such as 2024-05-01T08:00:00.1
_UNITS = {
    "time": {**TIME_UNITS, _DATE: TIME_UNITS["us"]},
    **dict.fromkeys(LENGTHS, LENGTH_UNITS),
    **dict.fromkeys(("speed", "vx", "vy"), SPEED_UNITS),
}
_TEXTS = ("vehicle_id", "kind", "lane", "recording", *ONCE)
_QUANTITIES = (*_UNITS, "frame", *_TEXTS)
_ALIASES = {"vehicle_id": ("id", "track_id")}
_KINDS = {
    **{kind.name.lower(): kind for kind in Kind},
    **dict.fromkeys(("van", "passenger", "auto"), Kind.CAR),
    **dict.fromkeys(("bus", "trailer", "lorry"), Kind.TRUCK),
    **dict.fromkeys(("motorbike", "moped"), Kind.MOTORCYCLE),
    **dict.fromkeys(("pedestrian", "person", "bicycle", "cyclist", "animal"), Kind.OBSTACLE),
    **dict.fromkeys(("barrier", "cone"), Kind.OBSTACLE),
}


@dataclass(frozen=True)
class ColumnMapping:
    """The keys of a mapping file. With no entries, it describes this package's own table."""

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    frame_rate: float = 0.0
    position: str = "centre"
    lateral: str = "left"

    @classmethod
    def checked(cls, values: Mapping[str, Any], place: object) -> ColumnMapping:
        def require(what: str, value: Any, allowed: Any) -> None:
            if not isinstance(value, str) or value not in allowed:
                raise InputError(f"{place}: {what} {value!r} is not one of {', '.join(allowed)}")

        for key in values:
            require("key", key, [item.name for item in fields(cls)])
        tables = {}
        for key in ("columns", "units", "kinds"):
            if not isinstance(entries := values.get(key) or {}, Mapping):
                raise InputError(f"{place}: {key} must be lines of `name: value`")
            tables[key] = {str(a): "" if b is None else str(b) for a, b in entries.items()}
        mapping = cls(**{**values, **tables})
        for quantity in mapping.columns:
            require("quantity", quantity, _QUANTITIES)
        for quantity, unit in mapping.units.items():
            require("quantity", quantity, _UNITS)
            require(f"unit of {quantity}", unit, _UNITS[quantity])
        for kind in mapping.kinds.values():
            require("kind", kind, _KINDS)
        require("position", mapping.position, CENTRE_AHEAD)
        require("lateral", mapping.lateral, ("left", "right"))
        rate = mapping.frame_rate
        if not isinstance(rate, int | float) or not 0 <= rate <= 1000:
            raise InputError(f"{place}: frame_rate {rate!r} is not a rate from 0 to 1000 Hz")
        return mapping

    def table_columns(self) -> list[Column]:
        """A quantity that is not mapped is looked for under its own name, unless that is taken."""
        taken = {name.casefold() for name in self.columns.values()}
        rivals = ({"s", "d"}, {"x", "y"}), ({"time"}, {"frame"}), ({"speed"}, {"vx", "vy"})
        for one, other in (*rivals, *(pair[::-1] for pair in rivals)):
            taken |= other if one & set(self.columns) else set()
        texts = (*_TEXTS, "time") if self.units.get("time") == _DATE else _TEXTS
        return [
            Column(
                name,
                (self.columns[name],) if name in self.columns else _ALIASES.get(name, ()),
                str if name in texts else float,
                required=name in (*self.columns, "vehicle_id"),
                renamed=name in self.columns,
            )
            for name in _QUANTITIES
            if self.columns.get(name, name not in taken)
        ]

    def apply(self, rows: pl.DataFrame, has_course: bool, account: Account) -> pl.DataFrame:
        """To `stamp`, `kind`, `lane` and `MEASURES`, with any x and y as s and d."""
        rows = rows.with_columns(
            self._stamps(rows, account.file),
            self._kinds(rows, account),
            *(pl.col(n) * _UNITS[n][u] for n, u in self.units.items() if n in rows and n != "time"),
        )
        if rows.schema.get("lane") == pl.String:  # the number at its end, as in SUMO's E0_1
            ends = {n: re.search(r"(^-\d{1,4}|\d{1,4})([.,]0*)?$", n) for n in labels(rows["lane"])}
            rows = rows.with_columns(coded("lane", {n: int(m[1]) for n, m in ends.items() if m}))
        rows = self._positions(rows, has_course, account.file)
        absent = (name for name in (*MEASURES, "lane") if name not in rows)
        rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)
        return rows.drop("line", "time", "frame", "x", "y", strict=False)

    def _stamps(self, rows: pl.DataFrame, file: str) -> pl.Series:
        """To the microsecond, since a float has no finer digits at today's dates."""
        if "frame" in rows and self.frame_rate:
            time, seconds = rows["frame"], 1 / self.frame_rate
        elif "time" in rows:
            time, seconds = rows["time"], _UNITS["time"][self.units.get("time", "s")]
        else:
            raise InputError(f"{file}: no column time, nor frame with a frame_rate; see --columns")
        if time.dtype == pl.String:
            dates = time.clear(len(time)).cast(pl.Datetime)
            with suppress(pl.exceptions.PolarsError):  # the first one has no known form
                dates = time.str.to_datetime(time_zone="UTC", strict=False)
            if len(wrong := time.filter(dates.is_null()).drop_nulls()):
                raise InputError(f"{file}: time {wrong[0]!r} is not like 2024-05-01T08:00:00.1")
            time = dates.dt.epoch("us")
        micros = (time * (seconds * 1e6)).round().cast(pl.Int64, strict=False)
        return (micros.clip(-4 * 10**15, 4 * 10**15) * 1000).alias("stamp")

    def _kinds(self, rows: pl.DataFrame, account: Account) -> pl.Expr:
        if "kind" not in rows:
            return pl.lit(int(Kind.UNKNOWN), pl.UInt8).alias("kind")
        known = _KINDS | {label.lower(): _KINDS[kind] for label, kind in self.kinds.items()}
        names = {label: str(label).lower().removesuffix(".0") for label in labels(rows["kind"])}
        if unknown := [label for label, name in names.items() if name not in known]:
            count = rows["kind"].is_in(unknown).sum()
            some = ", ".join(repr(names[label][:40]) for label in unknown[:5])
            account.note(f"{count:,} rows have a vehicle class that is not known: {some}")
        codes = {label: int(known[name]) for label, name in names.items() if name in known}
        return coded("kind", codes).fill_null(int(Kind.UNKNOWN)).cast(pl.UInt8)

    def _positions(self, rows: pl.DataFrame, has_course: bool, file: str) -> pl.DataFrame:
        left = 1.0 if self.lateral == "left" else -1.0
        if in_plane(rows, has_course):
            rows = rows.with_columns(s="x", d="y")
            return rows if has_course else rows.with_columns(pl.col("^(d|vy)$") * left)
        if "s" not in rows or ("d" not in rows and "lane" not in rows):
            raise InputError(
                f"{file}: no columns s and d, nor x and y, nor s and lane; see --columns"
            )
        return rows.with_columns(pl.col("^d$") * left)


def in_plane(rows: pl.DataFrame, has_course: bool) -> bool:
    """Whether x and y are used. With a line or a map, they outrank s and d."""
    return "x" in rows and "y" in rows and (has_course or "s" not in rows or "d" not in rows)


def labels(column: pl.Series) -> list[Any]:
    return column.unique().drop_nulls().sort().to_list()


def coded(name: str, codes: Mapping[Any, int]) -> pl.Expr:
    """Null where a label has no code."""
    return pl.col(name).replace_strict(codes, default=None, return_dtype=pl.Int64)
