"""What the motion in a table shows: wrong units, oncoming vehicles and unaligned stamps.

Each function takes rows in stamp order, or their `stretches`.
"""

import math
from itertools import permutations

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.units import SPEED_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic.frames import SECOND, Kind

STRETCH = 16  # samples, over which a vehicle's travel stands out from the noise in its position
MOVED = 3.0  # m in a stretch
FASTEST = 70.0  # m/s, of the usual vehicle
MAX_SLANT = 0.2  # m across the road per metre along it; a lane change has half that
LARGEST = {"width": 4.0, "length": 30.0}  # m, of the usual vehicle

# How much faster positions change than speeds say, if one unit of speed is taken for another.
_MIX_UPS = {
    f"speeds in {one} are taken for {other}": SPEED_UNITS[one] / SPEED_UNITS[other]
    for one, other in permutations(("km/h", "mph", "ft/s", "m/s"), 2)
}
_NEAR = 0.03  # to the ratio of a mix-up; that of real tracks is within 0.005 of 1
_BIAS, _PLENTY = 0.2, 20
_STAMP = pl.col("stamp")
_STEP = pl.when(pl.col("id").diff() == 0).then(_STAMP.diff())  # needs rows in track order


def check_units(rows: pl.DataFrame, pieces: pl.DataFrame, file: str, feet_assumed: bool) -> None:
    """A wrong unit of time, position or speed shows as a quarrel between them."""
    travel, seconds = pl.col("travel").abs(), pl.col("seconds")
    expected = pl.col("speed").abs() * seconds
    moving = pieces.filter(pl.max_horizontal(travel, expected) > MOVED)
    rates = (travel / expected).drop_nulls().drop_nans()
    # Stretches picked by speed alone are not lengthened by noise, and tell mph from km/h.
    sure = moving.filter(expected > MOVED).select(rates).to_series().to_numpy()
    every = moving.select(rates).to_series().to_numpy()
    mix_up = _mix_up(sure, feet_assumed)
    for ratios, enough, limit in ((sure, 10, 1.33), (every, 3, 1.8)):
        if mix_up or (len(ratios) >= enough and not 1 / limit < np.median(ratios) < limit):
            raise InputError(
                f"{file}: positions change {np.median(ratios):.4g} times as fast as the speeds say"
                f"{mix_up}; check the units of time, position and speed, and that a curved road "
                "has a reference line"
            )
    forward = moving.filter(pl.col("travel") > MOVED)["speed"].drop_nulls()
    if len(forward) >= 3 and 2 * (forward < 0).sum() > len(forward):
        raise InputError(f"{file}: speeds are negative where positions grow; negate one of them")
    if len(moving) >= 3 and (rate := moving.select((travel / seconds).median()).item()) > FASTEST:
        raise InputError(
            f"{file}: vehicles move at {rate:.0f} m/s; check the units of time and position"
        )
    for name, largest in LARGEST.items():
        size = rows.select(pl.col(name).filter(pl.col("kind") != Kind.OBSTACLE).median()).item()
        if size and size > largest:
            raise InputError(f"{file}: the usual vehicle's {name} is {size:.1f} m; check the units")


def _mix_up(ratios: Floats, feet_assumed: bool) -> str:
    """The ratio must both fit and stand out from noise."""
    if len(ratios) < 3:
        return ""
    low, ratio, high = np.quantile(ratios, (0.25, 0.5, 0.75), method="nearest")
    # About four standard errors of a median, and more where few stretches show the spread.
    noise = (high - low) / math.sqrt(len(ratios)) * (4 + 30 / len(ratios))
    # km/h and ft/s are only 10 % apart, which a biased sensor or a few noisy tracks can be too.
    if abs(ratio - 1) < _BIAS and not (feet_assumed and len(ratios) >= _PLENTY):
        return ""
    fitting = (text for text, factor in _MIX_UPS.items() if abs(ratio / factor - 1) < _NEAR)
    return next((f", as when {text}" for text in fitting if abs(ratio - 1) > noise), "")


def check_straight(rows: pl.DataFrame, file: str) -> None:
    """Map coordinates taken for the road frame would put every vehicle in the wrong lane."""
    travel, drift = pl.col("travel").abs(), pl.col("drift").abs()
    moving = stretches(rows).filter(travel + drift > MOVED)
    if len(moving) >= 3 and moving.select((drift / travel).median() > MAX_SLANT).item():
        raise InputError(f"{file}: the road does not run along x or s; give a reference line")


def oncoming_ids(pieces: pl.DataFrame) -> list[int]:
    """One step back could be a tracker's slip, so most of a vehicle's travel must go back."""
    moving = pieces.filter(pl.col("travel").abs() > MOVED)
    votes = moving.group_by("id").agg(back=(pl.col("travel") < 0).mean(), count=pl.len())
    return votes.filter(pl.col("back") > 0.75, pl.col("count") > 1)["id"].to_list()


def shared_instants(rows: pl.DataFrame) -> tuple[int, int] | None:
    """An instant and a period for frames, if the vehicles are not sampled together."""
    frames = _STAMP.rank("dense").cast(pl.Int64).diff()
    tracks = rows.select("stamp", "id").sort("id", maintain_order=True)
    steps = tracks.select(step=_STEP, skips=frames > 1).drop_nulls()
    usual = steps.select(pl.col("step").median()).item()
    regular = steps.filter(pl.col("step") < 1.5 * (usual or 0))
    if regular["skips"].sum() <= 0.05 * len(regular):
        return None
    period = round(SECOND / float(f"{SECOND / usual:.2g}"))
    # Jittered stamps would fall now before and now after an instant in their midst.
    jittered = regular["step"].n_unique() > 1
    return rows["stamp"][0] + jittered * period // 2, period


def carried_forward(rows: pl.DataFrame, instant: int, period: int) -> pl.DataFrame:
    """Each sample at the next shared instant, which needs nothing later. In track order."""
    wait = (instant - _STAMP) % period
    rate = pl.when(_STEP.lt(1.5 * period)).then(pl.col("s").diff() / _STEP * SECOND)
    return rows.sort("id", maintain_order=True).with_columns(
        s=pl.col("s") + pl.coalesce("speed", rate, 0.0) * wait / SECOND, stamp=_STAMP + wait
    )


def stretches(rows: pl.DataFrame) -> pl.DataFrame:
    """Short pieces of the vehicles' tracks, none across a hole."""
    placed = (pl.col("kind") != Kind.OBSTACLE) & pl.col("s").is_finite()
    tracks = rows.select("stamp", "id", "s", "d", "speed", "kind").filter(placed)
    begins = _STEP.gt(3 * _STEP.median()).fill_null(True) | (pl.int_range(pl.len()) % STRETCH == 0)
    pieces = tracks.sort("id", maintain_order=True).with_columns(piece=begins.cum_sum())
    return (
        pieces.group_by("piece")
        .agg(
            pl.col("id").first(),
            pl.col("speed").mean(),
            travel=pl.col("s").last() - pl.col("s").first(),
            drift=pl.col("d").last() - pl.col("d").first(),
            seconds=(_STAMP.last() - _STAMP.first()) / SECOND,
        )
        .filter(pl.col("seconds") > 0)
    )
