"""Thresholds from a signal in any unit. No label is used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivestyle_ros.braking.events import IMPULSE, PEAK
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.training.braking.trips import Trip

STRONG = 99.5  # percentile of the signal that stands for firm braking
ONSET_OF_STRONG = 0.1
ONSET_OF_NOISE = 2.0
EMERGENCY = 80  # percentile of the brakings' peaks and impulses
MIN_BRAKINGS = 5
BLIP = 0.5 * SECOND


def calibrate(trips: Sequence[Trip], unit: str) -> Thresholds:
    values = np.concatenate([trip.brake for trip in trips])
    rest, noise = _rest_and_noise(trips)
    above = values[values > rest] - rest
    if not len(above):
        raise InputError("the brake signal never rises above its rest level; larger must be harder")
    strong = float(np.percentile(above, STRONG, method="lower"))
    onset = max(ONSET_OF_STRONG * strong, ONSET_OF_NOISE * noise)
    provisional = Thresholds(unit, onset, max(strong, 2 * onset), strong, rest, noise)
    measures = np.concatenate([trip.brakings(provisional) for trip in trips])
    if len(measures) < MIN_BRAKINGS:
        raise InputError(
            f"calibration needs {MIN_BRAKINGS} brakings, and found {len(measures)} that rise "
            f"{onset:.3g} above the rest level of {rest:.3g}; larger must be harder"
        )
    peak, impulse = np.percentile(measures[:, [PEAK, IMPULSE]], EMERGENCY, axis=0).tolist()
    return replace(provisional, peak=peak, impulse=impulse)


def _rest_and_noise(trips: Sequence[Trip]) -> tuple[float, float]:
    """Braking only raises the signal, so the side below the rest level is all noise."""
    values = np.concatenate([trip.brake for trip in trips])
    low, rest, high = np.percentile(values, [15.87, 50, 65]).tolist()
    # In town the brake may be on for half the time, and then the median is no rest level.
    floor, quarter = np.percentile(values, [5, 20]).tolist()
    if high - quarter > 6 * (quarter - floor):
        low, rest = floor, quarter
    noise = rest - low
    return rest, noise or _clipped_noise(trips, rest)


def _clipped_noise(trips: Sequence[Trip], rest: float) -> float:
    """Where the low side was cut off, noise shows as many rises too brief to be presses."""
    peaks, lengths = [], []
    for trip in trips:
        raised = np.concatenate([[False], trip.brake > rest, [False]])
        starts, ends = np.flatnonzero(np.diff(raised)).reshape(-1, 2).T
        if len(starts):
            peaks.append(np.maximum.reduceat(trip.brake, starts) - rest)
            lengths.append(trip.stamps[ends - 1] - trip.stamps[starts])
    if not peaks or np.percentile(np.concatenate(lengths), 33) >= BLIP:
        return 0.0
    return 2 * float(np.percentile(np.concatenate(peaks), 33))
