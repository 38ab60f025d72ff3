"""drivestyle diff"""

import json
from argparse import Namespace
from pathlib import Path

from drivestyle_ros.cli.options import Commands, at_least


def register(commands: Commands) -> None:
    parser = commands.add(
        "diff",
        "Where two replays decided differently, and why",
        "drivestyle replay us101.txt --out before\n"
        "  drivestyle replay us101.txt --params cautious.yaml --out after\n"
        "  drivestyle diff before after",
        _diff,
    )
    parser.add_argument("folders", type=Path, nargs=2, metavar="DIR", help="a replay's --out")
    parser.add_argument("--limit", type=at_least(0), default=30, help="spans shown (default: 30)")
    parser.add_argument("--json", action="store_true", help="print every span, as JSON")


def _diff(arguments: Namespace) -> None:
    from drivestyle_ros.report.diff import compare
    from drivestyle_ros.report.diff_text import describe_comparison
    from drivestyle_ros.report.plain import plain

    comparison = compare(*arguments.folders)
    if arguments.json:
        print(json.dumps(plain(comparison), indent=1))
    else:
        print(describe_comparison(comparison, arguments.limit))
