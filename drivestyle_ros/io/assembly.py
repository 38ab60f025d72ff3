"""From rows in the road frame and SI units, in any order, to a `Recording`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io import motion
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.groups import SAMPLE_ROWS
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import MAX_VEHICLES, SECOND, Kind
from drivestyle_ros.traffic.road import Road

MEASURES = ("s", "d", "length", "width", "speed", "spacing")
UNTIMED = "no time or no id"
ONCOMING = "oncoming vehicle"

_LAST_STAMP = 2**31 * SECOND  # ROS keeps seconds in 32 bits

_STAMP, _ID = pl.col("stamp"), pl.col("id")


def keep(rows: pl.DataFrame, wanted: pl.Expr, account: Account, reason: str) -> pl.DataFrame:
    mask = rows.select(wanted.fill_null(False)).to_series()
    if mask.all():
        return rows
    account.drop(len(rows) - int(mask.sum()), reason)
    return rows.filter(mask)


def stamps(time: pl.Expr, seconds_per_unit: float) -> pl.Expr:
    """To the microsecond, since a float has no finer digits at today's dates."""
    micros = (time * (seconds_per_unit * 1e6)).round()
    whole = pl.when(micros.is_finite()).then(micros.clip(-4e15, 4e15)).cast(pl.Int64)
    return (whole * 1000).alias("stamp")


def kinds(labels: pl.Series, codes: Mapping[Any, int], unknown: Counter[Any]) -> pl.Series:
    """`unknown` counts the labels that have no code."""
    found = labels.replace_strict(codes, default=None, return_dtype=pl.UInt8)
    unknown.update(dict(labels.filter(found.is_null()).drop_nulls().value_counts().iter_rows()))
    return found.fill_null(int(Kind.UNKNOWN))


def note_unknown_kinds(unknown: Counter[Any], account: Account) -> None:
    if unknown:
        some = ", ".join(repr(str(label)[:40]) for label in sorted(unknown)[:5])
        account.note(f"{unknown.total():,} rows have a vehicle class that is not known: {some}")


def in_frames(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """One row per vehicle and frame, in stamp order. `rows` has stamp, id, kind, s and d."""
    rows = keep(rows, _STAMP.is_not_null() & _ID.is_not_null(), account, UNTIMED)
    absent = [pl.lit(None, pl.Float64).alias(name) for name in MEASURES if name not in rows]
    rows = _without_duplicates(rows.with_columns(absent).rechunk().sort("stamp", "id"), account)
    if rows.is_empty():
        return rows
    if rows["stamp"][0] < 0:
        rows = rows.with_columns(_STAMP - _STAMP.first())
    if rows["stamp"][-1] >= _LAST_STAMP:
        raise InputError(f"{account.file}: a time lies after the year 2037; check its unit")
    sample = rows.head(SAMPLE_ROWS)
    motion.check_units(sample, account.file)
    if motion.oncoming_ids(sample):
        rows = keep(rows, ~_ID.is_in(motion.oncoming_ids(rows)), account, ONCOMING)
    if grid := motion.shared_instants(sample):
        account.note(
            f"vehicles have their own stamps; carried forward to {SECOND / grid[1]:.3g} Hz"
        )
        latest = pl.struct("id", "stamp").is_last_distinct()
        rows = keep(motion.carried_forward(rows, *grid), latest, account, "superseded in its frame")
        return rows.sort("stamp", "id")
    return rows


def recording(name: str, rows: pl.DataFrame, road: Road, account: Account) -> Recording:
    """`rows` come from `in_frames`."""
    measures: dict[str, Any] = {
        name: rows[name].cast(pl.Float64).to_numpy(writable=True) for name in MEASURES
    }
    made = Recording(
        name,
        road,
        rows["stamp"].to_numpy(writable=True),
        rows["id"].to_numpy(writable=True),
        rows["kind"].cast(pl.UInt8).to_numpy(writable=True),
        **measures,
    )
    crowd = int(np.diff(made.frame_bounds()).max())
    if crowd > MAX_VEHICLES:
        raise InputError(
            f"{account.file}: {crowd} vehicles in a frame, the limit is {MAX_VEHICLES}"
        )
    if unplaced := int(np.count_nonzero(~np.isfinite(made.s + made.d))):
        account.note(f"{name}: {unplaced} rows have no position; their vehicles still block gaps")
    account.used += len(rows)
    return made


def _without_duplicates(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    repeats = (_ID.diff() == 0) & (_STAMP.diff() == 0)
    repeated = rows.select(repeats.fill_null(False)).to_series()
    if not repeated.any():
        return rows
    differs = pl.any_horizontal(pl.col(MEASURES).ne_missing(pl.col(MEASURES).shift()))
    if rows.select((repeats & differs).any()).item():
        # The row that is kept must not depend on the order of the file.
        rows = rows.sort("stamp", "id", *MEASURES, nulls_last=True)
    clashes = rows.filter(repeats & differs)
    if len(clashes) > max(20, len(rows) // 20):
        raise InputError(
            f"{account.file}: {len(clashes)} rows put a vehicle (first {clashes['id'][0]}) in two "
            "states at once; the times are rounded, or several recordings are mixed"
        )
    account.duplicate += int(repeated.sum()) - len(clashes)
    account.drop(len(clashes), "contradicts another row of the same vehicle and time")
    return rows.filter(~repeated)
