"""Other people's messages as this package's. The same code serves the live node and bags."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.maps.course import whole_line
from drivestyle_ros.io.maps.follower import MapFollower
from drivestyle_ros.io.parameters import TRACKED_OBJECTS, SceneParameters
from drivestyle_ros.io.roads import given_line, given_map, given_road
from drivestyle_ros.io.ros.codec import stamp_of
from drivestyle_ros.io.ros.history import History
from drivestyle_ros.io.ros.objects import frame_of, listed_objects, own_motion
from drivestyle_ros.io.sensors.objects import EGO_ID, SensedObject
from drivestyle_ros.io.sensors.projection import Projector
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road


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


def reference_line(message: Any, local: bool = False) -> ReferenceLine:
    """From nav_msgs/Path. An unstamped or local one holds its first s in its poses' stamps."""
    has_start = message.poses and (local or not stamp_of(message))
    start = stamp_of(message.poses[0]) / SECOND if has_start else 0.0
    return ReferenceLine(_points(message), frame_of(message), start)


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
    """Object lists, odometry and a reference line or a map in; `Tracks` out.

    Each method raises InputError for a message that cannot be used, and the adapter carries on.
    """

    def __init__(self, parameters: SceneParameters, object_type: str) -> None:
        self.road = given_road(parameters) or Road()
        self.line = given_line(parameters)
        network = given_map(parameters)
        self.map_warning = network.warning if network else ""
        self._map = MapFollower(network) if network else None
        self.why_no_ego = ""  # of the last frame
        self._given = parameters
        self._object_type = object_type
        self._autoware = object_type == TRACKED_OBJECTS
        self._odometry: History[tuple[str, SensedObject]] = History()
        self._projector = Projector()

    def on_path(self, message: Any) -> None:
        points, frame = _points(message), frame_of(message)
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
        ego_id = 0 if self._autoware else EGO_ID
        ego = SensedObject(ego_id, x, y, yaw, vx, vy, given.ego_length, given.ego_width)
        self._odometry.add(stamp, (frame_of(message), ego))

    def on_objects(self, message: Any) -> Tracks:
        stamp, frame = stamp_of(message), frame_of(message)
        if self.line:
            _require_frame(frame, self.line.frame_id or frame, "the reference line")
        ego = self._ego_at(stamp, frame)
        if self._map and ego:
            self._follow(self._map, ego, frame)
        if self.line is None:
            no_line = "no reference line yet: give a file, or the topic of a nav_msgs/Path"
            raise InputError(self.why_no_ego if self._map else no_line)
        if frame != self.line.frame_id:
            self.line = ReferenceLine(self.line.points, frame)  # a file's line names no frame
        objects = listed_objects(message, self._object_type)
        ego_id = NO_VEHICLE
        if ego:
            echo = next((item for item in objects if item.is_echo_of(ego)), None)
            # CARLA lists the ego, with its true id and size.
            ego = echo if echo and not self._autoware else ego
            ego_id, objects = ego.id, [ego, *(item for item in objects if item is not echo)]
        tracks = self._projector.tracks(stamp, ego_id, objects, self.line, self.road)
        if tracks.ego_id != ego_id:
            self.why_no_ego = "the ego drives against the reference line"
        return replace(tracks, ego_id=NO_VEHICLE) if self.why_no_ego else tracks

    def line_along(self, odometry: Iterable[Any]) -> ReferenceLine | None:
        """On a map, one line for the rest of a drive. The adapter is then at its end."""
        lines = {self.line: 0.0} if self.line else {}
        for message in odometry:
            with suppress(InputError):
                self.on_odometry(message)
                if self._map and (ego := self._ego_at(stamp_of(message), frame_of(message))):
                    self._follow(self._map, ego, frame_of(message))
                    if self.line:
                        lines.setdefault(self.line, self._map.s)
        return whole_line(lines)

    def _follow(self, on_map: MapFollower, ego: SensedObject, frame: str) -> None:
        on_map.follow(ego.x, ego.y, ego.yaw, math.hypot(ego.vx, ego.vy), frame)
        self.line, self.road = on_map.line, on_map.road
        if not self.road.lanes:
            self.why_no_ego = f"the ego is in no lane that runs its way; {on_map.network.where}"

    def _ego_at(self, stamp: int, frame: str) -> SensedObject | None:
        """The last odometry up to `stamp`, carried forward to it."""
        if self._odometry.latest:
            _require_frame(frame, self._odometry.latest[0], "the odometry")
        found, self.why_no_ego = self._odometry.at(stamp, self._given.odometry_timeout, "odometry")
        if found is None:
            return None
        age, (_, ego) = found
        return ego._replace(x=ego.x + ego.vx * age, y=ego.y + ego.vy * age)


def _points(path: Any) -> list[tuple[float, float]]:
    return [(pose.pose.position.x, pose.pose.position.y) for pose in path.poses]


def _require_frame(objects: str, other: str, owner: str) -> None:
    if objects != other:
        raise InputError(f"the objects are in frame {objects!r} but {owner} is in {other!r}")
