"""How far a filter's state may be from the truth, given the noise that its track really shows.

The filter's covariance holds only for the noise that its parameters assume, so it is scaled by the
running mean of the squared innovations. The mean squared correction is added: it covers a filter
that lags behind a manoeuvre, or follows each of a slow source's measurements.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record
from drivestyle_ros.traffic.kalman import POSITION, SPEED

FIRST_SURPRISE = 4.0  # until it shows otherwise, a track has twice the assumed noise
LEAST_SURPRISE = 0.12  # the cleanest track may begin a manoeuvre at any time
MEMORY = 2.0  # s
LEAST_SAMPLES = 10  # in a running mean, however slow the source

# `surprise` and `squared_correction` are running means, for position and for speed.
DOUBT = record(samples=float, surprise=(float, 2), squared_correction=(float, 2))


@njit(cache=True)
def start(doubt: Record) -> None:
    doubt.samples = 1
    for k in (POSITION, SPEED):
        doubt.surprise[k] = FIRST_SURPRISE
        doubt.squared_correction[k] = 0


@njit(cache=True)
def observe(
    doubt: Record,
    axis: Record,
    dt: float,
    predicted: tuple[float, float],
    surprise: tuple[float, float],
) -> None:
    """After `axis` was corrected from `predicted`."""
    doubt.samples = min(doubt.samples + 1, max(MEMORY / dt, LEAST_SAMPLES))
    weight = 1 / doubt.samples
    for k in (POSITION, SPEED):
        correction = axis.mean[k] - predicted[k]
        doubt.surprise[k] += weight * (surprise[k] - doubt.surprise[k])
        doubt.squared_correction[k] += weight * (correction**2 - doubt.squared_correction[k])


@njit(cache=True)
def deviations(doubt: Record, axis: Record, coasting: bool) -> tuple[float, float]:
    """Of position and speed. A quiet past says nothing of what a vehicle does while unseen."""
    least = 1.0 if coasting else LEAST_SURPRISE
    scale = max(doubt.surprise[POSITION], doubt.surprise[SPEED], least)
    return (
        math.sqrt(scale * axis.covariance[POSITION, POSITION] + doubt.squared_correction[POSITION]),
        math.sqrt(scale * axis.covariance[SPEED, SPEED] + doubt.squared_correction[SPEED]),
    )
