"""The tendency stage: a forward filter over state and age, and the mean score of its segments."""

from pathlib import Path

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints, Record, Records, record
from drivestyle_ros.tendency.features import STEP, columns, measure
from drivestyle_ros.tendency.hsmm import DIMENSIONS, FAST, OCCUPANCY, TRACE_ROWS, Hsmm, advance
from drivestyle_ros.tendency.model import SHIPPED, TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.semantics import HIGHD, Thresholds, score, squash
from drivestyle_ros.traffic.batch import Batch, batch_of
from drivestyle_ros.traffic.frames import Traffic
from drivestyle_ros.traffic.memory import TrackMemory

KEEP = 5.0  # s; the smoother's `age` decides sooner that a track has begun again
LAG = 2  # samples of hindsight after which a boundary's probability is final
MAX_REPEATS = 15  # of one frame, to fill the samples that a slow or broken track has missed

TRACK = record(
    reached=np.int64,  # samples that were due
    taken=np.int64,
    finished_total=float,  # the fading sum of the finished segments' scores
    finished_segments=float,
    recent_scores=(float, LAG + 1),  # of the running segment, newest first
    score=float,
    primitive=np.int64,
)


class TendencyScorer:
    def __init__(self, parameters: TendencyParameters | None = None) -> None:
        given = parameters or TendencyParameters()
        model = TendencyModel.load(Path(given.model) if given.model else SHIPPED)
        scoring = HIGHD if given.thresholds == "highd" else model.thresholds
        front, rear = zip(model.primitives, model.thresholds, scoring, strict=True)
        self._front, self._rear = RoleFilter(*front, given.memory), RoleFilter(*rear, given.memory)
        self._memory = TrackMemory(record(roles=(TRACK, 2), sway=float), KEEP)

    def step(self, traffic: Traffic, batch: Batch | None = None) -> Tendencies:
        batch = batch_of([traffic]) if batch is None else batch
        rows, elapsed = self._memory.visit(batch, traffic.ids, traffic.age)
        values, reached = measure(traffic, batch, self._memory.state["sway"], rows, elapsed)
        tracks = self._memory.state["roles"]
        front, front_primitive = self._front.step(tracks[:, 0], rows, values, reached)
        rear, rear_primitive = self._rear.step(tracks[:, 1], rows, values, reached)
        return Tendencies(traffic.stamp, traffic.ids, front, rear, front_primitive, rear_primitive)


class RoleFilter:
    """One role of all vehicles.

    What has the model's shape is kept beside the TRACK records, so one kernel serves every model.
    """

    def __init__(
        self, hsmm: Hsmm, trained_with: Thresholds, scoring: Thresholds, memory: float
    ) -> None:
        states, ages = hsmm.hazard.shape
        self._beliefs = np.zeros((0, states, ages))
        self._sums = np.zeros((0, ages, DIMENSIONS))  # of the last 1, 2, ... samples
        self._constants = (
            np.array([columns(trained_with.features), columns(scoring.features)]),
            trained_with.scales,
            hsmm.initial,
            hsmm.transition,
            hsmm.hazard,
            hsmm.gaussians,
            scoring.ramps,
            np.exp(-STEP / memory),
        )

    def step(
        self, tracks: Records, rows: Ints, values: Floats, reached: Ints
    ) -> tuple[Floats, Ints]:
        if extra := len(tracks) - len(self._beliefs):
            padding = ((0, extra), (0, 0), (0, 0))
            self._beliefs, self._sums = np.pad(self._beliefs, padding), np.pad(self._sums, padding)
        return _step(tracks, self._beliefs, self._sums, rows, values, reached, *self._constants)


@njit(cache=True, nogil=True)
def _step(
    tracks: Records,
    beliefs: Floats,
    sums: Floats,
    rows: Ints,
    values: Floats,
    reached: Ints,
    used: Ints,
    scales: Floats,
    initial: Floats,
    transition: Floats,
    hazard: Floats,
    gaussians: Records,
    ramps: Records,
    retention: float,
) -> tuple[Floats, Ints]:
    states, ages = hazard.shape
    segmented, scored = used[0], used[1]
    middle, span = scales[0], scales[1]
    scores, primitives = np.full(len(rows), np.nan), np.full(len(rows), -1)
    trace, by_age = np.zeros((TRACE_ROWS, states)), np.zeros(ages)
    for i, row in enumerate(rows):
        track = tracks[row]
        due = reached[i] - track.reached
        if due > 0:
            belief, own_sums = beliefs[row], sums[row]
            if not track.taken:
                belief.fill(0)
                own_sums.fill(0)
            squashed = (
                squash(values[i, segmented[0]], middle[0], span[0]),
                squash(values[i, segmented[1]], middle[1], span[1]),
                squash(values[i, segmented[2]], middle[2], span[2]),
            )
            sample = (values[i, scored[0]], values[i, scored[1]], values[i, scored[2]])
            for _ in range(min(due, MAX_REPEATS) if track.taken else 1):
                advance(belief, squashed, initial, transition, hazard, gaussians, trace)
                _rescore(track, belief, own_sums, sample, ramps, retention, by_age)
            track.reached, track.primitive = reached[i], 0
            for k in range(states):
                if trace[OCCUPANCY, k] > trace[OCCUPANCY, track.primitive]:
                    track.primitive = k
        if track.taken:
            scores[i], primitives[i] = track.score, track.primitive
    return scores, primitives


@njit(cache=True, fastmath=FAST, error_model="numpy")
def _rescore(
    track: Record,
    belief: Floats,
    sums: Floats,
    sample: tuple[float, float, float],
    ramps: Records,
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
        older = (sums[age, 0], sums[age, 1], sums[age, 2])
        sums[age, 0], sums[age, 1], sums[age, 2] = x, y, z
        weight = by_age[age] / (age + 1)
        mean_x, mean_y, mean_z = mean_x + weight * x, mean_y + weight * y, mean_z + weight * z
        x, y, z = older[0] + sample[0], older[1] + sample[1], older[2] + sample[2]
    current = score(ramps, mean_x, mean_y, mean_z)
    track.finished_total *= retention
    track.finished_segments *= retention
    total, segments = track.finished_total + current, track.finished_segments + 1
    newer = current
    for age in range(LAG + 1):
        # If this segment has that age, the one before it ended with the score it had then.
        closing = track.recent_scores[age]
        chance = by_age[age] if age < track.taken else 0.0
        total += chance * closing
        segments += chance
        track.recent_scores[age], newer = newer, closing
    track.finished_total += chance * closing
    track.finished_segments += chance
    track.score = np.rint(total / segments * 1e12) / 1e12  # or the top score could overshoot
    track.taken += 1
