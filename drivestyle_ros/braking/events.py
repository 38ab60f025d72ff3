"""Finds brakings in a signal of any rate, one sample at a time."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.traffic.frames import SECOND

WINDOW = 1.6 * SECOND  # a braking is judged over this long, or until the next one begins
SHORTEST = 0.15 * SECOND  # anything briefer is a glitch or a bump
RELEASE = 0.6  # of the onset threshold
SMOOTHING = 0.2 * SECOND
DRIFT_TIME = 60.0 * SECOND  # for the rest level to move by one SD of the noise
MAX_DRIFT = 3.0  # SDs of the noise
MAX_PEAK = 100.0  # times the emergency threshold; no brake reads more

# The detector's state. Times are in ns, which floats hold exactly over any trip.
_LEVEL, _DRIFT, _PRESSED, _OPEN, _AGE, _HELD, _PEAK, _IMPULSE, _QUIET, _STARTED = range(10)
# A judged braking, as a row of a table.
PEAK, IMPULSE, INTERVAL, _SINCE_ONSET, _LENGTH = range(5)


class Braking(NamedTuple):
    stamp: int
    onset: int
    measures: Floats  # peak, impulse, and seconds of signal since the previous onset


class Detector:
    """A new braking needs a release first. A silence over `timeout` seconds is a hole."""

    def __init__(self, thresholds: Thresholds, timeout: float) -> None:
        self.thresholds = thresholds
        self.stamp: int | None = None
        self._state = np.zeros(_STARTED + 1)
        self._judged = np.zeros(_LENGTH + 1)
        self._settings = np.array(
            [thresholds.rest, thresholds.noise, thresholds.onset, timeout * SECOND]
        )
        self._limit = MAX_PEAK * thresholds.peak

    def push(self, stamp: int, value: float) -> Braking | None:
        """Samples that are impossible, or no later than the last, are ignored."""
        elapsed = 1 if self.stamp is None else stamp - self.stamp
        if elapsed <= 0 or not abs(value - self.thresholds.rest) < self._limit:
            return None
        self.stamp = stamp
        judged = _advance(self._state, self._settings, float(elapsed), float(value), self._judged)
        return self._braking(stamp) if judged else None

    def finish(self) -> Braking | None:
        """Judges a braking that the end of the signal cut short."""
        if self.stamp is None or not _judge(self._state, self._judged):
            return None
        return self._braking(self.stamp)

    def _braking(self, stamp: int) -> Braking:
        onset = stamp - int(self._judged[_SINCE_ONSET])
        return Braking(onset + int(self._judged[_LENGTH]), onset, self._judged[:3].copy())


def find_brakings(stamps: Ints, values: Floats, thresholds: Thresholds, timeout: float) -> Floats:
    """The measures of every braking in a whole signal with rising stamps, a row each."""
    detector = Detector(thresholds, timeout)
    possible = np.abs(values - thresholds.rest) < detector._limit
    elapsed = np.diff(stamps[possible], prepend=stamps[possible][:1] - 1).astype(np.float64)
    judged = np.zeros((len(elapsed) // 2 + 2, _LENGTH + 1))
    count = _scan(detector._state, detector._settings, elapsed, values[possible], judged)
    return judged[:count, :3].copy()


def is_emergency(measures: Floats, thresholds: Thresholds) -> Floats:
    """The paper's code, 1 or 0, for one braking or a table of them."""
    hard = measures[..., PEAK] >= thresholds.peak
    # A sum of samples that equals the threshold may fall short of it by rounding.
    long = measures[..., IMPULSE] >= thresholds.impulse * (1 - 1e-9)
    return np.asarray(hard | long, dtype=np.float64)


@njit(cache=True)
def _scan(state: Floats, settings: Floats, elapsed: Floats, values: Floats, judged: Floats) -> int:
    count = 0
    for i in range(len(values)):
        count += _advance(state, settings, elapsed[i], values[i], judged[count])
    return count + _judge(state, judged[count])


@njit(cache=True)
def _advance(state: Floats, settings: Floats, elapsed: float, value: float, judged: Floats) -> bool:
    rest, noise, onset, timeout = settings[0], settings[1], settings[2], settings[3]
    done, hole = False, elapsed > timeout or state[_STARTED] == 0
    state[_STARTED] = 1
    if hole:
        done = _judge(state, judged)
        judged[_SINCE_ONSET] += elapsed
    elif state[_OPEN]:
        # Each sample holds until the next, which at 10 Hz is the paper's sum of 16.
        state[_IMPULSE] += max(state[_LEVEL], 0.0) * min(elapsed, WINDOW - state[_AGE])
        state[_AGE] += elapsed
        state[_HELD] += elapsed * state[_PRESSED]
        if state[_AGE] >= WINDOW:
            done = _judge(state, judged)
    else:
        state[_QUIET] += elapsed

    level = value - rest - state[_DRIFT]
    if noise > 0 and not hole:
        # Stepping towards each sample makes a running median, which brakings hardly move.
        drift = state[_DRIFT] + math.copysign(noise * elapsed / DRIFT_TIME, level)
        state[_DRIFT] = min(max(drift, -MAX_DRIFT * noise), MAX_DRIFT * noise)
        level += (state[_LEVEL] - level) * math.exp(-elapsed / SMOOTHING)
    state[_LEVEL] = level

    if level <= RELEASE * onset:
        state[_PRESSED] = 0
    elif level > onset and not state[_PRESSED]:
        done |= _judge(state, judged)
        state[_PRESSED] = state[_OPEN] = 1
        state[_AGE] = state[_HELD] = state[_PEAK] = state[_IMPULSE] = 0
    state[_PEAK] = max(state[_PEAK], level)
    return done


@njit(cache=True)
def _judge(state: Floats, judged: Floats) -> bool:
    """Closes the open braking, if any. True if it counts, with its measures in `judged`."""
    if not state[_OPEN]:
        return False
    state[_OPEN] = 0
    if state[_HELD] < SHORTEST:
        state[_QUIET] += state[_AGE]
        return False
    judged[PEAK] = state[_PEAK]
    judged[IMPULSE] = state[_IMPULSE] / SECOND
    judged[INTERVAL] = state[_QUIET] / SECOND
    judged[_SINCE_ONSET] = state[_AGE]
    judged[_LENGTH] = min(state[_AGE], WINDOW)
    state[_QUIET] = state[_AGE]
    return True
