"""The ego's surroundings and the planner's advice as RViz markers."""

import math
from collections import Counter
from functools import cache
from operator import attrgetter

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.io.ros import codec
from drivestyle_ros.nodes.messages import FACTORY
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.report.colours import STYLE_COLOURS
from drivestyle_ros.style.result import STYLE_NAMES, Styles
from drivestyle_ros.traffic.frames import NO_VEHICLE, ROAD_FRAME, Kind, Traffic
from drivestyle_ros.traffic.reference_line import ReferenceLine

VIEW_RANGE = 150.0  # m ahead and behind
MAX_DRAWN = 64  # vehicles, the nearest first
CURVE_STEP = 10.0  # m between the points of a line that follows a curved road
HEIGHT = 1.5  # m, of every vehicle

WHITE, GREY, ENOUGH, TOO_SHORT = "#FFFFFF", "#8A929C", "#009E73", "#CC79A7"
_SIDES = {"left_": "left lane", "right_": "right lane"}


class Scene:
    """Keeps its markers between frames: making one costs rclpy far more than filling it.

    They also keep their ids, so RViz moves its objects instead of building them again.
    """

    def __init__(self) -> None:
        self.frame_id = ROAD_FRAME
        self.focus = (0.0, 0.0, 0.0)  # x, y and heading of the ego, or of the traffic's middle
        self._line: ReferenceLine | None = None
        self._header = codec.header(0, FACTORY)
        self._pool: dict[tuple[str, int], Marker] = {}
        self._used: Counter[str] = Counter()

    def follow(self, line: ReferenceLine) -> None:
        self._line, self.frame_id = line, line.frame_id

    def draw(
        self, traffic: Traffic, styles: Styles | None, decision: Decision | None
    ) -> MarkerArray:
        self._header = codec.header(traffic.stamp, FACTORY, self.frame_id)
        self._used.clear()
        placed = np.flatnonzero(np.isfinite(traffic.s + traffic.d))
        if len(placed):
            ego = traffic.ego_row
            middle = placed[np.argsort(traffic.s[placed])[len(placed) // 2]]
            centre = ego if ego in placed else middle
            s, d = traffic.s[centre], traffic.d[centre]
            self.focus = self._places(np.array([s]), np.array([d]))[0]
            distance = np.abs(traffic.s[placed] - s)
            nearest = np.argsort(distance)[: min(MAX_DRAWN, np.sum(distance <= VIEW_RANGE))]
            self._lanes(traffic, s)
            self._vehicles(traffic, styles, placed[nearest])
            if decision:
                self._advice(decision, s, max([d, *traffic.road.boundaries]))
            if decision and centre == ego:
                self._gaps(traffic, decision, placed)
        for (space, number), marker in self._pool.items():
            marker.header = self._header
            marker.action = Marker.ADD if number < self._used[space] else Marker.DELETE
        return MarkerArray(markers=list(self._pool.values()))

    def _lanes(self, traffic: Traffic, s: float) -> None:
        road = traffic.road
        for k, d in enumerate(road.boundaries):
            beside = [lane for lane in (k, k + 1) if 1 <= lane <= road.lanes]
            end = min(max(map(road.end, beside)), s + VIEW_RANGE)
            if end > s - VIEW_RANGE:
                colour = GREY if road.may_enter(k) and road.may_enter(k + 1) else WHITE
                self._stretch("lanes", s - VIEW_RANGE, end, d, 0.15, colour)

    def _vehicles(self, traffic: Traffic, styles: Styles | None, rows: Ints) -> None:
        places = self._places(traffic.s[rows], traffic.d[rows])
        for row, (x, y, heading) in zip(rows.tolist(), places, strict=True):
            style = STYLE_NAMES[styles.style[row] if styles else 0]
            obstacle = traffic.kind[row] == Kind.OBSTACLE
            box = self._next("vehicles", Marker.CUBE, WHITE if obstacle else STYLE_COLOURS[style])
            position, turn, size = box.pose.position, box.pose.orientation, box.scale
            position.x, position.y, position.z = x, y, HEIGHT / 2
            turn.z, turn.w = math.sin(heading / 2), math.cos(heading / 2)
            size.x, size.y, size.z = float(traffic.length[row]), float(traffic.width[row]), HEIGHT
            name = "ego" if traffic.ids[row] == traffic.ego_id else traffic.ids[row]
            self._text("labels", x, y, f"{name} {'obstacle' if obstacle else style}", 1.0)

    def _advice(self, decision: Decision, s: float, left_edge: float) -> None:
        lines = [f"{decision.action} ({decision.mode} mode): {_explained(decision, '')}"]
        lines += [f"{name}: {_explained(decision, prefix)}" for prefix, name in _SIDES.items()]
        x, y, _ = self._places(np.array([s]), np.array([left_edge + 6.0]))[0]
        self._text("advice", x, y, "\n".join(lines), 1.6)

    def _gaps(self, traffic: Traffic, decision: Decision, placed: Ints) -> None:
        """From the ego's bumper towards each deciding vehicle, a bar of the required length."""
        ego = traffic.ego_row
        rows = dict(zip(traffic.ids[placed].tolist(), placed.tolist(), strict=True))
        found = (_evidence(decision, prefix) for prefix in (*_SIDES, ""))
        for vehicle_id, (gap, required) in {first: rest for first, *rest in found}.items():
            if vehicle_id in rows and math.isfinite(gap + required):
                row = rows[vehicle_id]
                direction = math.copysign(1.0, traffic.s[row] - traffic.s[ego])
                bumper = traffic.s[ego] + direction * traffic.length[ego] / 2
                end = bumper + direction * min(required, VIEW_RANGE)
                colour = ENOUGH if gap >= required else TOO_SHORT
                self._stretch("gaps", bumper, end, float(traffic.d[row]), 0.8, colour)

    def _stretch(
        self, space: str, start: float, end: float, d: float, width: float, colour: str
    ) -> None:
        s = np.linspace(start, end, 2 + (int(abs(end - start) / CURVE_STEP) if self._line else 0))
        line = self._next(space, Marker.LINE_STRIP, colour)
        line.scale.x = width
        line.points = [Point(x=x, y=y) for x, y, _ in self._places(s, np.full(len(s), d))]

    def _text(self, space: str, x: float, y: float, text: str, height: float) -> None:
        label = self._next(space, Marker.TEXT_VIEW_FACING, WHITE)
        label.pose.position.x, label.pose.position.y, label.pose.position.z = x, y, 2 * HEIGHT
        label.scale.x, label.scale.z = height / 3, height  # RViz takes x as the width of a space
        label.text = text

    def _next(self, space: str, shape: int, colour: str) -> Marker:
        key = space, self._used[space]
        self._used[space] += 1
        if key not in self._pool:
            self._pool[key] = Marker(ns=space, id=key[1], type=shape)
        self._pool[key].color = _rgba(colour)
        return self._pool[key]

    def _places(self, s: Floats, d: Floats) -> list[tuple[float, float, float]]:
        x, y, heading = self._line.to_map(s, d) if self._line else (s, d, np.zeros(len(s)))
        return list(zip(x.tolist(), y.tolist(), heading.tolist(), strict=True))


def _evidence(decision: Decision, prefix: str) -> tuple[int, float, float]:
    vehicle_id, gap, required = attrgetter(
        f"{prefix}vehicle_id", f"{prefix}gap", f"{prefix}required_gap"
    )(decision)
    return vehicle_id, gap, required


def _explained(decision: Decision, prefix: str) -> str:
    reason = getattr(decision, f"{prefix}reason")
    text = EXPLANATIONS.get(reason, reason)
    vehicle_id, gap, required = _evidence(decision, prefix)
    if vehicle_id == NO_VEHICLE:
        return text
    gaps = f": gap {gap:.1f} m, required {required:.1f} m" if math.isfinite(gap + required) else ""
    return f"{text} (vehicle {vehicle_id}{gaps})"


@cache
def _rgba(colour: str) -> ColorRGBA:
    red, green, blue = (level / 255 for level in bytes.fromhex(colour[1:]))
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
