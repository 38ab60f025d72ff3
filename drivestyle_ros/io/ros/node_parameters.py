"""Parameters that only the ROS nodes have. Times here are on the wall clock."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter
from drivestyle_ros.io.ros import topics

_WAIT = (0.001, 600)


@dataclass(frozen=True)
class BrakingNodeParameters(Parameters):
    can_topic: str = parameter(topics.CAN, "Topic of CAN frames, such as from_can_bus")
    can_type: str = parameter(
        "drivestyle_ros/msg/CanFrame",
        "Message type on that topic",
        choices=("drivestyle_ros/msg/CanFrame", "can_msgs/msg/Frame"),
    )


@dataclass(frozen=True)
class ModeNodeParameters(Parameters):
    join_wait: float = parameter(0.1, "How long a frame waits for its braking style", "s", _WAIT)


@dataclass(frozen=True)
class PredictionNodeParameters(Parameters):
    join_wait: float = parameter(
        0.1, "How long a frame waits for styles and tendencies", "s", _WAIT
    )


@dataclass(frozen=True)
class PlannerNodeParameters(Parameters):
    join_wait: float = parameter(0.2, "How long a frame waits for the other stages", "s", _WAIT)
    silence_timeout: float = parameter(
        0.35,
        "Nothing is permitted after this long without a frame; slow sources get more",
        "s",
        _WAIT,
    )
    max_age: float = parameter(
        0.5, "Live tracks further behind the node's clock permit nothing", "s", (0.001, 3600)
    )


@dataclass(frozen=True)
class PlayerParameters(Parameters):
    input: str = path_parameter("Data set, CAN log or bag to play")
    recording: str = parameter("", "Which of the input's recordings; empty for the first")
    rate: float = parameter(
        1.0, "Playback speed; 0 sends each frame once the last is decided", "", (0, 1000)
    )
    loop: bool = parameter(False, "Start again at the end")
    publish_clock: bool = parameter(True, "Publish /clock")
    wait_for: str = parameter(
        "", "Roles of nodes to wait for, separated by commas; it always waits for a subscriber"
    )


@dataclass(frozen=True)
class RecorderParameters(Parameters):
    out: str = path_parameter("A new folder for the tables and the report")
    join_wait: float = parameter(5.0, "How long a frame waits for its results", "s", _WAIT)
