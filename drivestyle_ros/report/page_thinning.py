"""Chooses the decisions and vehicle frames that fit on the page, from tables of any size."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from drivestyle_ros.report.page_reading import read_results, whole_lines

MAX_STEADY_ROWS = 150_000  # of vehicles.csv
MAX_CHANGE_ROWS = 75_000
MAX_STEADY_DECISIONS = 50_000  # those that repeat the one before
BLOCK_BYTES = 8 << 20

# Each rank doubles the number of such frames that survive a thinning.
_WITH_EGO, _AT_END = 3, 10
_KEY = ["recording", "time"]
_ONWARD = (pl.col("time") > pl.col("time").cum_max().shift().over("recording")).fill_null(True)


@dataclass(frozen=True)
class Snapshots:
    frames: pl.DataFrame  # recording, time, and ordinal: the frame's place in its recording
    rows: pl.DataFrame  # those of vehicles.csv, and snapshot: a row number of `frames`
    frame_counts: dict[str, int]  # of each recording, before thinning


def with_changes(decisions: pl.DataFrame) -> pl.DataFrame:
    """Adds `changed`, and leaves out what follows a jump back in time, such as a second lap."""
    verdicts = pl.col("^(recording|mode|action|ego_id|.*reason|.*vehicle_id|.*_permitted)$")
    return decisions.filter(_ONWARD).with_columns(
        changed=pl.any_horizontal(verdicts.ne_missing(verdicts.shift()))
    )


def thin_decisions(decisions: pl.DataFrame) -> pl.DataFrame:
    """Keeps every change, and the decision before it, which ends the previous span."""
    stride = len(decisions) // MAX_STEADY_DECISIONS + 1
    changed = pl.col("changed")
    numbered = decisions.with_row_index("ordinal")
    return numbered.filter(
        changed | changed.shift(-1, fill_value=True) | (pl.col("ordinal") % stride == 0)
    )


def take_snapshots(path: Path, decisions: pl.DataFrame) -> Snapshots:
    """Frames spread over time, and those of decision changes. Only these are parsed in full."""
    with path.open("rb") as file:
        header = file.readline()
        frames = _ranked(_frames(file, header), decisions)
        kept = frames.filter(
            _fitting(frames, "steady", MAX_STEADY_ROWS)
            | _fitting(frames, "change", MAX_CHANGE_ROWS)
        )
        places = kept.select("begin", size=pl.col("end") - pl.col("begin")).iter_rows()
        texts = [os.pread(file.fileno(), size, begin) for begin, size in places]
    rows = read_results(b"".join([header, *texts]))
    return Snapshots(
        kept.select(*_KEY, "ordinal"),
        rows.with_columns(snapshot=np.repeat(np.arange(len(kept)), kept["rows"])),
        dict(frames.group_by("recording").len().iter_rows()),
    )


def _ranked(frames: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """Adds each frame's rank among all (`steady`), and among those with a `change`."""
    ordinal, recording = pl.col("ordinal"), pl.col("recording")
    ego_spans = decisions.group_by("recording").agg(first=pl.min("time"), last=pl.max("time"))
    with_ego = pl.col("time").is_between("first", "last").fill_null(False)
    changes = decisions.filter("changed").select(*_KEY, change=_halvings(pl.int_range(pl.len())))
    return (
        frames.join(ego_spans, "recording", how="left", maintain_order="left")
        .join(changes, _KEY, how="left", maintain_order="left")
        .with_columns(
            steady=pl.when((ordinal == 0) | recording.ne_missing(recording.shift(-1)))
            .then(_halvings(recording.rle_id()) + _AT_END)
            .otherwise(_halvings(ordinal) + _WITH_EGO * with_ego)
        )
    )


def _halvings(number: pl.Expr) -> pl.Expr:
    """As a rank, it makes each rise of the lowest rank drop every other frame."""
    return number.cast(pl.Int64).bitwise_trailing_zeros()


def _fitting(frames: pl.DataFrame, rank: str, limit: int) -> pl.Expr:
    """Picks the frames of the highest ranks, as far down as their rows fit in the `limit`."""
    sizes = frames.drop_nulls(rank).group_by(rank).agg(pl.sum("rows")).sort(rank, descending=True)
    return pl.col(rank).is_in(sizes.filter(pl.col("rows").cum_sum() <= limit)[rank].to_list())


def _frames(file: IO[bytes], header: bytes) -> pl.DataFrame:
    """Each frame that is later than all before it: its `rows`, and where they are in the file."""
    pieces = pl.concat(_pieces(file, header)).with_columns(
        begin=pl.col("end").shift(fill_value=len(header))
    )
    frames = pieces.group_by(frame=pl.struct(_KEY).rle_id(), maintain_order=True).agg(
        pl.first(*_KEY, "begin"), pl.last("end"), pl.sum("rows")
    )
    return frames.filter(_ONWARD).with_columns(ordinal=pl.int_range(pl.len()).over("recording"))


def _pieces(file: IO[bytes], header: bytes) -> Iterator[pl.DataFrame]:
    """Runs of rows of one recording and time. A frame that straddles two blocks gives two."""
    schema = read_results(header).schema
    yield pl.DataFrame(schema={"rows": pl.UInt32, "recording": str, "time": float, "end": int})
    bounds, size = [len(header)], os.fstat(file.fileno()).st_size
    while bounds[-1] < size:
        bounds.append(file.seek(bounds[-1] + BLOCK_BYTES) + len(file.readline()))
    with ThreadPoolExecutor(2) as threads:
        for runs in threads.map(partial(_runs, file.fileno(), schema), pairwise(bounds)):
            yield from runs


def _runs(file: int, schema: pl.Schema, place: tuple[int, int]) -> list[pl.DataFrame]:
    start, end = place
    if not (block := whole_lines(os.pread(file, end - start, start))):
        return []
    keys = pl.read_csv(block, has_header=False, schema=schema, columns=[0, 1])
    runs = keys.select(pl.struct(pl.all()).rle().alias("run")).unnest("run").unnest("value")
    line_ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
    ends = start + line_ends[runs["len"].cum_sum().to_numpy() - 1]
    return [runs.rename({"len": "rows"}).with_columns(end=ends)]
