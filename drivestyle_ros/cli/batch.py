"""Many inputs replayed into one folder: in parallel, past bad files, and resuming when rerun."""

import hashlib
import re
import shutil
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from drivestyle_ros import __version__
from drivestyle_ros.cli.claim import PARTS, Claim
from drivestyle_ros.core.outputs import staged
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import companions
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.pipeline_inputs import PipelineParameters
from drivestyle_ros.replay import prefixed, replay_to_folder, shared_out, warm_up
from drivestyle_ros.report.folder import SUMMARY, merge, read_summary, write_summary
from drivestyle_ros.report.page import write_page
from drivestyle_ros.report.tables import TABLES

_OUTPUTS = {SUMMARY, "report.html", *(f"{name}.csv" for name in TABLES)}


@dataclass(frozen=True)
class _Job:
    path: Path
    prefix: str
    part: Path
    options: InputOptions
    parameters: PipelineParameters


def replay_files(
    inputs: Sequence[Path],
    out: Path,
    options: InputOptions | None = None,
    parameters: PipelineParameters | None = None,
    workers: Workers | None = None,
) -> dict[str, Any]:
    """Returns summary.json with its paths in full. An input that failed has an `error`.

    Raises InputError, and leaves nothing behind, when no input could be replayed.
    """
    parts, options, parameters = (
        out.absolute() / PARTS,
        options or InputOptions(),
        parameters or PipelineParameters(),
    )
    jobs = _jobs(inputs, parts, options, parameters)
    existed = out.exists()
    claim = Claim(out, {job.part.stem for job in jobs})
    claim.require_own(_OUTPUTS)
    try:
        waiting = [job for job in jobs if not job.part.exists()]
        paths = [job.path for job in waiting]
        across, within = shared_out(paths, parameters, workers or Workers(0))
        errors = across.map(partial(_replay, within), waiting, "inputs", warm_up)
    finally:
        if list(out.iterdir()) == [claim.file.parent] and len(list(parts.iterdir())) == 1:
            shutil.rmtree(parts)  # it holds only the claim
            if not existed:
                out.rmdir()
    failures = [
        {"path": str(job.path), "error": error}
        for job, error in zip(waiting, errors, strict=True)
        if error
    ]
    if len(failures) == len(jobs):
        raise InputError("\n".join(failure["error"] for failure in failures))
    names = {file: file.name for job in jobs for file in companions(job.path)}
    names |= {file: file.name for file in _named_files(options, parameters)}
    names |= {job.path: job.prefix.removesuffix(":") or job.path.name for job in jobs}
    summary = _publish([job.part for job in jobs if job.part.exists()], failures, names, claim)
    if not failures:
        shutil.rmtree(parts)
    return summary


def _jobs(
    inputs: Sequence[Path], parts: Path, options: InputOptions, parameters: PipelineParameters
) -> list[_Job]:
    named = _versions(_named_files(options, parameters))
    jobs = []
    for path, prefix in prefixed(inputs).items():
        held = sorted(path.iterdir()) if path.is_dir() else [path, *companions(path)]
        # A part is redone if a file that it was made from has changed since.
        asked, read = (path, prefix, options, parameters), (__version__, _versions(held), named)
        part = parts / f"{_digest(asked)}.{_digest(read)}"
        jobs.append(_Job(path, prefix, part, options, parameters))
    return jobs


def _named_files(options: InputOptions, parameters: PipelineParameters) -> list[Path]:
    stages = (parameters.style, parameters.tendency, parameters.prediction, parameters.braking)
    texts = (
        *(options.road, options.columns, options.reference_line),
        *(parameters.braking.vehicle, parameters.braking.dbc),
        *(stage.model for stage in stages),
    )
    return [Path(text) for text in texts if text]


def _versions(paths: Iterable[Path]) -> list[tuple[int, int]]:
    return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _replay(workers: Workers, job: _Job) -> str:
    """The reason for a failure, or nothing."""
    try:
        with staged(job.part) as draft:
            replay_to_folder(job.path, job.prefix, draft, job.options, job.parameters, workers)
    except (InputError, OSError) as error:
        return str(error) if job.path.name in str(error) else f"{job.path}: {error}"
    except Exception as error:  # or every rerun would stop at the same file
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):  # within a kernel, Numba wraps it
            raise cause from None
        trace = re.sub(r'(?<=File ").*[/\\]', "", traceback.format_exc())  # no folders
        return f"{job.path}: a fault in drivestyle itself\n{trace}"
    return ""


def _publish(
    finished: Sequence[Path],
    failures: Sequence[dict[str, Any]],
    names: Mapping[Path, str],
    claim: Claim,
) -> dict[str, Any]:
    draft = claim.file.with_name(".merged")
    shutil.rmtree(draft, ignore_errors=True)
    if len(finished) == 1 and not failures:
        finished[0].rename(draft)
    else:
        draft.mkdir()
        merge(finished, draft, failures)
    summary = read_summary(draft)
    write_summary(draft, summary["inputs"], summary["recordings"], summary["parameters"], names)
    write_page(draft)
    claim.publish(draft)
    return summary
