"""What every evaluation returns, and how it is shown and saved."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from drivestyle_ros.core.outputs import staged
from drivestyle_ros.core.spreadsheet import write_csv
from drivestyle_ros.report.plain import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Outcome:
    data: str  # what it was measured on; simulated data says so
    summary: dict[str, Any] = field(default_factory=dict)  # top-level keys of the JSON
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    plots: dict[str, Figure] = field(default_factory=dict)
    # A table that stays out of the JSON, which repeats exactly.
    timings: list[dict[str, Any]] = field(default_factory=list)

    def as_json(self) -> str:
        return json.dumps(plain({"data": self.data, **self.summary, "tables": self.tables}))

    def as_text(self) -> str:
        tables = [f"{name}\n{table_text(table)}" for name, table in self._frames().items()]
        return "\n\n".join([f"Data: {self.data}", *tables])

    def save(self, folder: Path, figures: str = "png") -> None:
        with staged(folder) as draft:
            draft.mkdir()
            (draft / "results.json").write_text(self.as_json() + "\n", encoding="utf-8")
            for name, table in self._frames().items():
                write_csv(table, draft / f"{name}.csv")
            for name, plot in self.plots.items():
                plot.savefig(draft / f"{name}.{figures}", dpi=110, bbox_inches="tight")

    def _frames(self) -> dict[str, pl.DataFrame]:
        tables = {**self.tables, "timings": self.timings} if self.timings else self.tables
        return {
            name: pl.DataFrame(plain(rows), infer_schema_length=None)
            for name, rows in tables.items()
        }


def table_text(table: pl.DataFrame) -> str:
    with pl.Config(
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=400,
        fmt_str_lengths=120,
        float_precision=3,
    ):
        return str(table)
