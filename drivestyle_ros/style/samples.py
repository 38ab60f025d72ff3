"""One vehicle's frames, averaged into a sample a second so that every frame rate agrees."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats

PERIOD = 1.0  # s
SETTLING = 0.5  # s at the start of a track, while its speed is still rough
TICK = 1e-6  # s; sums of frame intervals are not exact
FAR = 300.0  # m; no leader matters from further away
CLOSEST = 0.5  # m; boxes that overlap are a measurement error
NEW_LEADER = 3.0  # m of jump in the gap
DOUBTFUL = 0.1  # weight of a second in which something other than the leader may set the speed

# Each is a mean over the second. TRUST is how far the car-following law should explain it.
ACCELERATION, SPEED, INVERSE_GAP, CLOSING, TRUST, LATERAL_SPEED, _MEANS = range(7)
# LEADER_TIME is the seconds behind the present leader; the first is taken as long followed.
_DURATION, LEADER_TIME, _RUNNING = range(_MEANS, _MEANS + 3)
_LAST_SPEED, _LAST_GAP, _LAST_CLOSING, SIZE = range(_RUNNING + 1, _RUNNING + 5)


@njit(cache=True, error_model="numpy")
def add_frame(
    sample: Floats,
    dt: float,
    speed: float,
    gap: float,
    lead_speed: float,
    lateral_speed: float,
    trust: float,
) -> bool:
    """True once `sample` holds a whole second; the next call begins another."""
    if sample[_DURATION] >= PERIOD - TICK:
        for k in range(_DURATION + 1):
            sample[k] = 0
    led = gap < FAR and abs(lead_speed) < FAR
    gap, closing = (max(gap, CLOSEST), speed - lead_speed) if led else (FAR, 0.0)
    if sample[_RUNNING]:
        sample[_DURATION] += dt
        sample[ACCELERATION] += speed - sample[_LAST_SPEED]
        sample[SPEED] += dt * (speed + sample[_LAST_SPEED]) / 2
        sample[INVERSE_GAP] += dt * (1 / gap + 1 / sample[_LAST_GAP]) / 2 if led else 0.0
        sample[CLOSING] += dt * (closing + sample[_LAST_CLOSING]) / 2
        sample[TRUST] += dt * trust
        sample[LATERAL_SPEED] += dt * abs(lateral_speed)
        sample[LEADER_TIME] += dt
        if abs(gap - sample[_LAST_GAP] + dt * closing) > NEW_LEADER:
            sample[LEADER_TIME] = 0
    elif sample[_LAST_GAP] == 0:
        sample[LEADER_TIME] = math.inf
    sample[_RUNNING] = 1
    sample[_LAST_SPEED], sample[_LAST_GAP], sample[_LAST_CLOSING] = speed, gap, closing
    if sample[_DURATION] < PERIOD - TICK:
        return False
    for k in range(_MEANS):
        sample[k] /= sample[_DURATION]
    if sample[LEADER_TIME] < PERIOD - TICK:
        sample[TRUST] *= DOUBTFUL
    return True


@njit(cache=True)
def interrupt(sample: Floats) -> None:
    """No difference is taken across a frame whose state is a guess."""
    sample[_RUNNING] = 0
