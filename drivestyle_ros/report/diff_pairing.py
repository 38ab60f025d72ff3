"""Reads two results folders, and puts their frames of the same stamp side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.core.spreadsheet import as_text
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.tables.reader import LINE, Column, read_chunks
from drivestyle_ros.report.folder import SUMMARY, read_summary
from drivestyle_ros.traffic.frames import SECOND

SAME_TIME = 0.0002  # s; above the tables' rounding

_KEY = ("recording", "time")
_KEY_COLUMNS = [Column("recording", kind=str), Column("time")]


@dataclass(frozen=True)
class Lap:
    """A run of frames whose time only goes forward."""

    number: int
    first_stamp: int | None  # of its recording; earlier releases did not keep it
    start: float
    end: float


class Replay:
    def __init__(self, folder: Path, decision_columns: list[Column]) -> None:
        self.folder = folder
        summary = read_summary(folder)
        try:
            recordings = summary["recordings"]
            names = [recording["name"] for recording in recordings]
            in_tables = pl.select(as_text(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
            keys = in_tables.str.strip_chars().to_list()
            stamps = [recording.get("first_stamp") for recording in recordings]
            stamps = [None if stamp is None else int(stamp) for stamp in stamps]
            digests = [recording["digest"] for recording in recordings]
            self._filled = {
                "vehicles.csv": any(digest["styles"] for digest in digests),
                "decisions.csv": any(digest["actions"] for digest in digests),
            }
            self.parameters = {
                f"{stage}.{name}": value
                for stage, values in summary["parameters"].items()
                for name, value in values.items()
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder / SUMMARY}: not a replay's summary: {error!r}") from error
        self.frames = self._frames(decision_columns)
        # The recorder makes a recording of each lap, and numbers their names.
        looped = all(name == f"{names[0]} {k}" for k, name in enumerate(names[1:], 2))
        self.drives: dict[str, list[Lap]] = {key: [] for key in (keys[:1] if looped else keys)}
        laps = self.frames.group_by("lap", "recording", maintain_order=True).agg(
            start=pl.min("time"), end=pl.max("time")
        )
        first_stamps = dict(zip(keys, stamps, strict=True))
        for number, key, start, end in laps.iter_rows():
            if key in first_stamps:  # a killed recorder's tables may be ahead of its summary
                lap = Lap(number, first_stamps[key], start, end)
                self.drives[keys[0] if looped else key].append(lap)

    def styles(self, wanted: pl.DataFrame) -> dict[tuple[Any, ...], str]:
        """By `frame` and `vehicle_id`, which are the columns of `wanted`."""
        found = {}
        for chunk in self._vehicles(Column("vehicle_id", kind=str), Column("style", kind=str)):
            rows = chunk.join(wanted, wanted.columns, how="semi")
            for *key, style in rows.select(*wanted.columns, "style").iter_rows():
                found[tuple(key)] = style
        return found

    def _frames(self, decision_columns: list[Column]) -> pl.DataFrame:
        """A row for each frame, with its decision if it has one."""
        visit = pl.int_range(pl.len()).over(_KEY).alias("visit")
        decisions = pl.concat(self._chunks("decisions.csv", decision_columns)).with_columns(visit)
        frames = pl.concat(chunk.filter(pl.col("begins")) for chunk in self._vehicles())
        anew = (pl.col("time").diff() < 0) | (pl.col("recording") != pl.col("recording").shift())
        laps = frames.with_columns(visit, lap=anew.fill_null(False).cum_sum().cast(pl.Int64))
        return laps.join(decisions, [*_KEY, "visit"], how="left", maintain_order="left")

    def _vehicles(self, *columns: Column) -> Iterator[pl.DataFrame]:
        """Adds `frame`, which counts frames from 1, and `begins` on the first row of each."""
        last: dict[str, Any] = {"recording": None, "time": None, "frame": 0}
        for chunk in self._chunks("vehicles.csv", list(columns)):
            begins = pl.any_horizontal(
                pl.col(name).ne_missing(pl.col(name).shift(fill_value=last[name])) for name in _KEY
            )
            frame = begins.cum_sum().cast(pl.Int64) + last["frame"]
            numbered = chunk.with_columns(begins=begins, frame=frame)
            last = numbered.row(-1, named=True) if len(numbered) else last
            yield numbered

    def _chunks(self, name: str, columns: list[Column]) -> Iterator[pl.DataFrame]:
        path, columns = self.folder / name, [*_KEY_COLUMNS, *columns]
        if not self._filled[name]:
            yield pl.DataFrame(schema={column.name: column.kind for column in columns})
            return
        losses = Account(str(path))
        for chunk in read_chunks(path, columns, losses):
            unplaced = chunk.filter(pl.col("recording").is_null() | pl.col("time").is_null())
            if len(unplaced):
                raise InputError(f"{path}, line {unplaced[LINE][0]}: no recording or no time")
            yield chunk.select(column.name for column in columns)
        if losses.notes:
            raise InputError(f"{losses.notes[0]}; replay it again")


def shared_drives(a: Replay, b: Replay) -> dict[str, str]:
    """The second's name for each recording of the first that both hold."""
    if len(a.drives) == len(b.drives) == 1:  # such as a data set and the bag made from it
        return dict(zip(a.drives, b.drives, strict=True))
    shared = {name: name for name in a.drives if name in b.drives}
    if not shared:
        raise InputError(f"{a.folder} and {b.folder} have no recording in common")
    return shared


def side_by_side(a: Replay, b: Replay, shared: dict[str, str]) -> tuple[pl.DataFrame, list[str]]:
    """A row for each frame of either, and the recordings that had no stamps to be paired by.

    `time` is the first's, and the second's columns end in _second. Laps are paired in order;
    those that one has beyond the other's are each paired with the other's longest.
    """
    pairs, unstamped = [], []
    for name, other in shared.items():
        ours, theirs = a.drives[name], b.drives[other]
        stamped = any(_overlap(first, second) for first in ours for second in theirs)
        if ours and theirs and not stamped:
            unstamped.append(name)
        longest = [max(laps, key=_duration, default=_NO_LAP) for laps in (ours, theirs)]
        for lap, (own, others) in enumerate(zip_longest(ours, theirs), 1):
            first, second = own or longest[0], others or longest[1]
            shift = _shift(first, second) if stamped else None
            pairs.append((name, lap, first.number, second.number, shift or 0.0))
    schema = {"name": str, "round": int, "first": int, "second": int, "shift": float}
    table = pl.DataFrame(pairs, schema, orient="row").with_row_index("pair")
    left, right = (
        table.select("pair", "shift", lap=which).join(replay.frames, "lap").drop("lap", "recording")
        for which, replay in (("first", a), ("second", b))
    )
    nearest = (
        right.with_columns(pl.col("time") + pl.col("shift"))
        .sort("time")
        .join_asof(
            left.select("pair", "time", same="time").sort("time"),
            on="time",
            by="pair",
            strategy="nearest",
            tolerance=SAME_TIME,
            check_sortedness=False,
        )
        .with_columns(time=pl.coalesce("same", pl.col("time").round(4)))
    )
    both = left.join(nearest, ["pair", "time"], how="full", coalesce=True, suffix="_second")
    named = both.join(table.select("pair", recording="name", lap="round"), "pair")
    return named.sort("pair", "time"), unstamped


_NO_LAP = Lap(-1, None, 0.0, 0.0)


def _duration(lap: Lap) -> float:
    return lap.end - lap.start


def _shift(first: Lap, second: Lap) -> float | None:
    """The seconds that turn the second's `time` into the first's."""
    if first.first_stamp is None or second.first_stamp is None:
        return None
    return (second.first_stamp - first.first_stamp) / SECOND


def _overlap(first: Lap, second: Lap) -> bool:
    shift = _shift(first, second)
    return shift is not None and first.start - second.end <= shift <= first.end - second.start
