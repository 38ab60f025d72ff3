"""The prediction stage: learn each driver, then roll all of them out together."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, Records, record
from drivestyle_ros.prediction import learning, yielding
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
from drivestyle_ros.prediction.model import HORIZONS, SHIPPED, PredictionModel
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
_MEMORY = record(history=learning.HISTORY, answer=yielding.ANSWER)


class Scene(NamedTuple):
    """All that a forecast starts from, row for row with the `Traffic`."""

    vehicles: Records
    drivers: Records
    change_cues: Floats
    p_yield: Floats


class Predictor:
    def __init__(
        self, parameters: PredictionParameters | None = None, model: PredictionModel | None = None
    ) -> None:
        """`model` takes the place of the parameters' file."""
        self._given = given = parameters or PredictionParameters()
        path = Path(given.model) if given.model else SHIPPED
        self._model = model or PredictionModel.load(path)
        self._law = self._model.law.tolist()
        self._average = average_driver(self._model.law)
        self._memory = TrackMemory(_MEMORY, KEEP)
        self._shared = np.zeros(1, learning.TRAFFIC)
        self._stamp = math.inf

    def step(
        self, traffic: Traffic, styles: Styles | None, tendencies: Tendencies | None
    ) -> Predictions:
        """Without styles or tendencies, `p_yield` starts from the population's."""
        scene, model = self.observe(traffic, styles, tendencies), self._model
        table = _predict(*scene, traffic.s, model.spread, model.change)
        shared = [self._average["cushion"].item(), *self._law]
        return Predictions(traffic.stamp, traffic.ids, *table, *shared)

    def observe(
        self, traffic: Traffic, styles: Styles | None = None, tendencies: Tendencies | None = None
    ) -> Scene:
        """The first half of `step`."""
        if traffic.stamp <= self._stamp:
            learning.forget(self._shared[0])
        self._stamp = traffic.stamp
        rows, elapsed = self._memory.visit(traffic.stamp, traffic.ids, traffic.age)
        vehicles = _vehicles(
            traffic.kind,
            traffic.s,
            traffic.speed,
            traffic.acceleration,
            traffic.gap,
            traffic.lead_speed,
            traffic.leader,
        )
        drivers, p_yield = _believe(
            self._memory.state,
            rows,
            elapsed,
            self._shared,
            self._average,
            vehicles,
            traffic.ego_row,
            traffic.valid,
            traffic.s,
            traffic.d,
            traffic.length,
            traffic.width,
            traffic.speed_sd,
            traffic.lateral_speed,
            traffic.lane,
            traffic.left_follower,
            traffic.right_follower,
            traffic.road.edges,
            float(traffic.road.speed_limit),
            styles.p_conservative - styles.p_aggressive if styles else _UNKNOWN,
            tendencies.rear_tendency if tendencies else _UNKNOWN,
            self._given.adapt,
            self._given.learn_yielding,
        )
        cues = change_cues(
            vehicles,
            traffic.lane,
            traffic.d,
            traffic.lateral_speed,
            traffic.lateral_acceleration,
            traffic.road.edges,
        )
        return Scene(vehicles, drivers, cues, p_yield)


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


@njit(cache=True)
def _believe(
    memory: Records,
    rows: Ints,
    elapsed: Floats,
    shared: Records,
    average: Records,
    vehicles: Records,
    ego: int,
    valid: Flags,
    s: Floats,
    d: Floats,
    length: Floats,
    width: Floats,
    speed_sd: Floats,
    lateral_speed: Floats,
    lane: Ints,
    left_follower: Ints,
    right_follower: Ints,
    edges: Floats,
    speed_limit: float,
    mildness: Floats,
    tendency: Floats,
    adapt: bool,
    learn_yielding: bool,
) -> tuple[Records, Floats]:
    traffic = shared[0]
    traffic.speed_limit = speed_limit
    drivers, p_yield = np.empty(len(rows), DRIVER), np.zeros(len(rows))
    average[0].cushion = traffic.cushion.mean
    for i, vehicle in enumerate(vehicles):
        drivers[i] = average[0]
        driver, history, answer = drivers[i], memory[rows[i]].history, memory[rows[i]].answer
        seen = vehicle.driven and valid[i]
        beside = seen and ego != NO_VEHICLE and i in (left_follower[ego], right_follower[ego])
        asked = beside and valid[ego] and yielding.is_asked(d[ego], width[ego] / 2, lane[i], edges)
        # A driver may answer the signal before the ego has reached the line.
        approached = beside and lateral_speed[ego] * np.sign(d[i] - d[ego]) > EDGING
        if asked or approached or not seen or abs(lateral_speed[i]) > SWERVING:
            learning.disturb(history)
        elif adapt:
            learning.watch(history, traffic, driver, vehicle, speed_sd[i], elapsed[i], i != ego)
        learning.describe(history, traffic, driver)
        vehicle.unrest, vehicle.own_unrest = learning.unrests(history, traffic)
        if asked and learn_yielding and elapsed[i]:
            ego_gap = s[ego] - s[i] - (length[ego] + length[i]) / 2
            yielding.listen(answer, driver, vehicles, i, s[i], ego, ego_gap, elapsed[i])
        else:
            yielding.fade(answer, elapsed[i])
        if vehicle.driven:
            p_yield[i] = yielding.chance(
                answer,
                mildness[i] if len(mildness) == len(rows) else math.nan,
                tendency[i] if len(tendency) == len(rows) else math.nan,
            )
    return drivers, p_yield


@njit(cache=True)
def _predict(
    vehicles: Records,
    drivers: Records,
    cues: Floats,
    p_yield: Floats,
    s: Floats,
    spread: Floats,
    change: Floats,
) -> Floats:
    """The arrays of `Predictions` in their order, as rows."""
    motion = np.empty((STEPS + 1, len(s)), MOTION)
    roll_out(drivers, vehicles, motion, motion)
    sd = deviations(spread_cues(drivers, vehicles, motion), spread)
    chances = change_chances(cues, change)
    beliefs = drivers.view(np.float64).reshape(len(s), _FIELDS)
    table = np.empty((2 * HORIZONS + 3 + _OWN, len(s)))
    for i in range(len(s)):
        for k in range(HORIZONS):
            table[k, i] = s[i] + motion[(k + 1) * STEPS_PER_SECOND, i].travelled
            table[HORIZONS + k, i] = sd[k, i] if math.isfinite(s[i]) else math.nan
        for k, chance in enumerate((p_yield[i], chances[0, i], chances[1, i])):
            table[2 * HORIZONS + k, i] = chance
        for k in range(_OWN):
            table[k - _OWN, i] = beliefs[i, k]
    return table
