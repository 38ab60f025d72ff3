"""Parameters of the planner."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter


@dataclass(frozen=True)
class PlannerParameters(Parameters):
    desired_speed: float = parameter(
        33.3, "Speed on a free road, unless the limit is lower", "m/s", (1, 70), live=True
    )
    risk: float = parameter(
        0.05,
        "Accepted chance that the follower brakes harder than predicted for a change",
        "",
        (0.0001, 0.5),
        live=True,
    )
    imposed_braking: float = parameter(
        3.0,
        "The most braking that a change may ask of the new follower",
        "m/s2",
        (0.5, 6),
        live=True,
    )
    min_time_gap: float = parameter(
        0.6, "No follower is left less, whatever the style or mode", "s", (0.3, 3), live=True
    )
    look_ahead: float = parameter(
        35.0,
        "Lanes are compared by the mean speed that they allow for this long",
        "s",
        (3, 60),
        live=True,
    )
    give_way_cost: float = parameter(
        1.0, "Speed given up to be rid of a tailgater; 0 never gives way", "m/s", (0, 20), live=True
    )
    cooldown: float = parameter(
        2.0, "Pause after a change or an abort before the next change", "s", (0.5, 60)
    )
    max_lateral_acceleration: float = parameter(
        1.8, "Comfort limit of the path across the road", "m/s2", (0.3, 4), live=True
    )
    ego_class: str = parameter(
        "auto",
        "Whose limits apply; auto takes a truck's if the ego is tracked as one, or 7.5 m long",
        choices=("auto", "car", "truck"),
    )
    max_acceleration: float = parameter(
        0.0, "The most that the ego can accelerate; 0 means its class's", "m/s2", (0, 10), live=True
    )
    max_braking: float = parameter(
        0.0, "The most that the ego can brake; 0 means its class's", "m/s2", (0, 10), live=True
    )
    traffic_side: str = parameter(
        "right", "The side that traffic keeps to", choices=("right", "left")
    )
    keep_to_side: bool = parameter(
        False, "Return to `traffic_side` whenever that costs little speed", live=True
    )
    pass_on_inside: bool = parameter(
        True, "Pass on `traffic_side`; if false, only what is slower than 60 km/h", live=True
    )
    sensor_range_behind: float = parameter(
        0.0,
        "How far back every vehicle is seen; 0 means 60 m, or as far as one has been tracked",
        "m",
        (0, 1000),
    )
    sensor_range_ahead: float = parameter(
        120.0, "How far ahead every obstacle is seen; the ego can stop within it", "m", (10, 1000)
    )
