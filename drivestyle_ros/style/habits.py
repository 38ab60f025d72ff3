"""What can be measured of a driver with no model of driving: running means over the samples."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.style import samples
from drivestyle_ros.style.traits import RETAINED
from drivestyle_ros.traffic.sizes import CAR_LENGTH

# The usual spacing behind a car, and the SD of its logarithm: round figures for motorway traffic.
REST_SPACING, USUAL_HEADWAY = 10.0, 1.0  # m and s
REST_SPREAD, SPREAD_PER_SPEED, WIDEST_SPREAD = 0.28, 0.01, 0.5
FAR_LIMIT, CLOSE_LIMIT = -3.0, 1.5  # SDs; a very short gap is more often a manoeuvre than a habit

# A gap says less when it is very long, at a crawl, in a swerve or behind a new leader.
FOLLOWING_GAP, FOLLOWING_HEADWAY = 20.0, 5.0  # m and s
CRAWL, FLOWING = 3.0, 20.0  # m/s
SWERVE = 0.3  # m/s sideways
RELAXATION, UNSETTLED = 15.0, 0.1  # s to reach a chosen gap, and the weight at first

# Every driver starts with this much of the usual behaviour.
PRIOR_TIME, USUAL_CLOSING, USUAL_RESPONSE = 1.5, 1.0, 0.6  # s, m/s and 1/s
# The headway that the usual spacing comes to, and its logarithm's change per SD of closeness.
HABITUAL_HEADWAY, HEADWAY_PER_CLOSENESS = 1.22, -0.42

TIME, FOLLOWING, SPEED, WEAVING, _CLOSENESS, _EFFORT, _CLOSING, SIZE = range(8)  # fading sums


@njit(cache=True, error_model="numpy")
def observe(habits: Floats, sample: Floats) -> None:
    for k in range(SIZE):
        habits[k] *= RETAINED
    speed, swerve = abs(sample[samples.SPEED]), (sample[samples.LATERAL_SPEED] / SWERVE) ** 2
    habits[TIME] += 1
    habits[SPEED] += speed
    habits[WEAVING] += swerve / (1 + swerve)
    if sample[samples.INVERSE_GAP] == 0:
        return
    gap = 1 / sample[samples.INVERSE_GAP]
    spread = min(REST_SPREAD + SPREAD_PER_SPEED * speed, WIDEST_SPREAD)
    closer = math.log((REST_SPACING + USUAL_HEADWAY * speed) / (gap + CAR_LENGTH)) / spread
    led = sample[samples.TRUST] / (1 + (gap / (FOLLOWING_GAP + FOLLOWING_HEADWAY * speed)) ** 6)
    settled = min(UNSETTLED + (sample[samples.LEADER_TIME] / RELAXATION) ** 2, 1.0)
    weight = led * settled * min((speed + CRAWL) / (FLOWING + CRAWL), 1.0) / (1 + swerve)
    habits[FOLLOWING] += weight
    habits[_CLOSENESS] += weight * min(max(closer, FAR_LIMIT), CLOSE_LIMIT)
    habits[_EFFORT] += led * abs(sample[samples.ACCELERATION])
    habits[_CLOSING] += led * abs(sample[samples.CLOSING])


@njit(cache=True, error_model="numpy")
def closeness(habits: Floats) -> float:
    """How many SDs closer the driver follows than is usual at the same speed."""
    return habits[_CLOSENESS] / (habits[FOLLOWING] + PRIOR_TIME)


@njit(cache=True, error_model="numpy")
def log_headway(habits: Floats) -> float:
    return math.log(HABITUAL_HEADWAY) + HEADWAY_PER_CLOSENESS * closeness(habits)


@njit(cache=True, error_model="numpy")
def log_response(habits: Floats) -> float:
    """Typical acceleration over typical closing speed, which a reaction delay does not shrink."""
    usual = PRIOR_TIME * USUAL_CLOSING
    return math.log((habits[_EFFORT] + usual * USUAL_RESPONSE) / (habits[_CLOSING] + usual))
