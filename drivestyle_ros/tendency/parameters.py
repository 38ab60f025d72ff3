"""Parameters of the tendency stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter


@dataclass(frozen=True)
class TendencyParameters(Parameters):
    model: str = path_parameter(
        "File from `drivestyle train tendency`; empty for the shipped model"
    )
    thresholds: str = parameter(
        "model",
        "The model's own thresholds, or the paper's, which suit only free flow as clean as highD's",
        choices=("model", "highd"),
    )
    memory: float = parameter(
        15.0, "A finished primitive's weight in the score falls to 1/e in this time", "s", (1, 1e6)
    )
