"""The gap that each neighbour requires: a style-blind floor, and what its driver adds."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.surroundings import (
    ACCELERATION,
    AVERAGE_DRIVER,
    BRAKING,
    ERRATIC,
    HEADWAY,
    ONCOMING,
    THREAT,
    Scene,
    Vehicle,
    gap_between,
    in_way,
    score,
)
from drivestyle_ros.traffic.frames import NO_VEHICLE

# Positions in the array of rules.
MIN_TIME_GAP, IMPOSED_BRAKING, CAUTION, TIME_GAP, STRANDED, RULES = range(6)

MIN_GAP = 1.5  # m
MIN_TIME_TO_COLLISION = 3.5  # s
REACTION_TIME = 0.4  # s
FIRM_BRAKING = 4.0  # m/s2 with which the one behind can be expected to match speed
FLOOR_BRAKING = 6.0  # m/s2; no gap makes an average follower want to brake harder
EGO_BRAKING = 1.5  # m/s2 with which the ego expects to match a slower leader
STANDSTILL_GAP = 2.2  # m, of other drivers
MODEL_ERROR = 0.05  # relative SD of the gap for a driver whose traits are known exactly
THREAT_FACTOR = 1.1  # the most threatening driver's gap over an unknown driver's
ERRATIC_TIME_GAP = 0.5  # s added behind the most erratic leader
DOUBT = 7.0  # m added for a vehicle whose state is a guess
START_FACTOR, GO_ON_FACTOR = 1.08, 0.8  # hysteresis: over the floor, and under the full gap
EXPOSED = (2.0, 4.0)  # s into a change: too late to abort, too soon to have braked
MAX_MARGIN = 100.0  # m

REFUSALS = (
    "follower_too_close",
    "aggressive_follower",
    "follower_would_brake",
    "unknown_follower",
    "leader_too_close",
    "erratic_leader",
    "vehicle_alongside",
    "merging_vehicle",
    "obstacle",
    "uncertain_vehicle",
)
_CLOSE, _AGGRESSIVE, _BRAKES, _UNKNOWN, _LEADER, _ERRATIC = range(6)
_ALONGSIDE, _MERGING, _OBSTACLE, _UNCERTAIN = range(6, len(REFUSALS))


@njit(cache=True)
def _kinematic_gap(speed: float, closing: float, braking: float, rules: Floats) -> float:
    """Leaves the least time gap after the one behind has reacted and matched speed."""
    closing = max(closing, 0.0)
    matched = rules[MIN_TIME_GAP] * speed + closing * REACTION_TIME + closing**2 / (2 * braking)
    return float(MIN_GAP + max(matched, MIN_TIME_TO_COLLISION * closing))


@njit(cache=True)
def _reaction_gap(
    follower: Vehicle, closing: float, belief: Floats, limit: float, caution: float
) -> float:
    """The gap at which this driver brakes at `limit`, `caution` SDs to the safe side.

    The driver is an Intelligent Driver Model. Its desired speed drops out, because its present
    acceleration and leader show how much throttle it has to give up before it needs the brake.
    """
    speed = max(follower.speed, 0.0)
    headway, power, braking = belief[HEADWAY], belief[ACCELERATION], belief[BRAKING]
    per_closing = speed / (2 * math.sqrt(power * braking))
    dynamic = per_closing * closing
    wanted = STANDSTILL_GAP + max(speed * headway + dynamic, 0.0)
    held_back = 0.0
    if 0 < follower.lead_gap < math.inf:
        ahead = speed * headway + per_closing * (speed - follower.lead_speed)
        held_back = ((STANDSTILL_GAP + max(ahead, 0.0)) / follower.lead_gap) ** 2
    throttle = min(max(follower.acceleration / power + held_back, 0.0), 1.0)
    room = limit / power + throttle
    # Each trait's SD, carried to the gap to first order.
    relief = min(held_back, throttle) / room * wanted
    by_headway = (speed * headway - relief) * belief[HEADWAY + 1] / headway
    by_power = (wanted - relief - dynamic) / 2 * belief[ACCELERATION + 1] / power
    by_braking = dynamic / 2 * belief[BRAKING + 1] / braking
    sd = math.sqrt(by_headway**2 + by_power**2 + by_braking**2 + (MODEL_ERROR * wanted) ** 2)
    doubted = STANDSTILL_GAP + max(speed * headway + dynamic + caution * sd, 0.0)
    return float(doubted / math.sqrt(room))


@njit(cache=True)
def gaps_behind(
    follower: Vehicle, ego: Vehicle, rules: Floats, shielded: bool
) -> tuple[float, float, int]:
    """The style-blind gap, the gap with style, and the reason for the difference."""
    gaining = max(follower.acceleration, 0.0) - min(ego.acceleration, 0.0)
    closing = follower.speed - ego.speed + gaining * REACTION_TIME
    floor = _kinematic_gap(max(follower.speed, 0.0), closing, FIRM_BRAKING, rules)
    if shielded or follower.obstacle:
        return floor, floor, _CLOSE
    lost = max(closing, 0.0) * REACTION_TIME
    floor = max(floor, lost + _reaction_gap(follower, closing, AVERAGE_DRIVER, FLOOR_BRAKING, 0.0))
    limit, caution = rules[IMPOSED_BRAKING], rules[CAUTION]
    unknown = lost + _reaction_gap(follower, closing, AVERAGE_DRIVER, limit, caution)
    own = lost + _reaction_gap(follower, closing, follower.belief, limit, caution)
    if follower.inherited > 0:
        own = max(own, lost + _reaction_gap(follower, closing, follower.former, limit, caution))
    reason = _BRAKES
    if (follower.inherited > 0 or not follower.known) and unknown >= own:
        own, reason = unknown, _UNKNOWN
    # An aggressive driver may well not brake, but gets no credit for putting up with a short gap.
    feared = floor + score(follower, THREAT) * (THREAT_FACTOR * max(unknown, floor) - floor)
    if score(follower, THREAT) >= 0.5 or feared > own:
        reason = _AGGRESSIVE
    return floor, max(floor, own, feared), reason


@njit(cache=True)
def _ahead(leader: Vehicle, ego: Vehicle, rules: Floats, leaving: bool) -> tuple[float, float, int]:
    closing = ego.speed - leader.speed - min(leader.acceleration, 0.0) * REACTION_TIME
    speed = max(ego.speed, 0.0)
    if leaving:
        floor = _kinematic_gap(speed, closing, FIRM_BRAKING, rules)
        return floor, floor, _LEADER
    blind = _kinematic_gap(speed, closing, EGO_BRAKING, rules)
    blind += max(rules[TIME_GAP] / 2 - rules[MIN_TIME_GAP], 0.0) * speed
    return blind, blind + score(leader, ERRATIC) * ERRATIC_TIME_GAP * speed, _ERRATIC


@njit(cache=True)
def _nearest_follower(scene: Scene, centre: float, half_width: float) -> float:
    """The s of the nearest follower that is sure to stay between the ego and those behind it."""
    nearest = -math.inf
    for other in scene[1:]:
        settled = max(abs(other.d - centre), abs(other.next_d - centre)) < half_width / 2
        if settled and other.valid and nearest < other.s < scene[0].s:
            nearest = other.s
    return nearest


@njit(cache=True)
def tightest_gap(
    scene: Scene, centre: float, half_width: float, rules: Floats, underway: bool
) -> tuple[int, int, float, float, float]:
    """For a change into the lane at `centre`, the vehicle with the least margin.

    Returns an index into REFUSALS, its id, its gap, the required gap and the style-blind part of
    that. The gap is infinite if no vehicle matters.
    """
    ego = scene[0]
    found, least = (_CLOSE, NO_VEHICLE, math.inf, 0.0, 0.0), math.inf
    shield = _nearest_follower(scene, centre, half_width)
    # From a standstill at a lane's end, two lanes may never be free at once.
    wary = not underway and not rules[STRANDED]
    beyond = centre + math.copysign(2 * half_width, centre - ego.d)
    for other in scene[1:]:
        if math.isnan(other.s):
            return _UNCERTAIN, other.id, math.nan, math.nan, math.nan
        gap, ahead = gap_between(ego, other), other.s > ego.s
        if other.speed < ONCOMING and not ahead and gap > 0:
            continue
        if in_way(other, ego, centre, half_width):
            blind, required, reason = (
                _ahead(other, ego, rules, False)
                if ahead
                else gaps_behind(other, ego, rules, other.s < shield)
            )
        elif ahead and in_way(other, ego, ego.d, 0.0):
            blind, required, reason = _ahead(other, ego, rules, True)
        elif abs(other.d - beyond) < half_width and wary and _may_merge(other, ego):
            closing = (ego.speed - other.speed) * (1 if ahead else -1)
            blind = required = MIN_GAP + max(closing, 0.0) * EXPOSED[1]
            reason = _MERGING
        else:
            continue
        if not other.valid:
            blind, required = blind + DOUBT, required + DOUBT
        if underway:
            required = max(blind, GO_ON_FACTOR * required)
        else:
            blind *= START_FACTOR
            required = max(blind, required)
        if gap - required < least:
            least = gap - required
            if other.obstacle or other.speed < ONCOMING:
                reason = _OBSTACLE
            elif not other.valid:
                reason = _UNCERTAIN
            elif (other.d - centre) * (centre - ego.d) > 0 and abs(other.d - centre) > half_width:
                reason = _MERGING
            elif gap < 0:
                reason = _ALONGSIDE
            elif gap < blind:
                reason = _LEADER if ahead else _CLOSE
            found = (reason, other.id, gap, required, blind)
    return found


@njit(cache=True)
def _may_merge(other: Vehicle, ego: Vehicle) -> bool:
    """Whether a vehicle two lanes away will be level with the ego while it cannot turn back."""
    apart, gaining = other.s - ego.s, other.speed - ego.speed
    early, late = apart + gaining * EXPOSED[0], apart + gaining * EXPOSED[1]
    reach = (other.length + ego.length) / 2 + MIN_GAP
    level = min(early, late) < reach and max(early, late) > -reach
    return bool(level and not other.obstacle and other.speed > ONCOMING)
