"""The records that the guard and the planner work on."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, record

STEP = 0.1  # s
TIMES: Floats = np.arange(61, dtype=np.float64) * STEP
BRAKING_LASTS = 3.0  # s for which a body's present braking is extrapolated
ONCOMING = -2.0  # m/s
QUEUEING = 60 / 3.6  # m/s; what is slower may be passed on either side


# Anything that takes up road. A scene is an array of these, with the ego first.
BODY = record(
    **dict.fromkeys(("s", "d", "speed", "acceleration", "lateral_speed", "length", "width"), float),
    **dict.fromkeys(("s_sd", "d_sd", "speed_sd", "lateral_speed_sd", "age"), float),
    **dict.fromkeys(("preferred_headway", "p_yield", "p_change_left", "p_change_right"), float),
    mean_speed=float,  # predicted for the next 5 s
    possible_drift=float,  # m/s across the road, less what wander explains
    certain_drift=float,  # the same if noise cannot explain it either, else 0
    drift_room=float,  # m to the lane centre at which that would end
    watched=float,  # s for which it was tracked
    unseen=float,  # s since its last position
    threat=float,  # 0 to 1: its driver as a follower
    erratic=float,  # 0 to 1: as a leader
    inherited=float,  # s for which what was known of an earlier track still counts
    tried=float,  # s for which the ego has waited in the gap ahead of it, fading
    id=int,
    row=int,  # in Traffic, or -1
    kind=int,
    lane=int,
    valid=bool,
    sized=bool,
    known=bool,  # its driver's style
)

# The ego at one of TIMES. `nose` is the d of its front, `progress` its time along the curve.
STATE = record(s=float, d=float, nose=float, speed=float, acceleration=float, progress=float)

# What the parameters, the vehicle, the road and the mode allow in this frame.
RULES = record(
    min_time_gap=float,
    imposed_braking=float,
    caution=float,  # `risk`, in SDs
    look_ahead=float,
    give_way_cost=float,
    lateral_acceleration=float,
    desired_speed=float,
    time_gap=float,
    acceleration=float,
    braking=float,
    change_duration=float,
    incentive=float,
    full_braking=float,  # this and the next three are the vehicle's limits
    cornering=float,
    swerving=float,
    pull_out_room=float,
    range_behind=float,
    kept_side=int,  # the side to return to, or 0
    no_passing_side=int,  # the side on which the ego may not pass, or 0
)


@njit(cache=True)
def gap_between(one: Record, other: Record) -> float:
    """Bumper to bumper; negative alongside."""
    return float(abs(one.s - other.s) - (one.length + other.length) / 2)


@njit(cache=True)
def clearance(body: Record, drift: float, time: float, d: float, width: float) -> float:
    """Side to side, from something at `d` to all that the body sweeps within `time`."""
    swept = np.sign(drift) * min(abs(drift) * min(time, 60.0), body.drift_room)
    apart = max(body.d + min(swept, 0.0) - d, d - body.d - max(swept, 0.0), 0.0)
    return float(apart - (body.width + width) / 2)


@njit(cache=True)
def braked(speed: float, braking: float, time: float) -> tuple[float, float]:
    """Distance and speed after braking for `time`, or until it stands."""
    if braking <= 0 or speed <= 0 or time <= 0:
        return speed * time, speed
    time = min(time, speed / braking)
    return (speed - braking * time / 2) * time, speed - braking * time


@njit(cache=True)
def carried_on(body: Record, time: float) -> tuple[float, float]:
    """Its s and speed, if it goes on braking as it does now and gains no speed."""
    distance, speed = braked(body.speed, -body.acceleration, min(time, BRAKING_LASTS))
    return body.s + distance + speed * max(time - BRAKING_LASTS, 0.0), speed


@njit(cache=True)
def not_to_pass(body: Record, ego: Record, d: float, rules: Record) -> bool:
    """Whether an ego at `d` would pass this body on the forbidden side."""
    outside = (body.d - d) * rules.no_passing_side > (body.width + ego.width) / 2
    return bool(outside and body.lane > 0 and body.s > ego.s and body.speed > QUEUEING)
