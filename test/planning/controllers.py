"""An ego that changes lane and back, on a circle whose geometry shares nothing with the product."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.mode.commands import ModeOverride
from drivestyle_ros.pipeline import Pipeline, PipelineParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.planning.trajectory import at_rear_axle, trajectory
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING,) * 2)
LEFT, RIGHT = -1.8, -5.4
STRAIGHT = 1e6  # m of radius
WHEELBASE = 2.8  # m
TICK = 0.02  # s between the controller's commands
DELAY, LAG = 0.2, 0.1  # s: each actuator's dead time, and its time constant after that
LOOK_AHEAD, SHORTEST_LOOK = 0.9, 3.0  # s and m


def on_map(s, d, radius):
    return (radius - d) * np.sin(s / radius), radius - (radius - d) * np.cos(s / radius)


def on_road(x, y, radius):
    side = np.sign(radius)
    return radius * np.arctan2(side * x, side * (radius - y)), radius - side * np.hypot(
        x, radius - y
    )


def distance(x, y, way):
    """From a point to the tangent at the trajectory's nearest point."""
    nearest = np.hypot(way.x - x, way.y - y).argmin()
    east, north, heading = x - way.x[nearest], y - way.y[nearest], way.heading[nearest]
    return abs(north * math.cos(heading) - east * math.sin(heading))


class Bicycle:
    """Steered by pure pursuit, which knows nothing of the delay. x and y are the rear axle's."""

    def __init__(self, x, y, speed, curvature):
        self.x, self.y, self.heading, self.speed = x - WHEELBASE / 2, y, 0.0, speed
        self.actuators = np.array([math.atan(WHEELBASE * curvature), 0.0])
        self.commands = deque([self.actuators.copy()] * round(DELAY / TICK))
        self.errors = []

    def state(self):
        """The centre's x and y, the heading and the speed."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        half = WHEELBASE / 2
        return self.x + half * cos, self.y + half * sin, self.heading, self.speed

    def follow(self, centre, seconds):
        way = at_rear_axle(centre, WHEELBASE)
        for tick in range(round(seconds / TICK)):
            self.errors.append(distance(self.x, self.y, way))
            self.commands.append(np.array([self.steer(way), self.pedal(way, tick * TICK)]))
            self.actuators += (self.commands.popleft() - self.actuators) * TICK / LAG
            steering, acceleration = self.actuators.tolist()
            turn = self.speed * TICK * math.tan(steering) / WHEELBASE
            self.x += self.speed * TICK * math.cos(self.heading + turn / 2)
            self.y += self.speed * TICK * math.sin(self.heading + turn / 2)
            self.heading += turn
            self.speed = max(self.speed + acceleration * TICK, 0.0)

    def steer(self, way):
        look = max(LOOK_AHEAD * self.speed, SHORTEST_LOOK)
        east, north = way.x - self.x, way.y - self.y
        ranges = np.hypot(east, north)
        ahead = slice(ranges.argmin(), None)
        east, north = (np.interp(look, ranges[ahead], values[ahead]) for values in (east, north))
        sideways = north * math.cos(self.heading) - east * math.sin(self.heading)
        return min(max(math.atan(2 * WHEELBASE * sideways / look**2), -0.6), 0.6)

    def pedal(self, way, time):
        wanted, speed = (np.interp(time, way.times, v) for v in (way.acceleration, way.speed))
        return wanted + speed - self.speed


class Placed:
    """It is put where the trajectory says."""

    def __init__(self, x, y, speed, _):
        self.values = (x, y, 0.0, speed)

    def state(self):
        return self.values

    def follow(self, way, seconds):
        columns = (way.x, way.y, way.heading, way.speed)
        self.values = tuple(np.interp(seconds, way.times, column) for column in columns)


@dataclass
class Run:
    ego: object
    trajectories: list
    d: np.ndarray


def there_and_back(vehicle, speed, radius=STRAIGHT, rate=10, mode="normal", noise=0.0, start=None):
    """Asked to go left at once and right after 9 s. `noise` is in m and m/s."""
    given = PlannerParameters(desired_speed=speed, sensor_range_behind=1000)
    pipeline, random = Pipeline(PipelineParameters(planner=given)), np.random.default_rng(0)
    pipeline.mode.command(ModeOverride(mode))
    line = ReferenceLine(
        np.transpose(on_map(np.arange(-20, min(1000, 3 * abs(radius)), 10), 0, radius)), "map", -20
    )
    ego = vehicle(*on_map(0, RIGHT, radius), speed if start is None else start, 1 / radius)
    requests, ways, offsets = {0: "left", 9 * rate: "right"}, [], []
    for frame in range(18 * rate):
        if frame in requests:
            pipeline.planner.request(LaneRequest(0, requests[frame]))
        x, y, heading, ground_speed = ego.state()
        s, d = on_road(x, y, radius)
        along = ground_speed * math.cos(heading - s / radius) / (1 - d / radius)
        seen = np.array([[s], [d], [along]]) + noise * random.normal(size=(3, 1))
        tracks = Tracks(
            *(frame * SECOND // rate, 0, ROAD, np.zeros(1, int), np.full(1, Kind.CAR, np.uint8)),
            *(seen[0], seen[1], np.full(1, 4.6), np.full(1, 1.8), seen[2], np.full(1, np.nan)),
        )
        ways.append(trajectory(pipeline.step(tracks).plan, line))
        offsets.append(d)
        ego.follow(ways[-1], 1 / rate)
    return Run(ego, ways, np.array(offsets))
