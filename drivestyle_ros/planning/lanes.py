"""What each lane has to offer."""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.gaps import ERRATIC_TIME_GAP
from drivestyle_ros.planning.surroundings import (
    ERRATIC,
    HEADWAY,
    ONCOMING,
    Scene,
    gap_between,
    in_way,
    nearest_behind,
    score,
)

TAILGATING = 1.0  # s, bumper to bumper
TAILGATER_HEADWAY = 0.9  # s; a driver who prefers less settles about a second behind, or closer
TAILGATING_SOON = 5.0  # s over which a tailgater's approach is extrapolated
MIN_TAILGATING_SPEED = 8.0  # m/s; in a queue everybody is close
_QUEUE_SPACE = 7.0  # m that a standing car takes


@njit(cache=True)
def lane_prospects(
    scene: Scene, edges: Floats, desired_speed: float, time_gap: float, look_ahead: float
) -> Floats:
    """Per lane, from lane 1: the mean speed that it allows, and 1 if a tailgater would follow."""
    ego = scene[0]
    prospects = np.zeros((2, len(edges) - 1))
    for lane in range(len(edges) - 1):
        centre, half_width = (
            (edges[lane] + edges[lane + 1]) / 2,
            (edges[lane] - edges[lane + 1]) / 2,
        )
        speed, follower = desired_speed, nearest_behind(scene, centre, half_width)
        for other in scene[1:]:
            ahead = other.s > ego.s and other.speed >= ONCOMING
            if ahead and in_way(other, ego, centre, half_width):
                places = 1
                for between in scene[1:]:
                    places += ego.s < between.s < other.s and abs(between.d - centre) < half_width
                kept = places * (_QUEUE_SPACE + time_gap * other.speed)
                kept += score(other, ERRATIC) * ERRATIC_TIME_GAP * other.speed
                speed = min(speed, other.speed + (other.s - ego.s - kept) / look_ahead)
        prospects[0, lane] = max(speed, 0.0)
        if follower:
            other = scene[follower]
            soon = gap_between(ego, other) - max(other.speed - ego.speed, 0.0) * TAILGATING_SOON
            close = soon < TAILGATING * other.speed and other.speed > MIN_TAILGATING_SPEED
            prospects[1, lane] = close and other.belief[HEADWAY] < TAILGATER_HEADWAY
    return prospects
