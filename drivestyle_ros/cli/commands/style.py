"""Commands for the style recogniser."""

from __future__ import annotations

import sys
from argparse import Namespace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, add_workers, at_least, workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.inputs import distinct_tables, named
from drivestyle_ros.io.options import add_input_options, input_options

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome
    from drivestyle_ros.io.recording import Recording

NO_SUMO = "simulated drivers need SUMO: pip install 'drivestyle_ros[sumo]'"


def register(commands: Commands) -> None:
    train = commands.add_training(
        "style",
        "Fit ACO-BP to recorded drivers, labelled by K-means, and to simulated ones",
        "drivestyle train style trajectories.csv --out style.json",
        _train,
    )
    train.add_argument("--credit", default="", help="the data's source, kept in the model")
    add_workers(train)
    evaluate = commands.add_evaluation(
        "style",
        "The recogniser beside the paper's method and simple baselines, and the paper's protocol",
        "drivestyle evaluate style us101_lane_changers.csv",
        _evaluate,
    )
    for parser in (train, evaluate):
        parser.add_argument(
            "--rounds",
            type=at_least(0),
            default=4,
            help="rounds of simulated traffic, of 1,680 drivers each; 0 for none (default: 4)",
        )
        add_input_options(parser)


def _recordings(arguments: Namespace) -> list[Recording]:
    from drivestyle_ros.io.datasets import read_dataset
    from drivestyle_ros.training.style.examples import with_distinct_ids

    paths = distinct_tables(arguments.inputs)
    found = [read_dataset(path, input_options(arguments)).recordings for path in paths]
    return with_distinct_ids([recording for recordings in found for recording in recordings])


def _no_simulation(arguments: Namespace) -> str:
    """Why there will be no simulated drivers; empty if there will be."""
    reason = "--rounds is 0" if not arguments.rounds else "" if find_spec("libsumo") else NO_SUMO
    if reason and not arguments.inputs:
        raise InputError(f"no drivers: there is no INPUT, and {reason}")
    return reason


def _train(arguments: Namespace) -> None:
    import polars as pl

    from drivestyle_ros.style.model import save_network
    from drivestyle_ros.training.style import examples
    from drivestyle_ros.training.style.fit import train_network

    simulated, halves, sources = None, None, []
    reason = _no_simulation(arguments)
    if arguments.inputs:
        recordings, source = _recordings(arguments), named(arguments.inputs)
        try:
            halves = examples.track_halves(recordings, workers(arguments))
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
        vehicles = halves["group"].n_unique()
        sources.append(f"{vehicles} vehicles of {source}, model-labelled by K-means")
    if reason:
        print(f"Training on INPUT alone, because {reason}", file=sys.stderr)
    else:
        runs = examples.training_runs(arguments.rounds, arguments.seed)
        simulated = pl.concat(workers(arguments).map(examples.simulated, runs, "Simulations"))
        drivers = len(runs) * examples.RUN_DRIVERS
        sources.append(f"{drivers} drivers simulated with SUMO, labelled by their true class")
    network, clusters = train_network(simulated, halves, arguments.seed)
    data, labelling = "; ".join(sources), clusters.to_plain() if clusters else None
    credited = f"{data}. {arguments.credit}".strip()
    save_network(arguments.out, network, arguments.seed, credited, labelling)
    print(f"Trained on {data}")


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.style.comparison import compare

    reason = _no_simulation(arguments)
    return compare(
        _recordings(arguments),
        named(arguments.inputs),
        arguments.rounds,
        reason,
        arguments.seed,
        workers(arguments),
    )
