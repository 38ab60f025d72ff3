"""A table's vehicles on a Lanelet2 map, where each carriageway is followed with one of them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.formats.directions import WAY
from drivestyle_ros.io.formats.physics import MOVED
from drivestyle_ros.io.formats.plane import Chords, chords, projected
from drivestyle_ros.io.maps.course import whole_line
from drivestyle_ros.io.maps.follower import MapFollower
from drivestyle_ros.io.maps.network import Network
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import CAR_WIDTH

REACH = 10_000.0  # m; unlike a sensor, a table sees the whole road
MAX_ROADS = 100
NEARBY = 12.0  # m from the lanes, within which a body is in their recording
SHARE = 0.25  # of a track; who drives so much of it on one carriageway needs no other


class Drive(NamedTuple):
    rows: pl.DataFrame  # in the road frame, with the metres that each is `outside` the lanes
    road: Road  # the usual one
    roads: tuple[tuple[int, Road], ...]  # as in `Recording`
    line: ReferenceLine | None


def carriageways(
    rows: pl.DataFrame,
    network: Network,
    wanted: int,
    check: Callable[[pl.DataFrame], pl.DataFrame],
    file: str,
) -> Iterator[tuple[int, Drive]]:
    """An ego and its drive for each, until every vehicle has driven along one.

    `check` takes the rows in the road frame, and adds the way that each vehicle moves.
    """
    moves, outside = chords(rows, MOVED), pl.col("outside")
    waiting = [wanted] * (wanted in rows["id"]) + _egos_by_merit(rows, moves, network)
    for count in range(MAX_ROADS):
        if not waiting and count:
            return
        if not (drive := _drive(ego := waiting[0], rows, moves, network) if waiting else None):
            if count:
                del waiting[0]
                continue
            x, y = rows.select(pl.col("s", "d").median()).row(0)
            raise InputError(
                f"{file}: {'the ego does not drive' if waiting else 'nobody drives'} in a lane of "
                f"the map. The tracks are near x, y = {x or 0:.0f}, {y or 0:.0f}; {network.where}"
            )
        near = check(drive.rows.filter((outside < NEARBY).fill_null(True) | (pl.col("id") == ego)))
        touches = (outside < pl.col("width").fill_null(CAR_WIDTH) / 2).any().over("id")
        near = near.filter(outside.is_not_null().any().over("id"), (WAY >= 0) | touches)
        along = near.filter(WAY > 0, outside < 0).group_by("id").len("on")
        shares = along.join(rows.group_by("id").len(), "id")
        served = {ego, *shares.filter(pl.col("on") > SHARE * pl.col("len"))["id"]}
        waiting = [vehicle for vehicle in waiting if vehicle not in served]
        yield ego, drive._replace(rows=near)


def _egos_by_merit(rows: pl.DataFrame, moves: Chords, network: Network) -> list[int]:
    """The vehicles that drive on the map: first the cars, by their metres times the lanes."""
    some = moves.sample()
    found = network.near(some.middle.real, some.middle.imag, np.angle(some.step))
    lanes = np.array([len(item.abreast) for item in network.lanelets])
    worth = np.where(found.outside < 0, lanes[found.lanelet], 0).max(axis=1) * np.abs(some.step)
    vehicles = pl.DataFrame({"id": some.ids, "worth": worth}).group_by("id")
    cars = rows.filter(pl.col("kind") <= Kind.CAR)["id"].unique().implode()
    totals = vehicles.agg(pl.col("worth").sum(), on_map=(pl.col("worth") > 0).mean() > 0.5)
    ranked = totals.filter("on_map").sort(~pl.col("id").is_in(cars), -pl.col("worth"), "id")
    return ranked["id"].to_list()


def _drive(ego: int, rows: pl.DataFrame, moves: Chords, network: Network) -> Drive | None:
    """None if the ego is never in a lane. Each row is put on the line of its time."""
    own = rows.filter(pl.col("id") == ego).drop_nulls(["s", "d"])
    stamps, x, y = (own[name].to_numpy() for name in ("stamp", "s", "d"))
    heading, speed = np.full(len(own), np.nan), np.zeros(len(own))
    if (mine := moves.ids == ego).any():
        heading = np.angle(np.interp(stamps, moves.stamps[mine], moves.step[mine]))
        speed = np.interp(
            stamps, moves.stamps[mine], np.abs(moves.step[mine]) / moves.seconds[mine]
        )
    follower, roads, edges = MapFollower(network, REACH), [], []
    laid: dict[ReferenceLine, float] = {}
    since: dict[ReferenceLine, int] = {}
    for k, stamp in enumerate(stamps.tolist()):
        follower.follow(x[k], y[k], heading[k], speed[k])
        roads.append((stamp, road := follower.road))
        if (line := follower.line) and road.lanes:
            laid.setdefault(line, follower.s)
            since.setdefault(line, stamp)
            edges.append((follower.s, road.boundaries[0], road.boundaries[-1]))
    if not edges:
        return None
    found, points = np.zeros((4, len(rows))), rows.select("s", "d").to_numpy()
    period = np.searchsorted(list(since.values())[1:], rows["stamp"].to_numpy(), "right")
    for k, line in enumerate(since):
        found[:, period == k] = line.to_road(*points[period == k].T)
    at, left, right = np.array(sorted(edges)).T
    s, d = found[:2]
    outside = np.maximum(d - np.interp(s, at, left), np.interp(s, at, right) - d)
    placed = projected(rows, found).with_columns(outside=pl.Series(outside, nan_to_null=True))
    usual = max((road for _, road in roads), key=lambda road: road.lanes)
    changes = [item for k, item in enumerate(roads) if not k or item[1] != roads[k - 1][1]]
    return Drive(placed, usual, (*changes, (roads[-1][0] + 1, usual)), whole_line(laid))
