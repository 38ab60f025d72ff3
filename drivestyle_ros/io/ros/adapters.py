"""Other people's messages as this package's. The same code serves the live node and bags."""

import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import TRACKED_OBJECTS, SceneParameters
from drivestyle_ros.io.roads import given_line, given_road
from drivestyle_ros.io.ros.codec import stamp_of
from drivestyle_ros.io.ros.objects import MapObject, autoware_objects, derived_objects, own_motion
from drivestyle_ros.traffic.frames import MAX_VEHICLES, NO_VEHICLE, SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

ONCOMING_SPEED = -1.0  # m/s along the road
MOVING_SPEED = 0.5  # m/s
MOVING_DISTANCE = 2.0  # m, for trackers that leave the twist unfilled
PARKED_AFTER = 5 * SECOND // 2  # never seen moving for this long; sooner than any style is given
FORGET_AFTER = 2 * SECOND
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


@dataclass(slots=True)
class _History:
    first: int
    last: int
    x: float  # where it was first seen
    y: float
    moved: bool = False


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
        self._odometry: deque[tuple[int, str, MapObject]] = deque(maxlen=ODOMETRY_KEPT)
        self._histories: dict[int, _History] = {}
        self._stamp = 0
        self._ego_s = 0.0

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
        ego = MapObject(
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
        return self._tracks(stamp, ego_id, objects, self.line)

    def _ego_at(self, stamp: int, frame: str) -> MapObject | None:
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

    def _kinds(self, stamp: int, ego_id: int, objects: list[MapObject]) -> list[int]:
        """What has never moved is an obstacle; a car that stops in a jam is still a car."""
        if not 0 <= stamp - self._stamp <= FORGET_AFTER:
            self._histories.clear()
        self._stamp = stamp
        known = {
            key: seen for key, seen in self._histories.items() if stamp - seen.last <= FORGET_AFTER
        }
        kinds = []
        for item in objects:
            seen = known.get(item.id) or known.setdefault(
                item.id, _History(stamp, stamp, item.x, item.y)
            )
            seen.last = stamp
            seen.moved |= not math.hypot(item.vx, item.vy) <= MOVING_SPEED
            seen.moved |= math.hypot(item.x - seen.x, item.y - seen.y) > MOVING_DISTANCE
            standing = not seen.moved and (
                item.flagged_standing
                or item.kind == Kind.UNKNOWN
                or stamp - seen.first > PARKED_AFTER
            )
            kinds.append(Kind.OBSTACLE if standing and item.id != ego_id else item.kind)
        self._histories = known
        return kinds

    def _tracks(
        self, stamp: int, ego_id: int, objects: list[MapObject], line: ReferenceLine
    ) -> Tracks:
        kind = np.array(self._kinds(stamp, ego_id, objects), np.uint8)
        ids = np.array([item.id for item in objects], np.int64)
        x, y, yaw, vx, vy, length, width = np.array([item[3:] for item in objects]).reshape(-1, 7).T
        s, d, heading, stretch = line.to_road(x, y)
        if ego_id != NO_VEHICLE and math.isfinite(s[0]):
            self._ego_s = line.same_lap(s[:1], self._ego_s).item()
        s = line.same_lap(s, self._ego_s)
        with np.errstate(invalid="ignore", over="ignore"):
            speed = (vx * np.cos(heading) + vy * np.sin(heading)) * stretch
            cos, sin = np.abs(np.cos(yaw - heading)), np.abs(np.sin(yaw - heading))
            askew = sin > 0.5  # lying across the road, as no lane change does
            length, width = (
                np.where(askew, length * cos + width * sin, length),
                np.where(askew, length * sin + width * cos, width),
            )
        oncoming = (speed < ONCOMING_SPEED) & (kind != Kind.OBSTACLE)
        kind[oncoming] = Kind.OBSTACLE
        if oncoming[ids == ego_id].any():
            ego_id, self.why_no_ego = NO_VEHICLE, "the ego drives against the reference line"
        # Only the other carriageway's traffic is left out.
        left, right = self.road.edges[[0, -1]] if self.road.lanes else (np.inf, -np.inf)
        kept = ~(oncoming & ((d - width / 2 > left) | (d + width / 2 < right)))
        spacing = np.full(len(ids), np.nan)
        columns: tuple[Any, ...] = ids, kind, s, d, length, width, speed, spacing
        return Tracks(stamp, ego_id, self.road, *(column[kept] for column in columns))


def _is_ego(item: MapObject, ego: MapObject) -> bool:
    return item.kind != Kind.OBSTACLE and math.hypot(item.x - ego.x, item.y - ego.y) < SAME_AS_EGO


def _frame(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _points(path: Any) -> list[tuple[float, float]]:
    return [(pose.pose.position.x, pose.pose.position.y) for pose in path.poses]


def _require_frame(objects: str, other: str, owner: str) -> None:
    if objects != other:
        raise InputError(f"the objects are in frame {objects!r} but {owner} is in {other!r}")
