"""Commands for the gap left after emergency braking."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, at_least, workers
from drivestyle_ros.core.units import SPEED_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.inputs import named

if TYPE_CHECKING:
    from drivestyle_ros.aeb.runs import Runs
    from drivestyle_ros.evaluation.outcome import Outcome


def register(commands: Commands) -> None:
    train = commands.add_training(
        "aeb",
        "Fit GA-BP to emergency-braking runs (simulated ones without INPUT)",
        "drivestyle train aeb runs.csv --out aeb.json",
        _train,
    )
    train.add_argument(
        "--outlier-sigmas",
        type=at_least(1),
        default=3,
        metavar="N",
        help="robust SDs from the median at which a run is dropped (default: 3; the paper: 1)",
    )
    evaluate = commands.add_evaluation(
        "aeb",
        "GA-BP beside its rivals on emergency-braking runs (simulated ones without INPUT)",
        "drivestyle evaluate aeb runs.csv",
        _evaluate,
    )
    evaluate.add_argument("--repeats", type=at_least(2), default=20, help="default: 20")
    group = commands.top.add_parser("aeb", help="Predict or simulate emergency-braking runs")
    actions = replace(commands, top=group.add_subparsers(required=True, metavar="ACTION"))
    predict = actions.add(
        "predict",
        "The final gap, its 95 percent interval, and pass or fail",
        "drivestyle aeb predict --model aeb.json --run 72 5.1 5.9 7.0 --speed-unit km/h"
        " --required-gap 1",
        _predict,
    )
    predict.add_argument("inputs", type=Path, nargs="*", metavar="INPUT", help="tables of runs")
    predict.add_argument("--model", type=Path, required=True, help="from `drivestyle train aeb`")
    predict.add_argument(
        "--run",
        dest="single",
        type=float,
        nargs=4,
        metavar=("SPEED", "WARNING", "PARTIAL", "FULL"),
        help="one run in place of INPUT; times in seconds",
    )
    predict.add_argument(
        "--required-gap", type=float, default=0.0, metavar="METRES", help="default: 0"
    )
    predict.add_argument("--json", action="store_true", help="print JSON instead of CSV")
    for parser in (train, evaluate, predict):
        parser.add_argument(
            "--speed-unit", choices=SPEED_UNITS, help="for speeds whose header states no unit"
        )
    simulate = actions.add(
        "simulate",
        "Write simulated runs of a three-stage emergency brake",
        "drivestyle aeb simulate --out runs.csv",
        _simulate,
    )
    simulate.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new file")
    simulate.add_argument("--runs", type=at_least(1), default=200, help="default: 200")
    simulate.add_argument("--seed", type=at_least(0), default=0, help="default: 0")


def _read(arguments: Namespace, with_gap: bool = True) -> Runs:
    from drivestyle_ros.aeb.run_files import read_runs

    return read_runs(
        arguments.inputs,
        arguments.speed_unit,
        with_gap=with_gap,
        warn=lambda note: print(note, file=sys.stderr),
    )


def _train(arguments: Namespace) -> None:
    from drivestyle_ros.aeb.screening import screen
    from drivestyle_ros.aeb.simulator import simulate_runs
    from drivestyle_ros.aeb.training import train_gap_model

    runs = _read(arguments) if arguments.inputs else simulate_runs(seed=arguments.seed)
    source = named(arguments.inputs) or "the simulator (simulated data)"
    kept, dropped = screen(runs, arguments.outlier_sigmas)
    for place, reason in dropped:
        print(f"Dropped {place}: {reason}")
    try:
        model, errors = train_gap_model(kept, arguments.seed)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    data = f"{len(kept)} of {len(runs)} runs from {source}; collisions: {(kept.gap <= 0).sum()}"
    model.save(arguments.out, arguments.seed, data)
    print(f"Trained on {data}")
    print(f"Cross-validated RMSE {(errors**2).mean() ** 0.5:.3f} m, MAE {abs(errors).mean():.3f} m")


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.aeb.comparison import compare

    runs = _read(arguments) if arguments.inputs else None
    source = named(arguments.inputs)
    return compare(runs, source, arguments.seed, arguments.repeats, workers(arguments))


def _runs_to_predict(arguments: Namespace) -> Runs:
    import numpy as np

    from drivestyle_ros.aeb.runs import Runs

    if bool(arguments.inputs) == bool(arguments.single):
        raise InputError("give either INPUT or --run")
    if arguments.inputs:
        return _read(arguments, with_gap=False)
    if not arguments.speed_unit:
        raise InputError("--run needs --speed-unit")
    speed, *times = arguments.single
    inputs = np.array([[speed * SPEED_UNITS[arguments.speed_unit], *times]])
    return Runs(inputs, np.full(1, np.nan), ["--run"])


def _predict(arguments: Namespace) -> None:
    import polars as pl

    from drivestyle_ros.aeb.model import GapModel
    from drivestyle_ros.aeb.runs import input_faults
    from drivestyle_ros.core.spreadsheet import write_csv

    model, runs = GapModel.load(arguments.model), _runs_to_predict(arguments)
    for place, fault in zip(runs.places, input_faults(runs.inputs), strict=True):
        if fault:
            raise InputError(f"{place}: {fault}")
    predicted = model.predict(runs.inputs)
    table = pl.DataFrame(
        {
            "gap_m": predicted.gap,
            "low_m": predicted.low,
            "high_m": predicted.high,
            "verdict": [
                "pass" if ok else "fail" for ok in predicted.passes(arguments.required_gap)
            ],
            "outside_training_range": [name or None for name in predicted.outside],
            "run": runs.places,
        }
    )
    if arguments.json:
        print(json.dumps(table.to_dicts()))
    else:
        write_csv(table, sys.stdout.buffer, decimals=3)


def _simulate(arguments: Namespace) -> None:
    from drivestyle_ros.aeb.run_files import MAX_RUNS, write_runs
    from drivestyle_ros.aeb.simulator import simulate_runs

    if arguments.runs > MAX_RUNS:
        raise InputError(f"--runs: the limit is {MAX_RUNS:,}")
    write_runs(simulate_runs(arguments.runs, arguments.seed), arguments.out)
    print(f"Wrote {arguments.runs} simulated runs to {arguments.out}")
