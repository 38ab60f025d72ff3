"""A hidden semi-Markov model with three Gaussian features, and exact inference in it.

Durations are held as hazards: `hazard[k, a]` is the chance that a segment of state k ends with the
step at which its age is a (0 at its first step). The last column serves all greater ages, so no
duration is cut off. Nothing makes a sequence's last segment end: it is right-censored.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints, Record, Records, record

DIMENSIONS = 3
LOG_FLOOR = -100.0  # one wild sample cannot rule a state out by more than this
NEGLIGIBLE = 1e-150  # smaller probabilities become 0, because subnormal arithmetic is slow
FAST = {"reassoc", "contract", "nsz"}  # lets sums vectorise, and keeps NaN and inf meaningful
_GAUSSIAN = record(
    mean=(float, DIMENSIONS), whitening=(float, (DIMENSIONS, DIMENSIONS)), log_normaliser=float
)


@dataclass(frozen=True)
class Hsmm:
    initial: Floats  # [state]
    transition: Floats  # [from, to], with a zero diagonal
    hazard: Floats  # [state, age]
    means: Floats  # [state, feature]
    covariances: Floats  # [state, feature, feature]
    sample_weight: float = 1.0  # of each log density; under 1 where samples repeat each other

    @cached_property
    def gaussians(self) -> Records:
        """One for each state. The whitening matrix is lower triangular."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        constant = np.linalg.slogdet(whitening)[1] - DIMENSIONS / 2 * np.log(2 * np.pi)
        gaussians = np.zeros(len(self.means), _GAUSSIAN)
        gaussians["mean"] = self.means
        gaussians["whitening"] = whitening * np.sqrt(self.sample_weight)
        gaussians["log_normaliser"] = constant * self.sample_weight
        return gaussians

    def sample_states(self, sequence: Floats, random: np.random.Generator) -> tuple[Ints, float]:
        """A draw from the posterior over segmentations, and the sequence's log-likelihood."""
        uniforms = random.random(2 * len(sequence))
        return _sample(
            sequence, self.initial, self.transition, self.hazard, self.gaussians, uniforms
        )

    def best_states(self, sequence: Floats) -> Ints:
        """The most probable segmentation."""
        with np.errstate(divide="ignore"):
            logs = map(np.log, (self.initial, self.transition, self.hazard, 1 - self.hazard))
            return _viterbi(sequence, self.gaussians, *logs)


def segment_starts(states: Ints) -> Ints:
    return np.flatnonzero(np.diff(states, prepend=-1))


@njit(cache=True, fastmath=FAST, inline="always")
def log_density(gaussian: Record, x: float, y: float, z: float) -> float:
    mean, whitening = gaussian.mean, gaussian.whitening
    x, y, z = x - mean[0], y - mean[1], z - mean[2]
    u = whitening[0, 0] * x
    v = whitening[1, 0] * x + whitening[1, 1] * y
    w = whitening[2, 0] * x + whitening[2, 1] * y + whitening[2, 2] * z
    return float(gaussian.log_normaliser - (u * u + v * v + w * w) / 2)


ENDED, ENTERING, EVIDENCE, OCCUPANCY, TRACE_ROWS = range(5)


@njit(cache=True, fastmath=FAST, error_model="numpy")
def advance(
    belief: Floats,
    sample: tuple[float, float, float],
    initial: Floats,
    transition: Floats,
    hazard: Floats,
    gaussians: Records,
    trace: Floats,
) -> float:
    """One step of the forward filter; returns the sample's log-likelihood given the earlier ones.

    `belief[k, a]` is the probability of state k at age a, and all zero before the first sample.
    `trace` receives, by state: the probability that it ENDED with the step before and that it is
    ENTERING now, both before this sample; the sample's normalised EVIDENCE; and the OCCUPANCY.
    """
    states, ages = hazard.shape
    best, mass = -np.inf, 0.0
    for k in range(states):
        ended = staying = 0.0
        for age in range(ages):
            ended += belief[k, age] * hazard[k, age]
            staying += belief[k, age] * (1 - hazard[k, age])
        trace[ENDED, k], trace[OCCUPANCY, k] = ended, staying
        mass += ended + staying
        trace[EVIDENCE, k] = log_density(gaussians[k], sample[0], sample[1], sample[2])
        best = max(best, trace[EVIDENCE, k])
    total = 0.0
    for k in range(states):
        entering = 0.0 if mass else initial[k]
        for source in range(states):
            entering += trace[ENDED, source] * transition[source, k]
        trace[ENTERING, k] = entering
        trace[EVIDENCE, k] = np.exp(max(trace[EVIDENCE, k] - best, LOG_FLOOR))
        trace[OCCUPANCY, k] = (trace[OCCUPANCY, k] + entering) * trace[EVIDENCE, k]
        total += trace[OCCUPANCY, k]
    for k in range(states):
        trace[OCCUPANCY, k] /= total
        trace[EVIDENCE, k] /= total
        evidence = trace[EVIDENCE, k]
        arriving = trace[ENTERING, k] * evidence
        for age in range(ages):
            leaving = belief[k, age] * (1 - hazard[k, age]) * evidence
            belief[k, age] = arriving if arriving > NEGLIGIBLE else 0.0
            arriving = leaving
        belief[k, ages - 1] += arriving
    return best + np.log(total)


@njit(cache=True)
def _sample(
    sequence: Floats,
    initial: Floats,
    transition: Floats,
    hazard: Floats,
    gaussians: Records,
    uniforms: Floats,
) -> tuple[Ints, float]:
    """Filters forwards, then draws whole segments backwards: a state, then its duration."""
    steps, (states, ages) = len(sequence), hazard.shape
    belief = np.zeros((states, ages))
    trace = np.zeros((steps, TRACE_ROWS, states))
    log_likelihood = 0.0
    for t in range(steps):
        sample = (sequence[t, 0], sequence[t, 1], sequence[t, 2])
        log_likelihood += advance(belief, sample, initial, transition, hazard, gaussians, trace[t])
    labels = np.zeros(steps, dtype=np.int64)
    weights = np.zeros(max(states, steps))
    end = steps
    while end:
        censored = end == steps
        for k in range(states):
            if censored:
                weights[k] = trace[end - 1, OCCUPANCY, k]
            else:
                weights[k] = trace[end, ENDED, k] * transition[k, labels[end]]
        k = _draw(weights, states, uniforms[2 * end - 1])
        run, longest = 1.0, 0
        while longest < end and run > NEGLIGIBLE:
            start, ending = end - 1 - longest, hazard[k, min(longest, ages - 1)]
            run *= trace[start, EVIDENCE, k]
            weights[longest] = trace[start, ENTERING, k] * run * (1.0 if censored else ending)
            run *= 1 - ending
            longest += 1
        for _ in range(1 + _draw(weights, longest, uniforms[2 * end - 2])):
            end -= 1
            labels[end] = k
    return labels, log_likelihood


@njit(cache=True)
def _draw(weights: Floats, count: int, uniform: float) -> int:
    left = 0.0
    for i in range(count):
        left += weights[i] * uniform
    chosen = 0
    for i in range(count):
        if weights[i] > 0 and left >= 0:
            chosen = i
            left -= weights[i]
    return chosen


@njit(cache=True)
def _viterbi(
    sequence: Floats,
    gaussians: Records,
    initial: Floats,
    transition: Floats,
    ending: Floats,
    staying: Floats,
) -> Ints:
    """All probabilities are logarithms."""
    steps, (states, ages) = len(sequence), ending.shape
    score = np.full((states, ages), -np.inf)
    began = np.zeros((states, ages), dtype=np.int64)
    entering = initial.copy()
    # The state and first step of the best segment before one of state k that starts at t.
    before = np.zeros((steps + 1, states, 2), dtype=np.int64)
    for t in range(steps):
        for k in range(states):
            density = log_density(gaussians[k], sequence[t, 0], sequence[t, 1], sequence[t, 2])
            value, start = entering[k], t
            for age in range(ages):
                older, older_start = score[k, age] + staying[k, age], began[k, age]
                if age == ages - 1 and older > value:
                    value, start = older, older_start
                score[k, age], began[k, age] = value + density, start
                value, start = older, older_start
            entering[k] = -np.inf
        for source in range(states):
            best, start = -np.inf, 0
            for age in range(ages):
                value = score[source, age] + (ending[source, age] if t < steps - 1 else 0.0)
                if value > best:
                    best, start = value, began[source, age]
            for k in range(states):
                value = best + (transition[source, k] if t < steps - 1 else 0.0)
                if value > entering[k]:
                    entering[k] = value
                    before[t + 1, k, 0], before[t + 1, k, 1] = source, start
    labels = np.zeros(steps, dtype=np.int64)
    end, k = steps, 0
    while end:
        k, start = before[end, k, 0], before[end, k, 1]
        labels[start:end] = k
        end = start
    return labels
