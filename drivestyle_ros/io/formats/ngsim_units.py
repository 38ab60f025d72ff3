"""Feet or metres? People convert the columns that they use, and keep NGSIM's names."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl

from drivestyle_ros.core.units import FOOT
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.groups import SAMPLE_ROWS
from drivestyle_ros.io.ordering import Columns, as_table
from drivestyle_ros.io.roads import LANE_WIDTH
from drivestyle_ros.io.tables.header import Column

Read = Callable[[Sequence[Column], Account], Iterable[pl.DataFrame]]  # chunks of these columns

USUAL_LENGTH = 4.6  # m

_TRUCK = 3  # v_Class
_FASTEST = 40.0  # m/s, of all but the last 2 % of any traffic in NGSIM
_TAILGATING = 0.3  # s
# Of rows that leave no room: at most 0.03 in real scenes, and at least 0.1 if read too short.
_CROWDED = 0.07
_PLACES = ("Local_X", "Local_Y", "Global_X", "Global_Y")
_ON_MAP = (Column("Vehicle_ID", ("Veh_ID",)), *map(Column, _PLACES))
_ADVICE = "use one unit, or give each column's with --columns"
_OR_INSIST = f"{_ADVICE}, or insist with --units feet"
_RUN = 2_000  # rows


def metres_per_unit(rows: pl.DataFrame, units: str, account: Account) -> float:
    """`rows` is a sample, under NGSIM's names."""
    shown, positions = _units_of_sizes(rows), _unit_of_positions(rows)
    sizes = next(iter(shown.values()), "")
    evidence = {*shown.values(), positions} - {""}
    if units != "auto":
        if evidence - {units}:
            account.note(f"read in {units} as asked, though the numbers suggest otherwise")
    elif len(evidence) == 2:
        shown["positions"] = positions
        seen = (f"{name} like {unit}" for name, unit in shown.items() if unit)
        raise InputError(f"{account.file}: the units are mixed ({', '.join(seen)}); {_ADVICE}")
    elif not positions and (not sizes or (sizes == "feet" and rows["Vehicle_ID"].n_unique() > 20)):
        raise InputError(
            f"{account.file}: the positions are small for NGSIM's feet and may be metres; "
            "say which with --units metres or --units feet"
        )
    else:
        units = evidence.pop()
        if units == "metres":
            account.note("read in metres, not NGSIM's feet, as its sizes or lanes show")
    return FOOT if units == "feet" else 1.0


def _units_of_sizes(rows: pl.DataFrame) -> dict[str, str]:
    """Half of any traffic is wider than 3.3 ft and narrower than 3.3 m. Trucks are too long."""
    short = pl.col("v_Class").ne_missing(_TRUCK)
    return {
        name: "feet" if size > between else "metres"
        for name, between, usual in (("v_Width", 3.3, pl.lit(True)), ("v_Length", 8.0, short))
        if (size := rows.select(pl.col(name).filter(pl.col(name) > 0, usual).median()).item())
    }


def _unit_of_positions(rows: pl.DataFrame) -> str:
    across, lane = pl.col("Local_X").abs(), pl.col("Lane_ID")
    centres = rows.filter(lane.is_between(1, 5)).group_by(lane).agg(across.median()).sort(lane)
    if pitch := centres.select((across.diff() / lane.diff()).abs().median()).item():
        return "feet" if pitch > 6.5 else "metres"
    # In metres, no site is this wide or long, and nobody this fast.
    limits = {"Local_X": 35, "Local_Y": 800, "v_Vel": 55}
    beyond = (pl.col(name).abs().quantile(0.98) > limit for name, limit in limits.items())
    one_lane = (across / (lane - 0.5)).median() > 9
    return "feet" if rows.select(pl.any_horizontal(*beyond, one_lane)).item() else ""


def check_against_map(sample: pl.DataFrame, read: Read, file: str) -> None:
    """For a table taken to be in feet: a vehicle must go as far in Local_Y as on the map."""
    if (sample["v_Vel"].quantile(0.98) or 0) > _FASTEST:
        return
    try:
        rows = next(iter(read(_ON_MAP, Account(file))))
    except InputError:  # these columns may be absent or spoilt, since nothing else needs them
        return
    across, along, east, north = (pl.col(name).diff().abs() for name in _PLACES)
    ratios = along / (east**2 + north**2).sqrt()
    moved = (pl.col("Vehicle_ID").diff() == 0) & (along > across)  # not on a cross street
    tracks = rows.head(SAMPLE_ROWS).sort("Vehicle_ID", maintain_order=True)
    if _is_near(tracks.select(ratios.filter(moved).median()).item(), FOOT):
        raise InputError(
            f"{file}: Local_Y is in metres, unlike Global_X and Global_Y; {_OR_INSIST}"
        )


def check_room(columns: Columns, file: str) -> None:
    """For a recording read in feet: metres would put vehicles inside each other."""
    rows = _some_frames(columns).with_columns(strip=pl.col("d") // LANE_WIDTH)
    stamp, d, front = (pl.col(name).diff(-1) for name in ("stamp", "d", "front"))
    in_line = (stamp == 0) & (pl.col("strip").diff(-1) == 0) & (d.abs() < LANE_WIDTH / 3)
    spacing = pl.coalesce("spacing", pl.when(in_line).then(-front))
    sizes, speed = pl.col("length").fill_null(USUAL_LENGTH), pl.col("speed").fill_null(0)
    length = pl.when(in_line).then(sizes.shift(-1)).otherwise(sizes.median())  # of the leader
    # Fast traffic shows that its speeds are in feet, so it takes plainer evidence.
    slow = rows.select(speed.quantile(0.98) < _FASTEST * FOOT).item()
    moving, relief = (speed * _TAILGATING, 3) if slow else (0, 10)
    crowded = spacing - moving < length
    share, in_metres, vehicles = (
        rows.sort("stamp", "strip", "front")
        .select(
            share=crowded.mean(),
            in_metres=((spacing - moving) / FOOT < length).mean(),
            vehicles=pl.col("id").filter(crowded).n_unique(),
        )
        .row(0)
    )
    if vehicles >= 3 and share > max(_CROWDED, relief * in_metres):
        raise InputError(
            f"{file}: read in feet, {share:.0%} of rows overlap or all but touch the vehicle "
            f"ahead, so Local_Y or Space_Headway is in metres; {_OR_INSIST}"
        )


def spacing_correction(columns: Columns, scale: float, account: Account) -> float:
    """The factor that makes Space_Headway agree with the leaders that are in the table."""
    some = _some_frames(columns)
    leaders = some.select("stamp", Preceding="id", ahead="front")
    ratios = (pl.col("ahead") - pl.col("front")) / pl.col("spacing")
    ratio = some.join(leaders, on=["stamp", "Preceding"]).select(ratios.median()).item()
    misread, other = (FOOT, "metres") if scale == FOOT else (1 / FOOT, "feet")
    if _is_near(ratio, misread):
        raise InputError(f"{account.file}: Local_Y is in {other}, unlike Space_Headway; {_ADVICE}")
    if _is_near(ratio, 1 / misread):
        account.note(f"Space_Headway is read in {other}")
        return 1 / misread
    return 1.0


def _some_frames(columns: Columns) -> pl.DataFrame:
    """Runs of rows from all over a recording, with the s of each vehicle's front."""
    count = len(columns["id"])
    rows = np.add.outer(np.arange(0, count, max(count // 8, _RUN)), np.arange(_RUN))
    front = pl.col("s") + pl.col("length").fill_null(USUAL_LENGTH) / 2
    return as_table(columns, rows[rows < count]).with_columns(front=front)


def _is_near(ratio: float | None, factor: float) -> bool:
    return ratio is not None and 0.9 < ratio / factor < 1.1
