"""The two directions of a road. Whatever touches a carriageway is in its recording."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.physics import MOVED, Pieces
from drivestyle_ros.io.roads import LANE_WIDTH
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import CAR_WIDTH

WAY = pl.col("way")  # 1 along s, -1 against it, 0 for a body that is not seen to move


def with_ways(rows: pl.DataFrame, pieces: Pieces) -> pl.DataFrame:
    """A step back could be a tracker's slip, so most of a vehicle's travel must go back."""
    back = pieces.travel < 0
    moving = (np.abs(pieces.travel) > MOVED) & (back == (pieces.backs > 0.5))
    ids, counts = np.unique(rows["id"].to_numpy(), return_counts=True)
    vehicle = np.searchsorted(ids, pieces.ids[moving])
    moves, backs = (np.bincount(vehicle, which, len(ids)) for which in (None, back[moving]))
    way = np.repeat(np.where(backs > 0.75 * moves, -1, moves > 0).astype(np.int8), counts)
    speed = rows["speed"].to_numpy()  # which many tables give without a sign
    signed = pl.Series("speed", np.where(way < 0, -np.abs(speed), speed), nan_to_null=True)
    return rows.drop("speed").hstack([pl.Series("way", way), signed])


def carriageways(
    rows: pl.DataFrame, road: Road | None, account: Account
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each direction with its rows, turned so that it runs along s. `road` is that along s."""
    if not (rows["way"].to_numpy() < 0).any():
        yield 1, rows
        return
    d, half = pl.col("d"), pl.col("width").fill_null(CAR_WIDTH) / 2
    bodies = rows.group_by("id").agg(
        WAY.first(), d.median(), left=(d + half).max(), right=(d - half).min()
    )
    stray = WAY.mean().over(d // (LANE_WIDTH / 2)) < -0.6  # one among five that come the other way
    onward = (
        (road.edges[-1], road.edges[0])
        if road and road.lanes
        else _span(bodies, (WAY > 0) & ~stray)
    )
    oncoming = (WAY < 0) & ~d.is_between(*onward).fill_null(True)
    reverse = _span(bodies, oncoming)
    in_reverse = oncoming | _touches(reverse)
    in_onward = (WAY > 0) | _touches(onward) | ~in_reverse
    if count := len(bodies.filter(in_onward, WAY < 0)):
        account.note(f"{count} vehicles move against the traffic on its carriageway, and are kept")
    for sign, members in (1, in_onward), (-1, in_reverse):
        if len(ids := bodies.filter(members)["id"]):
            part = rows.filter(pl.col("id").is_in(ids.implode()))
            yield sign, part.with_columns(pl.col("s", "d", "speed", "way") * sign)


def _span(bodies: pl.DataFrame, which: pl.Expr) -> tuple[float, float]:
    """The right and left edge of the lanes that these bodies drive in."""
    d = bodies.filter(which)["d"].drop_nulls().to_numpy()
    return d.min(initial=1e300) - LANE_WIDTH / 2, d.max(initial=-1e300) + LANE_WIDTH / 2


def _touches(span: tuple[float, float]) -> pl.Expr:
    return ((pl.col("left") > span[0]) & (pl.col("right") < span[1])).fill_null(False)
