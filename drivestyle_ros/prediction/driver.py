"""The one driver model: how a driver accelerates behind a leader.

A person matches the leader's speed, accepts a short gap and reopens it slowly. A controller, such
as a simulator's, obeys the Intelligent Driver Model and brakes for that gap at once. A belief holds
both laws, and the probability of the second.
"""

import math
from operator import attrgetter

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, Records, record
from drivestyle_ros.prediction.model import LAW, shipped
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.traffic.idm import idm_acceleration
from drivestyle_ros.traffic.stopping import braking_within

IDM = ("time_gap", "desired_speed", "max_acceleration", "comfortable_braking", "standstill_gap")
OWN = (
    "usual_speed",
    "gap_factor",
    "urge",
    "p_idm",
    *IDM,
    *(f"{name}_shift" for name in (*IDM, "cushion")),
)
SHARED = ("cushion", *LAW)
DRIVER = record(**dict.fromkeys(OWN + SHARED, float))
_own, _shared = attrgetter(*OWN), attrgetter(*SHARED)

USUAL_IDM = (1.3, 30.0, 1.6, 2.7, 2.3)
MAX_BRAKING = 9.0  # m/s2
MAX_ACCELERATION = 3.0  # m/s2
MAX_CUSHION = 6.0  # m; measuring from centre to centre adds a car's length
MARGIN, LEAST_ROOM = 1.0, 0.25  # m
TOUCHING = 4.0  # m; gaps much shorter than this all feel the same
GAIN_SD, GAP_SD = 0.35, 0.2  # between people, in logarithms
URGE_SD = 0.25  # m/s2


def drivers(predictions: Predictions) -> Records:
    """A new array of DRIVER, row for row."""
    found = np.empty((len(predictions.ids), len(OWN + SHARED)))
    found.T[: len(OWN)], found[:, len(OWN) :] = _own(predictions), _shared(predictions)
    return np.frombuffer(found, DRIVER)


def average_driver(law: Floats) -> Records:
    """One person of whom nothing is known, and who holds its speed on an open road."""
    known = dict(zip((*IDM, *LAW), (*USUAL_IDM, *law), strict=True))
    known |= {"usual_speed": math.nan, "gap_factor": 1.0}
    return np.array([known.get(name, 0.0) for name in OWN + SHARED]).view(DRIVER)


AVERAGE_DRIVER = average_driver(shipped().law)


@njit(cache=True)
def draw(driver: Record, z: float) -> None:
    """Turns a belief into one driver. A larger standard normal `z` brakes harder for short gaps."""
    driver.p_idm = 1.0 if math.erfc(z / math.sqrt(2)) / 2 < driver.p_idm else 0.0
    if driver.p_idm:
        driver.time_gap *= math.exp(z * driver.time_gap_shift)
        driver.desired_speed *= math.exp(z * driver.desired_speed_shift)
        driver.max_acceleration *= math.exp(z * driver.max_acceleration_shift)
        driver.comfortable_braking *= math.exp(z * driver.comfortable_braking_shift)
        driver.standstill_gap *= math.exp(z * driver.standstill_gap_shift)
        driver.cushion = min(max(driver.cushion + z * driver.cushion_shift, 0.0), MAX_CUSHION)
    else:
        gain = math.exp(z * GAIN_SD)
        driver.short_gap_gain *= gain * gain
        driver.closing_gain *= gain
        driver.gap_factor *= math.exp(z * GAP_SD)
        driver.urge -= z * URGE_SD


@njit(cache=True, error_model="numpy")
def respond(
    driver: Record,
    speed: float,
    acceleration: float,
    gap: float,
    lead_speed: float,
    lead_acceleration: float,
    dt: float,
) -> float:
    """The acceleration over the next `dt`, which never reverses. It leaves `driver` as it is.

    `gap` is bumper to bumper: inf without a leader, and negative for one that is still alongside.
    """
    speed = max(speed, 0.0)
    wanted = 0.0
    if driver.p_idm < 1:
        person = as_person(driver, speed, acceleration, gap, lead_speed, lead_acceleration, dt)
        wanted += (1 - driver.p_idm) * person
    if driver.p_idm > 0:
        idm = idm_acceleration(
            speed,
            gap + driver.cushion,
            lead_speed,
            driver.desired_speed,
            driver.time_gap,
            driver.standstill_gap + driver.cushion,
            driver.max_acceleration,
            driver.comfortable_braking,
        )
        wanted += driver.p_idm * max(idm, -MAX_BRAKING)
    if gap < math.inf:
        wanted = min(wanted, _keeping_clear(speed, gap, lead_speed, lead_acceleration, dt))
    return max(wanted, -MAX_BRAKING, -speed / dt)


@njit(cache=True, error_model="numpy", inline="always")
def as_person(
    driver: Record,
    speed: float,
    acceleration: float,
    gap: float,
    lead_speed: float,
    lead_acceleration: float,
    dt: float,
) -> float:
    slow = driver.usual_speed - speed
    cruising = driver.urge + (0.0 if math.isnan(slow) else driver.cruising_gain * slow)
    cruising += (acceleration - cruising) * driver.cruising_lag / (driver.cruising_lag + dt)
    if not gap < math.inf:
        return cruising
    gap = max(gap, 0.0)
    usual_gap = driver.usual_standstill_gap + driver.usual_time_gap * speed
    own_gap = driver.gap_factor * usual_gap
    excess = (gap - own_gap) / (gap + own_gap)
    opening = lead_speed - speed
    matching = (driver.opening_gain if opening > 0 else driver.closing_gain) * opening
    matching += driver.anticipation * lead_acceleration
    following = (driver.long_gap_gain if excess > 0 else driver.short_gap_gain) * excess
    following += driver.urge + matching * (2 * usual_gap + TOUCHING) / (gap + usual_gap + TOUCHING)
    following += (acceleration - following) * driver.following_lag / (driver.following_lag + dt)
    return cruising + (following - cruising) * attention(driver, speed, gap)


@njit(cache=True, error_model="numpy", inline="always")
def steadily(driver: Record, speed: float, gap: float, closing: float) -> float:
    """A person's acceleration with no lag and no urge."""
    return as_person(driver, speed, 0.0, gap, speed - closing, 0.0, math.inf) - driver.urge


@njit(cache=True, error_model="numpy", inline="always")
def attention(driver: Record, speed: float, gap: float) -> float:
    """How far a person is led: 1 close behind a leader, 0 on an open road."""
    reach = driver.reach * (driver.usual_standstill_gap + driver.usual_time_gap * speed)
    return reach**2 / (reach**2 + gap**2)


@njit(cache=True, error_model="numpy", inline="always")
def _keeping_clear(
    speed: float, gap: float, lead_speed: float, lead_acceleration: float, dt: float
) -> float:
    """The most that anyone accelerates: once a crash needs firm braking to avoid, that braking."""
    room = max(gap - MARGIN, gap / 2, LEAST_ROOM)
    closing, lead_braking = speed - lead_speed, max(-lead_acceleration, 0.0)
    needed = braking_within(room, speed, lead_speed, lead_acceleration)
    most = max(-needed, MAX_ACCELERATION - 2 * needed)
    most = min(most, max(max(gap - MARGIN, 0.0) - 2 * closing, -0.5))  # no creeping up to it
    if gap > 0:
        spare = max(gap - MARGIN / 2, 0.0) - 2 * closing * dt
        most = min(most, spare / dt**2 - lead_braking * (lead_speed > 0))
    return most


@njit(cache=True, inline="always")
def travel(speed: float, acceleration: float, dt: float) -> float:
    return (speed + acceleration * dt / 2) * dt
