"""Parameters of the prediction stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter


@dataclass(frozen=True)
class PredictionParameters(Parameters):
    model: str = path_parameter(
        "File from `drivestyle train prediction`; empty for the shipped model"
    )
    adapt: bool = parameter(True, "Learn how each driver follows; if false, all are average people")
    learn_yielding: bool = parameter(True, "Update `p_yield` from how a driver answers the ego")
