"""Lanes and the six neighbours of every vehicle."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.traffic.frames import NO_VEHICLE

NEIGHBOUR_RANGE = 300.0  # m
NOMINAL_LANE_WIDTH = 3.6  # m; sorts vehicles into sides where no lane is known


@njit(cache=True)
def lane_at(edges: Floats, d: float, previous: int, hysteresis: float) -> int:
    """Cars ride the line, so a lane is only left once the centre is well past it."""
    if 0 < previous < len(edges) and (
        edges[previous] - hysteresis <= d <= edges[previous - 1] + hysteresis
    ):
        return previous
    for lane in range(1, len(edges)):
        if edges[lane] <= d <= edges[lane - 1]:
            return lane
    return 0


@njit(cache=True)
def find_neighbours(s: Floats, d: Floats, lane: Ints) -> Ints:
    """Row numbers, indexed by [left, same, right lane][ahead, behind][vehicle]."""
    found = np.full((3, 2, len(s)), NO_VEHICLE, dtype=np.int64)
    placed = np.flatnonzero(np.isfinite(s))
    placed = placed[np.argsort(d[placed], kind="mergesort")]  # so that row order settles no tie
    order = placed[np.argsort(s[placed], kind="mergesort")]
    for position, i in enumerate(order):
        for behind, step in enumerate((1, -1)):
            other, sides_left = position + step, 3
            while sides_left and 0 <= other < len(order):
                j = order[other]
                if abs(s[j] - s[i]) > NEIGHBOUR_RANGE:
                    break
                if lane[i] and lane[j]:
                    side = 1 + lane[j] - lane[i]
                else:
                    side = 1 + round((d[i] - d[j]) / NOMINAL_LANE_WIDTH)
                if 0 <= side <= 2 and found[side, behind, i] == NO_VEHICLE:
                    found[side, behind, i] = j
                    sides_left -= 1
                other += step
    return found
