"""The whole pipeline over recordings, with no ROS."""

from __future__ import annotations

import math
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.braking.events import Detector
from drivestyle_ros.braking.result import BrakeEvent
from drivestyle_ros.braking.thresholds import DECELERATION
from drivestyle_ros.core.workers import Workers, progress
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import remarks_on
from drivestyle_ros.io.datasets import dataset_from_table
from drivestyle_ros.io.inputs import distinct_recordings
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.sources import Input, Source, as_input, open_input
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.pipeline_inputs import Message, PipelineParameters
from drivestyle_ros.report.folder import (
    Gathered,
    RecordingWriter,
    append_to,
    join_tables,
    write_summary,
)
from drivestyle_ros.report.frames import Frame
from drivestyle_ros.report.results import Results
from drivestyle_ros.report.tables import TABLES, Emit
from drivestyle_ros.resources import DEMO_SCENE

__all__ = ["Results", "replay", "replay_table"]

RUN_FRAMES = 4_000  # about a second's work
WRITTEN_ROWS = 20_000  # at once, since each write has a cost of its own
WORTH_SHARING_BYTES = 1_000_000  # with less, another process would not be ready before the end


@dataclass(frozen=True)
class _Run:
    """Recordings that follow each other in an input, which one process replays."""

    number: int
    sources: list[Source]
    prefix: str
    parameters: PipelineParameters
    pipeline: Callable[[], Pipeline]


def replay(
    source: Any,
    options: InputOptions | None = None,
    parameters: PipelineParameters | None = None,
    mapping: Mapping[str, Any] | None = None,
    jobs: int = 0,
) -> Results:
    """`source` is a path, several paths, or a pandas or Polars frame of tracks.

    `mapping` has a mapping file's keys, for a frame. `jobs` processes share the work; 0 chooses.
    """
    options, parameters = options or InputOptions(), parameters or PipelineParameters()
    if isinstance(source, Sized) and hasattr(source, "columns"):
        opened = as_input(dataset_from_table(source, options, mapping))
        runs = _runs(opened, "", parameters, partial(Pipeline, parameters))
        return _joined([_in_memory(opened, runs, Workers(jobs))])
    if mapping is not None:
        raise InputError("mapping is for a DataFrame; for files, use InputOptions(columns=FILE)")
    several = isinstance(source, Iterable) and not isinstance(source, str | Mapping)
    given = list(source) if several else [source]
    if others := [type(item).__name__ for item in given if not isinstance(item, str | os.PathLike)]:
        raise InputError(f"replay takes paths or one DataFrame, not {others[0]}")
    inputs = prefixed([Path(path).expanduser() for path in given])
    across, within = shared_out(list(inputs), parameters, Workers(jobs))
    work = partial(_file_in_memory, options, parameters, within)
    return _joined(across.map(work, list(inputs.items()), "inputs", warm_up))


replay_table = replay


def replay_to_folder(
    path: Path,
    prefix: str,
    folder: Path,
    options: InputOptions,
    parameters: PipelineParameters,
    workers: Workers,
) -> None:
    """Writes the tables and summary of one input. `prefix` goes before its recordings' names."""
    opened, runs = _opened(path, prefix, options, parameters)
    folder.mkdir()
    recordings = _each(partial(_write, folder), runs, workers)
    for run in runs[1:]:
        join_tables(_folder_of(run, folder), folder)
        shutil.rmtree(_folder_of(run, folder))
    write_summary(
        folder,
        [{"path": str(path), "account": opened.account}],
        [recording | {"input": str(path)} for part in recordings for recording in part],
        asdict(parameters),
    )


def prefixed(inputs: Sequence[Path]) -> dict[Path, str]:
    """Each file or bag, and what tells its recordings from those of its namesakes."""
    paths = [Path(os.path.abspath(file)) for file in distinct_recordings(inputs, copies=True)]
    if not paths:
        raise InputError("no input was given")
    counts = Counter(path.name.partition(".")[0] for path in paths)
    namesakes = [path for path in paths if counts[path.name.partition(".")[0]] > 1]
    common = os.path.commonpath([path.parent for path in namesakes or paths])
    return {path: f"{path.relative_to(common)}:" if path in namesakes else "" for path in paths}


def shared_out(
    paths: Sequence[Path], parameters: PipelineParameters, workers: Workers
) -> tuple[Workers, Workers]:
    """The workers that share the inputs, and those that share the recordings of each."""
    if workers.scheduler:
        return workers, Workers()
    if len(paths) == 1:
        return Workers(), workers
    files = (file for path in paths for file in (path, *path.glob("*")) if file.is_file())
    small = sum(file.stat().st_size for file in files) < WORTH_SHARING_BYTES
    return _unless(small, parameters, workers), Workers()


def warm_up() -> None:
    """Loads the kernels."""
    replay(DEMO_SCENE)


def _opened(
    path: Path, prefix: str, options: InputOptions, parameters: PipelineParameters
) -> tuple[Input, list[_Run]]:
    first = cache(partial(Pipeline, parameters))
    with ThreadPoolExecutor(1) as thread:
        # Numba's first kernel takes a while to load, in which the input can be read.
        thread.submit(lambda: Detector(DECELERATION, 1.0).push(0, 0.0))
        opened = open_input(path, options, lambda can_id: first().braking.wants(can_id))
    pipeline = first if len(opened.sources) == 1 else partial(Pipeline, parameters)
    return opened, _runs(opened, prefix, parameters, pipeline)


def _runs(
    opened: Input, prefix: str, parameters: PipelineParameters, pipeline: Callable[[], Pipeline]
) -> list[_Run]:
    runs: list[_Run] = []
    for source in opened.sources:
        if not runs or sum(each.frame_count for each in runs[-1].sources) >= RUN_FRAMES:
            runs.append(_Run(len(runs), [], prefix, parameters, pipeline))
        runs[-1].sources.append(source)
    return runs


def _each[Result](
    work: Callable[[_Run], Result], runs: list[_Run], workers: Workers
) -> list[Result]:
    small = sum(each.frame_count for run in runs[1:] for each in run.sources) < RUN_FRAMES
    return _unless(small, runs[0].parameters, workers).map(work, runs, "recordings", warm_up)


def _unless(small: bool, parameters: PipelineParameters, workers: Workers) -> Workers:
    """With a driver database each recording learns from the last, so their order counts."""
    return Workers() if not workers.jobs and (small or parameters.mode.database) else workers


def _folder_of(run: _Run, folder: Path) -> Path:
    """The first run's tables are where the others' are then appended."""
    return folder / str(run.number) if run.number else folder


def _write(folder: Path, run: _Run) -> list[dict[str, Any]]:
    _folder_of(run, folder).mkdir(exist_ok=True)
    gathered = Gathered(append_to(_folder_of(run, folder)), WRITTEN_ROWS)
    recordings = [_tabulate(source, run, gathered.add) for source in run.sources]
    gathered.flush()
    return recordings


def _file_in_memory(
    options: InputOptions, parameters: PipelineParameters, workers: Workers, item: tuple[Path, str]
) -> Results:
    return _in_memory(*_opened(*item, options, parameters), workers)


def _in_memory(opened: Input, runs: list[_Run], workers: Workers) -> Results:
    results, account = _joined(_each(_collect, runs, workers)), opened.account
    results.notes.extend(f"{Path(account['file']).name}: {note}" for note in remarks_on(account))
    return results


def _collect(run: _Run) -> Results:
    tables: dict[str, pl.DataFrame] = {}
    gathered = Gathered(tables.__setitem__, math.inf)
    recordings = [_tabulate(source, run, gathered.add) for source in run.sources]
    gathered.flush()
    notes = [
        f"{recording['name']}: {note}"
        for recording in recordings
        for note in (*recording["notes"], *recording["warnings"])
    ]
    return Results(**{name: tables[name].fill_nan(None) for name in TABLES}, notes=notes)


def _joined(parts: Sequence[Results]) -> Results:
    """If the ids of one input are text, all become text."""
    tables = {
        name: pl.concat([getattr(part, name) for part in parts], how="vertical_relaxed")
        for name in TABLES
    }
    return Results(**tables, notes=[note for part in parts for note in part.notes])


def _tabulate(source: Source, run: _Run, emit: Emit) -> dict[str, Any]:
    """Returns the recording's entry of summary.json."""
    first_stamp: int | None = None

    def watched(messages: Iterable[Message]) -> Iterator[Message]:
        nonlocal first_stamp
        for message in progress(messages, source.name, source.frame_count):
            first_stamp = message.stamp if first_stamp is None else first_stamp
            yield message

    name, guard = run.prefix + source.name, run.parameters.planner
    with closing(RecordingWriter(emit, name, source.names, guard)) as writer:
        for result in run.pipeline().run(watched(source.messages()), writer.warn):
            if isinstance(result, BrakeEvent):
                writer.tabulator.add_event(result)
            else:
                drivers = (result.styles, result.tendencies, result.predictions)
                frames = Frame(result.traffic, *drivers)
                writer.tabulator.add_batch(result.batch, frames, result.decisions)
        writer.tabulator.flush(first_stamp)
        return writer.summary(source.ego_id, source.road, source.notes)
