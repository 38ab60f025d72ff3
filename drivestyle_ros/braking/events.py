"""Finds brakings in a signal of any rate, one sample at a time."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats, Ints, Record, Records, record
from drivestyle_ros.traffic.frames import SECOND

WINDOW = 1.6 * SECOND  # a braking is judged over this long, or until the next one begins
SHORTEST = 0.15 * SECOND  # anything briefer is a glitch or a bump
RELEASE = 0.6  # of the onset threshold
SMOOTHING = 0.2 * SECOND
DRIFT_TIME = 60.0 * SECOND  # for the rest level to move by one SD of the noise
MAX_DRIFT = 3.0  # SDs of the noise
MAX_PEAK = 100.0  # times the emergency threshold; no brake reads more

PEAK, IMPULSE, INTERVAL = range(3)  # columns of a table of brakings

# Times are in ns, which floats hold exactly over any trip.
_DETECTOR = record(
    rest=float,  # this and the next three are settings
    noise=float,
    onset=float,
    timeout=float,
    level=float,  # the smoothed signal above its rest
    drift=float,  # of the rest
    age=float,  # this and the next three are of the open braking
    held=float,
    peak=float,
    impulse=float,
    quiet=float,  # time since the previous braking began
    started=bool,
    pressed=bool,
    open=bool,
)
_JUDGED = record(measures=(float, 3), since_onset=float, duration=float)


class Braking(NamedTuple):
    stamp: int
    onset: int
    measures: Floats  # peak, impulse, and seconds of signal since the previous onset


class Detector:
    """A braking counts only if its start was seen. A silence over `timeout` seconds is a hole."""

    def __init__(self, thresholds: Thresholds, timeout: float) -> None:
        self.thresholds = thresholds
        self.stamp: int | None = None
        self._state, self._judged = np.zeros(1, _DETECTOR), np.zeros(1, _JUDGED)
        settings = (thresholds.rest, thresholds.noise, thresholds.onset, timeout * SECOND)
        self._state[["rest", "noise", "onset", "timeout"]] = settings
        self._limit = MAX_PEAK * thresholds.peak

    def push(self, stamp: int, value: float) -> Braking | None:
        """Samples that are impossible, or no later than the last, are ignored."""
        elapsed = 1 if self.stamp is None else stamp - self.stamp
        if elapsed <= 0 or not abs(value - self.thresholds.rest) < self._limit:
            return None
        self.stamp = stamp
        judged = _advance(self._state, float(elapsed), float(value), self._judged, 0)
        return self._braking(stamp) if judged else None

    def interrupt(self) -> None:
        """Puts a hole before the next sample."""
        self._state["started"] = False

    def finish(self) -> Braking | None:
        """Judges a braking that the end of the signal cut short."""
        if self.stamp is None or not _judge(self._state[0], self._judged[0]):
            return None
        return self._braking(self.stamp)

    def _braking(self, stamp: int) -> Braking:
        measures, since_onset, duration = self._judged[0]
        onset = stamp - int(since_onset)
        return Braking(onset + int(duration), onset, measures.copy())


def find_brakings(stamps: Ints, values: Floats, thresholds: Thresholds, timeout: float) -> Floats:
    """The measures of every braking in a whole signal with rising stamps, a row each."""
    detector = Detector(thresholds, timeout)
    possible = np.abs(values - thresholds.rest) < detector._limit
    elapsed = np.diff(stamps[possible], prepend=stamps[possible][:1] - 1).astype(np.float64)
    judged = np.zeros(len(elapsed) // 2 + 2, _JUDGED)
    count = _scan(detector._state, elapsed, values[possible], judged)
    return np.array(judged["measures"][:count])


def is_emergency(measures: Floats, thresholds: Thresholds) -> Floats:
    """The paper's code, 1 or 0, for one braking or a table of them."""
    hard = measures[..., PEAK] >= thresholds.peak
    # A sum of samples that equals the threshold may fall short of it by rounding.
    long = measures[..., IMPULSE] >= thresholds.impulse * (1 - 1e-9)
    return np.asarray(hard | long, dtype=np.float64)


@njit(cache=True)
def _scan(detector: Records, elapsed: Floats, values: Floats, judged: Records) -> int:
    count = 0
    for i in range(len(values)):
        count += _advance(detector, elapsed[i], values[i], judged, count)
    return count + _judge(detector[0], judged[count])


@njit(cache=True)
def _advance(detector: Records, elapsed: float, value: float, table: Records, row: int) -> bool:
    state, judged = detector[0], table[row]
    done, hole = False, elapsed > state.timeout or not state.started
    state.started = True
    if hole:
        done = _judge(state, judged)
        judged.since_onset += elapsed
    elif state.open:
        # Each sample holds until the next, which at 10 Hz is the paper's sum of 16.
        state.impulse += max(state.level, 0.0) * min(elapsed, WINDOW - state.age)
        state.age += elapsed
        state.held += elapsed * state.pressed
        if state.age >= WINDOW:
            done = _judge(state, judged)
    else:
        state.quiet += elapsed

    level = value - state.rest - state.drift
    if state.noise > 0 and not hole:
        # Stepping towards each sample makes a running median, which brakings hardly move.
        drift = state.drift + math.copysign(state.noise * elapsed / DRIFT_TIME, level)
        state.drift = min(max(drift, -MAX_DRIFT * state.noise), MAX_DRIFT * state.noise)
        level += (state.level - level) * math.exp(-elapsed / SMOOTHING)
    state.level = level

    if level <= RELEASE * state.onset:
        state.pressed = False
    elif level > state.onset and hole:
        state.pressed = True  # since an unknown time, so this is not its beginning
    elif level > state.onset and not state.pressed:
        done |= _judge(state, judged)
        state.pressed = state.open = True
        state.age = state.held = state.peak = state.impulse = 0
    state.peak = max(state.peak, level)
    return done


@njit(cache=True)
def _judge(state: Record, judged: Record) -> bool:
    """Closes the open braking, if any. True if it counts, with its measures in `judged`."""
    if not state.open:
        return False
    state.open = False
    if state.held < SHORTEST:
        state.quiet += state.age
        return False
    judged.measures[PEAK] = state.peak
    judged.measures[IMPULSE] = state.impulse / SECOND
    judged.measures[INTERVAL] = state.quiet / SECOND
    judged.since_onset, judged.duration = state.age, min(state.age, WINDOW)
    state.quiet = state.age
    return True
