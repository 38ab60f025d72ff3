"""Message types for the rosbags library."""

import re
from functools import cache
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drivestyle_ros.io.parameters import OBJECT_ARRAY, TRACKED_OBJECTS
from drivestyle_ros.io.ros.codec import PACKAGE
from drivestyle_ros.resources import MESSAGES

CAN_FRAME = "can_msgs/msg/Frame"
MARKERS = "visualization_msgs/msg/MarkerArray"
PATH = "nav_msgs/msg/Path"

_OWN = ("Road", "Tracks", "CanFrame", "BrakeSignal")
_AUTOWARE = "autoware_perception_msgs/msg/"
# Humble's sqlite3 bags hold no definitions, so the layouts of these types have to be known.
_LAYOUTS = {
    CAN_FRAME: "std_msgs/Header header, uint32 id, bool is_rtr, bool is_extended, bool is_error, "
    "uint8 dlc, uint8[8] data",
    OBJECT_ARRAY: "std_msgs/Header header, Object[] objects",
    "derived_object_msgs/msg/Object": "std_msgs/Header header, uint32 id, uint8 detection_level, "
    "bool object_classified, geometry_msgs/Pose pose, geometry_msgs/Twist twist, "
    "geometry_msgs/Accel accel, geometry_msgs/Polygon polygon, shape_msgs/SolidPrimitive shape, "
    "uint8 classification, uint8 classification_certainty, uint32 classification_age",
    TRACKED_OBJECTS: "std_msgs/Header header, TrackedObject[] objects",
    f"{_AUTOWARE}TrackedObject": "unique_identifier_msgs/UUID object_id, "
    "float32 existence_probability, ObjectClassification[] classification, "
    "TrackedObjectKinematics kinematics, Shape shape",
    f"{_AUTOWARE}ObjectClassification": "uint8 label, float32 probability",
    f"{_AUTOWARE}TrackedObjectKinematics": "geometry_msgs/PoseWithCovariance pose_with_covariance, "
    "geometry_msgs/TwistWithCovariance twist_with_covariance, "
    "geometry_msgs/AccelWithCovariance acceleration_with_covariance, "
    "uint8 orientation_availability, bool is_stationary",
    f"{_AUTOWARE}Shape": "uint8 type, geometry_msgs/Polygon footprint, "
    "geometry_msgs/Vector3 dimensions",
}


@cache
def known_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    texts = {
        f"{PACKAGE}/msg/{name}": (MESSAGES / f"{name}.msg").read_text("utf-8") for name in _OWN
    }
    texts |= {name: layout.replace(", ", "\n") for name, layout in _LAYOUTS.items()}
    parsed: dict[str, Any] = {}
    for name, text in texts.items():
        parsed |= get_types_from_msg(text, name)
    store.register(parsed)
    return store


@cache
def recorded_types(type_name: str, definition: str) -> Typestore:
    """A bag's own definition outranks the known one, which may be of another release."""
    if not definition:
        return known_types()
    _, *idl_files = re.split(r"^={80}\nIDL: .*\n", definition, flags=re.MULTILINE)
    parsed = {} if idl_files else get_types_from_msg(definition, type_name)
    for text in idl_files:
        parsed |= get_types_from_idl(text)
    store = get_typestore(Stores.EMPTY)
    store.register(parsed)
    return store


class BagFactory:
    """rosbags' side of the codec."""

    def __init__(self) -> None:
        self._types: dict[str, Any] = known_types().types

    def message(self, type_name: str, values: dict[str, Any]) -> Any:
        return self._types[type_name](**values)

    def sequence(self, values: np.ndarray[Any, Any]) -> Any:
        return values
