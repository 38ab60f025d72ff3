"""The whole pipeline over one recording, with no ROS."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.io.datasets import recording_from_table
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.source import Message
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.pipeline import Pipeline, PipelineParameters
from drivestyle_ros.report.folder import TABLES, RecordingWriter, write_summary
from drivestyle_ros.report.tables import Tabulator


@dataclass(frozen=True)
class Results:
    """The tables that `drivestyle replay` writes, as Polars frames."""

    vehicles: pl.DataFrame
    decisions: pl.DataFrame
    brake_events: pl.DataFrame
    notes: list[str]


def replay_to_folder(
    path: Path, prefix: str, folder: Path, options: InputOptions, parameters: PipelineParameters
) -> None:
    """Writes the tables and summary of one input. `prefix` goes before its recordings' names."""
    opened = open_input(path, options, BrakingClassifier(parameters.braking).wants)
    folder.mkdir()
    recordings = []
    for source in opened.sources:
        messages = tqdm(
            source.messages(), source.name, source.frame_count, leave=False, disable=None, delay=1
        )
        with closing(RecordingWriter(folder, prefix + source.name)) as writer:
            _tabulate(messages, parameters, writer.tabulator, writer.warn)
            recordings.append(writer.summary(source.ego_id, source.road, source.notes))
    inputs = [{"path": str(path), "account": opened.account}]
    write_summary(folder, inputs, recordings, asdict(parameters))


def replay_table(
    table: Any,
    options: InputOptions | None = None,
    parameters: PipelineParameters | None = None,
    mapping: Mapping[str, Any] | None = None,
) -> Results:
    """`table` is a pandas or Polars frame of tracks; `mapping` has a mapping file's keys."""
    recording = recording_from_table(table, options, mapping)
    chunks: dict[str, list[pl.DataFrame]] = {name: [] for name in TABLES}
    notes = list(recording.notes)
    tabulator = Tabulator(recording.name, lambda name, chunk: chunks[name].append(chunk))
    _tabulate(recording.frames(), parameters, tabulator, notes.append)
    vehicles, decisions, events = (pl.concat(chunks[name]).fill_nan(None) for name in TABLES)
    return Results(vehicles, decisions, events, notes)


def _tabulate(
    messages: Iterable[Message],
    parameters: PipelineParameters | None,
    tabulator: Tabulator,
    warn: Callable[[str], None],
) -> None:
    first_stamp: int | None = None

    def watched() -> Iterator[Message]:
        nonlocal first_stamp
        for message in messages:
            first_stamp = message.stamp if first_stamp is None else first_stamp
            yield message

    for result in Pipeline(parameters).run(watched(), warn):
        if isinstance(result, BrakeEvent):
            tabulator.add_event(result)
        else:
            tabulator.add(result.traffic, result.styles, result.tendencies, result.plan.decision)
    tabulator.finish(first_stamp or 0)
