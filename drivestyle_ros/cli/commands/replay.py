"""drivestyle replay"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from drivestyle_ros.cli.options import Commands, add_workers, workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.options import add_input_options, input_options

DESCRIBED = 20  # recordings, and inputs of which nothing was lost or noted


def register(commands: Commands) -> None:
    parser = commands.add(
        "replay",
        "Run the whole pipeline on data sets, bags or CAN logs",
        "drivestyle replay us101.txt --ego 12 --out results\n"
        "  drivestyle replay highD/*_tracks.csv --out results\n"
        "  drivestyle replay drive.log --vehicle ford --dbc ford_lincoln_base_pt.dbc --out results",
        _replay,
    )
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or one to resume"
    )
    parser.add_argument("--params", type=Path, metavar="YAML", help="a ROS parameter file")
    parser.add_argument("--vehicle", metavar="PROFILE", help="vehicle profile for CAN frames")
    parser.add_argument("--dbc", metavar="FILE", help="DBC file for CAN frames")
    parser.add_argument("--can-bus", metavar="BUS", help="the brake's, if several use its id")
    add_input_options(parser)
    add_workers(parser, jobs=0)


def _replay(arguments: Namespace) -> None:
    from drivestyle_ros.cli.batch import replay_files
    from drivestyle_ros.io.account import describe_account
    from drivestyle_ros.io.ros.configuration import read_parameters
    from drivestyle_ros.pipeline_inputs import PipelineParameters
    from drivestyle_ros.report.digest import describe

    parameters = read_parameters(arguments.params) if arguments.params else PipelineParameters()
    names = ("vehicle", "dbc", "can_bus")
    can = {name: value for name in names if (value := getattr(arguments, name))}
    parameters = replace(parameters, braking=replace(parameters.braking, **can))
    summary = replay_files(
        arguments.inputs, arguments.out, input_options(arguments), parameters, workers(arguments)
    )
    recordings = summary["recordings"]
    for recording in recordings[:DESCRIBED]:
        print(describe(recording))
    accounts = [entry["account"] for entry in summary["inputs"] if "account" in entry]
    for number, account in enumerate(accounts):
        if number < DESCRIBED or account["dropped"] or account["notes"]:
            print(describe_account(account))
    print(f"Wrote {len(recordings)} recording(s) to {arguments.out}; open its report.html")
    if errors := [entry["error"] for entry in summary["inputs"] if "error" in entry]:
        closing = f"{len(errors)} input(s) failed; mend them and run the same command to resume"
        raise InputError("\n".join([*errors, closing]))
