"""The chance that a vehicle's centre crosses a line of its lane soon."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints, Records
from drivestyle_ros.prediction.model import CHANGE_CUES

SOON = 3.0  # s
SIDES = (1, -1)  # left and right, as the sign of d
_CUES = len(CHANGE_CUES)


@njit(cache=True)
def change_cues(
    vehicles: Records,
    lane: Ints,
    d: Floats,
    lateral_speed: Floats,
    lateral_acceleration: Floats,
    edges: Floats,
) -> Floats:
    """[side, row, CHANGE_CUES]; NaN where there is no driver, or no lane to go to."""
    cues = np.full((2, len(vehicles), _CUES), np.nan)
    for i, vehicle in enumerate(vehicles):
        for side, sign in enumerate(SIDES):
            if vehicle.driven and lane[i] > 0 and 0 < lane[i] - sign < len(edges):
                speed, gap = max(vehicle.speed, 0.0), max(vehicle.gap, 0.0)
                cues[side, i, 0] = 1.0
                cues[side, i, 1] = sign * (edges[lane[i] - 1 + side] - d[i])
                cues[side, i, 2] = sign * lateral_speed[i]
                cues[side, i, 3] = sign * lateral_acceleration[i]
                cues[side, i, 4] = min(speed, 15.0)  # the data ends about there
                cues[side, i, 5] = min(max((speed - vehicle.lead_speed) / (gap + 5), -0.5), 0.5)
                cues[side, i, 6] = (speed + 3) / (gap + speed + 3)
    return cues


@njit(cache=True)
def change_chances(cues: Floats, weights: Floats) -> Floats:
    """[side, row]"""
    chances = np.zeros(cues.shape[:2])
    for side in range(2):
        for i in range(cues.shape[1]):
            log_odds = 0.0
            for k in range(_CUES):
                log_odds += weights[k] * cues[side, i, k]
            if not math.isnan(log_odds):
                chances[side, i] = 1 / (1 + math.exp(-log_odds))
    return chances
