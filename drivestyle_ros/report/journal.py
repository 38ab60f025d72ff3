"""A results folder that is written during a drive, and can be reported on at any moment."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.core.outputs import require_unused, rewrite
from drivestyle_ros.core.spreadsheet import write_csv
from drivestyle_ros.errors import InputError
from drivestyle_ros.report.folder import DECIMALS, RecordingWriter, write_summary
from drivestyle_ros.report.tables import STREAMED, SUMMED_UP
from drivestyle_ros.traffic.frames import NO_VEHICLE, Traffic
from drivestyle_ros.traffic.road import Road

MAX_UNSAVED = 500_000_000  # bytes that wait in memory for a full disk
MAX_REWRITTEN = 1_000_000  # bytes a save, on average, of a table that is written anew


class Journal(ExitStack):
    """A table is appended to, or swapped whole. Each loop or seek back begins a new recording."""

    def __init__(
        self,
        folder: Path,
        name: str,
        notes: Sequence[str] = (),
        inputs: Sequence[dict[str, Any]] = (),
        names: Mapping[int, str] | None = None,
    ) -> None:
        super().__init__()
        require_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.absolute()
        self._name, self._notes, self._inputs, self._names = name, notes, inputs, names
        self._files = {
            table: self.enter_context((folder / f"{table}.csv").open("xb", buffering=0))
            for table in STREAMED
        }
        self._unsaved = {table: bytearray() for table in STREAMED}
        self._summed_up: dict[str, dict[int, bytes]] = {table: {} for table in SUMMED_UP}
        self._saves = 0
        self._headed: set[str] = set()
        self._ended: list[dict[str, Any]] = []
        self._last: Traffic | None = None
        self._writer = RecordingWriter(self._hold, name, names)
        self.callback(lambda: self._writer.close())
        self.save()

    def add(self, traffic: Traffic, *results: Any) -> None:
        """Raises InputError for a frame that there is no room for."""
        if sum(map(len, self._unsaved.values())) > MAX_UNSAVED:
            raise InputError("a frame is lost: too much is waiting to be written")
        if self._last and traffic.stamp <= self._last.stamp:
            with closing(self._writer):
                self._ended.append(self._summary())
            name = f"{self._name} {len(self._ended) + 1}"
            self._writer = RecordingWriter(self._hold, name, self._names)
        self._last = traffic
        self._writer.tabulator.add(traffic, *results)

    def add_event(self, event: BrakeEvent) -> None:
        self._writer.tabulator.add_event(event)

    def warn(self, text: str, count: int) -> None:
        self._writer.warn(text, count)

    def save(self, last: bool = False) -> None:
        """After an OSError, the next call takes up where this one stopped."""
        recordings = [*self._ended, self._summary()]
        for table, file in self._files.items():
            text = self._unsaved[table]
            while text:
                del text[: file.write(text)]
            os.fsync(file.fileno())
        for table, file in self._files.items():
            path = self.folder / f"{table}.csv"
            if not (path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))):
                raise OSError(f"{path.name} was moved, removed or replaced")
        self._saves += 1
        for table, parts in self._summed_up.items():
            if last or self._saves % (1 + sum(map(len, parts.values())) // MAX_REWRITTEN) == 0:
                rewrite(self.folder / f"{table}.csv", b"".join(parts.values()).decode())
        files = {Path(entry["path"]): Path(entry["path"]).name for entry in self._inputs}
        write_summary(self.folder, self._inputs, recordings, {}, files)

    def _hold(self, name: str, table: pl.DataFrame) -> None:
        text = BytesIO()
        if name in SUMMED_UP:
            write_csv(table, text, header=not self._ended, decimals=DECIMALS)
            self._summed_up[name][len(self._ended)] = text.getvalue()
        else:
            write_csv(table, text, header=name not in self._headed, decimals=DECIMALS)
            self._unsaved[name] += text.getvalue()
            self._headed.add(name)

    def _summary(self) -> dict[str, Any]:
        ego_id, road = (self._last.ego_id, self._last.road) if self._last else (NO_VEHICLE, Road())
        self._writer.tabulator.flush()
        source = self._inputs[0]["path"] if self._inputs else None
        return self._writer.summary(ego_id, road, self._notes) | {"input": source}
