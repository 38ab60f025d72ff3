"""drivestyle convert"""

from argparse import Namespace
from pathlib import Path

from drivestyle_ros.cli.options import Commands
from drivestyle_ros.core.outputs import require_unused, staged
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.options import add_input_options, input_options


def register(commands: Commands) -> None:
    parser = commands.add(
        "convert",
        "Turn NGSIM, highD, a table of tracks or a CAN log into a rosbag2",
        "drivestyle convert trajectories.csv --out us101_bag --ego 680",
        _run,
    )
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("--out", type=Path, required=True, metavar="BAG", help="a new folder")
    parser.add_argument(
        "--storage", choices=("mcap", "sqlite3"), default="mcap", help="default: mcap"
    )
    parser.add_argument("--recording", metavar="NAME", help="only this one of the input's")
    add_input_options(parser)


def _run(arguments: Namespace) -> None:
    from drivestyle_ros.io.account import describe_account
    from drivestyle_ros.io.ros.bag_writer import write_bag
    from drivestyle_ros.io.sources import open_input

    require_unused(arguments.out)
    opened = open_input(arguments.input, input_options(arguments))
    sources = [item for item in opened.sources if arguments.recording in (None, item.name)]
    if not sources:
        names = ", ".join(item.name for item in opened.sources)
        raise InputError(f"{arguments.input}: no recording {arguments.recording}; it has {names}")
    with staged(arguments.out) as draft:
        namespaces = write_bag(sources, draft, arguments.storage)
    print(describe_account(opened.account))
    for source in sources:
        print(f"{source.name}, on {namespaces[source.name]}/drivestyle/", *source.notes, sep="\n  ")
    print(f"Wrote {arguments.out}")
