"""From rows in the road frame and SI units, in any order, to a `Recording`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import MAX_VEHICLES, SECOND, Kind
from drivestyle_ros.traffic.road import Road

MAX_RECORDINGS = 10_000  # in one file
MEASURES = ("s", "d", "length", "width", "speed", "spacing")
UNTIMED = "no time or no id"
ONCOMING = "oncoming vehicle"
ONCOMING_SPEED = -1.0  # m/s

_LAST_STAMP = 2**31 * SECOND  # ROS keeps seconds in 32 bits
_SAMPLE_ROWS = 50_000
_FASTEST = 100.0  # m/s

_STAMP, _ID = pl.col("stamp"), pl.col("id")
_SAME_VEHICLE = _ID.diff() == 0
_STEP = pl.when(_SAME_VEHICLE).then(_STAMP.diff())  # these two need rows in track order
_RATE = pl.col("s").diff() / _STEP * SECOND

Groups = dict[tuple[Any, ...], list[pl.DataFrame]]


def keep(rows: pl.DataFrame, wanted: pl.Expr, account: Account, reason: str) -> pl.DataFrame:
    mask = rows.select(wanted.fill_null(False)).to_series()
    if mask.all():
        return rows
    account.drop(len(rows) - int(mask.sum()), reason)
    return rows.filter(mask)


def stamps(time: pl.Expr, seconds_per_unit: float) -> pl.Expr:
    """To the microsecond, since a float has no finer digits at today's dates."""
    micros = (time * (seconds_per_unit * 1e6)).round()
    return (pl.when(micros.is_finite()).then(micros.clip(-4e15, 4e15)).cast(pl.Int64) * 1000).alias(
        "stamp"
    )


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
    sample = _tracks(rows.head(_SAMPLE_ROWS))
    _check_motion(sample, account)
    if len(_oncoming(sample)):
        rows = keep(rows, ~_ID.is_in(_oncoming(_tracks(rows)).to_list()), account, ONCOMING)
    if period := _unshared_period(sample):
        rows = _on_grid(rows, period, account)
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


def gather(
    groups: Groups,
    rows: pl.DataFrame,
    keys: Sequence[str],
    account: Account,
) -> None:
    """Sorts a chunk's rows into `groups`, so that no step has to copy the whole table."""
    alike = rows.select(pl.all_horizontal(pl.col(keys).eq_missing(pl.col(keys).first())).all())
    if len(rows) and alike.item():
        parts = {rows.select(keys).row(0): rows.drop(keys)}
    else:
        parts = rows.partition_by(keys, as_dict=True, include_key=False)
    for key, part in parts.items():
        groups.setdefault(key, []).append(part)
    if len(groups) > MAX_RECORDINGS:
        raise InputError(f"{account.file}: more than {MAX_RECORDINGS} recordings, the limit")


def _tracks(rows: pl.DataFrame) -> pl.DataFrame:
    vehicles = rows.select("stamp", "id", "s", "speed", "kind").filter(
        pl.col("kind") != Kind.OBSTACLE
    )
    return vehicles.sort("id", maintain_order=True)


def _without_duplicates(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    repeats = _SAME_VEHICLE & (_STAMP.diff() == 0)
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


def _check_motion(tracks: pl.DataFrame, account: Account) -> None:
    """A wrong unit of time, position or speed shows as a quarrel between them."""
    speed = pl.col("speed").abs()
    ratios = (_RATE.abs() / speed).filter(speed > 2).drop_nulls().drop_nans()
    rate, ratio, count = tracks.select(
        rate=_RATE.abs().median(), ratio=ratios.median(), count=ratios.len()
    ).row(0)
    if count >= 10 and not 0.55 < ratio < 1.8:
        raise InputError(
            f"{account.file}: positions change {ratio:.3g} times as fast as the speeds say; check "
            "the units of time, position and speed, and that a curved road has a reference line"
        )
    if rate and rate > _FASTEST:
        raise InputError(
            f"{account.file}: vehicles move at {rate:.0f} m/s; check the units of time and position"
        )


def _oncoming(tracks: pl.DataFrame) -> pl.Series:
    """Most moving steps must go back, so that noise at a standstill turns nobody round."""
    rates = tracks.select("id", rate=_RATE).filter(pl.col("rate").abs() > -ONCOMING_SPEED)
    votes = rates.group_by("id").agg(pl.col("rate").quantile(0.75), pl.len())
    return votes.filter(pl.col("rate") < 0, pl.col("len") >= 5)["id"]


def _unshared_period(tracks: pl.DataFrame) -> int:
    """The vehicles' sampling period if each has its own phase, else 0."""
    frames = _STAMP.rank("dense").cast(pl.Int64).diff()
    steps = tracks.select(step=_STEP, skips=frames > 1).drop_nulls()
    usual = steps.select(pl.col("step").median()).item()
    if (
        not usual
        or steps.select(pl.col("skips").filter(pl.col("step") < 1.5 * usual).mean()).item() < 0.05
    ):
        return 0
    return round(SECOND / float(f"{SECOND / usual:.2g}"))


def _on_grid(rows: pl.DataFrame, period: int, account: Account) -> pl.DataFrame:
    """Carries each sample forward to the next shared instant, which needs nothing later."""
    account.note(f"vehicles have their own stamps; carried forward to {SECOND / period:.3g} Hz")
    wait = (_STAMP.first() - _STAMP) % period
    rows = rows.with_columns(wait=wait).sort("id", maintain_order=True)
    speed = pl.coalesce("speed", pl.when(_STEP.lt(1.5 * period)).then(_RATE), 0.0)
    rows = rows.with_columns(
        s=pl.col("s") + speed * pl.col("wait") / SECOND, stamp=_STAMP + pl.col("wait")
    )
    latest = pl.struct("id", "stamp").is_last_distinct()
    return keep(rows, latest, account, "a later sample falls in the same frame").sort("stamp", "id")
