"""highD recordings: NN_tracks.csv, with NN_recordingMeta.csv and NN_tracksMeta.csv beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.assembly import Assembler
from drivestyle_ros.io.formats.mapping import ColumnMapping
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import road_from
from drivestyle_ros.io.tables.reader import Column, read_table

COLUMNS = (
    *map(Column, ("frame", "x", "y")),
    Column("vehicle_id", ("id",), int, renamed=True),
    Column("length", ("width",), renamed=True),
    Column("width", ("height",), renamed=True),
    Column("speed", ("xVelocity",), renamed=True),
)
_META = (
    Column("speedLimit", required=False),
    Column("upperLaneMarkings", kind=str),
    Column("lowerLaneMarkings", kind=str),
)
_CLASSES = (Column("id", ("trackId",), int), Column("class", kind=str))
_PART = re.compile(r"(.*?)(recordingMeta|tracksMeta|tracks)(?=\W|$)", re.IGNORECASE)


def part_of(path: Path) -> tuple[str, str]:
    """The recording's prefix and which of its three files this is; empty for another name."""
    match = _PART.match(path.name)
    return (match[1], match[2].lower()) if match else ("", "")


def companions(path: Path) -> list[Path]:
    """The meta files that are read with these tracks."""
    if part_of(path)[1] != "tracks" or not path.is_file():
        return []
    return list(filter(None, (sibling(path, "recordingMeta"), sibling(path, "tracksMeta"))))


def tracks_of(path: Path) -> Path:
    """A meta file stands for its recording's tracks, and any other path for itself."""
    is_meta = path.is_file() and part_of(path)[1].endswith("meta")
    return (sibling(path, "tracks") or path) if is_meta else path


def sibling(path: Path, part: str) -> Path | None:
    wanted = (part_of(path)[0], part.lower())
    return next((file for file in sorted(path.parent.iterdir()) if part_of(file) == wanted), None)


def recording_meta(path: Path, columns: Sequence[Column]) -> tuple[Path, dict[str, Any]]:
    """The meta file beside these tracks, and its `columns` and frameRate."""
    if not (meta_path := sibling(path, "recordingMeta")):
        raise InputError(
            f"{path}: its frame rate and road are in {part_of(path)[0]}recordingMeta.csv, "
            "which is not beside it"
        )
    meta = read_table(meta_path, [Column("frameRate"), *columns]).rows.row(0, named=True)
    if not 0 < (meta["frameRate"] or 0) <= 1000:
        raise InputError(f"{meta_path}, line {meta['line']}: frameRate is {meta['frameRate']}")
    return meta_path, meta


def with_kinds(rows: pl.DataFrame, path: Path, account: Account) -> pl.DataFrame:
    if not (classes_path := sibling(path, "tracksMeta")):
        account.note("no tracksMeta file, so cars and trucks are not told apart")
        return rows
    classes = dict(read_table(classes_path, _CLASSES).rows.select("id", "class").iter_rows())
    ids = pl.col("vehicle_id").cast(pl.Int64, strict=False)
    return rows.with_columns(
        kind=ids.replace_strict(classes, default=f"not in {classes_path.name}")
    )


def read_highd(rows: pl.DataFrame, path: Path, name: str, into: Assembler) -> Iterator[Recording]:
    """A recording for each carriageway. `rows` have `COLUMNS`."""
    meta_path, meta = recording_meta(path, _META)
    upper, lower = (_markings(meta_path, meta, side) for side in ("upper", "lower"))
    rows = with_kinds(rows, path, into.account)
    # x and y are the box's corner; y points down the picture, and the upper side runs to its left.
    x, y = pl.col("x") + pl.col("length") / 2, pl.col("y") + pl.col("width") / 2
    is_upper = y.median().over("vehicle_id").lt((upper[-1] + lower[0]) / 2).fill_null(False)
    mapping, limit = ColumnMapping(frame_rate=meta["frameRate"]), meta.get("speedLimit") or 0
    for side, sign, lines in ("upper", -1, upper[::-1]), ("lower", 1, lower):
        edges = [round((lines[0] - line) * sign, 6) + 0.0 for line in lines]
        values = {"boundaries": edges, "speed_limit": max(limit, 0), "road_type": "motorway"}
        part = rows.filter(is_upper == (sign < 0))
        part = part.with_columns(pl.col("speed") * sign, s=x * sign, d=(lines[0] - y) * sign)
        road = into.road or road_from(values, str(meta_path))
        yield from replace(into, road=road).recordings(f"{name}_{side}", part, mapping)


def _markings(path: Path, meta: dict[str, str], side: str) -> list[float]:
    text = meta[f"{side}LaneMarkings"] or ""
    try:
        first, second, *others = (float(item.replace(",", ".")) for item in text.split(";"))
    except ValueError as error:
        raise InputError(
            f"{path}, line {meta['line']}: {side}LaneMarkings is {text!r}, not numbers joined by ;"
        ) from error
    return [first, second, *others]
