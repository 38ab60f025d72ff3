"""What a person will add to the law over the next seconds, from how it has just been driving.

The urge is a weighted sum of cues. Smooth tracks show the jerk, which noisy ones drown, and a
driver with no leader needs other weights than one that is led, so the model has a set for each.
"""

import math
from typing import Any

from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, record
from drivestyle_ros.prediction.driver import attention, steadily
from drivestyle_ros.prediction.model import URGE_CUES

LAGS = (0.15, 0.15, 0.5, 1.5, 5.0)  # s; the acceleration passes through these in turn
PULL_LAG = 0.3  # s
NEW_LEADER = 3.0  # m by which the gap jumps
ROUGHNESS_MEMORY = 3.0  # s
ROUGH = 0.15**2 / 10  # m2/s5, at which a track counts as half smooth
MAX_URGE = 1.5  # m/s2
FADING = 5.0  # s, of an urge that cannot be seen
CUES = len(URGE_CUES)

PAST = record(
    watched=float,  # s
    gap=float,
    acceleration=float,
    jerk=float,
    roughness=float,  # the mean squared change of the jerk in a frame, times the frame's length
    lagged=(float, len(LAGS)),
    matching=float,  # the lagged parts of the law's acceleration
    spacing=float,
    urge=float,
)
CUE_SET = record(values=(float, CUES), smooth=float, led=float)  # the last two from 0 to 1


@njit(cache=True, inline="always")
def has_new_leader(past: Record, vehicle: Record, dt: float) -> bool:
    before = vehicle.gap + (vehicle.speed - vehicle.lead_speed) * dt
    return bool(past.watched and abs(before - past.gap) > NEW_LEADER)


@njit(cache=True, error_model="numpy", inline="always")
def follow(past: Record, driver: Record, vehicle: Record, new_leader: bool, dt: float) -> None:
    """One frame."""
    acceleration = vehicle.acceleration
    if past.watched:
        jerk = (acceleration - past.acceleration) / dt
        roughness = (jerk - past.jerk) ** 2 * dt
        past.roughness += (roughness - past.roughness) * dt / (dt + past.watched)
        past.jerk = jerk
    past.gap, past.acceleration = vehicle.gap, acceleration
    for k in range(len(LAGS)):
        share = dt / (dt + LAGS[k]) if past.watched else 1.0
        past.lagged[k] += (acceleration - past.lagged[k]) * share
        acceleration = past.lagged[k]
    past.watched = min(past.watched + max(dt, 0.01), ROUGHNESS_MEMORY)
    if new_leader:  # to which the driver has yet to answer
        past.matching = past.spacing = 0.0
    spacing = steadily(driver, vehicle.speed, vehicle.gap, 0.0)
    whole = steadily(driver, vehicle.speed, vehicle.gap, vehicle.speed - vehicle.lead_speed)
    past.matching += (whole - spacing - past.matching) * dt / (dt + PULL_LAG)
    past.spacing += (spacing - past.spacing) * dt / (dt + PULL_LAG)


@njit(cache=True, error_model="numpy", inline="always")
def read_cues(past: Record, driver: Record, vehicle: Record, cues: Record) -> None:
    """In the order of URGE_CUES, scaled so that their weights are of one size."""
    lagged, values = past.lagged, cues.values
    values[0] = 30 * (past.acceleration - 2 * lagged[0] + lagged[1])
    values[1] = 10 * (past.acceleration - lagged[0])
    values[2] = 3 * (lagged[1] - lagged[2])
    values[3] = lagged[2] - lagged[3]
    values[4] = lagged[3] - lagged[4]
    values[5] = lagged[4]
    values[6] = past.matching
    values[7] = past.spacing
    values[8] = 0.0 if math.isnan(driver.usual_speed) else (driver.usual_speed - vehicle.speed) / 5
    cues.smooth = 1 / (1 + (past.roughness / ROUGH) ** 2)
    cues.led = attention(driver, vehicle.speed, vehicle.gap)


@njit(cache=True, inline="always")
def shares(smooth: Any, led: Any) -> tuple[Any, Any, Any, Any]:
    """Of the sets of weights, in the order of URGE_SETS; from numbers or from arrays."""
    return smooth * led, smooth * (1 - led), (1 - smooth) * led, (1 - smooth) * (1 - led)


@njit(cache=True, fastmath={"reassoc"})
def weigh(cues: Record, weights: Floats) -> float:
    """`weights` is [URGE_SETS, URGE_CUES]."""
    total = 0.0
    for which, share in enumerate(shares(cues.smooth, cues.led)):
        for k in range(CUES):
            total += share * weights[which, k] * cues.values[k]
    return total


@njit(cache=True, inline="always")
def bounded(urge: float) -> float:
    return min(max(urge, -MAX_URGE), MAX_URGE)
