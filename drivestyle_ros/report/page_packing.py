"""Tables in the compact form that assets/tables.js reads."""

import base64
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any, cast

import numpy as np
import polars as pl

_FINER = {"time": 4}
_LARGEST = 1e10  # differences of larger numbers would not be exact


def pack(table: pl.DataFrame, decimals: int = 2) -> dict[str, Any]:
    """Each column as whole-number codes, 0 for an empty cell, in deflated differences.

    Differences are small where a vehicle's rows follow each other.
    """
    with ThreadPoolExecutor(2) as threads:
        columns = dict(
            zip(table.columns, threads.map(_packed, table, repeat(decimals)), strict=True)
        )
    return {"rows": len(table), "columns": columns}


def _packed(column: pl.Series, decimals: int) -> dict[str, Any]:
    meaning: dict[str, Any]
    if column.dtype == pl.String or column.name.endswith("_id"):
        # Ids travel as text, because JavaScript's numbers hold only 53 bits.
        labels = column.drop_nulls().unique().sort().cast(pl.String)
        codes = column.rank("dense")
        meaning = {"labels": labels.to_list()}
    else:
        scale = 10 ** _FINER.get(column.name, decimals) if column.dtype.is_float() else 1
        numbers = column.cast(pl.Float64)
        whole = (numbers.set(~(numbers.abs() < _LARGEST), None) * scale).round().cast(pl.Int64)
        offset = cast(int, whole.min() or 0) - 1
        codes = whole - offset
        meaning = {"offset": offset, "scale": scale}
    steps = np.diff(codes.fill_null(0).cast(pl.Int64).to_numpy(), prepend=0)
    widest = np.abs(steps).max(initial=0)
    size = next((size for size in (1, 2, 4) if widest < 1 << 8 * size - 1), 8)
    raw = steps.astype("<f8" if size == 8 else f"<i{size}").tobytes()
    return {**meaning, "size": size, "steps": base64.b64encode(zlib.compress(raw, 1)).decode()}
