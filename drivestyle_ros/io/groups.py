"""The rows of a table, sorted into groups as its chunks are read."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from drivestyle_ros.errors import InputError

MAX_GROUPS = 10_000
SAMPLE_ROWS = 50_000
_SAMPLE_PARTS = 16

Key = tuple[Any, ...]


class Groups:
    """No step copies the whole table."""

    def __init__(self, file: str) -> None:
        self.sizes: Counter[Key] = Counter()
        self._file = file
        self._parts: dict[Key, list[pl.DataFrame]] = {}

    def add(self, rows: pl.DataFrame, by: Mapping[str, Any]) -> None:
        """`by` names the columns that tell the groups, each with its value if it is absent."""
        keys = [rows[name] for name in by if name in rows]
        names = [key.name for key in keys]
        if len(rows) and all(key.eq_missing(key.head(1)).all() for key in keys):
            found = {tuple(key[0] for key in keys): rows.drop(names)}
        else:
            found = rows.partition_by(names, as_dict=True, include_key=False) if len(rows) else {}
        parts = {
            tuple({**by, **dict(zip(names, key, strict=True))}.values()): part
            for key, part in found.items()
        }
        if len(self.sizes.keys() | parts.keys()) > MAX_GROUPS:
            raise InputError(f"{self._file}: more than {MAX_GROUPS} recordings, the limit")
        for key, part in parts.items():
            self.sizes[key] += len(part)
            self._parts.setdefault(key, []).append(part)

    def sample(self, key: Key) -> pl.DataFrame:
        """Runs of rows from all over the group."""
        parts = self._parts[key]
        some = parts[:: math.ceil(len(parts) / _SAMPLE_PARTS)]
        heads = pl.concat(part.head(SAMPLE_ROWS // len(some)) for part in some)
        return heads.rechunk()  # a copy, which does not keep the parts alive

    def take(self, key: Key) -> Iterator[pl.DataFrame]:
        """Each part is let go as it is handed over."""
        del self.sizes[key]
        parts = self._parts.pop(key)[::-1]
        while parts:
            yield parts.pop()
