"""drivestyle train braking, evaluate braking and calibrate"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, workers
from drivestyle_ros.core.outputs import require_unused, staged
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.inputs import distinct, named

if TYPE_CHECKING:
    from drivestyle_ros.braking.thresholds import Thresholds
    from drivestyle_ros.evaluation.outcome import Outcome

_TABLE = "INPUT is a CSV of driver,trip,style,time,brake; without one, simulated trips"
_UNIT_HELP = "the brake column's unit, as a label for events"
_SIMULATED_DRIVERS = 600


def register(commands: Commands) -> None:
    train = commands.add_training(
        "braking",
        f"One HMM per braking style. {_TABLE}",
        "drivestyle train braking trips.csv --unit bar --out braking.json",
        _train,
    )
    train.add_argument("--unit", default="", help=_UNIT_HELP)
    train.add_argument(
        "--method",
        choices=("default", "paper"),
        default="default",
        help="paper: binary codes in place of strength and interval",
    )
    commands.add_evaluation(
        "braking",
        f"Accuracy on unseen drivers, and the paper's protocol. {_TABLE}",
        "drivestyle evaluate braking trips.csv --json",
        _evaluate,
    )
    calibrate = commands.add(
        "calibrate",
        "A vehicle profile with the braking thresholds of your own logs",
        "drivestyle calibrate drive.log --vehicle ford --dbc ford.dbc --out my_car.yaml",
        _calibrate,
    )
    calibrate.add_argument(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="CAN logs, or CSVs of time,brake"
    )
    calibrate.add_argument("--vehicle", default="", help="the profile that names the CAN signal")
    calibrate.add_argument("--dbc", type=Path, metavar="FILE", help="the vehicle's DBC")
    calibrate.add_argument(
        "--can-bus", default="", metavar="BUS", help="the brake's, if several use its id"
    )
    calibrate.add_argument("--unit", default="", help=_UNIT_HELP)
    calibrate.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a new YAML file"
    )


def _train(arguments: Namespace) -> None:
    from drivestyle_ros.braking.thresholds import PAPER
    from drivestyle_ros.training.braking.calibration import calibrate
    from drivestyle_ros.training.braking.fit import METHODS, observe
    from drivestyle_ros.training.braking.simulation import pressure_trips
    from drivestyle_ros.training.braking.trip_files import read_trips

    if arguments.inputs:
        trips, source = read_trips(arguments.inputs), named(arguments.inputs)
    else:
        trips = pressure_trips(arguments.seed, _SIMULATED_DRIVERS)
        source = "simulated brake pressure; no real driver"
    try:
        thresholds = calibrate(trips, arguments.unit) if arguments.inputs else PAPER
        runs = observe(trips, thresholds)
        model = METHODS[arguments.method](runs, thresholds, arguments.seed).model
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    description = (
        f"{sum(len(run.observed) for run in runs)} brakings in {len(trips)} trips by "
        f"{len({trip.driver for trip in trips})} drivers, from {source}"
    )
    model.save(arguments.out, arguments.seed, description)
    print(f"{description}\nStyles: {', '.join(model.styles)}\n{_describe(thresholds)}")


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.braking.summary import evaluate

    return evaluate(arguments.inputs, arguments.seed, workers(arguments))


def _calibrate(arguments: Namespace) -> None:
    import yaml

    from drivestyle_ros.braking.profiles import BrakeDecoder, Profile
    from drivestyle_ros.io.formats.can_logs import is_can_log
    from drivestyle_ros.training.braking.calibration import calibrate
    from drivestyle_ros.training.braking.trip_files import read_can_trip, read_trips

    require_unused(arguments.out)
    known = Profile.load(arguments.vehicle) if arguments.vehicle else None
    paths = distinct(arguments.inputs)
    trips = read_trips([path for path in paths if not is_can_log(path)], labelled=False)
    if logs := list(filter(is_can_log, paths)):
        if known is None or arguments.dbc is None:
            raise InputError(f"{logs[0]}: a CAN log needs --vehicle and --dbc")
        decoder = BrakeDecoder(known, arguments.dbc, arguments.can_bus)
        trips += [read_can_trip(path, decoder) for path in logs]
    try:
        thresholds = calibrate(trips, arguments.unit or (known.thresholds.unit if known else ""))
    except InputError as error:
        raise InputError(f"{named(paths)}: {error}") from error
    profile = replace(known, thresholds=thresholds) if known else Profile(thresholds)
    with staged(arguments.out) as draft:
        draft.write_bytes(yaml.safe_dump(profile.as_mapping(), sort_keys=False, encoding="utf-8"))
    count = sum(len(trip.brakings(thresholds)) for trip in trips)
    print(f"{count} brakings\n{_describe(thresholds)}\nWrote {arguments.out}")


def _describe(thresholds: Thresholds) -> str:
    return (
        f"Rest {thresholds.rest:.3g}, noise {thresholds.noise:.3g}; above rest: onset "
        f"{thresholds.onset:.4g}, emergency peak {thresholds.peak:.4g} and impulse "
        f"{thresholds.impulse:.4g} {thresholds.unit}"
    ).rstrip()
