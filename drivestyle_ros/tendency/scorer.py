"""The tendency stage: a forward filter over state and age, and the mean score of its segments."""

from pathlib import Path

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.tendency.features import STEP, columns, measure
from drivestyle_ros.tendency.hsmm import DIMENSIONS, FAST, OCCUPANCY, TRACE_ROWS, Hsmm, advance
from drivestyle_ros.tendency.model import SHIPPED, TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.semantics import HIGHD, Thresholds, score, squash
from drivestyle_ros.traffic.frames import Traffic
from drivestyle_ros.traffic.memory import TrackMemory

KEEP = 2.0  # s that an unseen vehicle is remembered
LAG = 2  # samples of hindsight after which a boundary's probability is final
MAX_REPEATS = 10  # of one frame, to fill the samples that a slow or broken track has missed

# Columns of a role's memory. Then come the sums of the last 1, 2, ... samples, and the belief.
_REACHED, _TAKEN, _TOTAL, _SEGMENTS, _SCORE, _PRIMITIVE, _RECENT = range(7)
_SUMS = _RECENT + LAG + 1


class TendencyScorer:
    def __init__(self, parameters: TendencyParameters | None = None) -> None:
        given = parameters or TendencyParameters()
        model = TendencyModel.load(Path(given.model) if given.model else SHIPPED)
        scoring = HIGHD if given.thresholds == "highd" else model.thresholds
        front, rear = zip(model.primitives, model.thresholds, scoring, strict=True)
        self._front = RoleFilter(*front, given.memory, offset=0)
        self._rear = RoleFilter(*rear, given.memory, offset=self._front.end)
        self._memory = TrackMemory((float, self._rear.end), KEEP)

    def step(self, traffic: Traffic) -> Tendencies:
        values, reached = measure(traffic)
        rows, _ = self._memory.visit(traffic.stamp, traffic.ids, traffic.age)
        front, front_primitive = self._front.step(self._memory.state, rows, values, reached)
        rear, rear_primitive = self._rear.step(self._memory.state, rows, values, reached)
        return Tendencies(traffic.stamp, traffic.ids, front, rear, front_primitive, rear_primitive)


class RoleFilter:
    """One role of all vehicles. It keeps its state in the columns `offset:end` of their memory."""

    def __init__(
        self,
        hsmm: Hsmm,
        trained_with: Thresholds,
        scoring: Thresholds,
        memory: float,
        offset: int,
    ) -> None:
        states, ages = hsmm.hazard.shape
        self.end = offset + _SUMS + (DIMENSIONS + states) * ages
        self._constants = (
            offset,
            np.array(columns(trained_with.features + scoring.features)),
            trained_with.scales,
            hsmm.initial,
            hsmm.transition,
            hsmm.hazard,
            hsmm.gaussians,
            scoring.ramps,
            np.exp(-STEP / memory),
        )

    def step(self, state: Floats, rows: Ints, values: Floats, reached: Ints) -> tuple[Floats, Ints]:
        return _step(state, rows, values, reached, *self._constants)


@njit(cache=True)
def _step(
    state: Floats,
    rows: Ints,
    values: Floats,
    reached: Ints,
    offset: int,
    used: Ints,
    scales: Floats,
    initial: Floats,
    transition: Floats,
    hazard: Floats,
    gaussians: Floats,
    ramps: Floats,
    retention: float,
) -> tuple[Floats, Ints]:
    states, ages = hazard.shape
    scores, primitives = np.full(len(rows), np.nan), np.full(len(rows), -1)
    trace, by_age = np.zeros((TRACE_ROWS, states)), np.zeros(ages)
    first = _SUMS + DIMENSIONS * ages
    for i, row in enumerate(rows):
        due = reached[i] - int(state[row, offset + _REACHED])
        if due > 0:
            track = state[row, offset : offset + first + states * ages]
            belief = track[first:].reshape(states, ages)
            sample = (
                squash(values[i, used[0]], scales[0, 0], scales[1, 0]),
                squash(values[i, used[1]], scales[0, 1], scales[1, 1]),
                squash(values[i, used[2]], scales[0, 2], scales[1, 2]),
            )
            scored = (values[i, used[3]], values[i, used[4]], values[i, used[5]])
            for _ in range(min(due, MAX_REPEATS) if track[_TAKEN] else 1):
                advance(belief, sample, initial, transition, hazard, gaussians, trace)
                _rescore(track, belief, scored, ramps, retention, by_age)
            likeliest = 0
            for k in range(states):
                if trace[OCCUPANCY, k] > trace[OCCUPANCY, likeliest]:
                    likeliest = k
            track[_REACHED], track[_PRIMITIVE] = reached[i], likeliest
        if state[row, offset + _TAKEN]:
            scores[i] = state[row, offset + _SCORE]
            primitives[i] = int(state[row, offset + _PRIMITIVE])
    return scores, primitives


@njit(cache=True, fastmath=FAST, error_model="numpy")
def _rescore(
    track: Floats,
    belief: Floats,
    sample: tuple[float, float, float],
    ramps: Floats,
    retention: float,
    by_age: Floats,
) -> None:
    """The paper's mean over segments, with each boundary counted by its probability."""
    states, ages = belief.shape
    x, y, z = sample
    mean_x = mean_y = mean_z = 0.0
    by_age[:] = 0
    for k in range(states):
        for age in range(ages):
            by_age[age] += belief[k, age]
    for age in range(ages):
        at = _SUMS + DIMENSIONS * age
        older = (track[at], track[at + 1], track[at + 2])
        track[at], track[at + 1], track[at + 2] = x, y, z
        weight = by_age[age] / (age + 1)
        mean_x, mean_y, mean_z = mean_x + weight * x, mean_y + weight * y, mean_z + weight * z
        x, y, z = older[0] + sample[0], older[1] + sample[1], older[2] + sample[2]
    current = score(ramps, mean_x, mean_y, mean_z)
    track[_TOTAL] *= retention
    track[_SEGMENTS] *= retention
    total, segments = track[_TOTAL] + current, track[_SEGMENTS] + 1
    newer = current
    for age in range(LAG + 1):
        # If this segment has that age, the one before it ended with the score it had then.
        closing = track[_RECENT + age]
        chance = by_age[age] if age < track[_TAKEN] else 0.0
        total += chance * closing
        segments += chance
        track[_RECENT + age], newer = newer, closing
    track[_TOTAL] += chance * closing
    track[_SEGMENTS] += chance
    track[_SCORE] = np.rint(total / segments * 1e12) / 1e12  # or the top score could overshoot
    track[_TAKEN] += 1
