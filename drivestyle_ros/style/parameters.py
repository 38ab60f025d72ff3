"""Parameters of the style stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter


@dataclass(frozen=True)
class StyleParameters(Parameters):
    model: str = path_parameter("File from `drivestyle train style`; empty for the shipped model")
    unknown_time: float = parameter(
        2.0, "A driver's style is unknown until observed for this long", "s", (0, 3)
    )
