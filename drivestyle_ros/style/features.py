"""What the network sees of a driver: causal, and relative to speed and to the traffic around."""

import math

from numba import njit

from drivestyle_ros.arrays import Floats
from drivestyle_ros.style import traits
from drivestyle_ros.style.samples import INVERSE_GAP, LATERAL_SPEED, SPEED, TRUST

# The first PERSONAL describe the driver, less the mean of the others of the same kind in view.
# The rest tell the network how far to believe them.
FEATURES = {
    "closeness": "SD",
    "preferred_headway": "SD",
    "desired_speed": "SD",
    "usual_acceleration": "SD",
    "usual_braking": "SD",
    "time_observed": "share",
    "time_following": "share",
    "misfit": "share",
    "speed": "share",
    "weaving": "share",
}
COUNT, PERSONAL = len(FEATURES), 5
CLOSENESS, OBSERVED = 0, PERSONAL

# The usual spacing behind a car, and the SD of its logarithm: round figures for motorway traffic.
CAR_LENGTH, REST_SPACING, USUAL_HEADWAY = 4.6, 9.0, 1.0  # m, m and s
REST_SPREAD, SPREAD_PER_SPEED, WIDEST_SPREAD = 0.28, 0.01, 0.5
FOLLOWING_GAP, FOLLOWING_HEADWAY = 20.0, 3.5  # m and s; a longer gap is hardly a chosen one
WEAVING = 0.3  # m/s sideways, at which a gap says half as much
PRIOR_TIME = 1.5  # s of usual following that every driver starts with
HALF_TIME = 10.0  # s, at which a share of time is a half
LIMIT = 3.0  # SDs
IMAGINED_PEERS = 15.0  # usual drivers among the peers, so that a few odd ones move nobody

_TIME, _FOLLOWING, _CLOSENESS, _SPEED, _WEAVING, OWN = range(6)
SIZE = OWN + COUNT


@njit(cache=True, error_model="numpy")
def observe(habits: Floats, sample: Floats, driver: Floats, usual: Floats) -> None:
    """Adds a second to the running sums and renews the driver's OWN features."""
    for k in range(OWN):
        habits[k] *= traits.RETAINED
    speed, weaving = abs(sample[SPEED]), (sample[LATERAL_SPEED] / WEAVING) ** 2
    habits[_TIME] += 1
    habits[_SPEED] += speed / math.exp(usual[traits.DESIRED_SPEED])
    habits[_WEAVING] += weaving / (1 + weaving)
    if sample[INVERSE_GAP] > 0:
        gap = 1 / sample[INVERSE_GAP]
        spread = min(REST_SPREAD + SPREAD_PER_SPEED * speed, WIDEST_SPREAD)
        closeness = math.log((REST_SPACING + USUAL_HEADWAY * speed) / (gap + CAR_LENGTH)) / spread
        distance = gap / (FOLLOWING_GAP + FOLLOWING_HEADWAY * speed)
        weight = sample[TRUST] / ((1 + weaving) * (1 + distance**6))
        habits[_FOLLOWING] += weight
        habits[_CLOSENESS] += weight * min(max(closeness, -LIMIT), LIMIT)
    habits[OWN + CLOSENESS] = habits[_CLOSENESS] / (habits[_FOLLOWING] + PRIOR_TIME)
    for k in range(PERSONAL - 1):
        deviation = (driver[traits.MEAN + k] - usual[k]) / traits.POPULATION_SD[k]
        habits[OWN + 1 + k] = min(max(deviation, -LIMIT), LIMIT)
    context = (
        habits[_TIME] / (habits[_TIME] + HALF_TIME),
        habits[_FOLLOWING] / (habits[_FOLLOWING] + HALF_TIME),
        driver[traits.MISFIT],
        min(habits[_SPEED] / habits[_TIME], 1.5),
        habits[_WEAVING] / habits[_TIME],
    )
    for k in range(COUNT - PERSONAL):
        habits[OWN + PERSONAL + k] = context[k]


@njit(cache=True)
def join_peers(peers: Floats, habits: Floats) -> None:
    """`peers` holds the sums of the personal features, then the number of drivers."""
    if habits[_TIME]:
        for k in range(PERSONAL):
            peers[k] += habits[OWN + k]
        peers[PERSONAL] += 1


@njit(cache=True, error_model="numpy")
def relate(features: Floats, habits: Floats, peers: Floats) -> None:
    for k in range(COUNT):
        features[k] = habits[OWN + k]
    for k in range(PERSONAL):
        features[k] -= (peers[k] - features[k]) / (peers[PERSONAL] - 1 + IMAGINED_PEERS)
