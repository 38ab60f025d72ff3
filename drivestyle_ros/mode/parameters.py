"""Parameters of the mode stage."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter


@dataclass(frozen=True)
class ModeParameters(Parameters):
    database: str = path_parameter(
        "SQLite file of drivers, ratings and decisions; empty to remember nothing between runs"
    )
    driver: str = parameter("default", "Whose weights, ratings and decisions apply")
    surface: str = parameter(
        "dry",
        "The road's surface until a message says otherwise",
        choices=("dry", "wet", "icy"),
        live=True,
    )
    rule: str = parameter(
        "expected",
        "Choose by expected appropriateness, or by the paper's objective",
        choices=("expected", "paper"),
    )
    period: float = parameter(0.1, "Time between learning steps", "s", (0.02, 10))
    forgetting: float = parameter(
        2.0, "Time constant with which old evidence fades", "s", (0.1, 600)
    )
    dwell: float = parameter(
        5.0, "A mode is held for this long before a bolder one may replace it", "s", (0, 600)
    )
    margin: float = parameter(
        0.01, "Lead in appropriateness that a change to a bolder mode needs", "", (0, 0.2)
    )
    braking_weight: float = parameter(
        0.5, "How far the braking style stands in for ratings not given", "", (0, 1)
    )
    match: float = parameter(0.95, "Similarity at which a past decision is reused", "", (0.5, 1))
