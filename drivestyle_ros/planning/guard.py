"""What is safe. It sees only footprints over time and physical limits, and has no learnt part."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.bodies import (
    ONCOMING,
    STEP,
    TIMES,
    braked,
    carried_on,
    clearance,
    gap_between,
)
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind

SIDE_ROOM = 0.5  # m; a body that a change would pass closer than this is in its way
EDGING_ROOM = 0.3  # m; the same for edging to the line, at the speed of the next lane
IN_LINE = 0.3  # m of overlap across the road at which two bodies already follow each other
HARD_BRAKING = 6.0  # m/s2 that any follower can do, and any leader may
SURE = 0.75  # of the ego's full braking: what it counts on
GAP_AHEAD, EGO_RESPONSE = 1.0, 0.3  # m left at a stop, and s before the ego brakes
GAP_BEHIND = 1.5  # m left to a follower
RESPONSE = 1.0  # s from the ego's entering a follower's way until it brakes
R79_RESPONSE, R79_BRAKING, R79_TIME_GAP = 0.4, 3.0, 1.0  # s, m/s2, s: UN Regulation 79
THREAT_TIME_GAP = 0.6  # s added for the most aggressive follower
ERRATIC_TIME_GAP = 0.5  # s added for the most erratic leader
ONCOMING_TIME = 15.0  # s; a body that comes towards the ego is not expected to stop
FASTEST = 130 / 3.6  # m/s, of a vehicle that is unseen or has no speed yet
UNSEEN_RESPONSE = 1.5  # s from the ego's last chance to turn back until such a vehicle brakes
LOST_SPREAD = 1.0  # m/s at which the place of a lost vehicle grows
DOUBT = 2.0  # SDs of position and speed that count against every gap

REFUSALS = (
    "follower_too_close",
    "aggressive_follower",
    "unknown_follower",
    "leader_too_close",
    "erratic_leader",
    "vehicle_alongside",
    "merging_vehicle",
    "obstacle",
    "uncertain_vehicle",
)
_CLOSE, _AGGRESSIVE, _UNKNOWN, _LEADER, _ERRATIC = range(5)
_ALONGSIDE, _MERGING, _OBSTACLE, _UNCERTAIN = range(5, len(REFUSALS))


@njit(cache=True)
def _matching(closing: float, response: float, braking: float) -> float:
    """The gap that is used up while the one behind responds and then matches speed."""
    closing = max(closing, 0.0)
    return closing * response + closing**2 / (2 * braking)


@njit(cache=True)
def _doubts(body: Record, ego: Record, sds: float) -> tuple[float, float]:
    """Of the gap, and of the speed at which it closes."""
    place = sds * math.sqrt(body.s_sd**2 + ego.s_sd**2) + LOST_SPREAD * body.unseen
    return place, sds * math.sqrt(body.speed_sd**2 + ego.speed_sd**2)


@njit(cache=True)
def room_behind(
    body: Record, ego: Record, time: float, travel: float, speed: float, rules: Record, sds: float
) -> tuple[float, float]:
    """The gap that a follower needs now, whoever drives it, and with what is known of its driver.

    The ego enters its way after `time` and `travel`, at `speed`.
    """
    doubt, speed_doubt = _doubts(body, ego, sds)
    fast, gain = body.speed + speed_doubt, max(body.acceleration, 0.0) * min(time, RESPONSE)
    time_gap = rules.min_time_gap * max(body.speed, 0.0)
    now = time_gap + _matching(fast - ego.speed, R79_RESPONSE, rules.imposed_braking)
    then = (fast + gain / 2) * time - travel
    then += _matching(fast + gain - speed, RESPONSE, rules.imposed_braking)
    floor = GAP_BEHIND + max(now, then)
    required = floor + body.threat * THREAT_TIME_GAP * max(body.speed, 0.0)
    if not body.known and body.kind != Kind.OBSTACLE.value:
        r79 = R79_TIME_GAP * ego.speed + _matching(fast - ego.speed, R79_RESPONSE, R79_BRAKING)
        required = max(required, r79)
    return floor + doubt, required + doubt


@njit(cache=True)
def sure_braking(full_braking: float) -> float:
    return min(SURE * full_braking, HARD_BRAKING)


@njit(cache=True)
def _stopping(speed: float, lead_speed: float, rules: Record) -> float:
    """The gap from which the ego can still stop if its leader brakes hard."""
    own = _matching(speed, EGO_RESPONSE, sure_braking(rules.full_braking))
    return GAP_AHEAD + max(own - _matching(lead_speed, 0.0, HARD_BRAKING), 0.0)


@njit(cache=True)
def room_ahead(
    body: Record, ego: Record, time: float, travel: float, speed: float, rules: Record, sds: float
) -> tuple[float, float]:
    """As `room_behind`, for a leader: the ego must be able to stop both now and on entering."""
    doubt, speed_doubt = _doubts(body, ego, sds)
    s, lead_speed = carried_on(body, time)
    then = travel - (s - body.s) + _stopping(speed, lead_speed - speed_doubt, rules)
    floor = doubt + max(_stopping(ego.speed, body.speed - speed_doubt, rules), then)
    if body.speed < ONCOMING:
        floor = max(floor, doubt + ONCOMING_TIME * (ego.speed - body.speed))
    return floor, floor + body.erratic * ERRATIC_TIME_GAP * max(ego.speed, 0.0)


@njit(cache=True)
def _in_way(body: Record, drift: float, motion: Records, width: float) -> tuple[int, int]:
    """The first and last step at which the two overlap across the road, or -1."""

    def overlaps(k: int) -> bool:
        d, nose = motion[k].d, motion[k].nose
        return clearance(body, drift, TIMES[k], (d + nose) / 2, width + abs(nose - d)) < 0

    reach = abs(motion[-1].d - motion[0].d) + 2.0  # a curve overshoots by less
    if clearance(body, drift, math.inf, motion[0].d, width) < reach:
        for first in range(len(motion)):
            if overlaps(first):
                last = len(motion) - 1
                while not overlaps(last):
                    last -= 1
                return first, last
    return -1, -1


@njit(cache=True)
def _entry(ego: Record, motion: Records, target: float) -> tuple[float, float, float]:
    """Time, travel and speed at which the ego gets in the way of a car like it at `target`."""
    reach, k = ego.width + SIDE_ROOM, 1
    while k < len(motion) - 1 and abs(motion[k].d - target) > reach:
        k += 1
    before, after = motion[k - 1], motion[k]
    far, near = abs(before.d - target), abs(after.d - target)
    share = min(max((far - reach) / max(far - near, 1e-9), 0.0), 1.0)
    travel = before.s + share * (after.s - before.s) - ego.s
    return (k - 1 + share) * STEP, travel, before.speed + share * (after.speed - before.speed)


@njit(cache=True)
def tightest_gap(
    scene: Records,
    motion: Records,
    target: float,
    side_room: float,
    begun: bool,
    rules: Record,
    sds: float,
) -> tuple[int, int, float, float, float]:
    """For a motion across the road to `target`, the body with the least margin.

    Returns an index into REFUSALS, its id, its gap, the required gap and the style-blind part of
    that. The gap is infinite if no body matters. Once a change has `begun`, the present leader
    is left to `harm`, which sees the real curve.
    """
    ego, side = scene[0], math.copysign(1.0, target - scene[0].d)
    found, least = (_CLOSE, NO_VEHICLE, math.inf, 0.0, 0.0), math.inf
    entry = _entry(ego, motion, target)
    for body in scene[1:]:
        if math.isnan(body.s):
            return _UNCERTAIN, body.id, math.nan, math.nan, math.nan
        room = side_room + min(sds * math.sqrt(body.d_sd**2 + ego.d_sd**2), SIDE_ROOM + sds / 25)
        if _in_way(body, body.possible_drift, motion, ego.width + 2 * room)[0] < 0:
            continue
        gap, ahead = gap_between(ego, body), body.s > ego.s
        beside = clearance(body, 0.0, 0.0, ego.d, ego.width) > -IN_LINE
        if body.speed < ONCOMING and not ahead and gap > 0:
            continue
        if beside and (body.d - ego.d) * side > 0:
            if ahead:
                floor, required = room_ahead(body, ego, *entry, rules, sds)
            else:
                floor, required = room_behind(body, ego, *entry, rules, sds)
        elif ahead and not beside and not begun:
            floor = required = _room_to_leave(body, ego, motion, target, rules)
        else:
            continue  # it follows the ego already, or the ego moves away from it
        if gap - required < least:
            reason = _refusal(body, gap, floor, ahead, abs(body.d - ego.d) - abs(target - ego.d))
            found, least = (reason, body.id, gap, required, floor), gap - required
    return found


@njit(cache=True)
def _room_to_leave(
    leader: Record, ego: Record, motion: Records, target: float, rules: Record
) -> float:
    """The gap that the ego uses up before it is out from behind its present leader."""
    _, last = _in_way(leader, 0.0, motion, ego.width)
    used = 0.0
    for k in range(last + 1):
        used = max(used, motion[k].s - ego.s - (carried_on(leader, TIMES[k])[0] - leader.s))
    stuck = last == len(motion) - 1 and abs(motion[last].d - target) > SIDE_ROOM
    return max(used + GAP_AHEAD / 2, rules.pull_out_room if stuck else 0.0)


@njit(cache=True)
def range_needed(scene: Records, motion: Records, centre: float) -> float:
    """How far back the sensors must see for a motion into the lane at `centre`.

    A fast car just beyond that can avoid the ego. Behind a vehicle in view, it cannot reach it.
    """
    ego = scene[0]
    for body in scene[1:]:
        fills_lane = body.width > 1.4 and abs(body.d - centre) < body.width / 2 + SIDE_ROOM
        if body.s < ego.s and body.valid and body.speed > ONCOMING and fills_lane:
            return 0.0
    return unseen_gap(_entry(ego, motion, centre)[2])


@njit(cache=True)
def unseen_gap(speed: float) -> float:
    closing = FASTEST - max(speed, CRAWL)  # a slower ego is still gaining speed
    return GAP_BEHIND + _matching(closing, UNSEEN_RESPONSE, HARD_BRAKING)


@njit(cache=True)
def _refusal(body: Record, gap: float, floor: float, ahead: bool, beyond: float) -> int:
    if body.kind == Kind.OBSTACLE.value or body.speed < ONCOMING:
        return _OBSTACLE
    if not body.valid:
        return _UNCERTAIN
    if beyond > body.width / 2 + 1.0:
        return _MERGING
    if gap < 0:
        return _ALONGSIDE
    if ahead:
        return _LEADER if gap < floor or not body.erratic else _ERRATIC
    if gap < floor:
        return _CLOSE
    return _AGGRESSIVE if body.threat > 0 else _CLOSE if body.known else _UNKNOWN


@njit(cache=True)
def harm(scene: Records, motion: Records, response: float) -> tuple[float, int]:
    """The speed of the worst impact in this motion, or 0, and the place of that body in the scene.

    Bodies carry on as they are, but one behind the ego brakes hard after `response`.
    """
    ego, worst, place = scene[0], 0.0, 0
    for j in range(1, len(scene)):
        body = scene[j]
        first, last = _in_way(body, body.certain_drift, motion, ego.width + 0.1)
        if (
            first < 0
            or math.isnan(body.s)
            or (first == 0 and gap_between(ego, body) < SIDE_ROOM / 2)
        ):
            continue
        reach, was_ahead = (body.length + ego.length + SIDE_ROOM) / 2, False
        responds = TIMES[first] + response if body.s < ego.s else math.inf
        for k in range(first, last + 1):
            s, speed = carried_on(body, min(TIMES[k], responds))
            further, speed = braked(speed, HARD_BRAKING, max(TIMES[k] - responds, 0.0))
            apart = s + further - motion[k].s
            if abs(apart) < reach or (k > first and was_ahead != (apart > 0)):
                impact = abs(speed - motion[k].speed) + 1.0  # a graze is harm too
                if impact > worst:
                    worst, place = impact, j
                break
            was_ahead = apart > 0
    return worst, place


def stoppable_speed(sight: float, full_braking: float) -> float:
    """The speed from which the ego can stop within the road that it sees."""
    braking = sure_braking(full_braking)
    lead = braking * EGO_RESPONSE
    return math.sqrt(lead**2 + 2 * braking * (sight - GAP_AHEAD)) - lead
