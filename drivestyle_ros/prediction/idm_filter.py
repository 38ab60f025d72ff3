"""A driver's IDM parameters, supposing that it obeys that law: an iterated Kalman filter.

It holds their logarithms. Simulators differ in whether the law takes the gap between bumpers or
centres, which matters most after a cut-in. That `cushion` is one unknown for all drivers, so each
driver's mean is kept as a linear function of it (Friedland's two-stage filter).
"""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Record, record
from drivestyle_ros.prediction.driver import IDM, MAX_BRAKING, MAX_CUSHION, USUAL_IDM
from drivestyle_ros.traffic.idm import LEAST_GAP, idm_with_slopes

COUNT = len(IDM)
DESIRED_SPEED = IDM.index("desired_speed")
USUAL = np.log(USUAL_IDM)
PRIOR_SD = np.array([0.35, 0.2, 0.35, 0.3, 0.4])
MAX_DISTANCE = np.array([1.5, 3.5, 1.5, 1.5, 1.5])  # from USUAL
LEAST_SD = np.array([0.0, 0.0, 0.1, 0.1, 0.0])  # the smoother's lag blurs these two
FORGETTING = 1 / 300  # of the prior's variance, regained with each sample
USUAL_CUSHION, CUSHION_SD = 2.0, 2.2  # m
ITERATIONS, MAX_STEP = 4, 0.3

_VECTOR = (float, COUNT)
ESTIMATE = record(
    mean=_VECTOR,  # with no cushion
    per_cushion=_VECTOR,
    covariance=(float, (COUNT, COUNT)),
    shift=_VECTOR,  # see msg/Predictions.msg
    cushion_shift=float,
    values=_VECTOR,  # the parameters themselves, at the cushion of the last update
    point=_VECTOR,  # this and `gain` are scratch space
    gain=_VECTOR,
)
CUSHION = record(mean=float, variance=float)


@njit(cache=True)
def begin(estimate: Record, speed: float, desired_speed: float, cushion: Record) -> None:
    estimate.covariance[:] = 0
    for j in range(COUNT):
        estimate.mean[j], estimate.per_cushion[j] = USUAL[j], 0.0
        estimate.covariance[j, j] = PRIOR_SD[j] ** 2
    estimate.mean[DESIRED_SPEED] = math.log(desired_speed)
    _summarise(estimate, speed, cushion)


@njit(cache=True, error_model="numpy")
def update(
    estimate: Record,
    cushion: Record,
    speed: float,
    gap: float,
    closing: float,
    acceleration: float,
    noise: float,
    trust: float,
) -> tuple[float, float]:
    """Returns the miss, and its SD beyond the `noise`. `trust` scales the cushion's update."""
    point, gain, covariance = estimate.point, estimate.gain, estimate.covariance
    for j in range(COUNT):
        point[j] = estimate.mean[j] + estimate.per_cushion[j] * cushion.mean
    first_miss = first_doubt = miss = variance = per_cushion = 0.0
    for iteration in range(ITERATIONS):
        expected, slopes, per_cushion = _law(estimate, cushion.mean, speed, gap, closing)
        if max(expected, -MAX_BRAKING / 2) > acceleration and expected < -MAX_BRAKING / 2:
            return 0.0, math.inf  # brakes have a limit that the law has not
        miss, doubt = acceleration - expected, _project(estimate, slopes)
        for j in range(COUNT):
            prior = estimate.mean[j] + estimate.per_cushion[j] * cushion.mean
            miss += slopes[j] * (point[j] - prior)
            per_cushion += slopes[j] * estimate.per_cushion[j]
        whole_doubt = doubt + per_cushion**2 * cushion.variance
        if iteration == 0:
            first_miss, first_doubt = miss, whole_doubt
        # A miss of over two SDs counts as noise of its own size.
        variance = doubt + max(noise**2, miss**2 / 4 - whole_doubt)
        moved = 0.0
        for j in range(COUNT):
            prior = estimate.mean[j] + estimate.per_cushion[j] * cushion.mean
            step = min(max(prior + gain[j] * miss / variance - point[j], -MAX_STEP), MAX_STEP)
            point[j] += step
            moved += abs(step)
        if moved < 0.05:
            break
    for j in range(COUNT):
        estimate.per_cushion[j] -= gain[j] * per_cushion / variance
        bounded = min(max(point[j], USUAL[j] - MAX_DISTANCE[j]), USUAL[j] + MAX_DISTANCE[j])
        estimate.mean[j] = bounded - estimate.per_cushion[j] * cushion.mean
        for k in range(COUNT):
            covariance[j, k] -= gain[j] * gain[k] / variance
            covariance[j, k] *= 1 - FORGETTING
        covariance[j, j] += FORGETTING * PRIOR_SD[j] ** 2
    share = trust * cushion.variance / (variance + trust * per_cushion**2 * cushion.variance)
    cushion.mean = min(max(cushion.mean + share * per_cushion * miss, 0.0), MAX_CUSHION)
    cushion.variance *= 1 - share * per_cushion**2
    _summarise(estimate, speed, cushion)
    return first_miss, math.sqrt(first_doubt)


@njit(cache=True, error_model="numpy")
def _law(
    estimate: Record, cushion: float, speed: float, gap: float, closing: float
) -> tuple[float, tuple[float, float, float, float, float], float]:
    """At `point`: the acceleration, its slopes by the logarithms, and its slope by the cushion."""
    for j in range(COUNT):
        estimate.values[j] = math.exp(estimate.point[j])
    time_gap, desired, most, braking, standstill = estimate.values
    inverse_gap = 1 / max(gap + cushion, LEAST_GAP)
    result, slopes = idm_with_slopes(
        speed, inverse_gap, closing, desired, time_gap, standstill + cushion, most, braking
    )
    per_metre = slopes[4] / (standstill + cushion)
    per_cushion = per_metre + per_metre**2 / (2 * most * inverse_gap) if inverse_gap else 0.0
    return result, (*slopes[:4], per_metre * standstill), per_cushion


@njit(cache=True, inline="always")
def _project(estimate: Record, slopes: tuple[float, float, float, float, float]) -> float:
    """The variance along `slopes`. Leaves the covariance with it in `gain`."""
    variance = 0.0
    for j in range(COUNT):
        estimate.gain[j] = 0.0
        for k in range(COUNT):
            estimate.gain[j] += estimate.covariance[j, k] * slopes[k]
        variance += slopes[j] * estimate.gain[j]
    return variance


@njit(cache=True, error_model="numpy")
def _summarise(estimate: Record, speed: float, cushion: Record) -> None:
    """Finds `values`, and their likeliest `shift` to harder braking in a typical cut-in.

    Moving them together leaves alone what has been seen, such as the steady gap.
    """
    for j in range(COUNT):
        estimate.point[j] = estimate.mean[j] + estimate.per_cushion[j] * cushion.mean
    _, slopes, per_cushion = _law(estimate, cushion.mean, speed, 1.5 + 0.5 * speed, 1.0)
    variance = _project(estimate, slopes)
    for j in range(COUNT):
        variance += (slopes[j] * LEAST_SD[j]) ** 2
        per_cushion += slopes[j] * estimate.per_cushion[j]
    sd = math.sqrt(variance + per_cushion**2 * cushion.variance)
    estimate.cushion_shift = -per_cushion * cushion.variance / sd
    for j in range(COUNT):
        own = -(estimate.gain[j] + slopes[j] * LEAST_SD[j] ** 2) / sd
        estimate.shift[j] = own + estimate.per_cushion[j] * estimate.cushion_shift
