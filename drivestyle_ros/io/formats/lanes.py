"""Between a table's lane numbers and its positions across the road."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.roads import LANE_WIDTH, WIDTH_LIMITS
from drivestyle_ros.traffic.road import MAX_LANES, LaneType, Road

NO_ROAD = "no road is known, so no change is permitted; give a road file or lane widths"


class Fit(NamedTuple):
    road: Road
    rows: pl.DataFrame
    note: str = ""


def nominal(lanes: int) -> Floats:
    return 0.0 - LANE_WIDTH * np.arange(lanes + 1, dtype=np.float64)


def in_use(seen: Collection[float], lanes: int) -> tuple[LaneType, ...]:
    """Only a lane that somebody drives in may be entered."""
    return tuple(LaneType.DRIVING if k + 1 in seen else LaneType.UNKNOWN for k in range(lanes))


def sample(rows: pl.DataFrame) -> pl.DataFrame:
    """Of the traffic that shows where the lanes are."""
    some = rows.select("lane", "s", "d", "way").gather_every(len(rows) // 50_000 + 1)
    return some.filter(pl.col("way") >= 0, pl.col("d").is_finite()).drop_nulls("lane")


def at_centres(rows: pl.DataFrame, road: Road | None, account: Account) -> pl.DataFrame:
    """For a table with no d. Lanes past the road's edge have the usual width."""
    if (rows["lane"] < 1).any():
        raise InputError(f"{account.file}: with no d, lanes must count from 1 at the left")
    account.note("no position across the road is given, so vehicles are at their lanes' centres")
    edges = road.edges if road and road.lanes else nominal(0)
    edges = np.append(edges, edges[-1] + nominal(MAX_LANES)[1:])
    centres = dict(enumerate(((edges[:-1] + edges[1:]) / 2).tolist(), 1))
    return rows.with_columns(d=pl.col("lane").replace_strict(centres, default=None))


def mirrored(road: Road, rows: pl.DataFrame) -> Fit | None:
    """The given road for the opposite direction, if that traffic lies on it once turned round."""
    d = rows.filter(pl.col("way") > 0).group_by("id").agg(pl.col("d").median())["d"].drop_nulls()
    seen = set(np.searchsorted(-road.edges, -d.to_numpy()).tolist())
    if not seen <= set(range(1, road.lanes + 1)):
        return None
    types = in_use({lane for lane in seen if road.may_enter(lane)}, road.lanes)
    made = Road(road.boundaries, types, (), road.speed_limit, road.road_type)
    return Fit(made, rows, "the road is the mirror image of the given one")


def laid_on_traffic(road: Road, rows: pl.DataFrame, sign: int) -> Fit:
    """The given lanes, moved across to where the vehicles drive. Where that could be several
    places, the leftmost traffic is in lane 1; so only lanes in use may be entered.
    """
    d = rows.filter(pl.col("way") > 0)["d"].drop_nulls().to_numpy()
    if not len(d) or not road.lanes:
        return Fit(Road(), rows, NO_ROAD)
    d, centres = d[:: len(d) // 1000 + 1], (road.edges[:-1] + road.edges[1:]) / 2
    shifts = np.median(d) - np.arange(road.edges[0], road.edges[-1], -0.05)
    off = np.abs(d[:, None, None] - shifts[:, None] - centres).min(axis=2)
    misfit = (np.minimum(off, LANE_WIDTH / 2) ** 2).mean(axis=0) + 0.002 * shifts
    edges = (road.edges + shifts[misfit.argmin()]).round(3)
    counts = np.bincount(np.searchsorted(-edges, -d), minlength=road.lanes + 2)
    used = np.flatnonzero(counts > 0.01 * len(d))
    seen = {k for k in range(used[0], used[-1] + 1) if road.may_enter(k)}
    ends = road.lane_ends if sign > 0 else ()
    made = Road(
        tuple(edges.tolist()), in_use(seen, road.lanes), ends, road.speed_limit, road.road_type
    )
    return Fit(made, rows, "the given lanes are laid where the vehicles drive")


def fitted_road(rows: pl.DataFrame) -> Fit:
    """Lanes may be numbered from either side, and from any number."""
    if rows["lane"].count() and len(some := sample(rows)):
        centres = some.group_by("lane").agg(pl.col("d").median()).sort("d", "lane")
        order, (leftmost, d) = centres["lane"], centres.row(-1)
        # Numbers that already count from a left edge at d = 0 are kept.
        first = 1 if leftmost >= 1 and abs(d + (leftmost - 0.5) * LANE_WIDTH) < 1e-6 else leftmost
        numbers = (some["lane"] - first).abs().to_numpy() + 1
        lanes, in_order = int(numbers.max()), order.is_sorted() or order.is_sorted(descending=True)
        if in_order and (edges := fit_boundaries(some["d"].to_numpy(), numbers, lanes)):
            road = Road(tuple(edges), in_use(set(numbers.tolist()), lanes))
            return Fit(road, rows, "the lanes come from the lane column")
    return Fit(Road(), rows, NO_ROAD)


def fit_boundaries(d: Floats, lane: Floats, lanes: int) -> list[float]:
    """Boundaries of lanes 1 to `lanes`; none if the numbers do not follow d from left to right."""
    spans = {
        number: np.sort(values)
        for number in range(1, min(lanes, MAX_LANES) + 1)
        if len(values := d[lane == number])
    }
    if not spans or lanes > MAX_LANES:
        return []
    # An unseen lane has the usual width.
    numbers = np.arange(lanes + 2)
    offsets = [np.median(span) + number * LANE_WIDTH for number, span in spans.items()]
    centres = np.interp(numbers, list(spans), offsets) - numbers * LANE_WIDTH
    edges = (centres[:-1] + centres[1:]) / 2
    for number in range(1, lanes):
        if number in spans and number + 1 in spans:
            # The middle of the lines that put the fewest rows on the wrong side.
            lines = edges[number] + np.linspace(-1, 1, 101)
            left, right = spans[number], spans[number + 1]
            wrong = np.searchsorted(left, lines) - np.searchsorted(right, lines)
            edges[number] = np.median(lines[wrong == wrong.min()])
    return edges.round(3).tolist() if (-np.diff(edges) > WIDTH_LIMITS[0]).all() else []
