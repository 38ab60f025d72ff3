"""Reads back the tables that a replay wrote."""

from typing import Any, get_type_hints

import polars as pl

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.planning.result import Decision

_SCALARS = {int: pl.Int64, str: pl.String, bool: pl.Boolean}
_NOT_FLOAT: dict[str, Any] = {
    **dict.fromkeys(("recording", "kind", "side", "guard_reason"), pl.String),
    "guard_permitted": pl.Boolean,
    **{
        name: _SCALARS[hint]
        for record in (Decision, BrakeEvent)
        for name, hint in get_type_hints(record).items()
        if hint in _SCALARS and name != "onset"
    },
}


def whole_lines(text: bytes) -> bytes:
    """A recorder that was killed, or ran out of disk, may have stopped within a line."""
    return text[: text.rfind(b"\n") + 1]


def read_results(text: bytes) -> pl.DataFrame:
    """Types are given, since a column may be empty for a long time and a name may be a number."""
    source = whole_lines(text)
    names = pl.scan_csv(source, infer_schema=False).collect_schema().names()
    schema = {
        name: pl.String if name.endswith(("_id", "_style")) else _NOT_FLOAT.get(name, pl.Float64)
        for name in names
    }
    return pl.read_csv(source, schema=schema)
