"""Which parameters each node has, and the ROS parameter file that `replay` shares with them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_type_hints

from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.core.parameters import Parameters
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import AdapterParameters, InputOptions
from drivestyle_ros.io.ros import node_parameters as ros
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.pipeline_inputs import PipelineParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.traffic.parameters import SmoothingParameters

NODE_PARAMETERS: dict[str, tuple[type[Parameters], ...]] = {
    "smoothing": (SmoothingParameters,),
    "style": (StyleParameters,),
    "tendency": (TendencyParameters,),
    "prediction": (PredictionParameters, ros.PredictionNodeParameters),
    "braking": (BrakingParameters, ros.BrakingNodeParameters),
    "mode": (ModeParameters, ros.ModeNodeParameters),
    "planner": (PlannerParameters, ros.PlannerNodeParameters),
    "views": (),
    "adapter": (AdapterParameters,),
    "player": (ros.PlayerParameters, InputOptions),
    "recorder": (ros.RecorderParameters,),
}
_EVERY_NODE = ("*", "**")
_ROS_OWN = {"use_sim_time", "start_type_description_service", "qos_overrides"}


STAGES: dict[str, type[Parameters]] = get_type_hints(PipelineParameters)


def node_name(role: str) -> str:
    return f"drivestyle_{role}"


def read_parameters(path: Path) -> PipelineParameters:
    """The stages' part of a ROS parameter file. Other packages' nodes may share the file."""
    from drivestyle_ros.core.yaml_files import read_yaml

    document = read_yaml(path)
    try:
        sections = _sections(document, "")
        if not any(node in _EVERY_NODE or _role(node) for node, _ in sections):
            raise InputError(f"it has no section for a node such as {node_name('planner')}")
        groups: dict[str, Any] = {role: _stage(role, sections) for role in STAGES}
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return PipelineParameters(**groups)


def _sections(document: Any, node: str) -> list[tuple[str, Mapping[str, Any]]]:
    """Each node's name, without its namespace, and its values."""
    if not isinstance(document, Mapping):
        raise InputError(f"{node or 'the file'}: expected node names, each with ros__parameters")
    sections = []
    for key, value in document.items():
        if key == "ros__parameters" and isinstance(value, Mapping):
            sections.append((node, value))
        else:
            sections += _sections(value, str(key).rpartition("/")[2])
    return sections


def _role(node: str) -> str:
    roles = {node_name(role): role for role in NODE_PARAMETERS}
    if node.startswith(node_name("")) and node not in roles:
        raise InputError(f"unknown node {node}; known: {', '.join(roles)}")
    return roles.get(node, "")


def _stage(role: str, sections: list[tuple[str, Mapping[str, Any]]]) -> Parameters:
    own = STAGES[role].definitions().keys()
    every = {name for group in NODE_PARAMETERS[role] for name in group.definitions()}
    node_only = (every - own) | _ROS_OWN
    values: dict[str, Any] = {}
    for node, section in sections:
        if _role(node) == role:
            values |= {name: value for name, value in section.items() if name not in node_only}
        elif node in _EVERY_NODE:
            values |= {name: value for name, value in section.items() if name in own}
    try:
        return STAGES[role].from_mapping(values)
    except InputError as error:
        raise InputError(f"{node_name(role)}: {error}") from error
