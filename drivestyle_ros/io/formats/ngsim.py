"""NGSIM trajectory tables: 18 or 24 columns, the portal's 25, or a selection of them."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.core.units import FOOT
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats import lanes
from drivestyle_ros.io.formats.assembly import UNTIMED, Assembler, groups
from drivestyle_ros.io.formats.mapping import LENGTHS, ColumnMapping
from drivestyle_ros.io.formats.physics import BEYOND_METRES, SAMPLE_ROWS
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import LANE_WIDTH
from drivestyle_ros.io.tables.header import Column, plain_name
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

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
_column = partial(Column, required=False, renamed=True)
COLUMNS = (
    _column("vehicle_id", ("Vehicle_ID", "Veh_ID"), int, required=True),
    _column("s", ("Local_Y",), required=True),
    _column("d", ("Local_X",)),
    _column("frame", ("Frame_ID",)),
    _column("time", ("Global_Time", "Epoch_ms")),
    _column("length", ("v_Length", "Vehicle_Length", "Veh_Len")),
    _column("width", ("v_Width", "Vehicle_Width", "Veh_Wid")),
    _column("kind", ("v_Class", "Vehicle_Class", "Veh_Class", "Vehicle_Class_ID"), int),
    _column("speed", ("v_Vel", "Vehicle_Velocity", "Veh_Velocity", "Mean_Speed")),
    _column("lane", ("Lane_ID", "Lane_Identification", "Lane_Num"), int),
    _column("leader", ("Preceding", "Preceeding", "Preceding_Vehicle"), int),
    _column("spacing", ("Space_Headway", "Space_Hdwy", "Spacing")),
    _column("direction", ("Direction",), int),
    _column("location", ("Location",), str),
    _column("east", ("Global_X",), lenient=True),
    _column("north", ("Global_Y",), lenient=True),
)
_KINDS = {"1": "motorcycle", "2": "car", "3": "truck"}
_DIRECTIONS = {0: "", 2: "north", 4: "south"}  # 1 and 3 are the cross streets
_FRAME_MS, _DAY_MS, _CALIFORNIA_MS = 100, 86_400_000, -7 * 3_600_000
_TIME, _FRAME, _LANE = pl.col("time"), pl.col("frame"), pl.col("lane")
_OFFSET = _TIME - _FRAME_MS * _FRAME  # constant within a period


class _Site(NamedTuple):
    day: int  # of the recording, since 1970
    main_lanes: int
    side_lanes: tuple[LaneType, ...]
    surveyed: tuple[float, ...] = ()  # Local_X of the lines in CommonRoad's map, ft


_SITES = {
    "us101": _Site(
        12949, 5, (LaneType.AUXILIARY, LaneType.RAMP), (0, 11.5, 22.6, 33.4, 44.4, 56.4, 67.5, 80)
    ),
    "i80": _Site(12886, 6, (LaneType.RAMP,)),
}


def read_ngsim(rows: pl.DataFrame, name: str, units: str, into: Assembler) -> Iterator[Recording]:
    """A recording for each site, direction and period. `rows` have `COLUMNS`."""
    account = into.account
    if "time" not in rows and "frame" not in rows:
        raise InputError(f"{account.file}: no column Global_Time or Frame_ID")
    absent = (item.name for item in COLUMNS if item.name not in (*rows.columns, "d", "leader"))
    rows = (
        rows.with_columns(pl.lit(None, pl.Int8).alias(key) for key in absent)
        .with_columns(
            pl.col("time", "frame", "speed").cast(pl.Float64),
            pl.col("east", "north").cast(pl.Float32),
            pl.col("kind", "direction").cast(pl.Int16, strict=False),
            *(
                pl.when(pl.col(key) > 0).then(key).cast(float)
                for key in ("length", "width", "spacing")
            ),
            pl.when(_LANE.is_between(1, 10))
            .then(_LANE)
            .cast(pl.Int8),  # junctions are 0, turning bays 11 and up
            pl.col("location").cast(pl.String).str.to_lowercase(),
        )
        .drop("line", strict=False)
    )
    timed = pl.col("vehicle_id").is_not_null() & pl.coalesce(_TIME, _FRAME).is_not_null()
    rows = account.keep(rows, timed, UNTIMED)
    along = pl.col("direction").fill_null(0).is_in(list(_DIRECTIONS))
    if not len(rows := account.keep(rows, along, "on a cross street")):
        return
    feet = (_unit(rows, account) if units == "auto" else units) == "feet"
    in_feet = {**dict.fromkeys(LENGTHS, "ft"), "speed": "ft/s"} if feet else {}
    mapping = ColumnMapping({}, {"time": "ms", **in_feet}, _KINDS, 0, "front", "right")
    several = rows["location"].n_unique() > 1
    for (location, direction), site_rows in groups(rows, account.file, location="", direction=0):
        title = "_".join(filter(None, (name, location * several, _DIRECTIONS[direction])))
        turned = pl.col("^(s|d)$") * (-1 if _DIRECTIONS[direction] == "south" else 1)
        site_rows, filmed = _with_clock(
            site_rows.with_columns(turned, street=bool(direction)), account
        )
        site = next((item for item in _SITES.values() if item.day == filmed), None)
        road = partial(_road, _SITES.get(plain_name(location), site), bool(direction))
        periods = site_rows["period"].n_unique() > 1
        for number, (_, part) in enumerate(groups(site_rows, account.file, period=0), 1):
            label = f"{title}_period{number}" if periods else title
            yield from into.recordings(label, part, mapping, road, feet and units == "auto")


def _unit(rows: pl.DataFrame, account: Account) -> str:
    """One for all lengths, from the first sign that the table has. The check then tests it."""
    rows, kind = rows.gather_every(len(rows) // SAMPLE_ROWS + 1), pl.col("kind")
    across = pl.col("d").abs() if "d" in rows else pl.lit(None, pl.Float64)
    far = [pl.col(key).abs().max() > limit for key, limit in BEYOND_METRES.items()]
    feet = rows.select(
        pl.coalesce(
            pl.col("width").filter(kind.ne_missing(1)).median() > 3.3,
            pl.col("length").filter(kind.ne_missing(1) & kind.ne_missing(3)).median() > 8,
            (across / (_LANE - 0.5)).median() > 6.5,
            pl.when(pl.any_horizontal(*far, across.max() > 35)).then(True),
        )
    ).item()
    if feet is None:
        raise InputError(
            f"{account.file}: the positions are small for NGSIM's feet and may be metres; "
            "say which with --units metres or --units feet"
        )
    if not feet:
        account.note("read in metres, not NGSIM's feet, as its sizes or lanes show")
    return "feet" if feet else "metres"


def _with_clock(rows: pl.DataFrame, account: Account) -> tuple[pl.DataFrame, int]:
    """`time` in milliseconds and what tells the `period`; and the day of filming."""
    in_ms = (_TIME * 1000).round()  # for those who converted to SI units
    some = rows.head(SAMPLE_ROWS)
    if not _frames_follow_time(some) and _frames_follow_time(some.with_columns(in_ms)):
        rows, some = rows.with_columns(in_ms), some.with_columns(in_ms)
    day = int(some.select(_TIME.median().fill_null(0) + _CALIFORNIA_MS).item() // _DAY_MS)
    instants = some.n_unique(["vehicle_id", "time"])
    rounded = instants < 0.8 * some.n_unique(["vehicle_id", "time", "frame", "s"])
    if not some["time"].count() or (rounded and (some["time"] % 1000 == 0).all()):
        if not some["frame"].count():
            raise InputError(
                f"{account.file}: Global_Time is destroyed (rounded to the likes of 1.11885E+12, "
                "as spreadsheets do) and there is no Frame_ID; export the original data again"
            )
        account.note("Global_Time is missing or rounded: Frame_ID is used, and gives one period")
        return rows.with_columns(time=_FRAME * _FRAME_MS, period=0), day
    rows = rows.with_columns(period=_OFFSET if _frames_follow_time(some) else 0)
    return account.keep(rows, pl.col("period").is_not_null(), UNTIMED), day


def _frames_follow_time(rows: pl.DataFrame) -> bool:
    """A resampled table has renumbered frames, so each row of a track has its own offset."""
    offsets = rows.select("vehicle_id", _OFFSET).drop_nulls()
    distinct, count = offsets["time"].n_unique(), len(offsets)
    return distinct == 1 or offsets.n_unique() < 0.8 * count or 0 < distinct < count / 1000


def _road(site: _Site | None, street: bool, rows: pl.DataFrame) -> lanes.Fit:
    """Known lines are preferred to fitted ones, since they do not move when a file is cut."""
    some = lanes.sample(rows)
    d, lane = some["d"].to_numpy(), some["lane"].to_numpy()
    last = int(lane.max()) if len(lane) else 7
    main = site.main_lanes if site else min(last, 5)  # elsewhere a sixth lane may well be a ramp
    side = site.side_lanes if site else (LaneType.UNKNOWN,) * (last - main)
    types = (*lanes.in_use(set(lane.tolist()), main), *side)
    edges, note = lanes.nominal(len(types)), ""

    def agreement(lines: np.ndarray[tuple[int, ...], np.dtype[np.float64]]) -> float:
        return float(np.mean((np.searchsorted(-lines, -d) == lane)[lane <= main]))

    straight = lane <= main + 1  # the ramps beyond curve across the lane beside them
    fitted = np.array(lanes.fit_boundaries(d[straight], lane[straight], len(types)))
    surveyed = 0.0 - FOOT * np.array(site.surveyed if site else ())
    if not (lane <= main).any():
        note = "no Lane_ID of a main lane, so no change is permitted without a road file"
    elif agreement(surveyed) >= max(agreement(edges), 0.97):
        edges = surveyed
    elif agreement(fitted) < 0.9:
        rows, note = _straightened(rows, some), "the lanes bend, so d is measured from Lane_ID's"
    elif np.abs(fitted - edges)[: main + 1].max() > 0.5 or agreement(edges) < 0.9:
        edges, note = fitted, "lane boundaries are fitted to Lane_ID; a road file fixes them"
    kind = RoadType.URBAN if street else RoadType.MOTORWAY
    return lanes.Fit(Road(tuple(edges.tolist()), types, road_type=kind), rows, note)


def _straightened(rows: pl.DataFrame, some: pl.DataFrame) -> pl.DataFrame:
    """Local_X is measured from a straight line, which a street's lanes wander away from."""
    centre, reach = (0.5 - _LANE) * LANE_WIDTH, 0.45 * LANE_WIDTH
    bends = some.group_by(place=pl.col("s") // 10).agg(
        pl.col("s").median(), (pl.col("d") - centre).median()
    )
    bends = bends.drop_nulls().sort("s")
    d = pl.col("d") - np.interp(rows["s"].to_numpy(), bends["s"].to_numpy(), bends["d"].to_numpy())
    return rows.with_columns(d=pl.coalesce(centre + (d - centre).clip(-reach, reach), d))
