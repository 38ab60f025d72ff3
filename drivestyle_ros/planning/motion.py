"""The ego's speed along the road, and the motion that it makes together with a lateral curve."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.bodies import (
    BRAKING_LASTS,
    STATE,
    STEP,
    TIMES,
    carried_on,
    clearance,
    gap_between,
    not_to_pass,
)
from drivestyle_ros.planning.curve import CRAWL, Curve, across
from drivestyle_ros.planning.guard import (
    ERRATIC_TIME_GAP,
    GAP_AHEAD,
    HARD_BRAKING,
    sure_braking,
)
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.idm import idm_acceleration
from drivestyle_ros.traffic.sizes import CAR_WIDTH
from drivestyle_ros.traffic.stopping import braking_within

STANDSTILL_GAP = 2.5  # m
LATE = 0.56  # of full braking: the need from which it brakes in earnest for a body it steers round
WIDE_BERTH = 5.0  # m more before a wide obstacle or a lane's end, which takes longer to get round
EASING = 0.8  # m/s2 beyond what is needed, with which a short gap is reopened
PASSING_ROOM = 0.2  # m; the ego slows for a body that it would pass closer than this
ALIGNING, DROPPING_BACK = 1.5, 3.5  # m/s2 and m/s with which the ego drops back to a gap
CLOSING_UP = 0.55  # of the mode's time gap that is kept while making for a gap

# How a motion treats what is ahead.
ADVISED, ORDINARY, UNBRAKED, BRAKING = range(4)


class Limits(NamedTuple):
    desired_speed: float  # m/s
    time_gap: float  # s
    acceleration: float  # m/s2
    braking: float  # m/s2, comfortable
    full_braking: float  # m/s2
    pull_out_room: float  # m


@njit(cache=True)
def keeping(time_gap: float, rules: Record) -> Limits:
    comfort = (rules.desired_speed, time_gap, rules.acceleration, rules.braking)
    return Limits(*comfort, rules.full_braking, rules.pull_out_room)


@njit(cache=True)
def needed_braking(speed: float, gap: float, lead_speed: float, lead_acceleration: float) -> float:
    """The least steady braking that avoids a leader who goes on braking as it does."""
    return braking_within(max(gap - GAP_AHEAD, gap / 2, 0.05), speed, lead_speed, lead_acceleration)


@njit(cache=True)
def following(
    speed: float, gap: float, lead_speed: float, lead_acceleration: float, limits: Limits
) -> float:
    """The Intelligent Driver Model, calmed where the situation is close but not critical.

    Braking exceeds the comfortable limit only as far as avoiding a collision needs. Behind a
    standing leader it leaves room to pull out. With weak brakes it keeps a longer gap.
    """
    needed = needed_braking(speed, gap, lead_speed, lead_acceleration)
    soon = lead_speed + 2 * min(lead_acceleration, 0.0)  # its speed in 2 s
    spare = limits.pull_out_room * min(max(1 - soon / CRAWL, 0.0), 1.0)
    roomy = needed_braking(speed, gap - spare - STANDSTILL_GAP, lead_speed, lead_acceleration)
    sure = sure_braking(limits.full_braking)
    firm = min(1.1 * roomy, 4 * needed, sure) if gap > 0.75 * spare > 0 else 0.0
    if max(needed, firm) > limits.braking:
        return -min(max(1.15 * needed, firm), limits.full_braking)
    wanted = idm_acceleration(
        speed,
        gap,
        lead_speed,
        limits.desired_speed,
        limits.time_gap + speed / 2 * (1 / sure - 1 / HARD_BRAKING),
        STANDSTILL_GAP + spare,
        limits.acceleration,
        limits.braking,
    )
    if wanted < -needed:
        eased = -needed + EASING * math.tanh((wanted + needed) / EASING)
        wanted = min(eased, max(wanted, -firm))
    sparing = needed_braking(speed, gap - spare - GAP_AHEAD, lead_speed, lead_acceleration)
    if spare < gap < 3 * spare and sparing > min(EASING, speed / 4):  # or it would roll into that
        wanted = min(wanted, -sparing)
    return float(max(wanted, -limits.braking))


@njit(cache=True)
def leaving(
    speed: float, gap: float, lead_speed: float, lead_acceleration: float, limits: Limits
) -> float:
    """Behind a leader that it steers round, the ego keeps no gap but can always still stop."""
    needed = needed_braking(speed, gap, lead_speed, lead_acceleration)
    if gap < GAP_AHEAD and lead_speed < CRAWL:
        needed = max(needed, limits.braking / 2)
    if needed < LATE * limits.full_braking:  # it will most likely be clear before it needs the rest
        needed = min(needed, ALIGNING)
    spare = limits.acceleration * max(1 - 2 * needed / limits.braking, 0.0)
    return float(spare - min(1.1 * needed, limits.full_braking))


@njit(cache=True)
def aligning(speed: float, offset: float, place_speed: float) -> float:
    """The acceleration towards a place that is `offset` ahead and moves at `place_speed`."""
    gaining = min(abs(offset) / 1.5, math.sqrt(1.3 * ALIGNING * abs(offset)))
    slowest = max(min(place_speed - DROPPING_BACK, 0.8 * place_speed), place_speed / 3)
    wanted = max(place_speed + math.copysign(gaining, offset), slowest)
    return max((wanted - speed) / 0.7, -ALIGNING)


@njit(cache=True)
def drive(
    scene: Records, curve: Curve, place: float, place_speed: float, rules: Record, manner: int
) -> tuple[Records, int]:
    """The ego's state at TIMES, and where in the scene the body is that holds it back now, or 0.

    ADVISED follows whatever is ahead on the curve, and passes neither the moving `place` nor
    anything on the forbidden side.
    ORDINARY holds its speed, or a crawl, and brakes only for what is ahead of it already.
    UNBRAKED is ADVISED without braking for the bodies that it steers round. BRAKING brakes hard.
    """
    ego, motion, binding = scene[0], np.zeros(len(TIMES), STATE), 0
    leaders = _leaders(scene, curve, manner)
    unpassed = [j for j in range(1, len(scene)) if not_to_pass(scene[j], ego, curve.target, rules)]
    may_slow = (place < math.inf or len(unpassed) > 0) and _may_slow(scene)
    if not (may_slow and manner == ADVISED):
        unpassed.clear()
    s, speed, progress = ego.s, max(ego.speed, 0.0), 0.0
    for k in range(len(motion)):
        state = motion[k]
        d, rate, _ = across(curve, progress)
        if manner == ORDINARY:
            acceleration = min(max(CRAWL - speed, 0.0) / STEP, rules.acceleration)
        elif manner == BRAKING:
            acceleration = -sure_braking(rules.full_braking)
        else:
            acceleration = following(speed, math.inf, speed, 0.0, rules)
            if may_slow and place < math.inf:
                offset = place + place_speed * TIMES[k] - s
                acceleration = min(acceleration, aligning(speed, offset, place_speed))
            for j in unpassed:
                ahead, its_speed = carried_on(scene[j], TIMES[k])
                gap = ahead - s - (scene[j].length + ego.length) / 2
                offset = max(gap - rules.time_gap * its_speed, 0.0)  # room to move in behind it
                acceleration = min(acceleration, aligning(speed, offset, its_speed))
        for j, stays in leaders:
            behind = _behind(scene[j], stays, TIMES[k], s, d, speed, ego, curve.target, rules)
            if behind < acceleration:
                acceleration, binding = behind, j if k == 0 else binding
        state.s, state.d, state.speed, state.progress = s, d, speed, progress
        state.nose, state.acceleration = d + ego.length / 2 * rate / max(speed, CRAWL), acceleration
        reached = max(speed + acceleration * STEP, 0.0)
        s += (speed + reached) / 2 * STEP
        progress += STEP * min((speed + reached) / 2 / CRAWL, 1.0)
        speed = reached
    return motion, binding


@njit(cache=True)
def _leaders(scene: Records, curve: Curve, manner: int) -> list[tuple[int, bool]]:
    """The bodies ahead on the curve, and whether each is still ahead at its end."""
    ego, leaders = scene[0], []
    width = ego.width + 2 * PASSING_ROOM
    middle, sweep = (ego.d + curve.target) / 2, abs(curve.target - ego.d)
    for j in range(1, len(scene)):
        body, closing = scene[j], ego.speed - scene[j].speed
        if not body.s > ego.s:
            continue
        passed = (body.s - ego.s + ego.length) / closing if closing > 0 else math.inf
        if manner == ORDINARY:
            if clearance(body, 0.0, 0.0, ego.d, ego.width) < 0:
                leaders.append((j, False))
        elif clearance(body, body.certain_drift, passed, curve.target, width) < 0:
            leaders.append((j, True))
        elif manner != UNBRAKED and clearance(body, 0.0, 0.0, middle, width + sweep) < 0:
            leaders.append((j, False))
    return leaders


@njit(cache=True)
def _behind(
    body: Record,
    stays: bool,
    time: float,
    s: float,
    d: float,
    speed: float,
    ego: Record,
    target: float,
    rules: Record,
) -> float:
    """The most acceleration that this body allows an ego at `s` and `d`."""
    width = ego.width + 2 * PASSING_ROOM + abs(target - d)
    if not stays and clearance(body, 0.0, 0.0, (d + target) / 2, width) > 0:
        return math.inf
    lead_s, lead_speed = carried_on(body, time)
    gap = lead_s - s - (body.length + ego.length) / 2
    if gap < GAP_AHEAD and clearance(body, 0.0, 0.0, d, ego.width) > 0:
        # It is level with the ego, so no braking would stop short of it: ease off, or pass.
        return -ALIGNING if lead_s > s and speed - lead_speed < CRAWL else math.inf
    slowing = body.acceleration if time < BRAKING_LASTS and lead_speed > 0 else 0.0
    if not stays:
        return leaving(speed, gap, lead_speed, slowing, rules)
    if body.width > CAR_WIDTH and body.kind == Kind.OBSTACLE.value:
        gap = max(gap - WIDE_BERTH, gap / 2)
    limits = keeping(rules.time_gap + body.erratic * ERRATIC_TIME_GAP, rules)
    return following(speed, gap, lead_speed, slowing, limits)


@njit(cache=True)
def _may_slow(scene: Records) -> bool:
    """Whether all that follows the ego is far enough back for it to brake of its own accord."""
    ego = scene[0]
    for body in scene[1:]:
        if body.s < ego.s and clearance(body, 0.0, 0.0, ego.d, ego.width) < 0:
            closing = max(body.speed - ego.speed + ALIGNING, 0.0)
            if gap_between(ego, body) < GAP_AHEAD + 2 * closing:
                return False
    return True
