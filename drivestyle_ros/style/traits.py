"""A driver's traits: the posterior over the Intelligent Driver Model's parameters.

    acceleration = a (1 - (v / v0)^4 - (wanted / gap)^2),  wanted = s0 + v T + v dv / (2 sqrt(a b))

Each second takes Gauss-Newton steps on the logarithms of the five, over the recent samples and a
quadratic that stands for the older ones. A sample informs only the traits that the law is
sensitive to at that moment, so free driving leaves the headway open.
"""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.style.samples import ACCELERATION, CLOSING, INVERSE_GAP, SPEED, TRUST

TRAITS = {
    "preferred_headway": "s",
    "desired_speed": "m/s",
    "usual_acceleration": "m/s2",
    "usual_braking": "m/s2",
    "standstill_gap": "m",
    "closing_response": "1/s",
}
HEADWAY, DESIRED_SPEED, POWER, BRAKING, STANDSTILL_GAP, FITTED = range(6)
CLOSING_RESPONSE = FITTED  # sqrt(a / b) / T, which follows from the others
COUNT = len(TRAITS)

# The population, in logarithms: a quarter of drivers lie SHIFT to either side of the usual.
USUAL = np.log([1.27, 0.95, 1.75, 2.76, 2.15])  # desired speed as a share of the limit
SHIFT = np.array([-0.32, 0.147, 0.31, 0.235, -0.35])
SPREAD = np.array([0.22, 0.09, 0.24, 0.19, 0.26])  # within each of the three groups
POPULATION_SD = np.sqrt(SPREAD**2 + SHIFT**2 / 2)
TRUCK_LIMIT = 25.0  # m/s
TRUCK_POWER = 0.5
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

# Evidence is a 5x5 information matrix, its vector, the summed weight and the summed misfit.
_VECTOR, _WEIGHT, _MISFITS, _EVIDENCE = (
    FITTED**2,
    *range(FITTED**2 + FITTED, FITTED**2 + FITTED + 3),
)
_KEPT = TRUST + 1
# A driver's memory. MEAN and SD are of logarithms; MISFIT runs from 0 to 1.
MEAN, SD, MISFIT, _SEEN, _OLDER = 0, COUNT, *range(2 * COUNT, 2 * COUNT + 3)
_SAMPLES = _OLDER + _EVIDENCE
SIZE = _SAMPLES + RECENT * _KEPT
_SCRATCH, _PULL, _ANCHOR, WORK_SIZE = range(_EVIDENCE, _EVIDENCE + 3 * FITTED + 1, FITTED)


@njit(cache=True)
def usual_driver(usual: Floats, limit: float, truck: bool) -> None:
    for k in range(FITTED):
        usual[k] = USUAL[k]
    usual[DESIRED_SPEED] += math.log(min(limit, TRUCK_LIMIT) if truck else limit)
    if truck:
        usual[POWER] += math.log(TRUCK_POWER)


@njit(cache=True)
def begin(driver: Floats, usual: Floats, work: Floats) -> None:
    """The population's traits, for a driver of whom nothing is known."""
    for k in range(FITTED):
        driver[MEAN + k] = usual[k]
    _gather(driver, work, False)
    _solve(driver, usual, work)


@njit(cache=True)
def observe(driver: Floats, usual: Floats, sample: Floats, work: Floats) -> None:
    if sample[SPEED] < MOVING or sample[TRUST] == 0:
        return
    seen = int(driver[_SEEN])
    for k in range(_KEPT):
        driver[_SAMPLES + seen % RECENT * _KEPT + k] = sample[k]
    driver[_SEEN] += 1
    if seen == 0:
        _guess(driver, sample)
    for iteration in range(3 if seen < 3 else 1):
        _gather(driver, work, iteration == 0 and seen >= RECENT - 1)
        _solve(driver, usual, work)


@njit(cache=True, error_model="numpy")
def _guess(driver: Floats, sample: Floats) -> None:
    """Far from the truth the law is flat in the desired speed, so start near what was seen."""
    cruising = sample[INVERSE_GAP] < 1 / OPEN_ROAD and abs(sample[ACCELERATION]) < OUTLIER
    if cruising or math.log(sample[SPEED]) > driver[MEAN + DESIRED_SPEED]:
        driver[MEAN + DESIRED_SPEED] = math.log(sample[SPEED])


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _gather(driver: Floats, evidence: Floats, retire: bool) -> None:
    """Linearises the law at the present mean. With `retire`, the oldest sample joins the older."""
    headway, desired = math.exp(driver[MEAN + HEADWAY]), math.exp(driver[MEAN + DESIRED_SPEED])
    power, standstill = math.exp(driver[MEAN + POWER]), math.exp(driver[MEAN + STANDSTILL_GAP])
    caution = math.exp(-(driver[MEAN + POWER] + driver[MEAN + BRAKING]) / 2) / 2
    for k in range(_EVIDENCE):
        evidence[k] = driver[_OLDER + k]
    seen = int(driver[_SEEN])
    for number in range(max(seen - RECENT, 0), seen):
        at = _SAMPLES + number % RECENT * _KEPT
        speed, inverse_gap = driver[at + SPEED], driver[at + INVERSE_GAP]
        steady, closing = speed * headway, speed * driver[at + CLOSING] * caution
        if steady + closing < 0:
            steady = closing = 0.0
        crowding = (standstill + steady + closing) * inverse_gap
        haste = (speed / desired) ** 4
        expected = power * (1 - haste - crowding**2)
        per_metre = -2 * power * crowding * inverse_gap
        slopes = (
            per_metre * steady,
            4 * power * haste,
            expected - per_metre * closing / 2,
            -per_metre * closing / 2,
            per_metre * standstill,
        )
        target = driver[at + ACCELERATION] - expected
        fit = 1 / (1 + (target / OUTLIER) ** 2)
        weight = driver[at + TRUST] * fit
        evidence[_WEIGHT] += driver[at + TRUST]
        evidence[_MISFITS] += driver[at + TRUST] - weight
        for j in range(FITTED):
            target += slopes[j] * driver[MEAN + j]
        for j in range(FITTED):
            evidence[_VECTOR + j] += weight * slopes[j] * target
            for k in range(FITTED):
                evidence[FITTED * j + k] += weight * slopes[j] * slopes[k]
        if retire:
            for k in range(_EVIDENCE):
                driver[_OLDER + k] = RETAINED * evidence[k]
            driver[at + TRUST], retire = 0.0, False


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _solve(driver: Floats, usual: Floats, work: Floats) -> None:
    """Joins the evidence in `work` with the prior. The three groups share one covariance."""
    misfit = (work[_MISFITS] + 0.02) / (work[_WEIGHT] + 0.2)
    loose = misfit**2 / (misfit**2 + LOOSE_MISFIT**2)
    precision = 1 / (NOISE**2 + loose * (LOOSE_NOISE**2 + LOOSE_BIAS**2 * work[_WEIGHT]))
    for j in range(FITTED):
        for k in range(FITTED):
            work[_VECTOR + j] -= work[FITTED * j + k] * usual[k]
            work[FITTED * j + k] *= precision
        work[_VECTOR + j] *= precision
        oddness = (abs(driver[MEAN + j] - usual[j]) - abs(SHIFT[j])) / (HEAVY_TAIL * SPREAD[j])
        prior = 1 / (SPREAD[j] * max(oddness, 1.0)) ** 2
        work[FITTED * j + j] += prior
        work[_PULL + j] = prior * SHIFT[j]
    _invert(work)
    lean = cost = 0.0  # the log odds of the two outer groups against the middle: +-lean - cost
    for j in range(FITTED):
        work[_ANCHOR + j] = work[_SCRATCH + j] = 0
        for k in range(FITTED):
            work[_ANCHOR + j] += work[FITTED * j + k] * work[_VECTOR + k]
            work[_SCRATCH + j] += work[FITTED * j + k] * work[_PULL + k]
        lean += work[_PULL + j] * work[_ANCHOR + j]
        cost += work[_PULL + j] * (SHIFT[j] - work[_SCRATCH + j]) / 2
    lean = min(max(lean, -50.0), 50.0)
    bold, timid = math.exp(lean - cost) / 2, math.exp(-lean - cost) / 2
    group = (bold - timid) / (1 + bold + timid)
    doubt = (bold + timid) / (1 + bold + timid) - group**2
    response = (-1.0, 0.0, 0.5, -0.5, 0.0)  # the closing response's logarithm, from the others'
    mean = variance = between = 0.0
    unlawful = misfit**4 / (misfit**4 + NOTICEABLE_MISFIT**4)
    for j in range(FITTED):
        offset = min(
            max(work[_ANCHOR + j] + group * work[_SCRATCH + j], -MAX_DISTANCE), MAX_DISTANCE
        )
        driver[MEAN + j] += min(max(usual[j] + offset - driver[MEAN + j], -MAX_STEP), MAX_STEP)
        work[FITTED * j + j] += LEAST_SD[j] ** 2 + (unlawful * LOOSE_SD[j]) ** 2
        driver[SD + j] = math.sqrt(work[FITTED * j + j] + doubt * work[_SCRATCH + j] ** 2)
        mean += response[j] * driver[MEAN + j]
        between += response[j] * work[_SCRATCH + j]
        for k in range(FITTED):
            variance += response[j] * work[FITTED * j + k] * response[k]
    driver[MEAN + CLOSING_RESPONSE] = mean
    driver[SD + CLOSING_RESPONSE] = math.sqrt(variance + doubt * between**2)
    driver[MISFIT] = misfit


@njit(cache=True, error_model="numpy", fastmath={"contract", "arcp"})
def _invert(matrix: Floats) -> None:
    """In place, by Gauss-Jordan; a LAPACK call would cost more than the whole update."""
    for pivot in range(FITTED):
        scale = 1 / matrix[FITTED * pivot + pivot]
        matrix[FITTED * pivot + pivot] = 1
        for k in range(FITTED):
            matrix[FITTED * pivot + k] *= scale
        for j in range(FITTED):
            if j != pivot:
                factor = matrix[FITTED * j + pivot]
                matrix[FITTED * j + pivot] = 0
                for k in range(FITTED):
                    matrix[FITTED * j + k] -= factor * matrix[FITTED * pivot + k]
