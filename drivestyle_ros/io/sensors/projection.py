"""Objects beside a reference line, as `Tracks`."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from drivestyle_ros.io.sensors.bends import limited_by_bends
from drivestyle_ros.io.sensors.objects import SensedObject
from drivestyle_ros.io.sensors.outlines import boxes
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

ONCOMING_SPEED = -1.0  # m/s along the road
MOVING_SPEED = 0.5  # m/s
MOVING_DISTANCE = 2.0  # m, for trackers that leave the twist unfilled
PARKED_AFTER = 5 * SECOND // 2  # never seen moving for this long; sooner than any style is given
FORGET_AFTER = 2 * SECOND
LONG = 8.0  # m; an obstacle's box that is longer counts as an outline
_NOT_VEHICLES = (Kind.OBSTACLE, Kind.UNKNOWN)


@dataclass(slots=True)
class _History:
    first: int
    last: int
    s: float  # where it was first seen
    moved: bool = False


class Projector:
    def __init__(self) -> None:
        self._histories: dict[int, _History] = {}
        self._stamp = 0
        self._ego_s = 0.0

    def tracks(
        self, stamp: int, ego_id: int, objects: list[SensedObject], line: ReferenceLine, road: Road
    ) -> Tracks:
        """The ego, if there is one, is the first object. One that drives against `line` is none."""
        ids = np.array([item.id for item in objects], np.int64)
        states = [(o.x, o.y, o.yaw, o.vx, o.vy, o.length, o.width) for o in objects]
        x, y, yaw, vx, vy, length, width = np.array(states, np.float64).reshape(-1, 7).T
        s, d, heading, stretch = line.to_road(x, y)
        if ego_id != NO_VEHICLE and math.isfinite(s[0]):
            self._ego_s = line.same_lap(s[:1], self._ego_s).item()
            road = limited_by_bends(road, line, self._ego_s)
        s = line.same_lap(s, self._ego_s)
        kind = np.array(self._kinds(stamp, ego_id, objects, s.tolist()), np.uint8)
        with np.errstate(invalid="ignore", over="ignore"):
            speed = (vx * np.cos(heading) + vy * np.sin(heading)) * stretch
            cos, sin = np.abs(np.cos(yaw - heading)), np.abs(np.sin(yaw - heading))
            # A vehicle this far round lies across the road, as no lane change does.
            askew = sin > np.where(kind == Kind.OBSTACLE, 0.0, 0.5)
            length, width = (
                np.where(askew, length * cos + width * sin, length),
                np.where(askew, length * sin + width * cos, width),
            )
        outlined = (kind == Kind.OBSTACLE) & (length > LONG)
        outlined |= np.array([len(item.outline) > 0 for item in objects], np.bool_)
        if outlined.any():
            found = [[box] for box in zip(ids.tolist(), s, d, length, width, strict=True)]
            for row in np.flatnonzero(outlined):
                stands = abs(speed[row]) < -ONCOMING_SPEED and kind[row] in _NOT_VEHICLES
                found[row] = boxes(objects[row], line, self._ego_s, stands) or found[row]
            names, *measures = zip(*chain.from_iterable(found), strict=True)
            ids, (s, d, length, width) = np.array(names, np.int64), np.array(measures)
            counts = [len(pieces) for pieces in found]
            kind, speed = kind.repeat(counts), speed.repeat(counts)
        oncoming = (speed < ONCOMING_SPEED) & (kind != Kind.OBSTACLE)
        kind[oncoming] = Kind.OBSTACLE
        is_ego = ids == ego_id
        if oncoming[is_ego].any():
            ego_id = NO_VEHICLE
        # Only the other carriageway's traffic is left out.
        left, right = road.edges[[0, -1]] if road.lanes else (np.inf, -np.inf)
        kept = is_ego | ~(oncoming & ((d - width / 2 > left) | (d + width / 2 < right)))
        spacing = np.full(len(ids), np.nan)
        columns: tuple[Any, ...] = ids, kind, s, d, length, width, speed, spacing
        return Tracks(stamp, ego_id, road, *(column[kept] for column in columns))

    def _kinds(
        self, stamp: int, ego_id: int, objects: list[SensedObject], s: list[float]
    ) -> list[int]:
        """What has never moved is an obstacle; a car that stops in a jam is still a car."""
        if not 0 <= stamp - self._stamp <= FORGET_AFTER:
            self._histories.clear()
        self._stamp = stamp
        known = {
            key: seen for key, seen in self._histories.items() if stamp - seen.last <= FORGET_AFTER
        }
        kinds = []
        for item, along in zip(objects, s, strict=True):
            seen = known.get(item.id) or known.setdefault(item.id, _History(stamp, stamp, along))
            seen.last = stamp
            seen.moved |= not math.hypot(item.vx, item.vy) <= MOVING_SPEED
            seen.moved |= abs(along - seen.s) > MOVING_DISTANCE
            standing = not seen.moved and (
                item.flagged_standing
                or item.kind == Kind.UNKNOWN
                or stamp - seen.first > PARKED_AFTER
            )
            kinds.append(Kind.OBSTACLE if standing and item.id != ego_id else item.kind)
        self._histories = known
        return kinds
