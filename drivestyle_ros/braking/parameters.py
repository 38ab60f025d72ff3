"""Parameters of the braking stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter

END_OF_DATA = 2.0  # s with no input, after which the node judges a braking that is still open


@dataclass(frozen=True)
class BrakingParameters(Parameters):
    vehicle: str = path_parameter(
        "Vehicle profile: ford, honda, hyundai, toyota, vw or a YAML file; "
        "empty for a plain brake signal in MPa",
    )
    dbc: str = path_parameter("DBC file that describes the profile's CAN signal")
    can_bus: str = parameter(
        "", "The bus with the brake message, if several use its id: a log's channel or a frame_id"
    )
    model: str = path_parameter("Model from `drivestyle train braking`; empty for the shipped one")
    min_events: int = parameter(3, "The style is unknown before this many brakings", "", (1, 100))
    memory: int = parameter(32, "The posterior rests on this many latest brakings", "", (1, 1000))
    signal_timeout: float = parameter(
        1.0,
        "A brake signal silent for longer has a hole, and deceleration stands in for it",
        "s",
        (0.05, 60),
    )
