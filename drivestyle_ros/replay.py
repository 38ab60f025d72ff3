"""The whole pipeline over one recording, with no ROS."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from tqdm import tqdm

from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.io.datasets import recording_from_table
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.pipeline_inputs import Message, PipelineParameters
from drivestyle_ros.report.folder import RecordingWriter, append_to, write_summary
from drivestyle_ros.report.tables import TABLES, Tabulator

if TYPE_CHECKING:
    from drivestyle_ros.pipeline import Pipeline


@dataclass(frozen=True)
class Results:
    """The tables that `drivestyle replay` writes, as Polars frames."""

    vehicles: pl.DataFrame
    decisions: pl.DataFrame
    brake_events: pl.DataFrame
    drivers: pl.DataFrame
    lane_changes: pl.DataFrame
    notes: list[str]


def replay_to_folder(
    path: Path, prefix: str, folder: Path, options: InputOptions, parameters: PipelineParameters
) -> None:
    """Writes the tables and summary of one input. `prefix` goes before its recordings' names."""
    first = cache(lambda: _pipeline(parameters))
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_start_numba)
        opened = open_input(path, options, lambda can_id: first().braking.wants(can_id))
    folder.mkdir()
    recordings: list[dict[str, Any]] = []
    for source in opened.sources:
        pipeline = _pipeline(parameters) if recordings else first()
        messages = tqdm(
            source.messages(), source.name, source.frame_count, leave=False, disable=None, delay=1
        )
        with closing(
            RecordingWriter(
                append_to(folder), prefix + source.name, source.names, parameters.planner
            )
        ) as writer:
            _tabulate(messages, pipeline, writer.tabulator, writer.warn)
            recordings.append(
                writer.summary(source.ego_id, source.road, source.notes) | {"input": str(path)}
            )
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
    tabulator = Tabulator(
        recording.name, lambda name, chunk: chunks[name].append(chunk), recording.names
    )
    _tabulate(recording.frames(), _pipeline(parameters), tabulator, notes.append)
    return Results(**{name: pl.concat(chunks[name]).fill_nan(None) for name in TABLES}, notes=notes)


def _start_numba() -> None:
    """Its import and its first kernel take half a second, in which an input can be read."""
    from drivestyle_ros.braking.events import Detector
    from drivestyle_ros.braking.thresholds import DECELERATION

    Detector(DECELERATION, 1.0).push(0, 0.0)


def _pipeline(parameters: PipelineParameters | None) -> Pipeline:
    from drivestyle_ros.pipeline import Pipeline

    return Pipeline(parameters)


def _tabulate(
    messages: Iterable[Message],
    pipeline: Pipeline,
    tabulator: Tabulator,
    warn: Callable[[str], None],
) -> None:
    first_stamp: int | None = None

    def watched() -> Iterator[Message]:
        nonlocal first_stamp
        for message in messages:
            first_stamp = message.stamp if first_stamp is None else first_stamp
            yield message

    for result in pipeline.run(watched(), warn):
        if isinstance(result, BrakeEvent):
            tabulator.add_event(result)
        else:
            tabulator.add(
                result.traffic,
                result.styles,
                result.tendencies,
                result.predictions,
                result.plan.decision,
            )
    tabulator.flush(first_stamp)
