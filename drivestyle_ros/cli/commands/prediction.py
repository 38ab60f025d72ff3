"""drivestyle train prediction, drivestyle evaluate prediction"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.inputs import distinct_tables, named
from drivestyle_ros.io.options import add_input_options, input_options

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome
    from drivestyle_ros.io.recording import Recording


def register(commands: Commands) -> None:
    training = commands.add_training(
        "prediction",
        "Fit how people follow and change lane to tables of tracks",
        "drivestyle train prediction us101.txt --out prediction.json",
        _train,
    )
    training.add_argument("--credit", default="", help="the data's source, kept in the model")
    evaluation = commands.add_evaluation(
        "prediction",
        "Forecasts, their intervals, cut-ins and lane changes, on drivers left out of the fit",
        "drivestyle evaluate prediction us101.txt --check i75.csv",
        _evaluate,
    )
    evaluation.add_argument(
        "--check",
        type=Path,
        nargs="+",
        default=[],
        metavar="INPUT",
        help="tracks on which to judge --model as it is; nothing of it is fitted to them",
    )
    evaluation.add_argument(
        "--model", type=Path, metavar="FILE", help="for --check (default: the shipped one)"
    )
    evaluation.add_argument(
        "--noise",
        action="store_true",
        help="add a tracker's noise (0.1 m, 0.1 m/s) to tracks that their source has smoothed",
    )
    add_input_options(training)
    add_input_options(evaluation)


def _train(arguments: Namespace) -> None:
    if not arguments.inputs:
        raise InputError("train prediction needs at least one INPUT of tracks")
    from drivestyle_ros.prediction.model import LAW
    from drivestyle_ros.training.prediction.fit import train

    inputs = _read(arguments.inputs, arguments)
    try:
        model, tracks = train([recording for found in inputs.values() for recording in found])
    except InputError as error:
        raise InputError(f"{named(arguments.inputs)}: {error}") from error
    described = f"{tracks} tracks in {named(arguments.inputs)}"
    model.save(arguments.out, arguments.seed, f"{described}. {arguments.credit}".strip())
    print(described)
    for (name, unit), value in zip(LAW.items(), model.law, strict=True):
        print(f"  {name:22}{value:8.3f} {unit}".removesuffix(" 1"))


def _evaluate(arguments: Namespace) -> Outcome:
    if not arguments.inputs and not arguments.check:
        raise InputError("evaluate prediction needs at least one INPUT of tracks, or --check")
    from drivestyle_ros.evaluation.prediction.run import evaluate
    from drivestyle_ros.prediction.model import SHIPPED, PredictionModel

    model = PredictionModel.load(arguments.model or SHIPPED)
    fitted, checked = (_read(paths, arguments) for paths in (arguments.inputs, arguments.check))
    try:
        return evaluate(fitted, checked, model, arguments.noise, arguments.seed)
    except InputError as error:
        raise InputError(f"{named([*fitted, *checked])}: {error}") from error


def _read(paths: Sequence[Path], arguments: Namespace) -> dict[Path, list[Recording]]:
    from drivestyle_ros.io.account import describe_account
    from drivestyle_ros.io.datasets import read_dataset

    found: dict[Path, list[Recording]] = {}
    for path in distinct_tables(paths):
        dataset = read_dataset(path, input_options(arguments))
        found.setdefault(path.parent if path.parent in paths else path, []).extend(
            dataset.recordings
        )
        if dataset.account["dropped"] or dataset.account["notes"]:
            print(describe_account(dataset.account), file=sys.stderr)
    return found
