"""Other lane-change policies. These are our implementations of published rules, not those stacks.

All see the planner's noisy tracks through its smoother, and follow their leader with its
controller and the normal mode's limits. The gap rules also share its wish for another lane, so
that they differ from it in the gap alone.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.lanes import lane_prospects
from drivestyle_ros.planning.manoeuvre import LEFT, RIGHT, Manoeuvre, Phase
from drivestyle_ros.planning.motion import PATH_TIMES, along
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.planning.surroundings import Scene, Surroundings
from drivestyle_ros.planning.verdict import Verdict, explained
from drivestyle_ros.planning.wishes import Wish, forced_wishes, free_wishes, usable_lanes
from drivestyle_ros.simulation.scenarios import STEP
from drivestyle_ros.traffic.frames import NO_VEHICLE, Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Smoother

_MODE = driving_mode("normal", 0)
_GIVEN = PlannerParameters()
_LIMITS = np.array(
    (_GIVEN.desired_speed, _MODE.time_gap, _MODE.max_acceleration, _MODE.max_deceleration)
)
MOBIL_MIN_GAIN = 0.2  # m/s2


class Pair(NamedTuple):
    """Two vehicles that a change would put one behind the other."""

    gap: float
    rear_speed: float
    front_speed: float
    rear_id: int


GapRule = Callable[[Pair, float], bool]  # the number is the rule's own setting


def apollo(pair: Pair, scale: float) -> bool:
    """At least 10 m, and 3 s of the closing speed."""
    return pair.gap > scale * max(10.0, 3.0 * (pair.rear_speed - pair.front_speed))


def autoware(pair: Pair, scale: float) -> bool:
    """The rear one reacts after 3 s and both brake at 1 m/s2, judged at this instant."""
    stopping = (pair.rear_speed**2 - pair.front_speed**2) / 2
    return pair.gap > scale * max(3.0, 3.0 * pair.rear_speed + stopping)


def rss(pair: Pair, response: float) -> bool:
    """The rear one gains 3.5 m/s2 while it responds, then brakes at 4; the front one at 8."""
    reached = pair.rear_speed + 3.5 * response
    rear = (pair.rear_speed + reached) / 2 * response + reached**2 / (2 * 4.0)
    return pair.gap > max(rear - pair.front_speed**2 / (2 * 8.0), 1.0)


class Peer:
    """Never changes lane, unless a subclass accepts a gap."""

    def __init__(self) -> None:
        self._smoother, self._surroundings = Smoother(), Surroundings()
        self._manoeuvre = Manoeuvre(_GIVEN.cooldown)

    def __call__(self, tracks: Tracks) -> Plan:
        traffic = self._smoother.step(tracks)
        ego, road, stamp = traffic.ego_row, traffic.road, traffic.stamp
        scene = self._surroundings.update(traffic, ego, STEP, None, None)
        lane, d = traffic.lane.item(ego), traffic.d.item(ego)
        manoeuvre, reason = self._manoeuvre, "no_gain"
        manoeuvre.observe(stamp, road, lane, d)
        if manoeuvre.phase is Phase.KEEPING and not manoeuvre.pause(stamp):
            s, speed = traffic.s.item(ego), traffic.speed.item(ego)
            usable = usable_lanes(road, lane, s, speed)
            forced = forced_wishes(road, lane, s, speed, usable)
            for wish in forced or self._wishes(traffic, scene, ego, usable):
                reason = "follower_too_close"
                if usable[lane + wish.side] and self._accepts(_pairs(traffic, ego, wish.side)):
                    manoeuvre.start(stamp, wish.side, wish.motive, d, _MODE.change_duration)
                    break
        action, target = "keep", manoeuvre.target_lane
        if manoeuvre.phase is not Phase.KEEPING:
            action = "change_left" if manoeuvre.side == LEFT else "change_right"
            reason = manoeuvre.motive
        centre, half_width = road.centre(target), road.boundaries[target - 1] - road.centre(target)
        path, acceleration, speed, *_ = along(
            scene, centre, half_width, road.end(target), math.inf, _LIMITS
        )
        why = Verdict(reason)
        decision = explained(stamp, _MODE.mode, action, why, why, why, target, speed, acceleration)
        return Plan(decision, PATH_TIMES, path, np.full(len(path), centre))

    def _wishes(self, traffic: Traffic, scene: Scene, ego: int, usable: list[bool]) -> list[Wish]:
        prospects = lane_prospects(
            scene, traffic.road.edges, _GIVEN.desired_speed, _MODE.time_gap, _GIVEN.look_ahead
        ).tolist()
        lane, former = traffic.lane.item(ego), self._manoeuvre.former_lane(traffic.stamp)
        return free_wishes(lane, usable, prospects, _MODE.change_incentive, 0.0, set(), former)

    def _accepts(self, pairs: list[Pair]) -> bool:
        return False


class RulePeer(Peer):
    def __init__(self, rule: GapRule, setting: float) -> None:
        super().__init__()
        self._rule, self._setting = rule, setting

    def _accepts(self, pairs: list[Pair]) -> bool:
        return all(self._rule(pair, self._setting) for pair in pairs)


class Mobil(Peer):
    """No politeness, a least gain of 0.2 m/s2 and highway-env's driver model, as its defaults.

    A follower whose desired speed is not told is taken to be driving at it.
    """

    def __init__(self, imposed_braking: float, desired_speeds: dict[int, float]) -> None:
        super().__init__()
        self._imposed_braking = imposed_braking
        self._desired_speeds = desired_speeds

    def _wishes(self, traffic: Traffic, scene: Scene, ego: int, usable: list[bool]) -> list[Wish]:
        def behind(leader: int) -> float:
            return _highway_env_idm(_pair(traffic, ego, leader), _GIVEN.desired_speed)

        lane, now = traffic.lane[ego], behind(traffic.leader[ego])
        wishes = [
            Wish(side, "faster_lane", behind(leaders[ego]) - now - MOBIL_MIN_GAIN)
            for side, leaders in ((LEFT, traffic.left_leader), (RIGHT, traffic.right_leader))
            if usable[lane + side]
        ]
        return sorted((w for w in wishes if w.surplus > 0), key=lambda w: -w.surplus)

    def _accepts(self, pairs: list[Pair]) -> bool:
        behind, ahead = pairs
        desired = self._desired_speeds.get(behind.rear_id, max(behind.rear_speed, 1.0))
        worst = min(
            _highway_env_idm(behind, desired), _highway_env_idm(ahead, _GIVEN.desired_speed)
        )
        return worst > -self._imposed_braking


def _highway_env_idm(pair: Pair, desired_speed: float) -> float:
    """Its distances run from centre to centre of 5 m cars."""
    speed = pair.rear_speed
    wanted = 10.0 + 1.5 * speed + speed * (speed - pair.front_speed) / (2 * math.sqrt(3.0 * 5.0))
    if pair.gap <= 0:
        return -math.inf
    return 3.0 * (1 - (speed / desired_speed) ** 4 - (max(wanted, 10.0) / (pair.gap + 5.0)) ** 2)


def _pairs(traffic: Traffic, ego: int, side: int) -> list[Pair]:
    """With the new follower, and with the new leader."""
    follower = traffic.left_follower if side == LEFT else traffic.right_follower
    leader = traffic.left_leader if side == LEFT else traffic.right_leader
    return [_pair(traffic, follower[ego], ego), _pair(traffic, ego, leader[ego])]


def _pair(traffic: Traffic, rear: int, front: int) -> Pair:
    if NO_VEHICLE in (rear, front):
        own = traffic.speed.item(max(rear, front))
        return Pair(math.inf, own, own, NO_VEHICLE)
    s, length, speed = traffic.s.item, traffic.length.item, traffic.speed.item
    gap = s(front) - s(rear) - (length(front) + length(rear)) / 2
    return Pair(gap, speed(rear), speed(front), traffic.ids.item(rear))
