"""NGSIM trajectory tables: 18 or 24 columns, the portal's 25, or a selection of them."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Flags
from drivestyle_ros.core.units import FOOT
from drivestyle_ros.errors import InputError
from drivestyle_ros.io import assembly
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.ngsim_sites import road_of, site_of
from drivestyle_ros.io.formats.ngsim_units import (
    USUAL_LENGTH,
    Read,
    check_against_map,
    check_room,
    metres_per_unit,
    spacing_correction,
)
from drivestyle_ros.io.groups import Groups, Key
from drivestyle_ros.io.ordering import Columns
from drivestyle_ros.io.recording import Recording, frame_bounds
from drivestyle_ros.io.tables.reader import LINE, Column
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind

_FIRST = (
    "Vehicle_ID Frame_ID Total_Frames Global_Time Local_X Local_Y Global_X Global_Y "
    "v_Length v_Width v_Class v_Vel v_Acc Lane_ID"
)
_STREET = "O_Zone D_Zone Int_ID Section_ID Direction Movement"
_LAST = "Preceding Following Space_Headway Time_Headway"
HEADERLESS = {
    18: f"{_FIRST} {_LAST}".split(),
    24: f"{_FIRST} {_STREET} {_LAST}".split(),
    25: f"{_FIRST} {_STREET} {_LAST} Location".split(),
}
COLUMNS = (
    Column("Vehicle_ID", ("Veh_ID",), int),
    Column("Local_X"),
    Column("Local_Y"),
    Column("Frame_ID", required=False),
    Column("Global_Time", ("Epoch_ms",), required=False),
    Column("v_Length", ("Vehicle_Length", "Veh_Len"), required=False),
    Column("v_Width", ("Vehicle_Width", "Veh_Wid"), required=False),
    Column("v_Class", ("Vehicle_Class", "Veh_Class"), required=False),
    Column("v_Vel", ("Vehicle_Velocity", "Veh_Velocity"), required=False),
    Column("Lane_ID", ("Lane_Identification", "Lane_Num"), required=False),
    Column("Direction", required=False),
    Column("Preceding", ("Preceeding", "Preceding_Vehicle"), required=False),
    Column("Space_Headway", ("Space_Hdwy", "Spacing"), required=False),
    Column("Location", kind=str, required=False),
)

_FRAME_MS = 100
_KINDS = {1: Kind.MOTORCYCLE, 2: Kind.CAR, 3: Kind.TRUCK}
_DIRECTIONS = {0: "", 2: "north", 4: "south"}  # 1 and 3 are the cross streets
_SOUTH = 4
_ONE_SITE = {"Location": "", "Direction": 0}  # of a table without these columns
_TIME, _FRAME, _VEHICLE = pl.col("Global_Time"), pl.col("Frame_ID"), pl.col("Vehicle_ID")
_OFFSET = _TIME - _FRAME_MS * _FRAME  # constant within a period
_TO_MS = (_TIME * 1000).round()  # for those who converted to SI units


def read_ngsim(read: Read, name: str, units: str, account: Account) -> Iterator[Recording]:
    """A recording for each site, direction and period."""
    account.format = "NGSIM"
    unknown: Counter[int] = Counter()
    sites = Groups(account.file)
    for chunk in read(COLUMNS, account):
        rows = _compact(chunk, account)
        rows = rows.with_columns(kind=assembly.kinds(rows["v_Class"], _KINDS, unknown))
        sites.add(rows, _ONE_SITE)
    assembly.note_unknown_kinds(unknown, account)
    keys = _without_cut_location(sites, account)
    if not keys:
        return
    sample = sites.sample(sites.sizes.most_common(1)[0][0])
    scale = metres_per_unit(sample, units, account)
    in_doubt = units == "auto" and scale == FOOT
    if in_doubt:
        check_against_map(sample, read, account.file)
    several = len({location for location, _ in keys}) > 1
    for location, direction in keys:
        label = "_".join(filter(None, (name, location * several, _DIRECTIONS[direction])))
        yield from _periods(sites, (location, direction), label, scale, in_doubt, account)


def _periods(
    sites: Groups, key: Key, name: str, scale: float, in_doubt: bool, account: Account
) -> Iterator[Recording]:
    (location, direction), sample = key, sites.sample(key)
    in_seconds = not _frames_follow_time(sample) and _frames_follow_time(
        sample.with_columns(_TO_MS)
    )
    millis = _TO_MS if in_seconds else _TIME
    sample = sample.with_columns(millis)
    site = site_of(location, sample.select(_TIME.median()).item())
    time, period = _clock(sample, account)
    periods = Groups(account.file)
    for chunk in sites.take(key):
        timed = chunk.lazy().with_columns(millis)
        timed = timed.with_columns(assembly.stamps(time, 1e-3), period=period)
        rows = _in_road_frame(timed, scale, direction == _SOUTH).collect(engine="in-memory")
        periods.add(assembly.complete(rows, ["stamp"], account), {"period": 0})
    for number, offset in enumerate(offsets := sorted(periods.sizes), 1):
        if columns := assembly.in_frames(pl.concat(periods.take(offset)), account, in_doubt):
            label = f"{name}_period{number}" if len(offsets) > 1 else name
            with ThreadPoolExecutor(1) as thread:
                led = thread.submit(_has_its_leader, columns)
                road, note = road_of(columns, site, urban=bool(direction))
                columns["spacing"] *= spacing_correction(columns, scale, account)
                if in_doubt:
                    check_room(columns, account.file)
            columns["spacing"][led.result()] = np.nan
            made = assembly.recording(label, columns, road, account)
            yield replace(made, notes=(note,) if note else ())


def _compact(chunk: pl.DataFrame, account: Account) -> pl.DataFrame:
    if "Global_Time" not in chunk and "Frame_ID" not in chunk:
        raise InputError(f"{account.file}: no column Global_Time or Frame_ID")
    absent = (item.name for item in COLUMNS if item.name not in {*chunk.columns, *_ONE_SITE})
    chunk = (
        chunk.lazy()
        .drop(LINE, strict=False)
        .with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)
        .with_columns(
            pl.col("^Location$").fill_null("").str.to_lowercase(),
            pl.col("^Direction$").cast(pl.Int16, strict=False).fill_null(0),
            pl.col("v_Class", "Lane_ID").cast(pl.Int16, strict=False),
            pl.col("Frame_ID", "Preceding").cast(pl.Int64, strict=False),
        )
        .collect(engine="in-memory")
    )
    chunk = assembly.complete(chunk, ["Vehicle_ID"], account)
    if chunk["Global_Time"].has_nulls():
        timed = _TIME.is_not_null() | _FRAME.is_not_null()
        chunk = assembly.keep(chunk, timed, account, assembly.UNTIMED)
    if "Direction" not in chunk:
        return chunk
    along = pl.col("Direction").is_in(list(_DIRECTIONS))
    return assembly.keep(chunk, along, account, "on a cross street")


def _without_cut_location(sites: Groups, account: Account) -> list[Key]:
    """A row that is cut in its last field looks whole, and would be a site of its own."""
    cut = {
        key
        for key, size in sites.sizes.items()
        if size == 1 and any(name != key[0] and name.startswith(key[0]) for name, _ in sites.sizes)
    }
    account.drop(len(cut), "its Location is truncated")
    return sorted(sites.sizes.keys() - cut)


def _clock(sample: pl.DataFrame, account: Account) -> tuple[pl.Expr, pl.Expr]:
    """A row's time in milliseconds, and what tells its period."""
    if _time_is_lost(sample):
        if sample["Frame_ID"].is_null().all():
            raise InputError(
                f"{account.file}: Global_Time is destroyed (rounded to the likes of 1.11885E+12, "
                "as spreadsheets do) and there is no Frame_ID; export the original data again"
            )
        account.note(
            "Global_Time is missing or rounded off, so times come from Frame_ID at 10 Hz "
            "and periods cannot be told apart"
        )
        return _FRAME * _FRAME_MS, pl.lit(0)
    if _frames_follow_time(sample):
        return pl.when(_FRAME.is_not_null()).then(_TIME), _OFFSET
    return _TIME, pl.lit(0)


def _time_is_lost(sample: pl.DataFrame) -> bool:
    if sample["Global_Time"].is_null().all():
        return True
    if not sample.select((_TIME % 1000 == 0).all()).item():
        return False
    instants = sample.n_unique(["Vehicle_ID", "Global_Time"])
    states = sample.n_unique(["Vehicle_ID", "Global_Time", "Frame_ID", "Local_Y"])
    return instants < 0.8 * states


def _frames_follow_time(sample: pl.DataFrame) -> bool:
    """A resampled table has renumbered frames, so each row of a track has its own offset."""
    offsets = sample.select(_VEHICLE, _OFFSET).drop_nulls()
    distinct = offsets["Global_Time"].n_unique()
    return (
        distinct == 1
        or offsets.n_unique() < 0.8 * len(offsets)
        or 0 < distinct < len(offsets) / 1000
    )


def _in_road_frame(rows: pl.LazyFrame, scale: float, southbound: bool) -> pl.LazyFrame:
    sign = -scale if southbound else scale
    length, width, spacing = (
        pl.when(pl.col(name) > 0).then(pl.col(name) * scale)
        for name in ("v_Length", "v_Width", "Space_Headway")
    )
    return rows.select(
        "stamp",
        "period",
        pl.col("Preceding").fill_null(NO_VEHICLE),
        "kind",
        id=_VEHICLE,
        s=pl.col("Local_Y") * sign - length.fill_null(USUAL_LENGTH) / 2,
        d=pl.col("Local_X") * -sign,
        length=length,
        width=width,
        speed=pl.col("v_Vel") * scale,
        spacing=spacing,
        lane="Lane_ID",
    )


def _has_its_leader(columns: Columns) -> Flags:
    ids, leaders = columns["id"], columns["Preceding"]
    low, high = ids.min(), ids.max()
    # One number for both frame and id, which can be looked up.
    sizes = np.diff(frame_bounds(columns["stamp"]))
    frame = np.repeat(np.arange(len(sizes)) * (high - low + 1), sizes)
    found = pl.Series(frame + leaders).is_in(pl.Series(frame + ids).implode())
    seen: Flags = found.to_numpy() & (leaders >= low) & (leaders <= high)
    return seen
