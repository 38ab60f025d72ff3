"""A driver's traits: the posterior over the Intelligent Driver Model's parameters.

Each second takes Gauss-Newton steps on the logarithms of the five, over the recent samples and a
quadratic that stands for the older ones. A sample informs only the traits that the law is
sensitive to at that moment, so free driving leaves the headway open.
"""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, record
from drivestyle_ros.style.population import (
    POPULATION_SD,
    SHIFT,
    SPREAD,
    STYLE_SHARES,
    TRUCK_ACCELERATION,
    TRUCK_SPEED_LIMIT,
    USUAL,
)
from drivestyle_ros.traffic.idm import idm_with_slopes

TRAITS = {
    "preferred_headway": "s",
    "desired_speed": "m/s",
    "usual_acceleration": "m/s2",
    "usual_braking": "m/s2",
    "standstill_gap": "m",
    "closing_response": "1/s",
}
HEADWAY, DESIRED_SPEED, ACCELERATION, BRAKING, STANDSTILL_GAP, FITTED = range(6)
CLOSING_RESPONSE = FITTED  # sqrt(a / b) / T, which follows from the others
RESPONSE = (-1.0, 0.0, 0.5, -0.5, 0.0)  # its logarithm, from theirs
COUNT = len(TRAITS)

HEAVY_TAIL = 2.5  # SPREADs from its group, beyond which the prior's pull on a trait weakens

RECENT = 16  # samples that are fitted afresh each time
RETAINED = math.exp(-1 / 60)  # of older evidence, per sample
MOVING = 1.0  # m/s; a standing vehicle may be waiting for anything
OPEN_ROAD = 120.0  # m of gap
OUTLIER = 0.34  # m/s2; scale of the Cauchy loss
NOISE = 0.05  # m/s2, in a sample of a driver who obeys the law
LOOSE_MISFIT = 0.185  # at which a driver counts as half loose, that is, not obeying it
LOOSE_NOISE, LOOSE_BIAS = 0.23, 0.127  # m/s2; the bias does not average out
# Error of the law itself, in logarithms, which no amount of data removes.
NOTICEABLE_MISFIT = 0.12  # at which half of LOOSE_SD applies; measurement noise gives less
LEAST_SD = np.array([0.03, 0.005, 0.1, 0.05, 0.0])
LOOSE_SD = np.array([0.25, 0.1, 0.14, 0.1, 0.2])
MAX_STEP, MAX_DISTANCE = 0.4, 2.5  # in logarithms: per iteration, and from the usual

# The law, linearised at each sample, makes a quadratic in the five logarithms.
_EVIDENCE = record(
    information=(float, (FITTED, FITTED)), vector=(float, FITTED), weight=float, misfit=float
)
_KEPT_SAMPLE = record(
    acceleration=float, speed=float, inverse_gap=float, closing_speed=float, trust=float
)
DRIVER = record(
    mean=(float, COUNT),  # mean and sd are of logarithms
    sd=(float, COUNT),
    evidence=(float, COUNT),  # the share of the mean that is the driver's own
    misfit=float,  # from 0 to 1
    seen=np.int64,
    recent=(_KEPT_SAMPLE, RECENT),
    older=_EVIDENCE,
)
# Room for one update, so that none allocates.
WORK = record(
    evidence=_EVIDENCE,
    pull=(float, FITTED),  # of the prior, towards the aggressive group
    middle=(float, FITTED),  # the posterior's offset from the usual, in the middle group
    shift=(float, FITTED),  # from there to the posterior in the aggressive group
)


@njit(cache=True)
def usual_driver(usual: Floats, limit: float, truck: bool) -> None:
    for k in range(FITTED):
        usual[k] = USUAL[k]
    usual[DESIRED_SPEED] += math.log(min(limit, TRUCK_SPEED_LIMIT) if truck else limit)
    if truck:
        usual[ACCELERATION] += math.log(TRUCK_ACCELERATION)


@njit(cache=True)
def begin(driver: Record, usual: Floats, work: Record) -> None:
    """The population's traits, for a driver of whom nothing is known."""
    for k in range(FITTED):
        driver.mean[k] = usual[k]
    _copy(driver.older, work.evidence, 1.0)
    _solve(driver, usual, work)


@njit(cache=True)
def observe(driver: Record, usual: Floats, sample: Record, work: Record) -> None:
    if sample.speed < MOVING or sample.trust == 0:
        return
    seen = driver.seen
    kept = driver.recent[seen % RECENT]
    kept.acceleration, kept.speed, kept.trust = sample.acceleration, sample.speed, sample.trust
    kept.inverse_gap, kept.closing_speed = sample.inverse_gap, sample.closing_speed
    driver.seen += 1
    if seen == 0:
        _guess(driver, sample)
    for iteration in range(3 if seen < 3 else 1):
        _gather(driver, work.evidence, iteration == 0 and seen >= RECENT - 1)
        _solve(driver, usual, work)


@njit(cache=True, error_model="numpy")
def _guess(driver: Record, sample: Record) -> None:
    """Far from the truth the law is flat in the desired speed, so start near what was seen."""
    cruising = sample.inverse_gap < 1 / OPEN_ROAD and abs(sample.acceleration) < OUTLIER
    if cruising or math.log(sample.speed) > driver.mean[DESIRED_SPEED]:
        driver.mean[DESIRED_SPEED] = math.log(sample.speed)


@njit(cache=True)
def _copy(source: Record, target: Record, factor: float) -> None:
    target.weight, target.misfit = factor * source.weight, factor * source.misfit
    for j in range(FITTED):
        target.vector[j] = factor * source.vector[j]
        for k in range(FITTED):
            target.information[j, k] = factor * source.information[j, k]


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _gather(driver: Record, evidence: Record, retire: bool) -> None:
    """Linearises the law at the present mean. With `retire`, the oldest sample joins the older."""
    mean = driver.mean
    headway, desired_speed = math.exp(mean[HEADWAY]), math.exp(mean[DESIRED_SPEED])
    acceleration, braking = math.exp(mean[ACCELERATION]), math.exp(mean[BRAKING])
    standstill_gap = math.exp(mean[STANDSTILL_GAP])
    _copy(driver.older, evidence, 1.0)
    for number in range(max(driver.seen - RECENT, 0), driver.seen):
        sample = driver.recent[number % RECENT]
        expected, slopes = idm_with_slopes(
            sample.speed,
            sample.inverse_gap,
            sample.closing_speed,
            desired_speed,
            headway,
            standstill_gap,
            acceleration,
            braking,
        )
        target = sample.acceleration - expected
        weight = sample.trust / (1 + (target / OUTLIER) ** 2)
        evidence.weight += sample.trust
        evidence.misfit += sample.trust - weight
        for j in range(FITTED):
            target += slopes[j] * mean[j]
        for j in range(FITTED):
            evidence.vector[j] += weight * slopes[j] * target
            for k in range(FITTED):
                evidence.information[j, k] += weight * slopes[j] * slopes[k]
        if retire:
            _copy(evidence, driver.older, RETAINED)
            sample.trust, retire = 0.0, False


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _solve(driver: Record, usual: Floats, work: Record) -> None:
    """Joins the evidence in `work` with the prior. The three groups share one covariance."""
    evidence = work.evidence
    matrix, vector = evidence.information, evidence.vector
    driver.misfit = misfit = (evidence.misfit + 0.02) / (evidence.weight + 0.2)
    loose = misfit**2 / (misfit**2 + LOOSE_MISFIT**2)
    precision = 1 / (NOISE**2 + loose * (LOOSE_NOISE**2 + LOOSE_BIAS**2 * evidence.weight))
    for j in range(FITTED):
        for k in range(FITTED):
            vector[j] -= matrix[j, k] * usual[k]
            matrix[j, k] *= precision
        vector[j] *= precision
        distance = (abs(driver.mean[j] - usual[j]) - abs(SHIFT[j])) / (HEAVY_TAIL * SPREAD[j])
        prior = 1 / (SPREAD[j] * max(distance, 1.0)) ** 2
        matrix[j, j] += prior
        work.pull[j] = prior * SHIFT[j]
    _invert(matrix)  # it is now the covariance within a group
    group, group_variance = _group(work)
    mean = variance = between = response_evidence = 0.0
    model_error = misfit**4 / (misfit**4 + NOTICEABLE_MISFIT**4)
    for j in range(FITTED):
        offset = min(max(work.middle[j] + group * work.shift[j], -MAX_DISTANCE), MAX_DISTANCE)
        driver.mean[j] += min(max(usual[j] + offset - driver.mean[j], -MAX_STEP), MAX_STEP)
        # What the other traits suggest by way of the group is no evidence, nor is the law's error.
        resolved = max(1 - matrix[j, j] * work.pull[j] / SHIFT[j], 0.0)
        law_variance = LEAST_SD[j] ** 2 + (model_error * LOOSE_SD[j]) ** 2
        driver.evidence[j] = resolved / (1 + law_variance / POPULATION_SD[j] ** 2)
        response_evidence += abs(RESPONSE[j]) * driver.evidence[j] / 2
        matrix[j, j] += law_variance
        driver.sd[j] = math.sqrt(matrix[j, j] + group_variance * work.shift[j] ** 2)
        mean += RESPONSE[j] * driver.mean[j]
        between += RESPONSE[j] * work.shift[j]
        for k in range(FITTED):
            variance += RESPONSE[j] * matrix[j, k] * RESPONSE[k]
    driver.mean[CLOSING_RESPONSE], driver.evidence[CLOSING_RESPONSE] = mean, response_evidence
    driver.sd[CLOSING_RESPONSE] = math.sqrt(variance + group_variance * between**2)


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _group(work: Record) -> tuple[float, float]:
    """Mean and variance of the driver's group: 1 is the aggressive, -1 the conservative."""
    covariance = work.evidence.information
    lean = cost = 0.0  # the log odds of the two outer groups against the middle: +-lean - cost
    for j in range(FITTED):
        work.middle[j] = work.shift[j] = 0
        for k in range(FITTED):
            work.middle[j] += covariance[j, k] * work.evidence.vector[k]
            work.shift[j] += covariance[j, k] * work.pull[k]
        lean += work.pull[j] * work.middle[j]
        cost += work.pull[j] * (SHIFT[j] - work.shift[j]) / 2
    lean = min(max(lean, -50.0), 50.0)
    aggressive = STYLE_SHARES[0] * math.exp(lean - cost)
    conservative = STYLE_SHARES[2] * math.exp(-lean - cost)
    total = aggressive + STYLE_SHARES[1] + conservative
    mean = (aggressive - conservative) / total
    return mean, (aggressive + conservative) / total - mean**2


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _invert(matrix: Floats) -> None:
    """In place, by Gauss-Jordan; a LAPACK call would cost more than the whole update."""
    for pivot in range(FITTED):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for k in range(FITTED):
            matrix[pivot, k] *= scale
        for j in range(FITTED):
            if j != pivot:
                factor = matrix[j, pivot]
                matrix[j, pivot] = 0
                for k in range(FITTED):
                    matrix[j, k] -= factor * matrix[pivot, k]
