"""Each candidate played forward, with the gap's follower reacting as its driver would."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.bodies import BODY
from drivestyle_ros.planning.candidates import EDGE, GO, WAIT, in_lane
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.planning.guard import SIDE_ROOM, unseen_gap
from drivestyle_ros.planning.motion import (
    CLOSING_UP,
    aligning,
    following,
    keeping,
    leaving,
)
from drivestyle_ros.planning.tactics import (
    FAR,
    NEXT_GAP,
    gap_to,
    judged,
    place_in_gap,
    ready_to_ask,
    time_to_go,
    tolerated_gap,
)
from drivestyle_ros.prediction.driver import DRIVER, draw, respond

STEP, HORIZON = 0.5, 22.0  # s
PREDICTED = 5.0  # s for which the prediction stage gives each body's mean speed
LATERAL_SPEED, LATERAL_DELAY = 1.1, 0.5  # m/s and s: the lateral curve as a straight line
PRESSING = 0.65  # of `imposed_braking`: what edging asks of the follower
BUSY = 0.3  # the same: a follower that brakes this hard already is left to it
SAMPLES = (-1.0, 1.0)  # standard normal draws of a driver: the two-point Gauss rule
WILLING, ANSWERING = 0.8, 1.5  # the chance of yielding that is an answer, and the s that one takes
_FEARED, _EXPECTED, _MET = range(3)  # draws of the follower's driver


@njit(cache=True)
def roll_out(
    scene: Records,
    drivers: Records,
    average: Records,
    options: Records,
    candidates: Records,
    rules: Record,
) -> None:
    """Fills in each candidate's first move and its mean outcome.

    `drivers` goes by the bodies' rows; `average` holds the driver of those that have none.
    """
    ahead = _own_leaders(scene)
    world, driver = np.zeros(4, BODY), np.zeros(3, DRIVER)
    for candidate in candidates[1:]:
        option, follower = options[candidate.option], scene[candidate.follower]
        belief = drivers[follower.row] if follower.row >= 0 else average[0]
        _drawn(driver, _FEARED, belief, rules.caution)
        _drawn(driver, _EXPECTED, belief, 0.0)
        tolerated = (
            tolerated_gap(driver[_FEARED], follower.speed, rules.imposed_braking),
            tolerated_gap(driver[_EXPECTED], follower.speed, PRESSING * rules.imposed_braking),
        )
        p_yield = follower.p_yield if candidate.edging else 0.0
        for z in SAMPLES:
            _drawn(driver, _MET, belief, z)
            for yields, chance in ((True, p_yield), (False, 1 - p_yield)):
                if chance > 0:
                    _cast(world, scene, candidate, rules)
                    weight = chance / len(SAMPLES)
                    _play(world, ahead, driver, tolerated, yields, weight, option, candidate, rules)


@njit(cache=True)
def _drawn(driver: Records, place: int, belief: Record, z: float) -> None:
    driver[place] = belief
    draw(driver[place], z)


@njit(cache=True)
def _own_leaders(scene: Records) -> Records:
    """The nearest body ahead, and any beyond it that is much slower."""
    places, slowest = [], math.inf
    for j in in_lane(scene, scene[0].d):
        if scene[j].s > scene[0].s and scene[j].speed < slowest - CRAWL + 1:
            places.append(j)
            slowest = scene[j].speed
    return scene[np.array(places, np.int64)]


@njit(cache=True)
def _cast(world: Records, scene: Records, candidate: Record, rules: Record) -> None:
    """The ego, the gap's leader and its follower, and the leader again to predict from."""
    world[0], world[1], world[2] = scene[0], scene[candidate.leader], scene[candidate.follower]
    if not candidate.leader:
        world[1].s += FAR
    if not candidate.follower and world[1].s < world[0].s:  # the next may be just out of sight
        world[2] = world[1]
        world[2].s = min(world[0].s - rules.range_behind, world[1].s) - world[1].length
    elif not candidate.follower:
        world[2].s -= FAR
    world[3] = world[1]


@njit(cache=True)
def _predicted(body: Record, time: float) -> tuple[float, float, float]:
    """Its s, speed and acceleration, at the steady acceleration that gives its predicted mean."""
    acceleration = 2 * (body.mean_speed - body.speed) / PREDICTED
    lasts = PREDICTED
    if acceleration < 0 <= body.speed:
        lasts = min(lasts, body.speed / -acceleration)
    changing = min(time, lasts)
    speed = body.speed + acceleration * changing
    s = body.s + (body.speed + speed) / 2 * changing + speed * (time - changing)
    return s, speed, acceleration if time < lasts else 0.0


@njit(cache=True)
def _play(
    world: Records,
    ahead: Records,
    driver: Records,
    tolerated: tuple[float, float],
    yields: bool,
    weight: float,
    option: Record,
    candidate: Record,
    rules: Record,
) -> None:
    """Adds one outcome to the candidate."""
    ego, leader, follower = world[0], world[1], world[2]
    edge = (ego.d - candidate.edge) * option.side  # these three are m still to go
    entry = abs(option.centre - ego.d) - ego.width - SIDE_ROOM
    arrival = abs(option.centre - ego.d) - ego.width / 2
    moved = time = asked = given_up = imposed = 0.0
    stage, wait, place, refused = EDGE if option.edging else WAIT, HORIZON, math.inf, False
    while time < HORIZON or stage == GO:
        at_line = moved > edge - 0.2
        asked = asked + STEP if at_line and stage == EDGE else 0.0
        if stage != GO:
            # A driver who is following the ego already holds no surprise.
            answered = at_line and (follower.p_yield > WILLING or (yields and asked > ANSWERING))
            until_entry = LATERAL_DELAY + max(entry - moved, 0.0) / LATERAL_SPEED
            feared = driver[_EXPECTED if answered else _FEARED]
            opening = 2 * max(leader.speed - ego.speed, 0.0) * answered
            fits, braking = judged(world, feared, until_entry, opening, rules)
            busy = follower.acceleration < -BUSY * rules.imposed_braking and not answered
            gentle = braking <= rules.imposed_braking and not busy
            pressing = stage == EDGE and at_line and candidate.edging
            place = place_in_gap(
                ego, leader, follower, tolerated[int(pressing)], candidate.edging, rules
            )
            in_sight = candidate.follower or unseen_gap(ego.speed) <= rules.range_behind
            if fits and gentle and (in_sight or time == 0) and (time > 0 or option.permitted):
                stage, wait, moved = GO, time, moved - LATERAL_DELAY * LATERAL_SPEED * (not at_line)
            elif candidate.edging and ready_to_ask(ego, leader, follower, stage == EDGE, gentle):
                stage = EDGE
            else:
                stage = WAIT
            if time == 0:
                candidate.stage, candidate.place, candidate.place_speed = stage, place, leader.speed
                candidate.follower_would_brake = not gentle
                level = follower.s < ego.s < leader.s
                candidate.beside = level and abs(ego.speed - leader.speed) < CRAWL
        free = _held_back(ego, ahead, time, stage == GO, moved > arrival - 0.5, rules)
        if stage == GO:
            gap = gap_to(ego, leader)
            behind = following(ego.speed, gap, leader.speed, leader.acceleration, rules)
            ego.acceleration = min(free, behind)
        else:
            ego.acceleration = min(free, aligning(ego.speed, place - ego.s, leader.speed))
            given_up += (min(free, 0.0) - min(ego.acceleration, 0.0)) * STEP
        led_by_ego = follower.s < ego.s and (moved > entry or (at_line and (yields or stage == GO)))
        front = ego if led_by_ego else leader
        gap = gap_to(follower, front) if front.s - ego.s < FAR / 2 else math.inf
        follower.acceleration = respond(
            driver[_MET],
            follower.speed,
            follower.acceleration,
            gap,
            front.speed,
            front.acceleration,
            STEP,
        )
        if led_by_ego and candidate.follower:
            imposed = max(imposed, -follower.acceleration)
        sideways = LATERAL_SPEED * STEP * min(max(ego.speed, 0.0) / CRAWL, 1.0)
        if stage == GO:
            moved += sideways
        elif stage == EDGE:
            moved = min(moved + 0.6 * sideways, edge)
        else:
            moved = max(moved - sideways, min(edge - 1.0, 0.0))
        time += STEP
        _advance(ego)
        _advance(follower)
        leader.s, leader.speed, leader.acceleration = _predicted(world[3], time)
        refused = stage != GO and not yields and asked > 2 * ANSWERING
        if refused or (stage == GO and (moved > arrival or time > wait + 8)):
            break
    if stage == GO:
        candidate.success += weight
    elif refused:
        wait = time + NEXT_GAP
    else:
        wait += time_to_go(ego, leader, follower, place, tolerated[1], stage == EDGE, rules)
    candidate.wait += weight * wait
    candidate.arrival_s += weight * ego.s
    candidate.arrival_speed += weight * ego.speed
    candidate.arrival_time += weight * time
    candidate.given_up += weight * given_up
    candidate.imposed += weight * max(imposed - 1.0, 0.0) ** 2


@njit(cache=True)
def _advance(body: Record) -> None:
    reached = max(body.speed + body.acceleration * STEP, 0.0)
    body.s += (body.speed + reached) / 2 * STEP
    body.speed = reached


@njit(cache=True)
def _held_back(
    ego: Record, ahead: Records, time: float, going: bool, out: bool, rules: Record
) -> float:
    """The acceleration that the ego's own lane allows."""
    most = following(ego.speed, math.inf, ego.speed, 0.0, rules)
    closer = keeping(CLOSING_UP * rules.time_gap, rules)
    for body in ahead[: 0 if out else len(ahead)]:
        s, speed, acceleration = _predicted(body, time)
        gap = s - ego.s - (body.length + ego.length) / 2
        if going:
            most = min(most, leaving(ego.speed, gap, speed, acceleration, rules))
        else:
            most = min(most, following(ego.speed, gap, speed, acceleration, closer))
    return most
