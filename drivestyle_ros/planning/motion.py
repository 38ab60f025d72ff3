"""The ego's speed along the road and its path across it."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.gaps import ERRATIC_TIME_GAP, tightest_gap
from drivestyle_ros.planning.surroundings import (
    ERRATIC,
    ONCOMING,
    Scene,
    gap_between,
    in_way,
    score,
)
from drivestyle_ros.traffic.frames import NO_VEHICLE

PATH_STEP = 0.5  # s
PATH_TIMES: Floats = np.arange(13, dtype=np.float64) * PATH_STEP
STANDSTILL_GAP = 2.5  # m
EMERGENCY_BRAKING = 8.0  # m/s2
CRAWL = 3.0  # m/s; below this a car cannot move sideways at the full rate
_SHIFT_PEAK, _DRIFT_PEAK = 5.78, 3.95  # the greatest second derivatives of the path's two quintics
_RUN_UP = 10.0  # m
_SEARCH_TIME = 8  # s
_SLOWINGS = (0.5, 1.0)  # m/s2 tried in order to fall back to a gap


class Limits(NamedTuple):
    desired_speed: float  # m/s
    time_gap: float  # s
    acceleration: float  # m/s2
    braking: float  # m/s2, comfortable


@njit(cache=True)
def following(
    speed: float, gap: float, lead_speed: float, lead_acceleration: float, limits: Limits
) -> float:
    """The Intelligent Driver Model, calmed where the situation is close but not critical.

    The calming is the constant-acceleration heuristic of Kesting, Treiber and Helbing. Braking
    exceeds the comfortable limit only as far as avoiding a collision needs.
    """
    power, comfort = limits.acceleration, limits.braking
    closing, gap = speed - lead_speed, max(gap, 0.1)
    dynamic = speed * limits.time_gap + speed * closing / (2 * math.sqrt(power * comfort))
    crowding = (STANDSTILL_GAP + max(dynamic, 0.0)) / gap
    wanted = power * (1 - (speed / limits.desired_speed) ** 4 - crowding**2)
    room, slowing = max(gap - 1.0, 0.1), max(-lead_acceleration, 0.0)
    if slowing > 0 and lead_speed * closing <= 2 * room * slowing:  # the leader stops first
        needed = speed**2 / (2 * room + lead_speed**2 / slowing)
    else:
        needed = slowing + max(closing, 0.0) ** 2 / (2 * room)
    if wanted < -needed:
        wanted = -needed + comfort / 2 * math.tanh((wanted + needed) / (comfort / 2))
    if needed > comfort:
        return -min(1.15 * needed, EMERGENCY_BRAKING)
    return float(max(wanted, -comfort))


@njit(cache=True)
def _leaders(scene: Scene, centre: float, half_width: float, time_gap: float) -> Floats:
    """Place in the scene, gap, speed and acceleration of whatever is ahead or in the given lane."""
    ego, leaders, count = scene[0], np.empty((len(scene), 4)), 0
    for k in range(1, len(scene)):
        other = scene[k]
        gap = gap_between(ego, other)
        ahead = other.s > ego.s and (gap > 0 or other.speed < ego.speed)
        if ahead and (in_way(other, ego, centre, half_width) or in_way(other, ego, ego.d, 0.0)):
            spare = score(other, ERRATIC) * ERRATIC_TIME_GAP
            leaders[count, 0] = k
            leaders[count, 1] = gap - min(spare / (time_gap + spare) * gap, spare * ego.speed)
            leaders[count, 2] = max(other.speed, 0.0)
            leaders[count, 3] = other.acceleration if other.speed > ONCOMING else 0.0
            if gap < STANDSTILL_GAP and abs(other.d - ego.d) > (other.width + ego.width) / 2:
                # Level with it and not yet in its way: ease off, since no braking makes a gap.
                leaders[count, 2], leaders[count, 3] = max(other.speed, ego.speed), 0.0
            count += 1
    return leaders[:count]


@njit(cache=True)
def along(
    scene: Scene, centre: float, half_width: float, end: float, most: float, limits: Limits
) -> tuple[Floats, float, float, int, float]:
    """The ego's s at PATH_TIMES, its acceleration now, its speed in a second, and the id of and
    gap to the vehicle that holds it back.

    It follows whatever is ahead of it or in the lane at `centre`, stops before `end`, and
    accelerates by `most` at most.
    """
    ego, comfort = scene[0], limits.braking
    leaders = _leaders(scene, centre, half_width, limits.time_gap)
    s = np.full(len(PATH_TIMES), ego.s)
    speed, first, soon, binding = max(ego.speed, 0.0), 0.0, 0.0, 0
    for step in range(1, len(s)):
        left = max(end - s[step - 1] - ego.length / 2, 0.0)
        # Braking early for a lane's end would only make it harder to merge.
        stopping = speed**2 > comfort * (left - _RUN_UP)
        acceleration = min(following(speed, left if stopping else math.inf, 0.0, 0.0, limits), most)
        for leader in leaders:
            behind = following(speed, leader[1] - s[step - 1] + ego.s, leader[2], leader[3], limits)
            if behind < acceleration:
                acceleration, binding = behind, int(leader[0]) if step == 1 else binding
            lead_speed = max(leader[2] + min(leader[3], 0.0) * PATH_STEP, 0.0)
            leader[1] += (leader[2] + lead_speed) / 2 * PATH_STEP
            leader[2], leader[3] = lead_speed, leader[3] / 2  # few brakings last
        if step == 1:
            first = acceleration
        elif first >= -comfort:
            acceleration = max(acceleration, -comfort)
        reached = max(speed + acceleration * PATH_STEP, 0.0)
        s[step] = s[step - 1] + (speed + reached) / 2 * PATH_STEP
        speed = reached
        if PATH_TIMES[step] == 1.0:
            soon = speed
    if binding:
        return s, first, soon, scene[binding].id, gap_between(ego, scene[binding])
    return s, first, soon, NO_VEHICLE, math.nan


@njit(cache=True)
def across(
    s: Floats, d: float, lateral_speed: float, target: float, duration: float, limit: float
) -> Floats:
    """A minimum-jerk path to `target`, drawn out until its acceleration is within `limit`."""
    shift = target - d
    against = _DRIFT_PEAK * abs(lateral_speed) if shift * lateral_speed < 0 else 0.0
    shortest = (against + math.sqrt(against**2 + 4 * limit * _SHIFT_PEAK * abs(shift))) / (
        2 * limit
    )
    duration = max(duration, shortest, _DRIFT_PEAK * abs(lateral_speed) / limit)
    path = np.full(len(s), d)
    time = 0.0
    for step in range(1, len(s)):
        time += min(PATH_STEP, (s[step] - s[step - 1]) / CRAWL)
        u = min(time / duration, 1.0)
        path[step] += shift * u**3 * (10 - 15 * u + 6 * u**2)
        path[step] += lateral_speed * duration * u * (1 - u) ** 3 * (1 + 3 * u)
    return path


@njit(cache=True)
def slowing_for_gap(
    scene: Scene, centre: float, half_width: float, rules: Floats, max_loss: float
) -> float:
    """The deceleration that reaches an acceptable gap soonest; 0 if holding speed does as well.

    Everybody else holds their speed. The ego gives up `max_loss` m/s at most.
    """
    ego = scene[0]
    later = scene.copy()
    for seconds in range(1, _SEARCH_TIME + 1):
        for k in range(1, len(scene)):
            later[k].s = scene[k].s + scene[k].speed * seconds
        for slowing in (0.0, *_SLOWINGS):
            loss = min(slowing * seconds, max_loss, max(ego.speed, 0.0))
            braking_time = loss / slowing if slowing else 0.0
            later[0].speed, later[0].acceleration = ego.speed - loss, 0.0
            later[0].s = ego.s + ego.speed * seconds - loss * (seconds - braking_time / 2)
            _, _, gap, required, _ = tightest_gap(later, centre, half_width, rules, False)
            if gap >= required:
                return slowing
    return 0.0
