"""The one check of units: is the motion in a table physically possible?"""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.core.units import FOOT, SPEED_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.roads import LANE_WIDTH, WIDTH_LIMITS
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.sizes import CAR_LENGTH

STRETCH = 16  # samples, over which a vehicle's travel stands out from the noise in its position
MOVED = 3.0  # m in a stretch
FASTEST = 70.0  # m/s, of the usual vehicle
MAX_SLANT = 0.2  # m across the road per metre along it; a lane change has half that
SIZES = {"width": (0.5, 4.0), "length": (1.5, 30.0)}  # m, of the usual vehicle that moves
CAR_SIZES = {"width": (1.0, 4.0), "length": (2.0, 12.0)}
CROWDED = 0.07  # of rows leave no room: up to 0.03 in real scenes, 0.1 or more if read too short
SAMPLE_ROWS = 50_000
# No NGSIM site is this long in metres, and hardly anyone there is this fast in m/s.
BEYOND_METRES = {"s": 800.0, "speed": 45.0}

STAMP = pl.col("stamp")
STEP = pl.when(pl.col("id").diff() == 0).then(STAMP.diff())  # in rows that are in track order
_TIME_TOO = "; check the units of time, position and speed"
_MIX_UPS = {
    f", as when speeds in {one} are taken for {other}": SPEED_UNITS[one] / SPEED_UNITS[other]
    for one, other in permutations(("km/h", "mph", "ft/s", "m/s"), 2)
}
_FRONT = pl.col("s") + pl.col("length").fill_null(CAR_LENGTH) / 2


class Pieces(NamedTuple):
    """Short pieces of the vehicles' tracks, none across a hole. NaN where nothing is given."""

    ids: Ints
    lane: Floats  # this, s and d are those at the start
    s: Floats
    d: Floats
    travel: Floats  # along s
    drift: Floats  # across, without a sign
    on_map: Floats  # by NGSIM's Global_X and Global_Y
    speed: Floats  # the mean
    backs: Floats  # share of the steps that go back
    samples: Ints
    seconds: Floats


def stretches(rows: pl.DataFrame) -> Pieces:
    """`rows` are in track order. In NumPy: a query costs more than a small recording's rows."""
    s = rows["s"].to_numpy()
    placed = np.flatnonzero(np.isfinite(s) & (rows["kind"].to_numpy() != Kind.OBSTACLE))
    ids, stamps, speed = (rows[name].to_numpy()[placed] for name in ("id", "stamp", "speed"))
    steps, same = np.diff(stamps), np.diff(ids) == 0
    begins = np.ones(len(placed) + 1, np.bool_)
    begins[1:-1] = ~same | (steps > 3 * (np.median(steps[same]) if same.any() else 0))
    begins[::STRETCH] = True
    bounds = np.flatnonzero(begins)
    several = np.diff(bounds) > 1
    first, last = bounds[:-1][several], bounds[1:][several] - 1

    def at(name: str, k: Ints) -> Floats:
        found = rows[name].to_numpy()[placed[k]] if name in rows else k * np.nan
        return np.asarray(found, np.float64)

    def total(values: Floats | Flags) -> Floats:
        return np.add.reduceat(values, bounds[:-1], dtype=np.float64)[several]

    backs = (np.diff(s[placed], prepend=0) < 0) & ~begins[:-1]
    with np.errstate(invalid="ignore", over="ignore"):
        by = {name: at(name, last) - at(name, first) for name in ("s", "d", "east", "north")}
        known = ~np.isnan(speed)
        mean_speed = total(np.where(known, speed, 0)) / total(known)
    return Pieces(
        *(ids[first], at("lane", first), at("s", first), at("d", first)),
        *(by["s"], np.abs(by["d"]), np.hypot(by["east"], by["north"]), mean_speed),
        *(total(backs) / (last - first), last - first + 1, (stamps[last] - stamps[first]) / SECOND),
    )


def check(rows: pl.DataFrame, pieces: Pieces, feet_assumed: bool, account: Account) -> None:
    """With `feet_assumed` nobody has stated the unit, so what is merely unlikely counts too."""
    frames = rows.filter(rows["stamp"].hash() % (len(rows) // SAMPLE_ROWS + 1) == 0)
    with np.errstate(all="ignore"):  # what is not a number is no evidence
        fault = next(_impossible(frames, pieces, feet_assumed), "")
    if fault:
        raise InputError(f"{account.file}: {fault}")
    if feet_assumed and (fault := _metres_along(frames, pieces, account)):
        raise InputError(
            f"{account.file}: read in feet, {fault}, so Local_Y or Space_Headway is in metres; "
            "use one unit, or give each column's with --columns, or insist with --units feet"
        )


def _impossible(rows: pl.DataFrame, pieces: Pieces, feet_assumed: bool) -> Iterator[str]:
    units, travel = "; check the units, or give each column's with --columns", abs(pieces.travel)
    moving = travel + np.nan_to_num(pieces.drift) > MOVED
    # NGSIM, which says whether it is a street, is measured along its road; but cars turn there.
    if "street" not in rows and _usual((pieces.drift / travel)[moving]) > MAX_SLANT:
        yield "the road does not run along x or s; give a reference line or a map"
    expected = np.abs(pieces.speed) * pieces.seconds
    telling = (pieces.samples >= STRETCH / 2) | (pieces.seconds >= 1)
    ratios = (travel / expected)[telling & (np.maximum(travel, expected) > MOVED)]
    # km/h is 10 % from ft/s, as a biased sensor can be; NGSIM's speeds come from its positions.
    limit = 1.07 if feet_assumed and len(ratios) >= 20 else 4 / 3
    off = max((ratios > limit).sum(), (ratios < 1 / limit).sum())
    if len(ratios) >= 3 and off > 0.7 * len(ratios):
        factor = np.median(ratios)
        like = next((text for text, x in _MIX_UPS.items() if abs(factor / x - 1) < 0.03), "")
        like = like or ", as if they were relative to a moving ego" * bool(factor < 0.25)
        yield f"positions change {factor:.3g} times as fast as the speeds say{like}{_TIME_TOO}"
    if _usual(pieces.speed[pieces.travel > MOVED]) < 0:
        yield "speeds are negative where positions grow; negate one of them"
    if (rate := _usual((travel / pieces.seconds)[moving])) > FASTEST:
        yield f"vehicles move at {rate:.0f} m/s{_TIME_TOO}"
    cars, moves = rows["kind"].to_numpy() == Kind.CAR, rows["way"].to_numpy() != 0
    for limits, which in (SIZES, moves), (CAR_SIZES, cars):
        for name, (low, high) in limits.items():
            sizes = rows[name].to_numpy()[which]
            if (size := _usual(sizes[sizes > 0], 1)) and not low <= size <= high:
                yield f"the usual vehicle's {name} is {size:.1f} m{units}"
    if (pitch := _lane_pitch(pieces)) and not WIDTH_LIMITS[0] <= pitch <= WIDTH_LIMITS[1]:
        yield f"neighbouring lanes are {pitch:.1f} m apart{units}"
    if "leader" in rows:
        pairs = rows.join(rows.select("stamp", leader="id", ahead=_FRONT), ["stamp", "leader"])
        ratio = _usual(pairs.select((pl.col("ahead") - _FRONT).abs() / pl.col("spacing")))
        if ratio and not 0.5 < ratio < 2:
            yield f"leaders are {ratio:.2g} times as far ahead as Space_Headway says{units}"


def _usual(values: Floats | pl.DataFrame, least: int = 3) -> float:
    """The median of so many numbers or more; else 0."""
    numbers = np.asarray(values, np.float64)
    numbers = numbers[~np.isnan(numbers)]
    return float(np.median(numbers)) if len(numbers) >= least else 0.0


def _lane_pitch(pieces: Pieces) -> float:
    """Between vehicles that keep their lanes, where they pass the same place."""
    if len(np.unique(pieces.lane)) < 2:
        return 0.0
    lane, place = pl.col("lane"), pl.col("place")
    keepers = pl.DataFrame(pieces._asdict(), nan_to_null=True)
    keepers = keepers.filter(lane.n_unique().over("ids") == 1).drop_nulls(["lane", "d"])
    lines = keepers.group_by(lane, place=pl.col("s") // 30).agg(pl.col("d").median())
    beside = pl.when((lane.diff() == 1) & (place.diff() == 0)).then(pl.col("d").diff().abs())
    return _usual(lines.sort(place, lane).select(beside))


def _metres_along(rows: pl.DataFrame, pieces: Pieces, account: Account) -> str:
    """Metres taken for feet shorten every distance along the road, and the speeds with them."""
    on_map, travel = pieces.on_map * FOOT, np.abs(pieces.travel)
    along = (on_map > MOVED) & (pieces.drift < travel)
    ratio = _usual(travel[along] / on_map[along])
    if ratio and abs(ratio / FOOT - 1) < 0.1:
        return "vehicles travel 0.3 times as far as Global_X and Global_Y say"
    strip, speed = pl.col("d") // LANE_WIDTH, pl.col("speed").fill_null(0)
    length = pl.col("length").fill_null(CAR_LENGTH)
    in_line = (STAMP.diff(-1) == 0) & (strip.diff(-1) == 0) & (pl.col("d").diff(-1).abs() < 1.2)
    spacing = pl.coalesce("spacing", pl.when(in_line).then(-_FRONT.diff(-1)))
    # Nobody stays closer than 0.3 s; but fast traffic is surely in feet, so only overlap counts.
    room = spacing - 0.3 * speed * (speed.quantile(0.98) < BEYOND_METRES["speed"] * FOOT)
    leader = pl.when(in_line).then(length.shift(-1)).otherwise(length.median())
    found = rows.sort(STAMP, strip, "s").select(
        crowded=(room < leader).mean(),
        if_metres=(room / FOOT < leader).mean(),
        squeezed=pl.col("id").filter(room < leader).n_unique(),
        idle=(spacing > 10 + 1.5 * speed).fill_null(True).mean(),  # more room than the speed needs
        on_motorway=pl.col("id").filter(~pl.col("street")).n_unique(),
        far=pl.any_horizontal(pl.col(n).abs().max() > x * FOOT for n, x in BEYOND_METRES.items()),
    )
    crowded, if_metres, squeezed, idle, on_motorway, far = found.row(0)
    if squeezed >= 3 and crowded > max(CROWDED, 3 * if_metres):
        return f"{crowded:.0%} of rows overlap or all but touch the vehicle ahead"
    if not far and not (ratio and abs(ratio - 1) < 0.1):
        if on_motorway >= 5 and idle > 0.5:
            return "traffic crawls along an open motorway"
        account.note("Local_Y is taken to be in feet, which nothing in the table confirms")
    return ""
