"""drivestyle evaluate mode"""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome


def register(commands: Commands) -> None:
    commands.add_evaluation(
        "mode",
        "i-DSS under the paper's rule and the default. INPUT is a CSV of "
        "criterion,weight,aggressive,normal,defensive; without one, the paper's three scenarios",
        "drivestyle evaluate mode --out mode-results",
        _evaluate,
    )


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.mode.scenarios import evaluate

    return evaluate(arguments.seed, arguments.inputs)
