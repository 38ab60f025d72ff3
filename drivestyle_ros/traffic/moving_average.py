"""The symmetric exponential moving average. It looks ahead, so no live stage may use it."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats

POSITION_WIDTH, SPEED_WIDTH = 0.5, 1.0  # s; the second serves acceleration too
REACH = 3  # widths; samples further away are left out
_ROUNDING = 1e-6  # s


@njit(cache=True)
def symmetric_average(time: Floats, values: Floats, width: float) -> Floats:
    """Of one track without holes. Weights fall by e every `width` seconds.

    The window shrinks towards the track's ends so that it stays symmetric and has no lag.
    """
    smoothed = np.empty(len(values))
    for i in range(len(values)):
        reach = min(REACH * width, time[i] - time[0], time[-1] - time[i]) + _ROUNDING
        first = i
        while first > 0 and time[i] - time[first - 1] <= reach:
            first -= 1
        total = weights = 0.0
        for k in range(first, len(values)):
            if time[k] - time[i] > reach:
                break
            weight = np.exp(-abs(time[k] - time[i]) / width)
            total += weight * values[k]
            weights += weight
        smoothed[i] = total / weights
    return smoothed
