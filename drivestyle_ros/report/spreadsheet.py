"""CSV output in which users' text stays text."""

from pathlib import Path
from typing import IO

import polars as pl


def write_csv(
    table: pl.DataFrame, target: Path | IO[bytes], header: bool = True, decimals: int | None = None
) -> None:
    """NaN becomes an empty cell, and text that a spreadsheet would run gets a leading quote."""
    table.with_columns(
        pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'${1}"),
        pl.col(pl.Float64).fill_nan(None),
    ).write_csv(target, include_header=header, float_precision=decimals)
