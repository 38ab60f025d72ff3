"""drivestyle evaluate smoothing"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.cli.options import Commands, workers
from drivestyle_ros.io.inputs import distinct_tables, named
from drivestyle_ros.io.options import add_input_options, input_options
from drivestyle_ros.resources import DEMO_SCENE

if TYPE_CHECKING:
    from drivestyle_ros.evaluation.outcome import Outcome


def register(commands: Commands) -> None:
    parser = commands.add_evaluation(
        "smoothing",
        "Lag and error of the causal filter (on the simulated demo scene without INPUT)",
        "drivestyle evaluate smoothing trajectories.csv --params params.yaml",
        _evaluate,
    )
    parser.add_argument("--params", type=Path, metavar="YAML", help="a ROS parameter file")
    add_input_options(parser)


def _evaluate(arguments: Namespace) -> Outcome:
    from drivestyle_ros.evaluation.smoothing import evaluate_smoothing
    from drivestyle_ros.io.datasets import read_dataset
    from drivestyle_ros.io.ros.configuration import read_parameters
    from drivestyle_ros.pipeline_inputs import PipelineParameters
    from drivestyle_ros.traffic.frames import NO_VEHICLE

    parameters = read_parameters(arguments.params) if arguments.params else PipelineParameters()
    options = replace(input_options(arguments), ego=NO_VEHICLE)  # every track is judged
    recordings = [
        recording
        for path in distinct_tables(arguments.inputs) or [DEMO_SCENE]
        for recording in read_dataset(path, options).recordings
    ]
    source = named(arguments.inputs) or "the simulated demo scene"
    return evaluate_smoothing(
        recordings, source, parameters.smoothing, arguments.seed, workers(arguments)
    )
