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
from drivestyle_ros.traffic.batch import Batch, batch_of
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
        self.cushions: list[float] = []  # of each frame of the last batch

    def step(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        batch: Batch | None = None,
    ) -> Predictions:
        """Without styles or tendencies, `p_yield` starts from the population's."""
        batch = batch_of([traffic]) if batch is None else batch
        afresh, self._stamp = traffic.stamp <= self._stamp, batch.item(-1, 0)
        rows, elapsed = self._memory.visit(batch, traffic.ids, traffic.age)
        table, self.cushions, self._scene = _step(
            self._stage,
            self._memory.state,
            rows,
            elapsed,
            afresh,
            batch,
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
        shared = [self.cushions[0], *self._law]
        return Predictions(traffic.stamp, traffic.ids, *table, *shared)

    @property
    def scene(self) -> Scene:
        """Of the last frame."""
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
    batch: Batch,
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
) -> tuple[Floats, list[float], tuple[Codes, Codes, Floats]]:
    """The arrays of `Predictions` as rows, each frame's cushion, and the last scene.

    Its records are given as bytes, as Numba takes microseconds to hand over each type of record.
    """
    stage, table, cushions = stages[0], np.empty((2 * HORIZONS + 3 + _OWN, len(s))), []
    traffic = stage.traffic
    if afresh:
        learning.forget(traffic)
        hindsight.forget(stage.lessons)
    for _, first, end, ego in batch:
        traffic.speed_limit, stage.average.cushion = speed_limit, traffic.cushion.mean
        cushions.append(stage.average.cushion)
        now, e = slice(first, end), first + ego
        ahead = (gap[now], lead_speed[now], leader[now])
        vehicles = _vehicles(kind[now], s[now], speed[now], acceleration[now], *ahead)
        drivers, p_yield = np.empty(len(vehicles), DRIVER), np.zeros(len(vehicles))
        for i, vehicle in enumerate(vehicles):
            drivers[i], r = stage.average, first + i
            driver, known, dt = drivers[i], memory[rows[r]], elapsed[r]
            seen = vehicle.driven and valid[r]
            beside = seen and ego != NO_VEHICLE and i in (left_follower[e], right_follower[e])
            asked = beside and valid[e] and yielding.is_asked(d[e], width[e] / 2, lane[r], edges)
            # A driver may answer the signal before the ego has reached the line.
            answering = asked or (beside and lateral_speed[e] * np.sign(d[r] - d[e]) > EDGING)
            if stage.adapt:
                swerving, noise = abs(lateral_speed[r]) > SWERVING, speed_sd[r]
                adapt(stage, known, driver, vehicle, seen, answering, swerving, noise, dt, i != ego)
            vehicle.unrest, vehicle.own_unrest = learning.unrests(known.history, traffic)
            if asked and stage.learn_yielding and dt:
                ego_gap = s[e] - s[r] - (length[e] + length[r]) / 2
                yielding.listen(known.answer, driver, vehicles, i, s[r], ego, ego_gap, dt)
            else:
                yielding.fade(known.answer, dt)
            if vehicle.driven:
                styled = len(p_aggressive) == len(rows)
                p_yield[i] = yielding.chance(
                    known.answer,
                    p_conservative[r] - p_aggressive[r] if styled else math.nan,
                    tendency[r] if len(tendency) == len(rows) else math.nan,
                )

        motion = np.empty((STEPS + 1, len(vehicles)), MOTION)
        roll_out(drivers, vehicles, motion, motion)
        sd = deviations(spread_cues(drivers, vehicles, motion), stage.spread)
        across = (lane[now], d[now], lateral_speed[now], lateral_acceleration[now], edges)
        cues = change_cues(vehicles, *across)
        chances = change_chances(cues, stage.change)
        _fill(table[:, now], s[now], motion, sd, stage.lessons.widening, p_yield, chances, drivers)

        for i, vehicle in enumerate(vehicles):
            r = first + i
            if stage.adapt and vehicle.driven and valid[r] and i != ego:
                notes, then = memory[rows[r]].notes, s[r] + motion[STEPS, i].travelled
                review(stage, notes, drivers[i], vehicle, i, s[r], then, sd[-1, i])
    return table, cushions, (vehicles.view(np.uint8), drivers.view(np.uint8), cues)


@njit(cache=True)
def _fill(
    table: Floats,
    s: Floats,
    motion: Records,
    sd: Floats,
    widening: float,
    p_yield: Floats,
    chances: Floats,
    drivers: Records,
) -> None:
    beliefs = drivers.view(np.float64).reshape(len(s), _FIELDS)
    for i in range(len(s)):
        for k in range(HORIZONS):
            table[k, i] = s[i] + motion[(k + 1) * STEPS_PER_SECOND, i].travelled
            table[HORIZONS + k, i] = widening * sd[k, i] if math.isfinite(s[i]) else math.nan
        for k, chance in enumerate((p_yield[i], chances[0, i], chances[1, i])):
            table[2 * HORIZONS + k, i] = chance
        for k in range(_OWN):
            table[k - _OWN, i] = beliefs[i, k]
