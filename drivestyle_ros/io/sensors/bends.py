"""The speed that the bends ahead allow, as the road's limit."""

import math
from dataclasses import replace

import numpy as np

from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

CORNERING, SLOWING = 2.7, 0.8  # m/s2: across the road, and before a bend
UNLIMITED = 130 / 3.6  # m/s; a bend that allows this is no limit
SPACING = 10.0  # m; a line's noise averages out over two of these
EARLY = 100.0  # m before the bend; the planner settles on a new limit only gradually
_AHEAD = np.arange(-SPACING, 900.0, SPACING)
_ROOM = np.maximum(_AHEAD[1:-1] - EARLY, 0.0)


def limited_by_bends(road: Road, line: ReferenceLine, s: float) -> Road:
    heading = line.to_map(s + _AHEAD, np.zeros(len(_AHEAD)))[2]
    turn = np.abs((heading[2:] - heading[:-2] + math.pi) % math.tau - math.pi)
    radius = 2 * SPACING / np.maximum(turn, 1e-9)
    allowed = math.sqrt((CORNERING * radius + 2 * SLOWING * _ROOM).min())
    if not allowed < (road.speed_limit or UNLIMITED):
        return road
    return replace(road, speed_limit=allowed // 1)  # in whole m/s, so that it seldom changes
