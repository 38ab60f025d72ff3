"""highD recordings: NN_tracks.csv, with NN_recordingMeta.csv and NN_tracksMeta.csv beside it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io import assembly
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import road_from
from drivestyle_ros.io.tables.reader import Column, read_chunks, read_table
from drivestyle_ros.traffic.frames import Kind

COLUMNS = (
    Column("frame"),
    Column("id", kind=int),
    Column("x"),
    Column("y"),
    Column("width"),
    Column("height"),
    Column("xVelocity"),
)
_META = (
    Column("frameRate"),
    Column("speedLimit", required=False),
    Column("upperLaneMarkings", kind=str),
    Column("lowerLaneMarkings", kind=str),
)
_CLASSES = (Column("id", kind=int), Column("class", kind=str))
_KINDS = {"car": Kind.CAR, "truck": Kind.TRUCK}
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


def read_highd(path: Path, name: str, account: Account) -> Iterator[Recording]:
    """A recording for each carriageway."""
    account.format = "highD"
    meta_path = sibling(path, "recordingMeta")
    if not meta_path:
        raise InputError(
            f"{path}: highD's frame rate and lanes are in {part_of(path)[0]}recordingMeta.csv, "
            "which is not beside it"
        )
    meta = read_table(meta_path, _META).rows.row(0, named=True)
    if not 0 < (meta["frameRate"] or 0) <= 1000:
        raise InputError(f"{meta_path}, line {meta['line']}: frameRate is {meta['frameRate']}")
    upper, lower = (_markings(meta_path, meta, side) for side in ("upper", "lower"))
    rows = pl.concat(read_chunks(path, COLUMNS, account))
    rows = rows.select(
        assembly.stamps(pl.col("frame"), 1 / meta["frameRate"]),
        "id",
        kind=_kinds(path, rows["id"], account),
        x=pl.col("x") + pl.col("width") / 2,
        y=pl.col("y") + pl.col("height") / 2,
        length="width",
        width="height",
        speed="xVelocity",
    )
    median = (upper[-1] + lower[0]) / 2
    is_upper = rows.select(pl.col("y").median().over("id").lt(median).fill_null(False)).to_series()
    # y points down the picture, and the upper carriageway runs to its left.
    for side, mask, sign, lines in (
        ("upper", is_upper, -1, upper[::-1]),
        ("lower", ~is_upper, 1, lower),
    ):
        part = rows.filter(mask).with_columns(
            s=pl.col("x") * sign, d=(lines[0] - pl.col("y")) * sign, speed=pl.col("speed") * sign
        )
        values = {
            "boundaries": [round((lines[0] - line) * sign, 6) + 0.0 for line in lines],
            "speed_limit": max(meta.get("speedLimit") or 0, 0),
            "road_type": "motorway",
        }
        if columns := assembly.in_frames(part.drop("x", "y"), account):
            road = road_from(values, str(meta_path))
            yield assembly.recording(f"{name}_{side}", columns, road, account)


def _markings(path: Path, meta: dict[str, str], side: str) -> list[float]:
    text = meta[f"{side}LaneMarkings"] or ""
    try:
        first, second, *others = (float(item.replace(",", ".")) for item in text.split(";"))
    except ValueError as error:
        raise InputError(
            f"{path}, line {meta['line']}: {side}LaneMarkings is {text!r}, not numbers joined by ;"
        ) from error
    return [first, second, *others]


def _kinds(path: Path, ids: pl.Series, account: Account) -> pl.Series:
    classes_path = sibling(path, "tracksMeta")
    if not classes_path:
        account.note("no tracksMeta file, so cars and trucks are not told apart")
        return pl.repeat(int(Kind.UNKNOWN), len(ids), dtype=pl.UInt8, eager=True)
    table = read_table(classes_path, _CLASSES)
    account.notes += table.losses.notes
    account.doubts += table.losses.doubts
    rows = table.rows.drop_nulls().select("id", pl.col("class").str.to_lowercase())
    absent = f"no row in {classes_path.name}"
    labels = ids.replace_strict(dict(rows.iter_rows()), default=absent, return_dtype=pl.String)
    unknown: Counter[str] = Counter()
    kinds = assembly.kinds(labels, _KINDS, unknown)
    assembly.note_unknown_kinds(unknown, account)
    return kinds
