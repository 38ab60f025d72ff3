"""Entry point of the drivestyle command."""

import atexit
import gc
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules

from drivestyle_ros import __version__
from drivestyle_ros.cli import commands as command_modules
from drivestyle_ros.cli.options import Commands
from drivestyle_ros.errors import InputError


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="drivestyle",
        description="Driving styles and lane-change advice from vehicle tracks, with no ROS.",
        epilog="example: drivestyle replay trajectories.csv --out results",
    )
    parser.add_argument("--version", action="version", version=__version__)
    top = parser.add_subparsers(required=True, metavar="COMMAND")
    train, evaluate = (
        top.add_parser(name, help=summary).add_subparsers(required=True, metavar="METHOD")
        for name, summary in (("train", "Fit a model"), ("evaluate", "Tables and plots"))
    )
    for module in iter_modules(command_modules.__path__, f"{command_modules.__name__}."):
        import_module(module.name).register(Commands(top, train, evaluate))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # as on stderr, for text that the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    # Collecting among Numba's many lasting objects would cost a small replay a third of its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        arguments.run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 141
    except (InputError, OSError) as error:
        print(f"drivestyle: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
