"""From rows in the road frame and SI units, in any order, to a `Recording`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io import motion
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.groups import SAMPLE_ROWS
from drivestyle_ros.io.ordering import MEASURES, Columns, as_table, in_order
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import MAX_VEHICLES, SECOND, Kind
from drivestyle_ros.traffic.road import Road

UNTIMED = "no time or no id"
ONCOMING = "oncoming vehicle"

_LAST_STAMP = 2**31 * SECOND  # ROS keeps seconds in 32 bits


def keep(rows: pl.DataFrame, wanted: pl.Expr, account: Account, reason: str) -> pl.DataFrame:
    mask = rows.select(wanted.fill_null(False)).to_series()
    if mask.all():
        return rows
    account.drop(len(rows) - int(mask.sum()), reason)
    return rows.filter(mask)


def complete(rows: pl.DataFrame, names: Sequence[str], account: Account) -> pl.DataFrame:
    """The rows that have each of `names`, which say when and who."""
    if not any(rows[name].has_nulls() for name in names):
        return rows
    return keep(rows, pl.all_horizontal(pl.col(names).is_not_null()), account, UNTIMED)


def stamps(time: pl.Expr, seconds_per_unit: float) -> pl.Expr:
    """To the microsecond, since a float has no finer digits at today's dates."""
    micros = (time * (seconds_per_unit * 1e6)).round()
    whole = pl.when(micros.is_finite()).then(micros.clip(-4e15, 4e15)).cast(pl.Int64)
    return (whole * 1000).alias("stamp")


def kinds(labels: pl.Series, codes: Mapping[Any, int], unknown: Counter[Any]) -> pl.Series:
    """`unknown` counts the labels that have no code."""
    counts = dict(labels.drop_nulls().value_counts().iter_rows())
    unknown.update({label: count for label, count in counts.items() if label not in codes})
    found = np.full(len(labels), Kind.UNKNOWN, np.uint8)
    for label in counts.keys() & codes.keys():
        found[(labels == label).fill_null(False).to_numpy()] = codes[label]
    return pl.Series(labels.name, found)


def note_unknown_kinds(unknown: Counter[Any], account: Account) -> None:
    if unknown:
        some = ", ".join(repr(str(label)[:40]) for label in sorted(unknown)[:5])
        account.note(f"{unknown.total():,} rows have a vehicle class that is not known: {some}")


def in_frames(rows: pl.DataFrame, account: Account, feet_assumed: bool = False) -> Columns | None:
    """One row per vehicle and frame, in stamp order; None if no row is left.

    `rows` has stamp, id, kind, s and d.
    """
    absent = [pl.lit(None, pl.Float64).alias(name) for name in MEASURES if name not in rows]
    rows = complete(rows, ["stamp", "id"], account).with_columns(absent)
    if rows.is_empty():
        return None
    columns = in_order(rows, account)
    if (first := columns["stamp"][0]) < 0:
        columns["stamp"] -= first
    if columns["stamp"][-1] >= _LAST_STAMP:
        raise InputError(f"{account.file}: a time lies after the year 2037; check its unit")
    sample = as_table(columns, slice(SAMPLE_ROWS))
    stretches = motion.stretches(sample)
    motion.check_units(sample, stretches, account.file, feet_assumed)
    oncoming, grid = motion.oncoming_ids(stretches), motion.shared_instants(sample)
    if not oncoming and not grid:
        return columns
    rows = as_table(columns)
    if oncoming:
        oncoming = motion.oncoming_ids(motion.stretches(rows))
        rows = keep(rows, ~pl.col("id").is_in(oncoming), account, ONCOMING)
    if grid:
        account.note(
            f"vehicles have their own stamps; carried forward to {SECOND / grid[1]:.3g} Hz"
        )
        latest = pl.struct("id", "stamp").is_last_distinct()
        rows = keep(motion.carried_forward(rows, *grid), latest, account, "superseded in its frame")
    return in_order(rows, account) if len(rows) else None


def recording(name: str, columns: Columns, road: Road, account: Account) -> Recording:
    """`columns` come from `in_frames`."""
    measures: dict[str, Any] = {name: columns[name] for name in MEASURES}
    made = Recording(name, road, columns["stamp"], columns["id"], columns["kind"], **measures)
    crowd = int(np.diff(made.frame_bounds()).max())
    if crowd > MAX_VEHICLES:
        raise InputError(
            f"{account.file}: {crowd} vehicles in a frame, the limit is {MAX_VEHICLES}"
        )
    if unplaced := int(np.count_nonzero(~(np.isfinite(made.s) & np.isfinite(made.d)))):
        account.note(f"{name}: {unplaced} rows have no position; their vehicles still block gaps")
    account.used += len(made.ids)
    return made
