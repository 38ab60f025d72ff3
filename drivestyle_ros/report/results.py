"""A replay's tables in memory, for notebooks."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from drivestyle_ros.core.outputs import staged
from drivestyle_ros.errors import InputError
from drivestyle_ros.report.tables import TABLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Tables[Table]:
    vehicles: Table
    decisions: Table
    brake_events: Table
    drivers: Table
    lane_changes: Table
    notes: list[str]


class Results(Tables[pl.DataFrame]):
    """The tables that `drivestyle replay` writes, as Polars frames."""

    def to_pandas(self) -> Tables[Any]:
        """Unlike a Polars frame's own method, it needs no pyarrow."""
        import pandas as pd

        def column(values: pl.Series) -> Any:
            if values.dtype.is_integer() and values.has_nulls():  # as floats, long ids would change
                whole, empty = values.fill_null(0), values.is_null()
                return pd.arrays.IntegerArray(whole.to_numpy(writable=True), empty.to_numpy())
            return values.to_numpy()

        tables = {
            name: pd.DataFrame({values.name: column(values) for values in getattr(self, name)})
            for name in TABLES
        }
        return Tables(**tables, notes=self.notes)

    def write_parquet(self, folder: Path | str) -> None:
        """A file for each table, in a folder that is new or empty."""
        with staged(Path(folder).expanduser()) as draft:
            draft.mkdir()
            for name in TABLES:
                getattr(self, name).write_parquet(draft / f"{name}.parquet")

    def figure(self, recording: str | None = None) -> Figure:
        """The time-space diagram of a recording, by default the first."""
        from drivestyle_ros.report.time_space import time_space_diagram

        names = self.vehicles["recording"].unique(maintain_order=True).to_list()
        if (name := recording or next(iter(names), "")) not in names:
            raise InputError(f"no recording {name!r} with vehicles; there are {names[:8]}")
        own = pl.col("recording") == name
        return time_space_diagram(self.vehicles.filter(own), self.lane_changes.filter(own), name)
