"""All that the stage knows of each driver and of the traffic, and how a frame adds to it."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record
from drivestyle_ros.prediction import hindsight, learning, urge, yielding
from drivestyle_ros.prediction.driver import DRIVER
from drivestyle_ros.prediction.model import shipped
from drivestyle_ros.traffic.frames import NO_VEHICLE

KNOWN = record(
    history=learning.HISTORY, past=urge.PAST, notes=hindsight.NOTES, answer=yielding.ANSWER
)
# The model, the parameters, and all that is learnt of the traffic. One record is quick to pass.
STAGE = record(
    average=DRIVER,
    urge=(float, shipped().urge.shape),
    spread=(float, shipped().spread.shape),
    change=(float, shipped().change.shape),
    adapt=bool,
    learn_yielding=bool,
    traffic=learning.TRAFFIC,
    lessons=hindsight.LESSONS,
)


@njit(cache=True, error_model="numpy")
def adapt(
    stage: Record,
    known: Record,
    driver: Record,
    vehicle: Record,
    seen: bool,
    answering: bool,
    swerving: bool,
    speed_sd: float,
    dt: float,
    typical: bool,
) -> None:
    """Makes an average `driver` this one. What it does in answer to the ego is no habit or urge."""
    history, past, notes = known.history, known.past, known.notes
    new_leader = seen and urge.has_new_leader(past, vehicle, dt)
    if answering or swerving or new_leader or not seen:
        learning.disturb(history)
    if seen and not (answering or swerving):
        learning.watch(history, stage.traffic, driver, vehicle, speed_sd, dt, typical)
    learning.describe(history, stage.traffic, driver)
    if seen:
        urge.follow(past, driver, vehicle, new_leader, dt)
    if past.watched and vehicle.driven:
        urge.read_cues(past, driver, vehicle, vehicle.cues)
    if seen and not answering:
        fitted = urge.weigh(vehicle.cues, stage.urge)
        past.urge = urge.bounded(fitted + hindsight.correction(stage.lessons, vehicle.cues))
    else:
        past.urge *= urge.FADING / (urge.FADING + dt)
    driver.urge = past.urge
    # A leader that is only reported has no forecast, so that a miss may be the leader's.
    hidden = vehicle.leader == NO_VEHICLE and vehicle.gap < math.inf
    notes.clock += dt
    notes.calm = 0.0 if answering or new_leader or hidden or driver.p_idm > 0.5 else notes.calm + dt


@njit(cache=True, inline="always")
def review(
    stage: Record,
    notes: Record,
    driver: Record,
    vehicle: Record,
    row: int,
    s: float,
    then: float,
    sd: float,
) -> None:
    """Learns from a vehicle's old forecasts, and notes the new one: `then`, give or take `sd`."""
    hindsight.check(notes, stage.lessons, s, vehicle.speed)
    if hindsight.is_due(notes, row):
        correction = driver.urge - urge.weigh(vehicle.cues, stage.urge)
        hindsight.note(notes, then, sd, correction, vehicle.cues)
