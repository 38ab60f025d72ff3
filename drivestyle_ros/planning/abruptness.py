"""Followers who may well brake hard soon, whatever their gap.

Sharp braking comes in spells, so a driver's last few seconds say more about it than its traits.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.gaps import START_FACTOR, gaps_behind
from drivestyle_ros.planning.surroundings import (
    AVERAGE_DRIVER,
    BRAKING,
    Scene,
    gap_between,
    nearest_behind,
)
from drivestyle_ros.traffic.frames import NO_VEHICLE

REACH = 6.0  # s; a follower further back is no concern of the change
HARD = 3.0  # m/s2
CALM = 0.15  # m/s2; the sharpest braking that the filter's noise alone shows
FAST_LANE = 0.25  # with nobody on their left to hold back for, drivers brake sharply less often


@njit(cache=True)
def _brakes_hard(belief: Floats) -> float:
    """The chance that a driver's usual braking is hard."""
    return math.erfc((HARD - belief[BRAKING]) / (math.sqrt(2) * max(belief[BRAKING + 1], 1e-6))) / 2


@njit(cache=True, error_model="numpy")
def abrupt_follower(
    scene: Scene, centre: float, half_width: float, rules: Floats, leftmost: bool
) -> tuple[float, tuple[int, float, float, float]]:
    """How abrupt the follower in the lane at `centre` is, and the explanation.

    Abruptness is 0 for the usual braking and 1 for twice that. The explanation is its id, its
    gap, the gap from which it would not matter, and style's share of this.
    """
    place = nearest_behind(scene, centre, half_width)
    ego, follower = scene[0], scene[place]
    gap, reach = gap_between(ego, follower), REACH * follower.speed
    if place == 0 or gap >= reach:
        return 0.0, (NO_VEHICLE, math.nan, math.nan, 0.0)
    # In a queue, or with a noisy sensor, everybody seems to brake sharply.
    others = 0.0
    for k in range(len(scene)):
        others += 0.0 if k == place else scene[k].sharpest_braking / (len(scene) - 1)
    times_usual = follower.sharpest_braking / max(others, CALM) * (FAST_LANE if leftmost else 1.0)
    times_usual *= _brakes_hard(follower.belief) / _brakes_hard(AVERAGE_DRIVER)
    abruptness = max(times_usual - 1, 0.0)
    blind = START_FACTOR * gaps_behind(follower, ego, rules, False)[0]
    return abruptness, (follower.id, gap, reach, max(1 - blind / reach, 0.0))
