"""What can be measured of a driver with no model of driving: running means over the samples."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, record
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

# Every driver starts with this much of the usual behaviour, as fitted to US-101 and I-80.
PRIOR_TIME, PRIOR_CLOSING, USUAL_RESPONSE = 1.5, 20.0, 0.63  # s, m closed or opened, and 1/s
# The headway that the usual spacing comes to, and its logarithm's change per SD of closeness.
HABITUAL_HEADWAY, HEADWAY_PER_CLOSENESS = 1.22, -0.42

# Sums over the samples, in which older ones fade.
HABITS = record(
    time=float,
    speed=float,
    weaving=float,
    following=float,
    closeness=float,
    acceleration=float,
    closing_speed=float,
)


@njit(cache=True, error_model="numpy")
def observe(habits: Record, sample: Record) -> None:
    speed, swerve = abs(sample.speed), (sample.lateral_speed / SWERVE) ** 2
    led = weight = closer = 0.0
    if sample.inverse_gap:
        gap = 1 / sample.inverse_gap
        spread = min(REST_SPREAD + SPREAD_PER_SPEED * speed, WIDEST_SPREAD)
        closer = math.log((REST_SPACING + USUAL_HEADWAY * speed) / (gap + CAR_LENGTH)) / spread
        led = sample.trust / (1 + (gap / (FOLLOWING_GAP + FOLLOWING_HEADWAY * speed)) ** 6)
        settled = min(UNSETTLED + (sample.leader_time / RELAXATION) ** 2, 1.0)
        weight = led * settled * min((speed + CRAWL) / (FLOWING + CRAWL), 1.0) / (1 + swerve)
    closer = min(max(closer, FAR_LIMIT), CLOSE_LIMIT)
    habits.time = RETAINED * habits.time + 1
    habits.speed = RETAINED * habits.speed + speed
    habits.weaving = RETAINED * habits.weaving + swerve / (1 + swerve)
    habits.following = RETAINED * habits.following + weight
    habits.closeness = RETAINED * habits.closeness + weight * closer
    habits.acceleration = RETAINED * habits.acceleration + led * abs(sample.acceleration)
    habits.closing_speed = RETAINED * habits.closing_speed + led * abs(sample.closing_speed)


@njit(cache=True, error_model="numpy")
def closeness(habits: Record) -> float:
    """How many SDs closer the driver follows than is usual at the same speed."""
    return float(habits.closeness / (habits.following + PRIOR_TIME))


@njit(cache=True, error_model="numpy")
def headway(habits: Record) -> tuple[float, float]:
    """Its logarithm, and how much of it is the driver's own evidence."""
    logarithm = math.log(HABITUAL_HEADWAY) + HEADWAY_PER_CLOSENESS * closeness(habits)
    return logarithm, habits.following / (habits.following + PRIOR_TIME)


@njit(cache=True, error_model="numpy")
def response(habits: Record) -> tuple[float, float]:
    """As `headway`: typical acceleration over closing speed, which a delay does not shrink."""
    closing = habits.closing_speed + PRIOR_CLOSING
    logarithm = math.log((habits.acceleration + PRIOR_CLOSING * USUAL_RESPONSE) / closing)
    return logarithm, habits.closing_speed / closing
