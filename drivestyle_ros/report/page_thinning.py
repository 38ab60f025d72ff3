"""Chooses the decisions and vehicle frames that fit on the page, from tables of any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Ints
from drivestyle_ros.report.page_reading import read_results, whole_lines

MAX_STEADY_ROWS = 150_000  # of vehicles.csv
MAX_CHANGE_ROWS = 75_000
MAX_STEADY_DECISIONS = 100_000  # those that repeat the one before
BLOCK_BYTES = 4 << 20

# Each rank doubles the number of such frames that survive a thinning.
_WITH_EGO, _AT_END = 3, 10
_KEY = {"recording": pl.String, "time": pl.Float64}


class _Frame(NamedTuple):
    recording_number: int
    ordinal: int
    recording: str
    time: float
    rows: int
    text: bytes


@dataclass(frozen=True)
class Snapshots:
    frames: pl.DataFrame  # recording, time, and ordinal: the frame's place in its recording
    rows: pl.DataFrame  # those of vehicles.csv, and snapshot: a row number of `frames`
    frame_counts: dict[str, int]  # of each recording, before thinning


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
    """Frames spread over time, and those of decision changes. Only these are parsed in full."""
    spans = decisions.group_by("recording").agg(first=pl.min("time"), last=pl.max("time"))
    ego_spans = {recording: span for recording, *span in spans.iter_rows()}
    changed = decisions.filter("changed").select(*_KEY).iter_rows()
    changes = {key: number for number, key in enumerate(changed)}
    steady, at_changes = _Sieve(MAX_STEADY_ROWS), _Sieve(MAX_CHANGE_ROWS)
    counts: dict[str, int] = {}
    with path.open("rb") as file:
        header = file.readline()
        for frame, is_last in _frames(file, header):
            key = frame.recording, frame.time
            counts[frame.recording] = frame.ordinal + 1
            if is_last or not frame.ordinal:
                steady.add(frame, _halvings(frame.recording_number) + _AT_END)
            else:
                first, last = ego_spans.get(frame.recording, (0, -1))
                with_ego = first <= frame.time <= last
                steady.add(frame, _halvings(frame.ordinal) + _WITH_EGO * with_ego)
            if key in changes:
                at_changes.add(frame, _halvings(changes[key]))
    kept = sorted({frame for _, frame in steady.ranked + at_changes.ranked})
    frames = pl.DataFrame(
        [(frame.recording, frame.time, frame.ordinal) for frame in kept],
        {**_KEY, "ordinal": pl.Int64},
        orient="row",
    )
    rows = read_results(b"".join([header, *(frame.text for frame in kept)]))
    snapshot = np.repeat(np.arange(len(kept)), np.array([frame.rows for frame in kept], np.int64))
    return Snapshots(frames, rows.with_columns(snapshot=snapshot), counts)


class _Sieve:
    """Holds the frames of highest rank that fit, however many are still to come."""

    def __init__(self, limit: int) -> None:
        self.ranked: list[tuple[int, _Frame]] = []
        self._limit = limit
        self._lowest = self._rows = 0

    def add(self, frame: _Frame, rank: int) -> None:
        if rank >= self._lowest:
            self.ranked.append((rank, frame))
            self._rows += frame.rows
        while self._rows > self._limit:
            self._lowest += 1
            self.ranked = [entry for entry in self.ranked if entry[0] >= self._lowest]
            self._rows = sum(kept.rows for _, kept in self.ranked)


def _halvings(number: int) -> int:
    """As a rank, it makes each rise of the lowest rank drop every other frame."""
    return (number & -number).bit_length() - 1 if number else 63


def _frames(file: IO[bytes], header: bytes) -> Iterator[tuple[_Frame, bool]]:
    """Each frame that is later than all before it, and whether it is its recording's last."""
    recordings = groupby(_pieces(file, header), itemgetter(0))
    for number, (recording, own) in enumerate(recordings):
        held = None
        for time, pieces in groupby(own, itemgetter(1)):
            if held and time <= held.time:
                continue
            if held:
                yield held, False
            *_, rows, texts = zip(*pieces, strict=True)
            ordinal = held.ordinal + 1 if held else 0
            held = _Frame(number, ordinal, recording, time, sum(rows), b"".join(texts))
        if held:
            yield held, True


def _pieces(file: IO[bytes], header: bytes) -> Iterator[tuple[str, float, int, memoryview]]:
    """Runs of rows of one recording and time. A frame that straddles two blocks gives two."""
    schema = read_results(header).schema
    blocks = iter(lambda: whole_lines(file.read(BLOCK_BYTES) + file.readline()), b"")
    for block in blocks:
        keys = pl.read_csv(block, has_header=False, schema=schema, columns=[0, 1])
        runs = keys.select(pl.struct(pl.all()).rle().alias("run")).unnest("run").unnest("value")
        ends = _line_ends(block)[runs["len"].cum_sum().to_numpy() - 1]
        text, start = memoryview(block), 0
        for (size, recording, time), end in zip(runs.iter_rows(), ends.tolist(), strict=True):
            yield recording, time, size, text[start:end]
            start = end


def _line_ends(block: bytes) -> Ints:
    return np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1
