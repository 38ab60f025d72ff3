"""NGSIM trajectory tables: 18 or 24 columns, the portal's 25, or a selection of them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io import assembly
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.groups import Groups, Key
from drivestyle_ros.io.ngsim_sites import metres_per_unit, road_of, site_of
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.tables import LINE, Column
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.units import FOOT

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
_USUAL_LENGTH = 4.6  # m
_KINDS = {1: Kind.MOTORCYCLE, 2: Kind.CAR, 3: Kind.TRUCK}
_DIRECTIONS = {0: "", 2: "north", 4: "south"}  # 1 and 3 are the cross streets
_SOUTH = 4
_TIME, _FRAME, _VEHICLE = pl.col("Global_Time"), pl.col("Frame_ID"), pl.col("Vehicle_ID")
_OFFSET = _TIME - _FRAME_MS * _FRAME  # constant within a period
_TO_MS = (_TIME * 1000).round()  # for those who converted to SI units


def read_ngsim(
    chunks: Iterable[pl.DataFrame], name: str, units: str, account: Account
) -> Iterator[Recording]:
    """`chunks` have `COLUMNS`. A recording for each site, direction and period."""
    account.format = "NGSIM"
    unknown: Counter[int] = Counter()
    with Groups(account.file) as sites:
        for chunk in chunks:
            rows = _compact(chunk, account)
            rows = rows.with_columns(kind=assembly.kinds(rows["v_Class"], _KINDS, unknown))
            sites.add(rows, ("Location", "Direction"))
        assembly.note_unknown_kinds(unknown, account)
        keys = _without_cut_location(sites, account)
        if not keys:
            return
        scale = metres_per_unit(sites.sample(sites.sizes.most_common(1)[0][0]), units, account)
        several = len({location for location, _ in keys}) > 1
        for location, direction in keys:
            label = "_".join(filter(None, (name, location * several, _DIRECTIONS[direction])))
            yield from _periods(sites, (location, direction), label, scale, account)


def _periods(
    sites: Groups, key: Key, name: str, scale: float, account: Account
) -> Iterator[Recording]:
    (location, direction), sample = key, sites.sample(key)
    in_seconds = not _frames_follow_time(sample) and _frames_follow_time(
        sample.with_columns(_TO_MS)
    )
    millis = _TO_MS if in_seconds else _TIME
    sample = sample.with_columns(millis)
    site = site_of(location, sample.select(_TIME.median()).item())
    time, period = _clock(sample, account)
    with Groups(account.file) as periods:
        for chunk in sites.take(key):
            rows = chunk.with_columns(millis).with_columns(
                assembly.stamps(time, 1e-3), period=period
            )
            rows = assembly.keep(rows, pl.col("stamp").is_not_null(), account, assembly.UNTIMED)
            periods.add(_in_road_frame(rows, scale, direction == _SOUTH), ("period",))
        for number, offset in enumerate(offsets := sorted(periods.sizes), 1):
            rows = assembly.in_frames(pl.concat(periods.take(offset)), account)
            if len(rows):
                road, note = road_of(rows, site, urban=bool(direction))
                label = f"{name}_period{number}" if len(offsets) > 1 else name
                rows = _spacing_of_unseen_leaders(rows, scale, account)
                made = assembly.recording(label, rows, road, account)
                yield replace(made, notes=(note,) if note else ())


def _compact(chunk: pl.DataFrame, account: Account) -> pl.DataFrame:
    if "Global_Time" not in chunk and "Frame_ID" not in chunk:
        raise InputError(f"{account.file}: no column Global_Time or Frame_ID")
    absent = (item for item in COLUMNS if item.name not in chunk)
    chunk = chunk.drop(LINE, strict=False).with_columns(
        pl.lit(None, pl.String if item.kind is str else pl.Float64).alias(item.name)
        for item in absent
    )
    chunk = chunk.with_columns(
        pl.col("Location").fill_null("").str.to_lowercase(),
        pl.col("Direction").cast(pl.Int16, strict=False).fill_null(0),
        pl.col("v_Class", "Lane_ID").cast(pl.Int16, strict=False),
        pl.col("Frame_ID", "Preceding").cast(pl.Int64, strict=False),
    )
    timed = _TIME.is_not_null() | _FRAME.is_not_null()
    chunk = assembly.keep(chunk, timed & _VEHICLE.is_not_null(), account, assembly.UNTIMED)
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
    instants = sample.n_unique(["Vehicle_ID", "Global_Time"])
    states = sample.n_unique(["Vehicle_ID", "Global_Time", "Frame_ID", "Local_Y"])
    return instants < 0.8 * states and sample.select((_TIME % 1000 == 0).all()).item()


def _frames_follow_time(sample: pl.DataFrame) -> bool:
    """A resampled table has renumbered frames, so each row of a track has its own offset."""
    offsets = sample.select(_VEHICLE, _OFFSET).drop_nulls()
    distinct = offsets["Global_Time"].n_unique()
    return (
        distinct == 1
        or offsets.n_unique() < 0.8 * len(offsets)
        or 0 < distinct < len(offsets) / 1000
    )


def _in_road_frame(rows: pl.DataFrame, scale: float, southbound: bool) -> pl.DataFrame:
    sign = -scale if southbound else scale
    length, width, spacing = (
        pl.when(pl.col(name) > 0).then(pl.col(name) * scale)
        for name in ("v_Length", "v_Width", "Space_Headway")
    )
    return rows.select(
        "stamp",
        "period",
        "Preceding",
        "kind",
        id=_VEHICLE,
        s=pl.col("Local_Y") * sign - length.fill_null(_USUAL_LENGTH) / 2,
        d=pl.col("Local_X") * -sign,
        length=length,
        width=width,
        speed=pl.col("v_Vel") * scale,
        spacing=spacing,
        lane="Lane_ID",
    )


def _spacing_of_unseen_leaders(rows: pl.DataFrame, scale: float, account: Account) -> pl.DataFrame:
    if rows["Preceding"].is_null().all():
        return rows
    # Rows are in order of frame and id, so one number for both can be searched for.
    low, high = rows.select(low=pl.col("id").min(), high=pl.col("id").max()).row(0)
    frame = pl.col("stamp").rle_id().cast(pl.Int64) * (high - low + 1)
    present, sought = rows.select(frame + pl.col("id"), sought=frame + pl.col("Preceding"))
    found = present.to_numpy().searchsorted(sought.fill_null(0).to_numpy()).clip(max=len(rows) - 1)
    seen = (present[found] == sought) & rows["Preceding"].is_between(low, high)
    front = rows.select(pl.col("s") + pl.col("length").fill_null(_USUAL_LENGTH) / 2).to_series()
    ratio = ((front[found] - front) / rows["spacing"]).filter(seen).to_frame().median().item()
    # People convert only the columns that they use, which no size or lane need show.
    misread = FOOT if scale == FOOT else 1 / FOOT  # the factor on a column in the other unit
    if ratio and 0.9 < ratio / misread < 1.1:
        raise InputError(
            f"{account.file}: Local_Y is in {'metres' if scale == FOOT else 'feet'}, unlike "
            "Space_Headway; use one unit, or give each column's with --columns"
        )
    if ratio and 0.9 < ratio * misread < 1.1:
        account.note(f"Space_Headway is read in {'metres' if scale == FOOT else 'feet'}")
        rows = rows.with_columns(pl.col("spacing") / misread)
    return rows.with_columns(spacing=pl.when(~seen.fill_null(False)).then("spacing"))
