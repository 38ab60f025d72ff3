"""The ego's speed along the road and its path across it."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.arrays import Floats
from drivestyle_ros.planning.gaps import ERRATIC_TIME_GAP, ONCOMING, tightest_gap
from drivestyle_ros.planning.surroundings import ERRATIC, Scene, gap_between, in_way, score

# Positions in the array of limits.
DESIRED_SPEED, TIME_GAP, MAX_ACCELERATION, MAX_DECELERATION, MAX_LATERAL = range(5)

PATH_STEP = 0.5  # s
PATH_TIMES = np.arange(13) * PATH_STEP
STANDSTILL_GAP = 2.5  # m
EMERGENCY_BRAKING = 8.0  # m/s2
CRAWL = 3.0  # m/s; below this a car cannot move sideways at the full rate
_SEARCH_TIME = 8  # s
_SLOWINGS = (0.5, 1.0)  # m/s2 tried in order to fall back to a gap


@njit(cache=True)
def following(
    speed: float, gap: float, lead_speed: float, lead_acceleration: float, limits: Floats
) -> float:
    """The Intelligent Driver Model, calmed where the situation is close but not critical.

    The calming is the constant-acceleration heuristic of Kesting, Treiber and Helbing. Braking
    exceeds the comfortable limit only as far as avoiding a collision needs.
    """
    power, comfort = limits[MAX_ACCELERATION], limits[MAX_DECELERATION]
    closing, gap = speed - lead_speed, max(gap, 0.1)
    dynamic = speed * limits[TIME_GAP] + speed * closing / (2 * math.sqrt(power * comfort))
    crowding = (STANDSTILL_GAP + max(dynamic, 0.0)) / gap
    wanted = power * (1 - (speed / limits[DESIRED_SPEED]) ** 4 - crowding**2)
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
def along(
    scene: Scene, centre: float, half_width: float, end: float, most: float, limits: Floats
) -> tuple[Floats, float, float]:
    """The ego's s at PATH_TIMES, its acceleration now and its speed in a second.

    It follows whatever is ahead of it or in the lane at `centre`, stops before `end`, and
    accelerates by `most` at most.
    """
    ego = scene[0]
    leaders = np.empty((len(scene), 3))  # gap, speed, acceleration
    leaders[0, 0], leaders[0, 1], leaders[0, 2] = end - ego.s - ego.length / 2, 0.0, 0.0
    count = 1
    for other in scene[1:]:
        if other.s > ego.s and (
            in_way(other, ego, centre, half_width) or in_way(other, ego, ego.d, 0.0)
        ):
            gap = gap_between(ego, other)
            if gap < 0 and other.speed > ego.speed:
                continue  # alongside, and pulling away
            spare = score(other, ERRATIC) * ERRATIC_TIME_GAP / limits[TIME_GAP]
            leaders[count, 0] = gap - min(spare / (1 + spare) * gap, ERRATIC_TIME_GAP * ego.speed)
            leaders[count, 1] = max(other.speed, 0.0)
            leaders[count, 2] = other.acceleration if other.speed > ONCOMING else 0.0
            count += 1
    s = np.full(len(PATH_TIMES), ego.s)
    speed, first, soon = max(ego.speed, 0.0), 0.0, 0.0
    for step in range(1, len(s)):
        acceleration = most
        for k in range(count):
            gap = min(leaders[k, 0] - (s[step - 1] - ego.s), 1e6)
            acceleration = min(
                acceleration, following(speed, gap, leaders[k, 1], leaders[k, 2], limits)
            )
            lead_speed = max(leaders[k, 1] + min(leaders[k, 2], 0.0) * PATH_STEP, 0.0)
            leaders[k, 0] += (leaders[k, 1] + lead_speed) / 2 * PATH_STEP
            leaders[k, 1] = lead_speed
            leaders[k, 2] /= 2  # few brakings last
        if step == 1:
            first = acceleration
        elif first >= -limits[MAX_DECELERATION]:
            acceleration = max(acceleration, -limits[MAX_DECELERATION])
        reached = max(speed + acceleration * PATH_STEP, 0.0)
        s[step] = s[step - 1] + (speed + reached) / 2 * PATH_STEP
        speed = reached
        if PATH_TIMES[step] == 1.0:
            soon = speed
    return s, first, soon


@njit(cache=True)
def across(
    s: Floats, d: float, lateral_speed: float, target: float, duration: float, limit: float
) -> Floats:
    """A minimum-jerk path to `target`, drawn out until its acceleration is within `limit`."""
    shift = target - d
    # The peaks of the two quintics below are 5.78 and 3.95.
    duration = max(
        duration,
        (
            3.95 * abs(lateral_speed)
            + math.sqrt((3.95 * lateral_speed) ** 2 + 4 * limit * 5.78 * abs(shift))
        )
        / (2 * limit)
        if shift * lateral_speed < 0
        else max(math.sqrt(5.78 * abs(shift) / limit), 3.95 * abs(lateral_speed) / limit),
    )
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
