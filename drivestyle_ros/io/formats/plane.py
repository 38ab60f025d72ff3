"""Tracks in x and y. Until they are projected, the columns `s` and `d` hold x and y."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.io.formats.physics import MOVED, STAMP
from drivestyle_ros.traffic.frames import SECOND, Kind

SAMPLE = 20_000  # chords
EVERY = SECOND // 2
LONGEST_HOLE = 3.5  # s
LEAP = 150.0  # m/s; anything faster is another vehicle under the same id


class Chords(NamedTuple):
    """Steps of the vehicles' tracks, in track order. Points are x + iy."""

    ids: Ints
    stamps: Ints  # at the middle
    middle: NDArray[np.complex128]
    step: NDArray[np.complex128]
    seconds: Floats

    def sample(self) -> "Chords":
        columns: list[Any] = [column[:: len(column) // SAMPLE + 1] for column in self]
        return Chords(*columns)


def chords(rows: pl.DataFrame, length: float) -> Chords:
    """Each is at least `length` long, so that its direction is known even in a jam."""
    rows = rows.filter(pl.col("kind") != Kind.OBSTACLE, (pl.col("s") + pl.col("d")).abs() < 1e9)
    new, last = pl.col("id").diff().ne_missing(0), pl.col("id").diff(-1).ne_missing(0)
    rows = rows.filter(new | last | ((STAMP // EVERY).diff() != 0))
    ids, stamps = rows["id"].to_numpy(), rows["stamp"].to_numpy()
    points, seconds = rows["s"].to_numpy() + 1j * rows["d"].to_numpy(), np.diff(stamps) / SECOND
    breaks = (
        (np.diff(ids) != 0) | (seconds > LONGEST_HOLE) | (abs(np.diff(points)) > LEAP * seconds)
    )
    pairs, first, places = [], 0, points.tolist()
    for k, ends in enumerate([*breaks.tolist(), True][: len(places)]):
        if far := abs(places[k] - places[first]) >= (MOVED if ends else length):
            pairs.append((first, k))
        first = k + 1 if ends else k if far else first
    a, b = np.array(pairs, np.int64).reshape(-1, 2).T
    span = stamps[b] - stamps[a]
    middle, step = (points[a] + points[b]) / 2, points[b] - points[a]
    return Chords(ids[a], stamps[a] + span // 2, middle, step, span / SECOND)


def projected(rows: pl.DataFrame, found: tuple[Floats, ...] | Floats | None) -> pl.DataFrame:
    """`found` is from a line's `to_road`; with None, the road runs along x."""
    speed, has_velocity = pl.col("speed"), "vx" in rows and "vy" in rows
    if found is None:
        return rows.drop("speed").rename({"vx": "speed"}) if has_velocity else rows
    s, d, heading, stretch = (pl.lit(pl.Series(a, nan_to_null=True)) for a in found)
    if has_velocity:
        speed = pl.col("vx") * heading.cos() + pl.col("vy") * heading.sin()
    return rows.with_columns(s=s, d=d, speed=speed * stretch).drop("vx", "vy", strict=False)
