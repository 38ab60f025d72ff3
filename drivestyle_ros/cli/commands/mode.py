"""drivestyle evaluate mode"""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands
from drivestyle_ros.errors import InputError

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome


def register(commands: Commands) -> None:
    commands.add_evaluation(
        "mode",
        "The i-DSS paper's three scenarios, under its rule and under the default",
        "drivestyle evaluate mode --out mode-results",
        _evaluate,
    )


def _evaluate(arguments: Namespace) -> Outcome:
    if arguments.inputs:
        raise InputError(
            f"{arguments.inputs[0]}: `evaluate mode` takes no INPUT; "
            "`drivestyle replay` gives the modes for a recording"
        )
    from drivestyle_ros.evaluation.mode.scenarios import evaluate

    return evaluate(arguments.seed)
