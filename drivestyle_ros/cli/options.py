"""Options and behaviour that commands share. Heavy imports wait until a command runs."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivestyle_ros.core.outputs import first_unused, require_unused
from drivestyle_ros.io.inputs import distinct

if TYPE_CHECKING:
    from drivestyle_ros.core.workers import Workers
    from drivestyle_ros.evaluation.outcome import Outcome

Run = Callable[[Namespace], None]


@dataclass(frozen=True)
class Commands:
    """Where a module's `register` adds its commands."""

    top: Any
    train: Any
    evaluate: Any

    def add(self, name: str, summary: str, example: str, run: Run) -> ArgumentParser:
        return _add(self.top, name, summary, example, run)

    def add_training(self, name: str, summary: str, example: str, run: Run) -> ArgumentParser:
        def guarded(arguments: Namespace) -> None:
            require_unused(arguments.out)
            arguments.inputs = distinct(arguments.inputs)
            run(arguments)
            print(f"Wrote {arguments.out}")

        parser = _add(self.train, name, summary, example, guarded)
        _add_inputs_and_seed(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new file")
        return parser

    def add_evaluation(
        self, name: str, summary: str, example: str, run: Callable[[Namespace], Outcome]
    ) -> ArgumentParser:
        def shown(arguments: Namespace) -> None:
            folder = arguments.out or first_unused(f"evaluation-{name}")
            require_unused(folder)
            arguments.inputs = distinct(arguments.inputs)
            outcome = run(arguments)
            outcome.save(folder, arguments.figures)
            print(outcome.as_json() if arguments.json else outcome.as_text())
            print(f"Wrote tables and figures to {folder}", file=sys.stderr)

        parser = _add(self.evaluate, name, summary, example, shown)
        _add_inputs_and_seed(parser)
        parser.add_argument(
            "--out", type=Path, metavar="DIR", help=f"a new folder (default: evaluation-{name}-N)"
        )
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
        parser.add_argument(
            "--figures", choices=("png", "pdf", "svg"), default="png", help="default: png"
        )
        add_workers(parser)
        return parser


def add_workers(parser: ArgumentParser, jobs: int = 1) -> None:
    default = jobs or "one a core, up to 4"
    parser.add_argument(
        "--jobs", type=at_least(1), default=jobs, help=f"processes (default: {default})"
    )
    parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler")


def workers(arguments: Namespace) -> Workers:
    from drivestyle_ros.core.workers import Workers

    return Workers(arguments.jobs, arguments.scheduler)


def at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < lowest:
            raise ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return whole_number


def _add(group: Any, name: str, summary: str, example: str, run: Run) -> ArgumentParser:
    parser: ArgumentParser = group.add_parser(
        name,
        help=summary,
        description=summary,
        epilog=f"example:\n  {example}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    return parser


def _add_inputs_and_seed(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="*", metavar="INPUT")
    parser.add_argument("--seed", type=at_least(0), default=0, help="default: 0")
