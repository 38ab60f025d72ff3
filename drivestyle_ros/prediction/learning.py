"""What watching a driver teaches: its habits, its unrest, and which law it obeys.

Two seconds of undisturbed following are one sample. Drivers in one place tend to be of one kind, so
each also adds to the evidence about the whole traffic, which a newcomer inherits.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record
from drivestyle_ros.prediction import idm_filter
from drivestyle_ros.prediction.driver import steadily
from drivestyle_ros.prediction.idm_filter import CUSHION, CUSHION_SD, ESTIMATE, USUAL_CUSHION

WINDOW = 1.9  # s, over which the noise of a speed matters little
SETTLING = 0.5  # s that the smoother needs after a start or a disturbance
HABIT_MEMORY = 20.0  # s
MOVING = 0.5  # m/s; a standing vehicle may be waiting for anything
USUAL_UNREST, LEAST_UNREST = 0.4, 0.1  # m/s2
OWN_SAMPLES, TRAFFIC_SAMPLES = 10.0, 100.0  # in the running means of unrest
IDM_MISS, PERSON_MISS = 0.03, 0.3  # m/s2, beyond the noise of measurement
IDM_PRIOR, MAX_EVIDENCE, MAX_SURPRISE = -2.5, 8.0, 2.0  # log odds
USUAL_LIMIT = 30.0  # m/s
SENSING = 0.7  # the SD of a change of speed, as a share of speed_sd, which errs high
DOUBT_SHARE = 0.6  # of the filter's own SD; with all of it, calm people pass for the IDM
SHARING = 0.3  # of a driver's evidence, which counts for the traffic

_WINDOW = record(
    time=float,  # negative while settling
    first_speed=float,
    speed=float,  # this and the rest are integrals over time
    inverse_gap=float,
    closing=float,
)
HISTORY = record(
    watched=float,  # s
    usual_speed=float,
    followed=float,  # s
    following_speed=float,
    following_gap=float,
    seemed_free=bool,  # the last sample had no leader at all
    last_gap=float,
    last_speed=float,
    last_closing=float,
    window=_WINDOW,
    samples=float,
    unrest=float,  # the mean miss of the law that fits better
    evidence=float,  # log odds for the IDM
    estimate=ESTIMATE,
)
TRAFFIC = record(
    samples=float,
    unrest=float,
    evidence=float,
    cushion=CUSHION,
    speed_limit=float,
)


@njit(cache=True)
def forget(traffic: Record) -> None:
    traffic.samples, traffic.unrest, traffic.evidence = 3.0, USUAL_UNREST, 0.0
    traffic.cushion.mean, traffic.cushion.variance = USUAL_CUSHION, CUSHION_SD**2


@njit(cache=True)
def disturb(history: Record) -> None:
    """What the driver does now says nothing of how it follows."""
    history.window.time = -SETTLING


@njit(cache=True, error_model="numpy")
def watch(
    history: Record,
    traffic: Record,
    driver: Record,
    vehicle: Record,
    speed_sd: float,
    dt: float,
    typical: bool,
) -> None:
    """One frame. A `typical` vehicle, which the ego is not, speaks for the traffic too."""
    speed, gap, window = max(vehicle.speed, 0.0), max(vehicle.gap, 0.1), history.window
    closing = speed - vehicle.lead_speed if gap < math.inf else 0.0
    led = gap < 20 + 4 * speed
    # What seemed an open road may have hidden this leader, and has then misled the filter.
    if not history.watched or (led and history.seemed_free):
        history.samples, history.seemed_free = 0, False
        # Far from the truth the law is flat in the desired speed, so start near what is seen.
        limit = traffic.speed_limit or USUAL_LIMIT
        desired = max(1.1 * speed, 0.9 * limit) if led or speed < limit / 6 else speed
        idm_filter.begin(history.estimate, speed, desired, traffic.cushion)
        disturb(history)
    weight = max(dt, 0.01)
    history.watched = min(history.watched + weight, HABIT_MEMORY)
    history.usual_speed += (speed - history.usual_speed) * weight / history.watched
    if led:
        history.followed = min(history.followed + weight, HABIT_MEMORY)
        history.following_speed += (speed - history.following_speed) * weight / history.followed
        history.following_gap += (gap - history.following_gap) * weight / history.followed
    if window.time < 0:
        window.time = min(window.time + dt, 0.0)
        _open(history, speed, window.time)
    else:
        window.time += dt
        window.speed += dt * (speed + history.last_speed) / 2
        window.inverse_gap += dt * (1 / gap + 1 / history.last_gap) / 2
        window.closing += dt * (closing + history.last_closing) / 2
        if window.time >= WINDOW:
            describe(history, traffic, driver)
            _learn(history, traffic, driver, speed, speed_sd, typical)
            _open(history, speed, 0.0)
    history.last_speed, history.last_gap, history.last_closing = speed, gap, closing


@njit(cache=True, inline="always")
def _open(history: Record, speed: float, time: float) -> None:
    window = history.window
    window.time, window.first_speed = time, speed
    window.speed = window.inverse_gap = window.closing = 0.0


@njit(cache=True, error_model="numpy")
def _learn(
    history: Record, traffic: Record, driver: Record, now: float, speed_sd: float, typical: bool
) -> None:
    window = history.window
    speed, closing = window.speed / window.time, window.closing / window.time
    gap, acceleration = window.time / window.inverse_gap, (now - window.first_speed) / window.time
    if min(now, window.first_speed) < MOVING:
        return
    history.seemed_free = gap == math.inf
    sensing = SENSING * speed_sd / window.time
    noise = math.hypot(IDM_MISS, sensing)
    # Near equilibrium the cushion has no effect, and noise alone would move it.
    trust = driver.p_idm * typical * (abs(acceleration) > 4 * noise)
    miss, doubt = idm_filter.update(
        history.estimate,
        traffic.cushion,
        speed,
        gap,
        closing,
        acceleration,
        max(noise, 1.25 * traffic.unrest * (1 - driver.p_idm)),
        trust,
    )
    if doubt == math.inf:
        return
    person_miss = acceleration - steadily(driver, speed, gap, closing)
    evidence = _log_density(miss, math.hypot(DOUBT_SHARE * doubt, noise))
    evidence -= _log_density(person_miss, math.hypot(PERSON_MISS, sensing))
    # The first sample only finds the driver's gap, and an open road may hide a leader out of range.
    evidence = max(evidence, -MAX_SURPRISE) if history.samples and gap < math.inf else 0.0
    history.evidence = min(max(history.evidence + evidence, -MAX_EVIDENCE), MAX_EVIDENCE)
    least = min(abs(miss), abs(person_miss))
    history.samples = min(history.samples + 1, OWN_SAMPLES)
    history.unrest += (least - history.unrest) / history.samples
    if typical:
        total = traffic.evidence + SHARING * evidence
        traffic.evidence = min(max(total, -MAX_EVIDENCE), MAX_EVIDENCE)
        traffic.samples = min(traffic.samples + 1, TRAFFIC_SAMPLES)
        traffic.unrest += (least - traffic.unrest) / traffic.samples


@njit(cache=True, inline="always")
def _log_density(miss: float, scale: float) -> float:
    """Of Student's t with three degrees of freedom, but for a constant."""
    return -math.log(scale) - 2 * math.log(1 + (miss / scale) ** 2 / 3)


@njit(cache=True, error_model="numpy")
def describe(history: Record, traffic: Record, driver: Record) -> None:
    """Makes an average `driver` this one."""
    if not history.watched:
        return
    driver.usual_speed = history.usual_speed
    if history.followed:  # half of a departure from 4 m + 1 s is habit, and the rest is chance
        driver.gap_factor = math.sqrt(history.following_gap / (4 + history.following_speed))
    p_idm = 1 / (1 + math.exp(-(IDM_PRIOR + traffic.evidence + history.evidence)))
    driver.p_idm = round(p_idm * 100) / 100  # at 0 or 1 only one law is worked out
    values, shift = history.estimate.values, history.estimate.shift
    driver.time_gap, driver.time_gap_shift = values[0], shift[0]
    driver.desired_speed, driver.desired_speed_shift = values[1], shift[1]
    driver.max_acceleration, driver.max_acceleration_shift = values[2], shift[2]
    driver.comfortable_braking, driver.comfortable_braking_shift = values[3], shift[3]
    driver.standstill_gap, driver.standstill_gap_shift = values[4], shift[4]
    driver.cushion_shift = history.estimate.cushion_shift


@njit(cache=True, inline="always")
def unrests(history: Record, traffic: Record) -> tuple[float, float]:
    """The traffic's, and this driver's with three samples of the traffic's."""
    own = (history.samples * history.unrest + 3 * traffic.unrest) / (history.samples + 3)
    return traffic.unrest + LEAST_UNREST, own + LEAST_UNREST
