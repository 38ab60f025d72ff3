"""drivestyle report"""

from argparse import Namespace
from pathlib import Path

from drivestyle_ros.cli.options import Commands
from drivestyle_ros.errors import InputError


def register(commands: Commands) -> None:
    parser = commands.add(
        "report",
        "Make the page from a results folder, even one whose recorder was killed",
        "drivestyle report drive_1",
        _report,
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="a recorder's or replay's folder")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new file (default: report.html in DIR)"
    )


def _report(arguments: Namespace) -> None:
    from polars.exceptions import PolarsError

    from drivestyle_ros.report.page import write_page

    try:
        print(f"Wrote {write_page(arguments.folder, arguments.out)}")
    except InputError:
        raise
    except (PolarsError, KeyError, TypeError) as error:
        cause = repr(error).partition("\\n")[0]
        raise InputError(f"{arguments.folder}: its files are not results: {cause}") from error
