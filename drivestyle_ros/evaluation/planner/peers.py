"""Other lane-change policies, on the planner's noisy tracks and with its speed control."""

import math
from typing import NamedTuple

import numpy as np

from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.motion import Limits, following
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.planning.rules import CAR
from drivestyle_ros.planning.verdict import Verdict, explained
from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.traffic.frames import NO_VEHICLE, Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Smoother

LEFT, RIGHT = -1, 1  # steps in lane number
CHANGE_TIME, PAUSE = 3.5, 2.0  # s that a change takes, and before the next one
ENDING_TIME, ENDING_DISTANCE = 15.0, 200.0  # s and m before its end at which a lane is left
RUN_UP = 10.0  # m short of a lane's end at which it stops, so that it can still steer out
CRAWL = 2.0  # m/s
MOBIL_MIN_GAIN = 0.2  # m/s2
_MODE = driving_mode("normal", 0)
_DESIRED_SPEED = PlannerParameters().desired_speed
_TIMES = np.arange(11, dtype=np.float64) * STEP


class Pair(NamedTuple):
    """Two vehicles that a change would put one behind the other."""

    gap: float
    rear_speed: float
    front_speed: float


class Peer:
    """Never changes lane, unless a subclass chooses a side."""

    def __init__(self) -> None:
        self._smoother = Smoother()
        self._origin = self._target = 0
        self._changing_for = math.inf  # s, which pass more slowly at a crawl

    def __call__(self, tracks: Tracks) -> Plan:
        traffic = self._smoother.step(tracks)
        ego, road = traffic.ego_row, traffic.road
        speed = max(traffic.speed.item(ego), 0.0)
        pace = min(speed / CRAWL, 1.0)
        self._changing_for += STEP * (pace if self._changing_for < CHANGE_TIME else 1)
        if self._changing_for >= CHANGE_TIME + PAUSE:
            self._origin = traffic.lane.item(ego)
            self._target = self._origin + self._side(traffic, ego)
            if self._target != self._origin:
                self._changing_for = 0.0
        action = "keep"
        if self._changing_for < CHANGE_TIME:
            action = "change_left" if self._target < self._origin else "change_right"
        acceleration = self._acceleration(traffic, ego)
        moving = np.minimum(_TIMES, speed / -acceleration if acceleration < 0 else math.inf)
        s = traffic.s[ego] + speed * moving + acceleration * moving**2 / 2
        u = np.minimum((self._changing_for + pace * _TIMES) / CHANGE_TIME, 1.0)
        start, end = road.centre(self._origin), road.centre(self._target)
        d = start + (end - start) * u**3 * (10 - 15 * u + 6 * u**2)
        why = Verdict("no_gain" if action == "keep" else "faster_lane")
        motion = (self._target, max(speed + acceleration, 0.0), acceleration)
        decision = explained(traffic.stamp, _MODE.mode, action, why, why, why, *motion)
        return Plan(decision, _TIMES, s, d)

    def _side(self, traffic: Traffic, ego: int) -> int:
        return 0

    def _acceleration(self, traffic: Traffic, ego: int) -> float:
        """Behind whatever is in its way or reaches into its target lane, and that lane's end."""
        road, speed = traffic.road, max(traffic.speed.item(ego), 0.0)
        desired = min(_DESIRED_SPEED, road.speed_limit or math.inf)
        comfort = (_MODE.time_gap, _MODE.max_acceleration, _MODE.max_deceleration)
        limits = Limits(desired, *comfort, CAR.braking, CAR.pull_out_room)
        ahead = traffic.s - traffic.s[ego]
        gaps = ahead - (traffic.length + traffic.length[ego]) / 2
        half_lane = road.boundaries[self._target - 1] - road.centre(self._target)
        in_way = abs(traffic.d - traffic.d[ego]) < (traffic.width + traffic.width[ego]) / 2 + 0.3
        in_way |= abs(traffic.d - road.centre(self._target)) < half_lane + traffic.width / 2
        room = max(road.end(self._target) - traffic.s[ego] - traffic.length[ego] / 2 - RUN_UP, 0.0)
        # Braking early for a lane's end would only make it harder to merge.
        stopping = speed**2 > limits.braking * (room - RUN_UP)
        leaders = [(room if stopping else math.inf, 0.0, 0.0)] + [
            (gaps[row], max(traffic.speed[row], 0.0), traffic.acceleration[row])
            for row in np.flatnonzero(in_way & (ahead > 0))
        ]
        return min(following(speed, gap, v, a, limits) for gap, v, a in leaders)


class Mobil(Peer):
    """No politeness, a least gain of 0.2 m/s2 and highway-env's driver model, as its defaults.

    A follower is taken to be driving at its desired speed.
    """

    def __init__(self, imposed_braking: float) -> None:
        super().__init__()
        self._imposed_braking = imposed_braking

    def _side(self, traffic: Traffic, ego: int) -> int:
        road, lane, s = traffic.road, traffic.lane.item(ego), traffic.s.item(ego)
        horizon = s + max(ENDING_DISTANCE, ENDING_TIME * traffic.speed.item(ego))
        now = _highway_env_idm(_pair(traffic, ego, traffic.leader[ego]), _DESIRED_SPEED)
        gains = {0: MOBIL_MIN_GAIN if road.end(lane) >= horizon else -math.inf}
        for side, followers, leaders in (
            (LEFT, traffic.left_follower, traffic.left_leader),
            (RIGHT, traffic.right_follower, traffic.right_leader),
        ):
            if road.may_enter(lane + side) and road.end(lane + side) >= horizon:
                behind = _pair(traffic, followers[ego], ego)
                imposed = _highway_env_idm(behind, max(behind.rear_speed, 1.0))
                own = _highway_env_idm(_pair(traffic, ego, leaders[ego]), _DESIRED_SPEED)
                if min(imposed, own) > -self._imposed_braking:
                    gains[side] = own - now
        return max(gains, key=gains.__getitem__)


def _highway_env_idm(pair: Pair, desired_speed: float) -> float:
    """Its distances run from centre to centre of 5 m cars."""
    speed = pair.rear_speed
    wanted = 10.0 + 1.5 * speed + speed * (speed - pair.front_speed) / (2 * math.sqrt(3.0 * 5.0))
    if pair.gap <= 0:
        return -math.inf
    return 3.0 * (1 - (speed / desired_speed) ** 4 - (max(wanted, 10.0) / (pair.gap + 5.0)) ** 2)


def _pair(traffic: Traffic, rear: int, front: int) -> Pair:
    if NO_VEHICLE in (rear, front):
        own = traffic.speed.item(max(rear, front))
        return Pair(math.inf, own, own)
    s, length, speed = traffic.s.item, traffic.length.item, traffic.speed.item
    return Pair(s(front) - s(rear) - (length(front) + length(rear)) / 2, speed(rear), speed(front))
