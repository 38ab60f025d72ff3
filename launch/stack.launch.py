"""Starts the stack. `ros2 launch drivestyle_ros stack.launch.py --show-args` lists the options."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PACKAGE = "drivestyle_ros"
CONFIG = Path(get_package_share_directory(PACKAGE)) / "config"
STAGES = ("smoothing", "style", "tendency", "prediction", "braking", "mode", "planner")
BAD_INPUT = 2  # exit status
SWITCH = ["true", "false"]
ARGUMENTS: dict[str, tuple[str, str, list[str] | None]] = {
    "input": ("", "Data set, CAN log or bag to play; empty to wait for live topics", None),
    "ego": ("", "The ego's id in the input; empty to choose one", None),
    "rate": ("", "Playback speed; 0 for as fast as the stack decides (default: 1)", None),
    "loop": ("false", "Play the input again and again", SWITCH),
    "params_file": ("", "ROS parameter file, such as a copy of config/params.yaml", None),
    "adapter": ("false", "Take tracks from Autoware, CARLA or the vehicle's sensors", SWITCH),
    "out": ("", "A new folder for tables and report.html", None),
    "layout": ("single", "The stages in one process, or one each", ["single", "separate"]),
    "namespace": ("", "Namespace of the nodes and their topics", None),
    "rviz": ("false", "Open RViz", SWITCH),
    "rqt": ("false", "Open rqt", SWITCH),
}


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning, choices=choices)
        for name, (default, meaning, choices) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_processes)])


def _processes(context: LaunchContext) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():  # launch_ros would only warn, and run on the defaults
        raise FileNotFoundError(f"params_file: no file {files[0]}")

    def node(executable: str, values: dict[str, Any] | None = None, **options: Any) -> Node:
        return Node(
            package=PACKAGE,
            executable=executable,
            namespace=given["namespace"] or None,
            parameters=[*files, *([values] if values else [])],
            output="screen",
            on_exit=_stop_on_bad_input,
            **options,
        )

    roles = [*STAGES, *(["adapter"] if given["adapter"] == "true" else [])]
    restarted = {"respawn": True, "respawn_delay": 1.0}
    if given["layout"] == "single":
        processes = [node("stack", arguments=["--roles", *roles], **restarted)]
    else:
        processes = [node(role, **restarted) for role in roles]
    processes.append(node("views", **restarted))  # apart, so that drawing delays no decision
    if given["out"]:
        # Writing the report of a long run takes more than launch's five seconds of grace.
        processes.append(node("recorder", {"out": _text(given["out"])}, sigkill_timeout="120"))
    if given["input"]:
        processes.append(node("player", _player_values(given)))
    return [*processes, *_viewers(given)]


def _viewers(given: dict[str, str]) -> list[Any]:
    viewers, namespace = [], given["namespace"] or None
    if given["rviz"] == "true":
        frame = ["-f", "map"] if given["adapter"] == "true" else []
        arguments = ["-d", str(CONFIG / "drivestyle.rviz"), *frame]
        viewers.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments)
        )
    if given["rqt"] == "true":
        viewers.append(Node(package=PACKAGE, executable="rqt", namespace=namespace))
    return viewers


def _player_values(given: dict[str, str]) -> dict[str, Any]:
    """An argument left out leaves the parameter file's value in force."""
    values: dict[str, Any] = {
        "input": _text(given["input"]),
        "wait_for": ",".join([*STAGES, *(["recorder"] if given["out"] else [])]),
    }
    if given["ego"]:
        values["ego"] = int(given["ego"])
    if given["rate"]:
        values["rate"] = float(given["rate"])
    if given["loop"] == "true":
        values["loop"] = True
    return values


def _text(value: str) -> ParameterValue:
    """launch_ros would read a bare string as YAML, and a folder called 2024 as a number."""
    return ParameterValue(value, value_type=str)


def _stop_on_bad_input(event: Any, context: LaunchContext) -> None:
    """A restart mends a crash, but not a wrong file or parameter."""
    if event.returncode == BAD_INPUT:
        raise RuntimeError(f"{event.process_name} refused its input; the reason is above")
