"""Every vehicle's next seconds, each driver following its leader's forecast."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, Records, record
from drivestyle_ros.prediction.driver import attention, respond, travel
from drivestyle_ros.prediction.model import HORIZONS, SPREAD_CUES
from drivestyle_ros.prediction.urge import CUE_SET
from drivestyle_ros.traffic.frames import NO_VEHICLE

STEPS_PER_SECOND = 2
STEP, STEPS = 1 / STEPS_PER_SECOND, HORIZONS * STEPS_PER_SECOND
_CUES = len(SPREAD_CUES)

# A vehicle now. One that is not `driven` (an obstacle, a wrong-way car) keeps its speed, and so
# does a leader that has a gap but no row. The unrests are those of `learning`.
VEHICLE = record(
    driven=bool,
    speed=float,
    acceleration=float,
    gap=float,
    lead_speed=float,
    leader=np.int64,
    unrest=float,
    own_unrest=float,
    cues=CUE_SET,
)
# At the start of a step; `acceleration` is that of the step before.
MOTION = record(travelled=float, speed=float, acceleration=float)


@njit(cache=True)
def roll_out(drivers: Records, vehicles: Records, motion: Records, leaders: Records) -> None:
    """Fills `motion[step, row]`. `leaders` is `motion` itself, unless their future is known."""
    for i, vehicle in enumerate(vehicles):
        now = motion[0, i]
        now.travelled, now.speed, now.acceleration = 0.0, vehicle.speed, vehicle.acceleration
    for step in range(STEPS):
        for i, vehicle in enumerate(vehicles):
            now, then = motion[step, i], motion[step + 1, i]
            gap, lead_speed, lead_acceleration = (
                vehicle.gap - now.travelled,
                vehicle.lead_speed,
                0.0,
            )
            if vehicle.leader != NO_VEHICLE:
                lead = leaders[step, vehicle.leader]
                gap += lead.travelled
                lead_speed, lead_acceleration = lead.speed, lead.acceleration
            else:
                gap += lead_speed * step * STEP
            then.acceleration = (
                respond(
                    drivers[i],
                    now.speed,
                    now.acceleration,
                    gap,
                    lead_speed,
                    lead_acceleration,
                    STEP,
                )
                if vehicle.driven
                else 0.0
            )
            then.travelled = now.travelled + travel(now.speed, then.acceleration, STEP)
            then.speed = now.speed + then.acceleration * STEP


@njit(cache=True)
def spread_cues(drivers: Records, vehicles: Records, motion: Records) -> Floats:
    """[row, SPREAD_CUES]"""
    cues = np.empty((len(vehicles), _CUES))
    for i, vehicle in enumerate(vehicles):
        j = vehicle.leader
        cues[i, 0] = 1.0
        cues[i, 1] = math.log(vehicle.unrest)
        cues[i, 2] = math.log(vehicle.own_unrest)
        cues[i, 3] = math.log(min(abs(vehicle.speed), 15.0) + 2.0)  # the data ends about there
        cues[i, 4] = _unled(drivers[i], vehicle)
        cues[i, 5] = 1.0 if j == NO_VEHICLE else _unled(drivers[j], vehicles[j])
        cues[i, 6] = min(abs(motion[STEPS, i].speed - vehicle.speed), 5.0)
        cues[i, 7] = vehicle.cues.smooth
    return cues


@njit(cache=True, inline="always")
def _unled(driver: Record, vehicle: Record) -> float:
    return 1 - attention(driver, abs(vehicle.speed), vehicle.gap)


@njit(cache=True)
def deviations(cues: Floats, weights: Floats) -> Floats:
    """[horizon, row]"""
    found = np.empty((HORIZONS, len(cues)))
    for i in range(len(cues)):
        for horizon in range(HORIZONS):
            total = 0.0
            for k in range(_CUES):
                total += weights[horizon, k] * cues[i, k]
            found[horizon, i] = math.exp(total)
    return found
