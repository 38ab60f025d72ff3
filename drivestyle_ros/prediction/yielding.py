"""Whether a driver will let the ego in: a prior, and the evidence of its answers.

While the ego asks, two copies of the driver set off from its state: one ignores the ego and the
other follows it. The driver's own motion is weighed against both.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, Records, record
from drivestyle_ros.prediction.driver import respond, travel
from drivestyle_ros.traffic.frames import NO_VEHICLE

AT_THE_LINE = 0.3  # m from the ego's side, within which it asks
TRIAL = 3.0  # s, after which the copies set off afresh
LOOK_AHEAD = 1.0  # s; a lower speed counts as the gap that it will have opened by then
GENTLE = 0.4  # m/s2; braking this much is as good an answer as any
NOISE, DRIFT = 0.3, 0.2  # m, and the share of a gentle answer by which drivers stray anyway
MAX_EVIDENCE = 4.0  # log odds; a driver may change its mind
FADING = 30.0  # s

# Assumed, as no data at hand says who was asked. In log odds.
USUAL, STYLE_WEIGHT, TENDENCY_WEIGHT = 0.4, 1.0, 0.25
USUAL_TENDENCY = 4.0

_COPY = record(ahead=float, speed=float, acceleration=float)  # `ahead` of the driver itself
ANSWER = record(
    evidence=float,  # log odds, of the finished trials
    pending=float,  # of the present one
    asked_for=float,  # s of the present trial
    s=float,
    ignoring=_COPY,
    yielding=_COPY,
)


@njit(cache=True)
def is_asked(offset: float, half_width: float, lane: int, edges: Floats) -> bool:
    """Is an ego with its centre at d = `offset` at a line of that lane, from outside?"""
    if lane == 0:
        return False
    outside = max(offset - edges[lane - 1], edges[lane] - offset)
    return bool(outside - half_width < AT_THE_LINE)


@njit(cache=True)
def listen(
    answer: Record,
    driver: Record,
    vehicles: Records,
    row: int,
    s: float,
    ego: int,
    ego_gap: float,
    dt: float,
) -> None:
    """One frame of a driver who is being asked."""
    vehicle = vehicles[row]
    if answer.asked_for:
        for copy in (answer.ignoring, answer.yielding):
            copy.ahead += travel(copy.speed, copy.acceleration, dt) - (s - answer.s)
            copy.speed += copy.acceleration * dt
        answer.pending = _log_likelihood_ratio(answer, vehicle.speed)
    if answer.asked_for >= TRIAL:
        conclude(answer)
    if not answer.asked_for:
        for copy in (answer.ignoring, answer.yielding):
            copy.ahead, copy.speed, copy.acceleration = 0.0, vehicle.speed, vehicle.acceleration
    lead = 0.0 if vehicle.leader == NO_VEHICLE else vehicles[vehicle.leader].acceleration
    for copy, gap in ((answer.ignoring, math.inf), (answer.yielding, ego_gap)):
        own = (driver, copy.speed, copy.acceleration)
        copy.acceleration = min(
            respond(*own, vehicle.gap - copy.ahead, vehicle.lead_speed, lead, dt),
            respond(*own, gap - copy.ahead, vehicles[ego].speed, vehicles[ego].acceleration, dt)
            if gap < math.inf
            else math.inf,
        )
    answer.s = s
    answer.asked_for += dt


@njit(cache=True)
def _log_likelihood_ratio(answer: Record, speed: float) -> float:
    """It is 0 where both copies do the same: at a standstill, or with ample room."""
    ignoring, yielding, time = answer.ignoring, answer.yielding, answer.asked_for
    opened = ignoring.ahead + LOOK_AHEAD * (ignoring.speed - speed)
    needed = ignoring.ahead - yielding.ahead + LOOK_AHEAD * (ignoring.speed - yielding.speed)
    gentle = GENTLE * time * (time / 2 + LOOK_AHEAD)
    expected = min(max(needed, 0.0), gentle)
    ratio = expected * (opened - expected / 2) / (NOISE + DRIFT * gentle) ** 2
    return min(max(ratio, -2 * MAX_EVIDENCE), 2 * MAX_EVIDENCE)


@njit(cache=True)
def conclude(answer: Record) -> None:
    answer.evidence = _evidence(answer)
    answer.pending = answer.asked_for = 0.0


@njit(cache=True)
def fade(answer: Record, dt: float) -> None:
    conclude(answer)
    answer.evidence *= FADING / (FADING + dt)


@njit(cache=True)
def _evidence(answer: Record) -> float:
    return min(max(answer.evidence + answer.pending, -MAX_EVIDENCE), MAX_EVIDENCE)


@njit(cache=True)
def chance(answer: Record, mildness: float, tendency: float) -> float:
    """`mildness` is p_conservative less p_aggressive. Either may be NaN, for not known."""
    log_odds = USUAL + _evidence(answer)
    if abs(mildness) <= 1:
        log_odds += STYLE_WEIGHT * mildness
    if 1 <= tendency <= 8:
        log_odds += TENDENCY_WEIGHT * (USUAL_TENDENCY - tendency)
    return 1 / (1 + math.exp(-log_odds))
