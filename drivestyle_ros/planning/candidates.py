"""What the ego could do: keep its lane, or make for one of the nearby gaps beside it."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Record, Records, record
from drivestyle_ros.planning.bodies import ONCOMING, clearance, not_to_pass
from drivestyle_ros.planning.guard import EDGING_ROOM, SIDE_ROOM
from drivestyle_ros.traffic.frames import Kind

NEARBY = 2  # gaps tried on either side of the one that the ego would reach first
MATCHING = 1.0  # m/s2 with which it would match the speed of the next lane
ON_THE_LINE = 0.1  # m by which its side passes the middle of the line when it edges
HOPELESS = 0.1  # chance of yielding under which a driver is not asked
WAIT, EDGE, GO = range(3)

# A lane to change to. `line` is the d of the line before it, `beyond` the next usable centre.
OPTION = record(
    centre=float, line=float, beyond=float, return_cost=float, side=int, permitted=bool, edging=bool
)

CANDIDATE = record(
    option=int,
    leader=int,  # this and the next bound the gap: places in the scene, or 0 at an open end
    follower=int,
    edging=bool,
    edge=float,  # the d at which the ego would ask
    # The first move, from the rollouts.
    stage=int,
    place=float,  # the s to keep behind
    place_speed=float,
    follower_would_brake=bool,
    beside=bool,  # the ego is level with the gap, at about its speed
    # Their mean outcome.
    success=float,  # the chance that the change starts within the horizon
    wait=float,  # s until the change starts
    arrival_time=float,
    arrival_s=float,
    arrival_speed=float,
    given_up=float,  # m/s braked away to reach the gap
    imposed=float,  # (m/s2)^2
)


@njit(cache=True)
def in_lane(scene: Records, centre: float) -> list[int]:
    """The places of the bodies that an ego at `centre` would line up with, from the rearmost."""
    ego = scene[0]
    places = [
        j
        for j in range(1, len(scene))
        if clearance(scene[j], scene[j].certain_drift, math.inf, centre, ego.width + SIDE_ROOM) < 0
        and (scene[j].s > ego.s or (scene[j].s <= ego.s and scene[j].speed > ONCOMING))
    ]
    for k in range(1, len(places)):
        while k and scene[places[k]].s < scene[places[k - 1]].s:
            places[k], places[k - 1] = places[k - 1], places[k]
            k -= 1
    return places


@njit(cache=True)
def _edge(option: Record, ego: Record) -> float:
    """The d at which the ego asks to be let in."""
    return float(option.line + option.side * (ego.width / 2 - ON_THE_LINE))


@njit(cache=True)
def propose(
    scene: Records, options: Records, rules: Record, chosen_leader: int, chosen_follower: int
) -> Records:
    """The first candidate keeps the lane. The gap between the two chosen ids stays on offer."""
    ego, count = scene[0], 1
    candidates = np.zeros(1 + len(options) * 2 * (2 * NEARBY + 3), CANDIDATE)
    candidates[0].option, candidates[0].place = -1, math.inf
    for number, option in enumerate(options):
        queue = in_lane(scene, option.centre)
        alongside = first = 0
        for j in queue:
            closing = ego.speed - scene[j].speed
            alongside += scene[j].s <= ego.s
            first += scene[j].s <= ego.s + closing * abs(closing) / (2 * MATCHING)
        ends, room = [0, *queue, 0], 2 * NEARBY + 3
        for gap in range(len(queue) + 1):
            follower, leader = ends[gap], ends[gap + 1]
            chosen = (leader and scene[leader].id == chosen_leader) or (
                follower and scene[follower].id == chosen_follower
            )
            if gap > alongside and not_to_pass(scene[follower], ego, ego.d, rules):
                break
            if room and (abs(gap - first) <= NEARBY or gap == alongside or chosen):
                room -= 1
                for edging in range(1 + _may_ask(scene, option, leader, follower)):
                    new = candidates[count]
                    new.option, new.leader, new.follower = number, leader, follower
                    new.edging, new.edge, count = edging, _edge(option, ego), count + 1
    return candidates[:count]


@njit(cache=True)
def _may_ask(scene: Records, option: Record, leader: int, follower: int) -> bool:
    """Asking needs a driver who may yet answer, and room at the line."""
    ego = scene[0]
    if (
        not follower
        or scene[follower].p_yield < HOPELESS
        or scene[follower].kind == Kind.OBSTACLE.value
    ):
        return False
    width = ego.width + 2 * EDGING_ROOM + 0.3
    for j in (leader, follower):
        if j and clearance(scene[j], 0.0, 0.0, _edge(option, ego), width) < 0:
            return False
    return True
