"""How inputs are read. Light to import, because the command's help shows these."""

from dataclasses import dataclass

from drivestyle_ros.core.parameters import Parameters, parameter, path_parameter
from drivestyle_ros.traffic.parameters import CAR_LENGTH, CAR_WIDTH

TRACKED_OBJECTS = "autoware_perception_msgs/msg/TrackedObjects"
OBJECT_ARRAY = "derived_object_msgs/msg/ObjectArray"
OBJECT_TYPES = (TRACKED_OBJECTS, OBJECT_ARRAY)
ODOMETRY = "nav_msgs/msg/Odometry"
TWISTS = ("geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/TwistWithCovarianceStamped")


@dataclass(frozen=True)
class SceneParameters(Parameters):
    """The road and the ego, which other people's messages and tables do not describe."""

    road: str = path_parameter("Lanelet2 map (.osm) or YAML file of lanes, in place of the input's")
    map_origin: str = parameter(
        "",
        "Latitude,longitude of x = y = 0, for a map that is not Autoware's or a data set's",
        "deg",
    )
    lane_widths: str = parameter(
        "", "Widths of the driving lanes from the left, such as 3.5,3.5; a short road file", "m"
    )
    reference_lane: int = parameter(
        0, "With lane_widths: the lane centred on d = 0; 0 puts the left edge there", "", (0, 32)
    )
    reference_line: str = path_parameter(
        "Table of x, y in metres along the road, in the direction of travel"
    )
    ego_length: float = parameter(
        CAR_LENGTH, "Length of an ego known from odometry", "m", (0.5, 30)
    )
    ego_width: float = parameter(CAR_WIDTH, "Width of an ego known from odometry", "m", (0.3, 4))
    ego_wheelbase: float = parameter(
        2.8, "Autoware's odometry and vehicle_frame are half this behind the centre", "m", (0, 20)
    )
    odometry_timeout: float = parameter(
        0.3, "With no odometry this near a frame's stamp, the frame has no ego", "s", (0.01, 5)
    )
    vehicle_frame: str = parameter("base_link", "With no map: the frame of objects and lane lines")
    object_velocity: str = parameter(
        "absolute",
        "With no map: whether velocities are over the ground, or relative to the vehicle",
        choices=("absolute", "relative"),
    )
    ego_lane: int = parameter(
        0, "With no map: the given lane in which the ego starts; 0 if unknown", "", (0, 32)
    )


@dataclass(frozen=True)
class AdapterParameters(SceneParameters):
    object_type: str = parameter(TRACKED_OBJECTS, "Type of the object list", choices=OBJECT_TYPES)
    objects_topic: str = parameter(
        "/perception/object_recognition/tracking/objects", "Topic of the object list"
    )
    odometry_topic: str = parameter("/localization/kinematic_state", "The ego's odometry or twist")
    odometry_type: str = parameter(
        ODOMETRY, "Its type; a twist serves only with no map", choices=(ODOMETRY, *TWISTS)
    )
    lane_lines_topic: str = parameter(
        "/lane_lines", "With no map: a camera's lane lines as a visualization_msgs/MarkerArray"
    )
    reference_line_topic: str = parameter(
        "", "A nav_msgs/Path along the road, in place of the reference_line file"
    )


@dataclass(frozen=True)
class InputOptions(SceneParameters):
    ego: int = parameter(-1, "Id of the ego; -1 keeps the input's, or chooses one", "", (-1, 2**63))
    columns: str = path_parameter(
        "YAML file that maps the columns and units of any table of tracks"
    )
    units: str = parameter(
        "auto", "Unit of length in an NGSIM table", choices=("auto", "feet", "metres")
    )
    objects_topic: str = parameter("", "A bag's tracks or object list, if it has several")
    odometry_topic: str = parameter("", "A bag's ego odometry or twist, if it has several")
    lane_lines_topic: str = parameter("", "A bag's lane lines, unless they are on lane_lines")
    reference_line_topic: str = parameter("", "A bag's nav_msgs/Path along the road")
    can_topic: str = parameter("", "A bag's CAN frames, if it has several")
