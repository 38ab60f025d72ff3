"""A column's cells as numbers or text, from a text file or a DataFrame."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.header import Column, find_columns

LINE = "line"

_MISSING = ["", "na", "n/a", "#n/a", "null", "none", "nan", "-", "--", "?", "\\n"]


def converted(
    cells: pl.Series, column: Column, decimal: str, place: Callable[[int], str]
) -> pl.Series:
    """Empty cells are null. `place` names a row for a message."""
    if column.kind is str:
        return cells.str.strip_chars(' \t\f\u00a0"').replace("", None).alias(column.name)
    dtype = pl.Int64 if column.kind is int else pl.Float64
    # Beside decimal commas a point groups thousands, which Polars would misread.
    numbers = cells.cast(dtype, strict=False) if decimal == "." else cells.clear(len(cells))
    numbers = numbers.cast(dtype)
    if numbers.null_count() > cells.null_count():
        rows = (numbers.is_null() & cells.is_not_null()).arg_true()
        odd = cells.gather(rows).str.strip_chars(' \t\f\u00a0"')
        found = pl.select(_number(pl.lit(odd), decimal, dtype)).to_series()
        wrong = (found.is_null() & ~odd.str.to_lowercase().is_in(_MISSING)).arg_true()
        if len(wrong) and not column.lenient:
            raise InputError(
                f"{place(rows[wrong[0]])}: {cells.name} is {odd[wrong[0]][:40]!r}, "
                f"not a {'whole ' * (column.kind is int)}number"
            )
        numbers = numbers.scatter(rows, found)
    return (numbers.fill_nan(None) if numbers.is_nan().any() else numbers).alias(column.name)


def _number(cell: pl.Expr, decimal: str, dtype: type[pl.DataType]) -> pl.Expr:
    groups = "[,' \u00a0\u202f]" if decimal == "." else "[.' \u00a0\u202f]"
    grouped = cell.str.contains(rf"^[-+\u2212]?\d{{1,3}}({groups}\d{{3}})+(\{decimal}\d*)?$")
    cell = pl.when(grouped).then(cell.str.replace_all(groups, "")).otherwise(cell)
    if decimal == ",":
        cell = cell.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    cell = cell.str.replace("\u2212", "-", literal=True)
    value = cell.cast(pl.Float64, strict=False)
    whole = pl.when(value == value.round()).then(value.cast(dtype, strict=False))
    return cell.cast(dtype, strict=False).fill_null(whole)


def frame_rows(table: Any, columns: Sequence[Column], name: str) -> pl.DataFrame:
    """`columns` of a pandas or Polars frame. A date becomes seconds since 1970."""
    labels, found = list(table.columns), []
    for column, k in find_columns(name, list(map(str, labels)), columns).items():
        cells = _polars(table[labels[k]]).alias(str(labels[k]))
        if cells.dtype.is_temporal() and column.kind is float:
            cells = cells.dt.cast_time_unit("us").to_physical() / 1e6
        if cells.dtype.is_numeric():
            cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
            if column.kind is float:
                found.append(cells.cast(pl.Float64).alias(column.name))
                continue
        if cells.dtype.is_nested():
            raise InputError(f"{name}: column {cells.name} holds lists, not one value a row")
        text = cells.cast(pl.String)
        found.append(converted(text, column, ".", lambda row: f"{name}, row {row + 1}"))
    return pl.DataFrame(found)


def _polars(column: Any) -> pl.Series:
    """Through NumPy, because Polars needs pyarrow to take pandas' own types."""
    if isinstance(column, pl.Series):
        return column
    values = column.to_numpy("M8[us]") if getattr(column.dtype, "tz", None) else column.to_numpy()
    # Whole numbers with a gap would become floats, which merge long ids.
    if values.dtype.kind == "O" or "Int" in str(column.dtype):
        cells = zip(column.to_list(), column.notna(), strict=True)
        return pl.Series([str(value) if present else None for value, present in cells])
    return pl.Series(values)
