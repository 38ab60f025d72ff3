"""Messages in the vehicle's own frame as `Tracks`. The same code serves the live node and bags."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import SceneParameters
from drivestyle_ros.io.ros.codec import stamp_of
from drivestyle_ros.io.ros.history import History
from drivestyle_ros.io.ros.objects import frame_of, lane_line, listed_objects, own_motion
from drivestyle_ros.io.sensors.objects import LaneLine
from drivestyle_ros.io.sensors.vehicle_frame import VehicleFrame
from drivestyle_ros.traffic.frames import NO_VEHICLE, ROAD_FRAME, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

LINES_TIMEOUT = 0.3  # s
NO_WAY = "neither lines nor traffic show the road ahead, so there is no trajectory to steer by"
_LINE_STRIP, _ADD = 4, 0  # of visualization_msgs/Marker


class _Motion(NamedTuple):
    speed: float
    sideways: float
    yaw_rate: float
    frame: str  # the odometry's, or empty for a twist
    place: complex  # in that frame
    yaw: float

    def after(self, time: float) -> tuple[complex, complex]:
        """The shift and the turn of the vehicle's frame over a short time."""
        half_turn = cmath.rect(1, self.yaw_rate * time / 2)
        return complex(self.speed, self.sideways) * time * half_turn, half_turn**2


class VehicleAdapter:
    """Object lists, odometry or twists, and lane lines in; `Tracks` out.

    Each method raises InputError for a message that cannot be used, and the adapter carries on.
    """

    def __init__(self, parameters: SceneParameters, object_type: str) -> None:
        self.why_no_ego = self.warning = ""  # of the last frame
        self._given, self._object_type = parameters, object_type
        self._frame_id = parameters.vehicle_frame.lstrip("/")
        self._frame = VehicleFrame(parameters)
        self._motions: History[_Motion] = History()
        self._lines: History[list[LaneLine]] = History()
        self._used: tuple[float, _Motion] | None = None  # by the last frame, and its age then

    def on_odometry(self, message: Any) -> None:
        """From nav_msgs/Odometry, or a stamped twist with or without covariance."""
        twist, frame, pose = getattr(message.twist, "twist", message.twist), "", (0.0, 0.0, 0.0)
        if hasattr(message, "pose"):
            frame, pose = frame_of(message), own_motion(message.pose, message.twist)[:3]
        x, y, yaw = pose
        motion = _Motion(twist.linear.x, twist.linear.y, twist.angular.z, frame, complex(x, y), yaw)
        if not math.isfinite(motion.speed + motion.sideways + motion.yaw_rate + x + y + yaw):
            raise InputError("the odometry is not finite")
        self._motions.add(stamp_of(message), motion)

    def on_lane_lines(self, message: Any) -> None:
        """From a visualization_msgs/MarkerArray that holds every line in view."""
        strips = [m for m in message.markers if m.type == _LINE_STRIP and m.action == _ADD]
        for marker in strips:
            self._require_frame(marker, "lane lines")
        if strips:
            self._lines.add(stamp_of(strips[0]), [lane_line(marker) for marker in strips])

    def on_objects(self, message: Any) -> Tracks:
        self._require_frame(message, "objects")
        stamp, objects = stamp_of(message), listed_objects(message, self._object_type)
        used, why_not = self._motions.at(stamp, self._given.odometry_timeout, "odometry")
        if used is None:  # nothing can be placed along the road
            self.why_no_ego, self._used = why_not, None
            ids, kind, nothing = np.zeros(0, np.int64), np.zeros(0, np.uint8), np.zeros(0)
            return Tracks(stamp, NO_VEHICLE, Road(), ids, kind, *[nothing] * 6)
        motion = used[1]
        lines = self._lines_at(stamp, motion)
        tracks = self._frame.step(
            stamp, objects, motion.speed, motion.yaw_rate, lines, motion.sideways
        )
        self.why_no_ego = "the ego reverses" * (tracks.ego_id == NO_VEHICLE)
        warnings = self._frame.warning, NO_WAY * (not self._frame.knows_the_way)
        self.warning, self._used = "; ".join(filter(None, warnings)), used
        return tracks

    def local_line(self) -> ReferenceLine | None:
        """The last frame's, in the odometry's frame or else in the vehicle's at that stamp.

        A course that is only a guess is not told: plans then stay in the road frame.
        """
        if not (self._used and (line := self._frame.line)):
            return None
        if not self._frame.knows_the_way:
            ends = [(line.start, 0), (line.start + line.length, 0)]
            return ReferenceLine(ends, ROAD_FRAME, line.start)
        (age, motion), points = self._used, line.points @ (1, 1j)
        if motion.frame not in ("", self._frame_id):
            shift, turn = motion.after(age)
            points = motion.place + (shift + points * turn) * cmath.rect(1, motion.yaw)
        frame = motion.frame or self._frame_id
        return ReferenceLine(np.column_stack([points.real, points.imag]), frame, line.start)

    def _lines_at(self, stamp: int, motion: _Motion) -> list[LaneLine]:
        """The last lines, as the vehicle sees them at `stamp`."""
        found, _ = self._lines.at(stamp, LINES_TIMEOUT, "lane lines")
        age, lines = found or (0.0, [])
        shift, turn = motion.after(age)
        moved = [[(complex(*point) - shift) / turn for point in line.points] for line in lines]
        return [
            LaneLine([(point.real, point.imag) for point in points], line.dashed)
            for points, line in zip(moved, lines, strict=True)
        ]

    def _require_frame(self, message: Any, what: str) -> None:
        if frame_of(message) != self._frame_id:
            raise InputError(
                f"the {what} are in frame {frame_of(message)!r}, but with no map or reference line "
                f"they must be in vehicle_frame, {self._frame_id!r}"
            )
