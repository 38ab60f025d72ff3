"""Other people's messages as this package's. The same code serves the live node and bags."""

import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import TRACKED_OBJECTS, SceneParameters
from drivestyle_ros.io.roads import given_line, given_road
from drivestyle_ros.io.ros.codec import stamp_of
from drivestyle_ros.io.ros.objects import autoware_objects, derived_objects, own_motion
from drivestyle_ros.io.sensors.objects import SensedObject
from drivestyle_ros.io.sensors.projection import Projector
from drivestyle_ros.traffic.frames import MAX_VEHICLES, NO_VEHICLE, SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

SAME_AS_EGO = 1.5  # m between centres; no other vehicle can be this near
ODOMETRY_KEPT = 500  # messages: object lists arrive some tenths of a second after their stamp


def can_frame(message: Any) -> CanFrame:
    """From can_msgs/Frame, whose data always has eight bytes."""
    return CanFrame(
        stamp_of(message),
        int(message.id),
        bool(message.is_extended),
        bool(message.is_rtr),
        bool(message.is_error),
        bytes(message.data)[: message.dlc],
        message.header.frame_id,
    )


def reference_line(message: Any) -> ReferenceLine:
    """From nav_msgs/Path. An unstamped one holds its first s, in metres, in its poses' stamps."""
    start = stamp_of(message.poses[0]) / SECOND if message.poses and not stamp_of(message) else 0.0
    return ReferenceLine(_points(message), _frame(message), start)


def joined_line(paths: Iterable[Any], first: ReferenceLine) -> ReferenceLine:
    """One line through a rolling nav_msgs/Path, each of which adds what lies further ahead."""
    line, points, end = first, [first.points], first.start + first.length
    for message in () if first.is_circuit else paths:
        with suppress(InputError):  # the adapter passes over such a path too
            if not np.array_equal(given := _points(message), line.points):
                line = line.continued_by(given, first.frame_id)
                points.append(line.points[line.to_road(*line.points.T)[0] > end + 1])
                end = max(end, line.start + line.length) if len(points[-1]) else end
    with suppress(InputError):
        return ReferenceLine(np.vstack(points), first.frame_id, first.start)
    return first


class ObjectAdapter:
    """Object lists, odometry and a reference line in; `Tracks` out.

    Each method raises InputError for a message that cannot be used, and the adapter carries on.
    """

    def __init__(self, parameters: SceneParameters, object_type: str) -> None:
        self.road = given_road(parameters) or Road()
        self.line = given_line(parameters)
        self.why_no_ego = ""  # of the last frame
        self._given = parameters
        self._autoware = object_type == TRACKED_OBJECTS
        self._odometry: deque[tuple[int, str, SensedObject]] = deque(maxlen=ODOMETRY_KEPT)
        self._projector = Projector()

    def on_path(self, message: Any) -> None:
        points, frame = _points(message), _frame(message)
        frame = frame or (self.line.frame_id if self.line else "")
        if self.line is None or self.line.frame_id != frame:
            self.line = ReferenceLine(points, frame)
        elif not np.array_equal(points, self.line.points):
            self.line = self.line.continued_by(points, frame)

    def on_odometry(self, message: Any) -> None:
        stamp, given = stamp_of(message), self._given
        x, y, yaw, vx, vy = own_motion(message.pose, message.twist)
        if not math.isfinite(x + y + yaw + vx + vy):
            raise InputError("the odometry is not finite")
        if self._autoware:
            x += math.cos(yaw) * given.ego_wheelbase / 2
            y += math.sin(yaw) * given.ego_wheelbase / 2
        if self._odometry and stamp < self._odometry[-1][0] - SECOND:
            self._odometry.clear()
        ego_id = 0 if self._autoware else 2**32  # which no object of that list has
        ego = SensedObject(
            ego_id, Kind.CAR, False, x, y, yaw, vx, vy, given.ego_length, given.ego_width
        )
        self._odometry.append((stamp, _frame(message), ego))

    def on_objects(self, message: Any) -> Tracks:
        stamp, frame = stamp_of(message), _frame(message)
        if self.line is None:
            raise InputError("no reference line yet: give a file, or the topic of a nav_msgs/Path")
        if len(message.objects) >= MAX_VEHICLES:
            raise InputError(f"{len(message.objects)} objects, the limit is {MAX_VEHICLES - 1}")
        _require_frame(frame, self.line.frame_id or frame, "the reference line")
        ego = self._ego_at(stamp, frame)
        if frame != self.line.frame_id:
            self.line = ReferenceLine(self.line.points, frame)  # a file's line names no frame
        objects = autoware_objects(message) if self._autoware else derived_objects(message)
        ego_id = NO_VEHICLE
        if ego:
            echo = next((item for item in objects if _is_ego(item, ego)), None)
            # CARLA lists the ego, with its true id and size.
            ego = echo if echo and not self._autoware else ego
            ego_id, objects = ego.id, [ego, *(item for item in objects if item is not echo)]
        tracks = self._projector.tracks(stamp, ego_id, objects, self.line, self.road)
        if tracks.ego_id != ego_id:
            self.why_no_ego = "the ego drives against the reference line"
        return tracks

    def _ego_at(self, stamp: int, frame: str) -> SensedObject | None:
        """The last odometry up to `stamp`, carried forward to it."""
        earlier = next((entry for entry in reversed(self._odometry) if entry[0] <= stamp), None)
        if self._odometry:
            _require_frame(frame, self._odometry[-1][1], "the odometry")
        if earlier is None:
            self.why_no_ego = "no odometry at or before the objects' stamp"
            return None
        age, ego = (stamp - earlier[0]) / SECOND, earlier[2]
        if age > self._given.odometry_timeout:
            self.why_no_ego = "the odometry is stale"
            return None
        self.why_no_ego = ""
        return ego._replace(x=ego.x + ego.vx * age, y=ego.y + ego.vy * age)


def _is_ego(item: SensedObject, ego: SensedObject) -> bool:
    return item.kind != Kind.OBSTACLE and math.hypot(item.x - ego.x, item.y - ego.y) < SAME_AS_EGO


def _frame(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _points(path: Any) -> list[tuple[float, float]]:
    return [(pose.pose.position.x, pose.pose.position.y) for pose in path.poses]


def _require_frame(objects: str, other: str, owner: str) -> None:
    if objects != other:
        raise InputError(f"the objects are in frame {objects!r} but {owner} is in {other!r}")
