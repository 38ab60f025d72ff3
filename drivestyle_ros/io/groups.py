"""The rows of a table, sorted into groups as its chunks are read."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from drivestyle_ros.errors import InputError

MAX_GROUPS = 10_000
ROWS_IN_MEMORY = 2_000_000
SAMPLE_ROWS = 50_000
_SAMPLE_PARTS = 16

Key = tuple[Any, ...]


class Groups:
    """No step copies the whole table, and all but the start of a large one waits on disk."""

    def __init__(self, file: str) -> None:
        self.sizes: Counter[Key] = Counter()
        self._file = file
        self._parts: dict[Key, list[pl.DataFrame | Path]] = {}
        self._folder: TemporaryDirectory[str] | None = None
        self._added = 0

    def __enter__(self) -> "Groups":
        return self

    def __exit__(self, *_: object) -> None:
        if self._folder:
            self._folder.cleanup()

    def add(self, rows: pl.DataFrame, by: Sequence[str]) -> None:
        alike = rows.select(pl.all_horizontal(pl.col(by).eq_missing(pl.col(by).first())).all())
        if len(rows) and alike.item():
            parts = {rows.select(by).row(0): rows.drop(by)}
        else:
            parts = rows.partition_by(by, as_dict=True, include_key=False)
        if len(self.sizes.keys() | parts.keys()) > MAX_GROUPS:
            raise InputError(f"{self._file}: more than {MAX_GROUPS} recordings, the limit")
        for key, part in parts.items():
            self.sizes[key] += len(part)
            self._added += len(part)
            held = self._added <= ROWS_IN_MEMORY
            self._parts.setdefault(key, []).append(part if held else self._stored(part))

    def sample(self, key: Key) -> pl.DataFrame:
        """Runs of rows from all over the group."""
        parts = self._parts[key]
        some = parts[:: math.ceil(len(parts) / _SAMPLE_PARTS)]
        return pl.concat(_loaded(part).head(SAMPLE_ROWS // len(some)) for part in some)

    def take(self, key: Key) -> Iterator[pl.DataFrame]:
        """Each part is let go as it is handed over."""
        del self.sizes[key]
        parts = self._parts.pop(key)[::-1]
        while parts:
            yield _loaded(parts.pop())

    def _stored(self, rows: pl.DataFrame) -> Path:
        self._folder = self._folder or TemporaryDirectory(prefix="drivestyle-")
        path = Path(self._folder.name) / f"{self._added}.arrow"
        rows.write_ipc(path)
        return path


def _loaded(part: pl.DataFrame | Path) -> pl.DataFrame:
    return pl.read_ipc(part.read_bytes()) if isinstance(part, Path) else part
