"""Data sets in x and y that come with Lanelet2 maps: INTERACTION, and exiD with inD and rounD."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats import highd
from drivestyle_ros.io.formats.mapping import ColumnMapping
from drivestyle_ros.io.maps.origin import Origin
from drivestyle_ros.io.tables.reader import Column, read_chunks

INTERACTION = ColumnMapping(
    {"vehicle_id": "track_id", "time": "timestamp_ms", "kind": "agent_type"},
    {"time": "ms"},
    {"pedestrian/bicycle": "pedestrian"},
)
INTERACTION_COLUMNS = [
    replace(column, aliases=("case_id",)) if column.name == "recording" else column
    for column in INTERACTION.table_columns()
]
EXID = ColumnMapping(
    {"vehicle_id": "trackId", "frame": "frame", "x": "xCenter", "y": "yCenter"}
    | {"vx": "xVelocity", "vy": "yVelocity"},
    kinds={"truck_bus": "truck"},
)
_PLACE = ("latLocation", "lonLocation", "xUtmOrigin", "yUtmOrigin")


def pedestrians_of(path: Path) -> list[Path]:
    """INTERACTION has them in a file beside the vehicles'."""
    other = path.parent / path.name.replace("vehicle_tracks", "pedestrian_tracks")
    return [other] * (other != path and other.is_file())


def with_pedestrians(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    for file in pedestrians_of(Path(account.file)):
        chunks = read_chunks(file, INTERACTION_COLUMNS, account)
        rows = pl.concat([rows, *chunks], how="diagonal")
    return rows


def with_exid_meta(
    rows: pl.DataFrame, path: Path, account: Account
) -> tuple[pl.DataFrame, float, Origin | None]:
    """The rows with their kinds, the frame rate, and the origin of x and y."""
    _, meta = highd.recording_meta(path, [Column(name, required=False) for name in _PLACE])
    place = [meta[name] for name in _PLACE if meta.get(name) is not None]
    origin = Origin(place[0], place[1], complex(*place[2:])) if len(place) == 4 else None
    return highd.with_kinds(rows, path, account), meta["frameRate"], origin
