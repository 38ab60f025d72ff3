"""The prediction stage: learn each driver, then roll all of them out together."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, Records
from drivestyle_ros.prediction import hindsight, learning, yielding
from drivestyle_ros.prediction.adaptation import KNOWN, STAGE, adapt, review
from drivestyle_ros.prediction.driver import DRIVER, OWN, SHARED, average_driver
from drivestyle_ros.prediction.forecast import (
    MOTION,
    STEPS,
    STEPS_PER_SECOND,
    VEHICLE,
    deviations,
    roll_out,
    spread_cues,
)
from drivestyle_ros.prediction.lane_changes import change_chances, change_cues
from drivestyle_ros.prediction.model import HORIZONS, PredictionModel, shipped
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind, Traffic
from drivestyle_ros.traffic.memory import TrackMemory

KEEP = 2.5  # s that an unseen vehicle is remembered
WRONG_WAY = -1.0  # m/s
SWERVING = 0.5  # m/s across the road, at which a driver may be following either lane's leader
EDGING = 0.2  # m/s across the road
ABSURD = 1e3  # m/s or m/s2
_OBSTACLE = int(Kind.OBSTACLE)
_OWN, _FIELDS = len(OWN), len(OWN + SHARED)


class Scene(NamedTuple):
    """All that a forecast starts from, row for row with the `Traffic`."""

    vehicles: Records
    drivers: Records
    change_cues: Floats


class Predictor:
    def __init__(
        self, parameters: PredictionParameters | None = None, model: PredictionModel | None = None
    ) -> None:
        """`model` takes the place of the parameters' file."""
        given = parameters or PredictionParameters()
        model = model or (PredictionModel.load(Path(given.model)) if given.model else shipped())
        self._law = model.law.tolist()
        self._stage = stage = np.zeros(1, STAGE)
        stage["average"] = average_driver(model.law)
        stage["urge"], stage["spread"], stage["change"] = model.urge, model.spread, model.change
        stage["adapt"], stage["learn_yielding"] = given.adapt, given.learn_yielding
        self._memory = TrackMemory(KNOWN, KEEP)
        self._stamp = math.inf

    def step(
        self, traffic: Traffic, styles: Styles | None, tendencies: Tendencies | None
    ) -> Predictions:
        """Without styles or tendencies, `p_yield` starts from the population's."""
        afresh, self._stamp = traffic.stamp <= self._stamp, traffic.stamp
        rows, elapsed = self._memory.visit(traffic.stamp, traffic.ids, traffic.age)
        table, cushion, self._scene = _step(
            self._stage,
            self._memory.state,
            rows,
            elapsed,
            afresh,
            traffic.ego_row,
            traffic.kind,
            traffic.valid,
            traffic.s,
            traffic.d,
            traffic.length,
            traffic.width,
            traffic.speed,
            traffic.speed_sd,
            traffic.acceleration,
            traffic.lateral_speed,
            traffic.lateral_acceleration,
            traffic.gap,
            traffic.lead_speed,
            traffic.lane,
            traffic.leader,
            traffic.left_follower,
            traffic.right_follower,
            traffic.road.edges,
            float(traffic.road.speed_limit),
            styles.p_conservative if styles else _UNKNOWN,
            styles.p_aggressive if styles else _UNKNOWN,
            tendencies.rear_tendency if tendencies else _UNKNOWN,
        )
        shared = [cushion, *self._law]
        return Predictions(traffic.stamp, traffic.ids, *table, *shared)

    @property
    def scene(self) -> Scene:
        """Of the last step."""
        vehicles, drivers, cues = self._scene
        return Scene(np.frombuffer(vehicles, VEHICLE), np.frombuffer(drivers, DRIVER), cues)


_UNKNOWN: Floats = np.zeros(0)


@njit(cache=True)
def _vehicles(
    kind: Codes,
    s: Floats,
    speed: Floats,
    acceleration: Floats,
    gap: Floats,
    lead_speed: Floats,
    leader: Ints,
) -> Records:
    """With numbers that the other kernels can trust."""
    vehicles: Records = np.zeros(len(s), VEHICLE)
    for i, vehicle in enumerate(vehicles):
        vehicle.gap, vehicle.leader = math.inf, NO_VEHICLE
        if not (math.isfinite(s[i]) and abs(speed[i]) + abs(acceleration[i]) < ABSURD):
            continue
        vehicle.speed = speed[i]
        vehicle.driven = kind[i] != _OBSTACLE and speed[i] > WRONG_WAY
        if vehicle.driven:
            vehicle.speed, vehicle.acceleration = max(speed[i], 0.0), acceleration[i]
            if math.isfinite(gap[i]) and abs(lead_speed[i]) < ABSURD:
                vehicle.gap, vehicle.lead_speed = gap[i], lead_speed[i]
                # A source's own spacing may speak of a nearer vehicle than the one in view.
                if leader[i] != NO_VEHICLE and speed[leader[i]] == lead_speed[i]:
                    vehicle.leader = leader[i]
    return vehicles


@njit(cache=True, nogil=True)
def _step(
    stages: Records,
    memory: Records,
    rows: Ints,
    elapsed: Floats,
    afresh: bool,
    ego: int,
    kind: Codes,
    valid: Flags,
    s: Floats,
    d: Floats,
    length: Floats,
    width: Floats,
    speed: Floats,
    speed_sd: Floats,
    acceleration: Floats,
    lateral_speed: Floats,
    lateral_acceleration: Floats,
    gap: Floats,
    lead_speed: Floats,
    lane: Ints,
    leader: Ints,
    left_follower: Ints,
    right_follower: Ints,
    edges: Floats,
    speed_limit: float,
    p_conservative: Floats,
    p_aggressive: Floats,
    tendency: Floats,
) -> tuple[Floats, float, tuple[Codes, Codes, Floats]]:
    """The arrays of `Predictions` as rows, the cushion, and the scene.

    Its records are given as bytes, as Numba takes microseconds to hand over each type of record.
    """
    stage = stages[0]
    traffic = stage.traffic
    if afresh:
        learning.forget(traffic)
        hindsight.forget(stage.lessons)
    traffic.speed_limit, stage.average.cushion = speed_limit, traffic.cushion.mean
    vehicles = _vehicles(kind, s, speed, acceleration, gap, lead_speed, leader)
    drivers, p_yield = np.empty(len(rows), DRIVER), np.zeros(len(rows))
    for i, vehicle in enumerate(vehicles):
        drivers[i] = stage.average
        driver, known, dt = drivers[i], memory[rows[i]], elapsed[i]
        seen = vehicle.driven and valid[i]
        beside = seen and ego != NO_VEHICLE and i in (left_follower[ego], right_follower[ego])
        asked = beside and valid[ego] and yielding.is_asked(d[ego], width[ego] / 2, lane[i], edges)
        # A driver may answer the signal before the ego has reached the line.
        approached = beside and lateral_speed[ego] * np.sign(d[i] - d[ego]) > EDGING
        if stage.adapt:
            swerving = abs(lateral_speed[i]) > SWERVING
            answering = asked or approached
            adapt(
                stage, known, driver, vehicle, seen, answering, swerving, speed_sd[i], dt, i != ego
            )
        vehicle.unrest, vehicle.own_unrest = learning.unrests(known.history, traffic)
        if asked and stage.learn_yielding and dt:
            ego_gap = s[ego] - s[i] - (length[ego] + length[i]) / 2
            yielding.listen(known.answer, driver, vehicles, i, s[i], ego, ego_gap, dt)
        else:
            yielding.fade(known.answer, dt)
        if vehicle.driven:
            p_yield[i] = yielding.chance(
                known.answer,
                p_conservative[i] - p_aggressive[i] if len(p_aggressive) == len(rows) else math.nan,
                tendency[i] if len(tendency) == len(rows) else math.nan,
            )

    motion = np.empty((STEPS + 1, len(s)), MOTION)
    roll_out(drivers, vehicles, motion, motion)
    sd = deviations(spread_cues(drivers, vehicles, motion), stage.spread)
    cues = change_cues(vehicles, lane, d, lateral_speed, lateral_acceleration, edges)
    chances = change_chances(cues, stage.change)
    table = _table(s, motion, sd, stage.lessons.widening, p_yield, chances, drivers)

    for i, vehicle in enumerate(vehicles):
        if stage.adapt and vehicle.driven and valid[i] and i != ego:
            notes, then = memory[rows[i]].notes, s[i] + motion[STEPS, i].travelled
            review(stage, notes, drivers[i], vehicle, i, s[i], then, sd[-1, i])
    scene = vehicles.view(np.uint8), drivers.view(np.uint8), cues
    return table, stage.average.cushion, scene


@njit(cache=True)
def _table(
    s: Floats,
    motion: Records,
    sd: Floats,
    widening: float,
    p_yield: Floats,
    chances: Floats,
    drivers: Records,
) -> Floats:
    beliefs = drivers.view(np.float64).reshape(len(s), _FIELDS)
    table = np.empty((2 * HORIZONS + 3 + _OWN, len(s)))
    for i in range(len(s)):
        for k in range(HORIZONS):
            table[k, i] = s[i] + motion[(k + 1) * STEPS_PER_SECOND, i].travelled
            table[HORIZONS + k, i] = widening * sd[k, i] if math.isfinite(s[i]) else math.nan
        for k, chance in enumerate((p_yield[i], chances[0, i], chances[1, i])):
            table[2 * HORIZONS + k, i] = chance
        for k in range(_OWN):
            table[k - _OWN, i] = beliefs[i, k]
    return table
