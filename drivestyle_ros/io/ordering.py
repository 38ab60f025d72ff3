"""A table's rows in order of time and id, as NumPy columns.

Polars would do, but its allocator maps each column of over a million rows afresh, and the page
faults then cost more than the work.
"""

from typing import Any

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account

MEASURES = ("s", "d", "length", "width", "speed", "spacing")

Columns = dict[str, np.ndarray[Any, Any]]  # an empty cell is NaN


def in_order(rows: pl.DataFrame, account: Account) -> Columns:
    """One row for each stamp and id, which no row may lack."""
    stamps, ids = _joined(rows["stamp"]), _joined(rows["id"])
    order = np.lexsort([*_digits(ids), *_digits(stamps)])
    stamps, ids = stamps.take(order), ids.take(order)
    repeats = np.flatnonzero((ids[1:] == ids[:-1]) & (stamps[1:] == stamps[:-1]))
    if len(repeats):
        rivals = np.union1d(repeats, repeats + 1)
        surplus = _surplus(rows[order[rivals]].with_columns(place=rivals), len(rows), account)
        order, stamps, ids = (np.delete(values, surplus) for values in (order, stamps, ids))
    keys = {"stamp": stamps, "id": ids}
    return keys | {item.name: _joined(item).take(order) for item in rows if item.name not in keys}


def as_table(columns: Columns, rows: slice | Ints = slice(None)) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series(name, columns[name][rows], nan_to_null=True) for name in columns]
    )


def _joined(column: pl.Series) -> np.ndarray[Any, Any]:
    return np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()])


def _digits(values: Ints) -> list[np.ndarray[Any, Any]]:
    """NumPy sorts 16 bits in linear time, and a recording's frames or ids mostly need no more."""
    steps = (values - values.min()).view(np.uint64)
    steps //= np.gcd.reduce(steps) or np.uint64(1)
    digits = steps.astype("<u8", copy=False).view("<u2")
    return [digits[k::4].copy() for k in range(4) if not k or int(steps.max()) >> 16 * k]


def _surplus(rivals: pl.DataFrame, total: int, account: Account) -> Ints:
    """The `place` of each row to leave out, of rows that share their stamp and id with another."""
    # The row that is kept must not depend on the order of the file.
    rivals = rivals.sort("stamp", "id", *MEASURES, nulls_last=True, maintain_order=True)
    repeats = (pl.col("id").diff() == 0) & (pl.col("stamp").diff() == 0)
    differs = pl.any_horizontal(pl.col(MEASURES).ne_missing(pl.col(MEASURES).shift()))
    surplus, clashes = rivals.filter(repeats), rivals.filter(repeats & differs)
    if len(clashes) > max(20, total // 20):
        raise InputError(
            f"{account.file}: {len(clashes)} rows put a vehicle (first {clashes['id'][0]}) in two "
            "states at once; the times are rounded, or several recordings are mixed"
        )
    account.duplicate += len(surplus) - len(clashes)
    account.drop(len(clashes), "contradicts another row of the same vehicle and time")
    return surplus["place"].to_numpy()
