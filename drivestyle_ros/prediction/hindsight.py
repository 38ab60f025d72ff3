"""What the traffic's past forecasts teach, once their 5 s are up.

Each vehicle's forecast is noted once a second. Its miss then corrects the weights of the urge, by a
Kalman filter, and widens or narrows the intervals until they hold as often as they claim.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record
from drivestyle_ros.prediction.model import COVERAGE, HORIZONS, Z
from drivestyle_ros.prediction.urge import CUE_SET, CUES

METRES_PER_URGE = 6.0  # after 5 s, for each m/s2
WEIGHT_SD, ROUGH_SHARE = 0.4, 0.25  # the fitted weights' error; on rough tracks, this share of it
FORGETTING = 1 / 500  # of the prior's variance, regained with each outcome
USUAL_MISS, OUTLIER = 0.4, 3.0  # m/s2 of urge, and SDs
OVERLAP = HORIZONS  # forecasts of one vehicle that share most of their miss
MISSES = 200.0  # in the running mean
WIDENING_STEP, MAX_WIDENING = 0.02, 1.2  # in the logarithm of the SD
STAGGER = 10  # vehicles take turns, so that no frame has all of the work
_WEIGHTS = 2 * CUES  # for the led and the unled

_NOTE = record(due=float, s=float, sd=float, correction=float, cues=CUE_SET)
NOTES = record(
    clock=float,  # s
    next_at=float,
    calm=float,  # s for which a miss would have been the person's own
    made=int,
    checked=int,
    notes=(_NOTE, HORIZONS + 1),
)
LESSONS = record(
    weights=(float, _WEIGHTS),
    covariance=(float, (_WEIGHTS, _WEIGHTS)),
    misses=float,
    squared_miss=float,
    log_widening=float,
    widening=float,
    slopes=(float, _WEIGHTS),  # this and `gain` are scratch space
    gain=(float, _WEIGHTS),
)


@njit(cache=True)
def forget(lessons: Record) -> None:
    for j in range(_WEIGHTS):
        lessons.weights[j] = 0.0
        for k in range(_WEIGHTS):
            lessons.covariance[j, k] = WEIGHT_SD**2 * (j == k)
    lessons.misses, lessons.squared_miss = 3.0, USUAL_MISS**2
    lessons.log_widening, lessons.widening = 0.0, 1.0


@njit(cache=True, fastmath={"reassoc"})
def correction(lessons: Record, cues: Record) -> float:
    """m/s2 to add to the fitted urge."""
    led, unled = _shares(cues)
    total = 0.0
    for k in range(CUES):
        total += (led * lessons.weights[k] + unled * lessons.weights[CUES + k]) * cues.values[k]
    return total


@njit(cache=True, inline="always")
def _shares(cues: Record) -> tuple[float, float]:
    share = ROUGH_SHARE + (1 - ROUGH_SHARE) * cues.smooth
    return share * cues.led, share * (1 - cues.led)


@njit(cache=True, inline="always")
def is_due(notes: Record, row: int) -> bool:
    """Is it time for a new note?"""
    if not notes.next_at:
        notes.next_at = notes.clock + 1 + row % STAGGER / STAGGER - 1e-3
    return bool(notes.clock >= notes.next_at and notes.made - notes.checked < len(notes.notes))


@njit(cache=True)
def note(notes: Record, s: float, sd: float, correction: float, cues: Record) -> None:
    """Of the forecast for 5 s on. `correction` is its urge less the fitted one."""
    new = notes.notes[notes.made % len(notes.notes)]
    new.due, new.s, new.sd, new.correction = notes.clock + HORIZONS, s, sd, correction
    new.cues.smooth, new.cues.led = cues.smooth, cues.led
    for k in range(CUES):
        new.cues.values[k] = cues.values[k]
    notes.made += 1
    notes.next_at = max(notes.next_at + 1, notes.clock + 0.5)


@njit(cache=True, inline="always")
def check(notes: Record, lessons: Record, s: float, speed: float) -> None:
    """Learns from the notes whose time is up."""
    while notes.checked < notes.made:
        old = notes.notes[notes.checked % len(notes.notes)]
        late = notes.clock - old.due
        if late < -1e-3:
            return
        notes.checked += 1
        if late < 1:
            _learn(lessons, old, s - speed * late - old.s, notes.calm >= HORIZONS + late)


@njit(cache=True, error_model="numpy", fastmath={"reassoc"})
def _learn(lessons: Record, old: Record, metres: float, own: bool) -> None:
    outside = abs(metres) > Z * old.sd * lessons.widening
    widening = lessons.log_widening + WIDENING_STEP * (outside - (1 - COVERAGE))
    lessons.log_widening = min(max(widening, -MAX_WIDENING), MAX_WIDENING)
    lessons.widening = math.exp(lessons.log_widening)
    if not own:
        return
    slopes, gain, covariance = lessons.slopes, lessons.gain, lessons.covariance
    miss = old.correction + metres / METRES_PER_URGE - correction(lessons, old.cues)
    led, unled = _shares(old.cues)
    for k in range(CUES):
        slopes[k], slopes[CUES + k] = led * old.cues.values[k], unled * old.cues.values[k]
    lessons.misses = min(lessons.misses + 1, MISSES)
    squared = min(miss**2, OUTLIER**2 * lessons.squared_miss)
    lessons.squared_miss += (squared + 1e-4 - lessons.squared_miss) / lessons.misses
    variance = OVERLAP * max(lessons.squared_miss, (miss / OUTLIER) ** 2)
    for j in range(_WEIGHTS):
        total = 0.0
        for k in range(_WEIGHTS):
            total += covariance[j, k] * slopes[k]
        gain[j] = total
        variance += slopes[j] * total
    for j in range(_WEIGHTS):
        share = gain[j] / variance
        lessons.weights[j] += share * miss
        for k in range(_WEIGHTS):
            covariance[j, k] = (1 - FORGETTING) * (covariance[j, k] - share * gain[k])
        covariance[j, j] += FORGETTING * WEIGHT_SD**2
