"""Chooses the decisions and vehicle frames that fit on the page, from tables of any size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from drivestyle_ros.report.page_reading import read_results

MAX_VEHICLE_ROWS = 200_000
MAX_STEADY_DECISIONS = 100_000  # those that repeat the one before
BLOCK_BYTES = 4 << 20

# Each rank doubles the number of such frames that survive a thinning.
_WITH_EGO, _AT_CHANGE, _AT_END = 3, 7, 10
_KEY = {"recording": pl.String, "time": pl.Float64}

Key = tuple[str, float]


@dataclass(frozen=True)
class Snapshots:
    frames: pl.DataFrame  # recording, time, and ordinal: the frame's place in its recording
    rows: pl.DataFrame  # those of vehicles.csv, and snapshot: a row number of `frames`
    frame_counts: Counter[str]  # of each recording, before thinning


def with_changes(decisions: pl.DataFrame) -> pl.DataFrame:
    """Adds `changed`, and leaves out what follows a jump back in time, such as a second lap."""
    latest = pl.col("time").cum_max().shift().over("recording")
    verdicts = pl.col("^(recording|mode|action|ego_id|.*reason|.*vehicle_id|.*_permitted)$")
    return decisions.filter((pl.col("time") > latest).fill_null(True)).with_columns(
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
    """Keeps the frames of highest rank that fit. Only their text is ever parsed in full."""
    kept: list[tuple[int, Key, int, int, bytes]] = []
    counts: Counter[str] = Counter()
    lowest = rows = 0
    with path.open("rb") as file:
        header = file.readline()
        for rank, key, size, text in _ranked(_frames(file), decisions):
            if rank >= lowest:
                kept.append((rank, key, counts[key[0]], size, text))
                rows += size
            counts[key[0]] += 1
            while rows > MAX_VEHICLE_ROWS:
                lowest += 1
                kept = [frame for frame in kept if frame[0] >= lowest]
                rows = sum(frame[3] for frame in kept)
    frames = pl.DataFrame(
        [(*key, ordinal) for _, key, ordinal, _, _ in kept],
        {**_KEY, "ordinal": pl.Int64},
        orient="row",
    )
    sizes = np.array([frame[3] for frame in kept], np.int64)
    table = read_results(b"".join([header, *(frame[4] for frame in kept)]))
    snapshot = pl.Series(np.repeat(np.arange(len(kept)), sizes))
    return Snapshots(frames, table.with_columns(snapshot=snapshot), counts)


def _ranked(
    frames: Iterator[tuple[Key, int, bytes]], decisions: pl.DataFrame
) -> Iterator[tuple[int, Key, int, bytes]]:
    """Dropping the lowest rank halves each kind of frame evenly, however many are to come."""
    with_ego = set(decisions.select(*_KEY).iter_rows())
    changed = decisions.filter("changed").select(*_KEY).iter_rows()
    changes = {key: _halvings(number) + _AT_CHANGE for number, key in enumerate(changed)}
    for number, (_, own) in enumerate(groupby(frames, lambda frame: frame[0][0])):
        at_end = _halvings(number) + _AT_END
        rank, held = at_end, next(own)
        ordinal = 0
        for frame in own:
            key = frame[0]
            if key[1] > held[0][1]:
                yield rank, *held
                ordinal += 1
                held = frame
                rank = max(_halvings(ordinal) + _WITH_EGO * (key in with_ego), changes.get(key, 0))
        yield max(rank, at_end), *held


def _halvings(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 63


def _frames(file: IO[bytes]) -> Iterator[tuple[Key, int, bytes]]:
    """Each frame's recording and time, its number of rows, and their text."""
    for key, group in groupby(_pieces(file), lambda piece: piece[0]):
        _, sizes, texts = zip(*group, strict=True)
        yield key, sum(sizes), b"".join(texts)


def _pieces(file: IO[bytes]) -> Iterator[tuple[Key, int, memoryview]]:
    """Like `_frames`, except that a frame which straddles two blocks comes in two pieces."""
    while block := file.read(BLOCK_BYTES) + file.readline():
        keys = pl.read_csv(
            block, has_header=False, columns=[0, 1], schema_overrides=list(_KEY.values())
        )
        runs = keys.select(pl.struct(pl.all()).rle().alias("run")).unnest("run").unnest("value")
        line_ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
        ends = line_ends[runs["len"].cum_sum().to_numpy() - 1].tolist()
        text, start = memoryview(block), 0
        for (size, recording, time), end in zip(runs.iter_rows(), ends, strict=True):
            yield (recording, time), size, text[start:end]
            start = end
