"""The folder of results that a replay and the recorder node write."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.core.outputs import rewrite
from drivestyle_ros.core.spreadsheet import write_csv
from drivestyle_ros.errors import InputError
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.report.anonymous import without_folders
from drivestyle_ros.report.digest import Digest
from drivestyle_ros.report.plain import plain
from drivestyle_ros.report.tables import TABLES, Emit, Tabulator
from drivestyle_ros.traffic.road import Road

FORMAT_VERSION = 1
SUMMARY = "summary.json"
DECIMALS = 4
MAX_WARNINGS = 20  # distinct ones per recording


def append_to(folder: Path) -> Emit:
    def append(name: str, table: pl.DataFrame) -> None:
        with (folder / f"{name}.csv").open("ab") as file:
            write_csv(table, file, header=file.tell() == 0, decimals=DECIMALS)

    return append


class Gathered:
    """Passes a table's chunks on as one, once they have so many rows."""

    def __init__(self, emit: Emit, rows: float) -> None:
        self._emit, self._rows = emit, rows
        self._chunks: dict[str, list[pl.DataFrame]] = {}
        self._held: Counter[str] = Counter()

    def add(self, name: str, table: pl.DataFrame) -> None:
        self._chunks.setdefault(name, []).append(table)
        self._held[name] += len(table)
        if self._held[name] >= self._rows:
            self._pass_on(name)

    def flush(self) -> None:
        for name in list(self._chunks):
            self._pass_on(name)

    def _pass_on(self, name: str) -> None:
        del self._held[name]
        self._emit(name, pl.concat(self._chunks.pop(name), how="vertical_relaxed", rechunk=True))


class RecordingWriter:
    """Hands one recording's tables to `append`, and sums them up."""

    def __init__(
        self,
        append: Emit,
        name: str,
        names: Mapping[int, str] | None = None,
        guard: PlannerParameters | None = None,
    ) -> None:
        self._names = names or {}
        self._name = " ".join(name.splitlines())  # a row of a table stays one line
        self._digest = Digest()
        self._warnings: Counter[str] = Counter()
        self._append = append
        self.tabulator = Tabulator(self._name, self._take, names, guard)

    def warn(self, text: str, count: int = 1) -> None:
        listed = text in self._warnings or len(self._warnings) < MAX_WARNINGS
        self._warnings[text if listed else "further warnings"] += count

    def summary(self, ego_id: int, road: Road, notes: Iterable[str]) -> dict[str, Any]:
        """Of what the tabulator has flushed."""
        return {
            "name": self._name,
            "first_stamp": self.tabulator.origin,
            "ego_id": self._names.get(ego_id, ego_id),
            "road": asdict(road),
            "notes": list(notes),
            "roads": [{"time": time, **asdict(seen)} for time, seen in self.tabulator.roads],
            "warnings": [f"{text} ({count}x)" for text, count in self._warnings.items()],
            "digest": self._digest.as_dict(),
        }

    def close(self) -> None:
        self.tabulator.close()

    def _take(self, name: str, table: pl.DataFrame) -> None:
        self._digest.add(name, table)
        self._append(name, table)


def write_summary(
    folder: Path,
    inputs: Sequence[dict[str, Any]],
    recordings: Sequence[dict[str, Any]],
    parameters: dict[str, Any],
    files: Mapping[Path, str] | None = None,
) -> None:
    """`files` has the name to give each of the user's files in place of its path."""
    summary = {
        "format_version": FORMAT_VERSION,
        "inputs": inputs,
        "recordings": recordings,
        "parameters": parameters,
    }
    rewrite(
        folder / SUMMARY, json.dumps(without_folders(plain(summary), files or {}), indent=1) + "\n"
    )


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).is_file():
        cause = f"it has no {SUMMARY}" if folder.is_dir() else "it is not a folder"
        raise InputError(f"{folder}: not the --out folder of a finished replay: {cause}")
    try:
        summary: dict[str, Any] = json.loads((folder / SUMMARY).read_bytes())
        version = summary["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / SUMMARY}: not a replay's summary: {error!r}") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{folder}: format {version}, not {FORMAT_VERSION}; replay it again")
    return summary


def join_tables(part: Path, folder: Path) -> None:
    """Appends the tables in `part` to those in `folder`."""
    for name in (f"{table}.csv" for table in TABLES):
        with (folder / name).open("ab") as joined, (part / name).open("rb") as table:
            if joined.tell():
                table.readline()
            shutil.copyfileobj(table, joined)


def merge(parts: Sequence[Path], folder: Path, failures: Sequence[dict[str, Any]]) -> None:
    for part in parts:
        join_tables(part, folder)
    summaries = [read_summary(part) for part in parts]
    write_summary(
        folder,
        [*(entry for summary in summaries for entry in summary["inputs"]), *failures],
        [entry for summary in summaries for entry in summary["recordings"]],
        summaries[0]["parameters"],
    )
