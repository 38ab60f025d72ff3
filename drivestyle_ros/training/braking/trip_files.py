"""Brake signals from files: tables of trips, and CAN logs."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from drivestyle_ros.braking.model import STYLES
from drivestyle_ros.braking.profiles import BrakeDecoder
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.can_logs import read_can_log
from drivestyle_ros.io.tables.reader import LINE, Column, read_table
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.training.braking.trips import Trip

MAX_PERIOD = 2.0  # s; slower sampling misses whole brakings
MAX_TIME = 9e9  # s; more is a date in milliseconds, and overflows a stamp
_SYNONYMS = {
    "sporty": "aggressive",
    **dict.fromkeys(("normal", "moderate", "average"), "ordinary"),
    **dict.fromkeys(("mild", "defensive", "calm", "cautious", "gentle", "slow"), "conservative"),
}
_LABELS = ("driver", "trip", "style")

_log = logging.getLogger(__name__)


def read_trips(paths: Sequence[Path], labelled: bool = True) -> list[Trip]:
    """Columns driver, trip, style, time and brake; speed is optional.

    Unless `labelled`, time and brake are enough. A driver may appear in several files.
    """
    return [trip for path in paths for trip in _read_file(path, labelled)]


def read_can_trip(path: Path, decoder: BrakeDecoder) -> Trip:
    losses = Account(str(path))
    frames = list(read_can_log(path, decoder.id.__eq__, losses))
    for note in losses.notes:
        _log.warning("%s", note)
    decoder.buses.clear()
    try:
        values = np.array([decoder.decode(frame) for frame in frames])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    readable = np.isfinite(values)
    if not readable.any():
        raise InputError(
            f"{path}: no frame of the brake message holds a reading; check DBC and bus"
        )
    stamps = np.array([frame.stamp for frame in frames])[readable]
    stamps, first = np.unique(stamps, return_index=True)
    return Trip("", path.name, "", stamps, values[readable][first])


def _read_file(path: Path, labelled: bool) -> list[Trip]:
    columns = [Column(name, (f"{name}_id",), str, required=labelled) for name in _LABELS]
    columns += [Column("time", ("time_s", "timestamp")), Column("brake")]
    table = read_table(path, [*columns, Column("speed", required=False)])
    for note in table.losses.remarks:
        _log.warning("%s", note)
    rows = table.rows
    if labelled:
        rows = _with_known_labels(path, rows)
    rows = rows.with_columns(pl.lit("").alias(name) for name in _LABELS if name not in rows)
    usable = rows.filter(pl.col("time").is_finite() & pl.col("brake").is_finite())
    if usable.is_empty():
        raise InputError(f"{path}: no row has both a time and a brake value")
    if len(usable) < len(rows):
        _log.warning("%s: skipped %d rows with no time or brake", path, len(rows) - len(usable))
    groups = usable.sort(*_LABELS, "time", LINE).partition_by(*_LABELS)
    trips = [_trip(path, group) for group in groups]
    if repeats := len(usable) - usable.n_unique([*_LABELS, "time"]):
        _log.warning("%s: skipped %d rows that repeat a time of their trip", path, repeats)
    low, usual, high = np.percentile(usable["brake"].to_numpy(), [0.5, 50, 99.5])
    if usual - low > 1.5 * (high - usual) > 0:
        _log.warning("%s: brake swings mostly downwards; if it is acceleration, negate it", path)
    return trips


def _with_known_labels(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    for name in _LABELS:
        if len(empty := rows.filter(pl.col(name).is_null())):
            raise InputError(f"{path}, line {empty[LINE][0]}: {name} is empty")
    rows = rows.with_columns(pl.col(_LABELS).str.replace_all(r"\s+", " "))
    rows = rows.with_columns(pl.col("style").str.to_lowercase().replace(_SYNONYMS))
    if len(unknown := rows.filter(~pl.col("style").is_in(STYLES))):
        raise InputError(
            f"{path}, line {unknown[LINE][0]}: style {unknown['style'][0][:40]!r} is not one of "
            f"{', '.join([*STYLES, *_SYNONYMS])}"
        )
    return rows


def _trip(path: Path, rows: pl.DataFrame) -> Trip:
    driver, name, style = rows.select(_LABELS).row(0)
    place = f"{path}, line {rows[LINE][0]}"
    times = rows["time"].to_numpy()
    steps = np.diff(times)
    if len(steps) and (steps == 0).mean() > 0.75:
        raise InputError(f"{place}: most of this trip's times repeat; were they rounded on saving?")
    period = np.median(steps[steps > 0]) if steps.any() else 0.0
    if period > MAX_PERIOD or np.abs(times).max() > MAX_TIME:
        raise InputError(
            f"{place}: this trip's time is {times[0]:g} and advances by {period:g} a row; "
            f"it must be in seconds, with rows at most {MAX_PERIOD:g} s apart"
        )
    kept = np.append(True, steps > 0)
    if "speed" in rows and (rows["speed"] > 0).any():
        # Standing is no time between brakings, and holding the car there is no braking.
        kept &= (rows["speed"] != 0).fill_null(True).to_numpy()
    # Floats hold microseconds at today's dates, and no more.
    stamps = np.round((times - times[0]) * 1e6).astype(np.int64) * (SECOND // 10**6)
    return Trip(driver, name, style, stamps[kept], rows["brake"].to_numpy()[kept])
