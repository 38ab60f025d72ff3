"""drivestyle train tendency, drivestyle evaluate tendency"""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, at_least, workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ids import vehicle_id
from drivestyle_ros.io.inputs import distinct_recordings, named
from drivestyle_ros.io.options import add_input_options, input_options

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome
    from drivestyle_ros.io.source import Source


def register(commands: Commands) -> None:
    training = commands.add_training(
        "tendency",
        "Fit driving primitives (HDP-HSMM) and score thresholds to tracks",
        "drivestyle train tendency us101.txt --out tendency.json",
        _train,
    )
    training.add_argument(
        "--features",
        choices=("relative", "paper"),
        default="relative",
        help="relative (default) hold at any speed; the paper's only in traffic like the input's",
    )
    training.add_argument("--credit", default="", help="the data's source, kept in the model")
    evaluation = commands.add_evaluation(
        "tendency",
        "Thresholds, segmentation and scores of the tendency paper, and of the live stage",
        "drivestyle evaluate tendency us101.txt --vehicle 31",
        _evaluate,
    )
    evaluation.add_argument(
        "--vehicle",
        type=vehicle_id,
        metavar="ID",
        help="to plot (default: the clearest lane change)",
    )
    evaluation.add_argument(
        "--model", type=Path, metavar="FILE", help="for the live stage (default: the shipped one)"
    )
    evaluation.add_argument(
        "--repeats", type=at_least(2), default=8, help="generated data sets per condition (8)"
    )
    add_input_options(training)
    add_input_options(evaluation)


def _train(arguments: Namespace) -> None:
    if not arguments.inputs:
        raise InputError("train tendency needs at least one INPUT of tracks")
    from drivestyle_ros.tendency.features import STEP
    from drivestyle_ros.training.tendency.fit import observe, train

    tracks = observe(_sources(arguments))
    try:
        model = train(tracks, arguments.features, arguments.seed)
    except InputError as error:
        raise InputError(f"{named(arguments.inputs)}: {error}") from error
    seconds = STEP * sum(len(track.samples) for track in tracks)
    described = f"{len(tracks)} tracks, {seconds:.0f} s of driving, in {named(arguments.inputs)}"
    model.save(arguments.out, arguments.seed, f"{described}. {arguments.credit}".strip())
    print(described)
    for hsmm, thresholds in zip(model.primitives, model.thresholds, strict=True):
        print(f"{thresholds.role}: {len(hsmm.initial)} primitives")
        for name, cuts in zip(thresholds.features, thresholds.cuts, strict=True):
            print(f"  {name:22}", *(f"{cut:8.3f}" for cut in cuts))


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.tendency.run import evaluate

    return evaluate(
        list(_sources(arguments)),
        named(arguments.inputs),
        model=arguments.model,
        vehicle_id=arguments.vehicle,
        seed=arguments.seed,
        repeats=arguments.repeats,
        workers=workers(arguments),
    )


def _sources(arguments: Namespace) -> Iterator[Source]:
    from drivestyle_ros.io.account import describe_account
    from drivestyle_ros.io.sources import open_input

    for path in distinct_recordings(arguments.inputs):
        opened = open_input(path, input_options(arguments))
        yield from opened.sources
        if opened.account["dropped"] or opened.account["notes"]:
            print(describe_account(opened.account), file=sys.stderr)
