"""One vehicle's frames, averaged into a sample a second so that every frame rate agrees."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record

PERIOD = 1.0  # s
SETTLING = 0.5  # s at the start of a track, while its speed is still rough
TICK = 1e-6  # s; sums of frame intervals are not exact
FAR = 300.0  # m; no leader matters from further away
CLOSEST = 0.5  # m; boxes that overlap are a measurement error
NEW_LEADER = 3.0  # m of jump in the gap
DOUBTFUL = 0.1  # weight of a second in which something other than the leader may set the speed

SAMPLE = record(
    acceleration=float,  # this and the next five are means over the second
    speed=float,
    inverse_gap=float,
    closing_speed=float,
    lateral_speed=float,
    trust=float,  # how far the car-following law should explain this second
    duration=float,
    leader_time=float,  # s behind the present leader; the first is taken as long followed
    last_speed=float,
    last_gap=float,
    last_closing_speed=float,
    running=bool,
    whole=bool,
)


@njit(cache=True, error_model="numpy")
def add_frame(
    sample: Record,
    dt: float,
    speed: float,
    gap: float,
    lead_speed: float,
    lateral_speed: float,
    trust: float,
) -> bool:
    """True once `sample` holds a whole second; the next call begins another."""
    if sample.whole:
        sample.acceleration = sample.speed = sample.inverse_gap = sample.closing_speed = 0
        sample.lateral_speed = sample.trust = sample.duration = 0
    led = gap < FAR and abs(lead_speed) < FAR
    gap, closing_speed = (max(gap, CLOSEST), speed - lead_speed) if led else (FAR, 0.0)
    if sample.running:
        sample.duration += dt
        sample.acceleration += speed - sample.last_speed
        sample.speed += dt * (speed + sample.last_speed) / 2
        sample.inverse_gap += dt * (1 / gap + 1 / sample.last_gap) / 2 if led else 0.0
        sample.closing_speed += dt * (closing_speed + sample.last_closing_speed) / 2
        sample.lateral_speed += dt * abs(lateral_speed)
        sample.trust += dt * trust
        sample.leader_time += dt
        if abs(gap - sample.last_gap + dt * closing_speed) > NEW_LEADER:
            sample.leader_time = 0
    elif sample.last_gap == 0:
        sample.leader_time = math.inf
    sample.running = True
    sample.last_speed, sample.last_gap, sample.last_closing_speed = speed, gap, closing_speed
    sample.whole = sample.duration >= PERIOD - TICK
    if sample.whole:
        sample.acceleration /= sample.duration
        sample.speed /= sample.duration
        sample.inverse_gap /= sample.duration
        sample.closing_speed /= sample.duration
        sample.lateral_speed /= sample.duration
        sample.trust /= sample.duration
        if sample.leader_time < PERIOD - TICK:
            sample.trust *= DOUBTFUL
    return bool(sample.whole)
