"""What the network sees of a driver: causal, and relative to speed and to the traffic around."""

import math

from numba import njit

from drivestyle_ros.core.arrays import Floats, Record
from drivestyle_ros.style import habits, traits
from drivestyle_ros.style.population import POPULATION_SD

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
CLOSENESS, DESIRED_SPEED, _OBSERVED = 0, 2, PERSONAL

HALF_TIME = 10.0  # s, at which a share of time is a half
LONGEST = 0.7  # share of time; training windows reach no further
LIMIT = 3.0  # SDs
IMAGINED_PEERS = 15.0  # usual drivers among the peers, so that a few odd ones move nobody


@njit(cache=True, error_model="numpy")
def describe(own: Floats, sums: Record, driver: Record, usual: Floats) -> None:
    """The features of a driver alone, from the memories of `habits` and `traits`."""
    own[CLOSENESS] = habits.closeness(sums)
    for k in range(PERSONAL - 1):
        deviation = (driver.mean[k] - usual[k]) / POPULATION_SD[k]
        own[1 + k] = min(max(deviation, -LIMIT), LIMIT)
    time, following = sums.time, sums.following
    context = (
        min(time / (time + HALF_TIME), LONGEST),
        min(following / (following + HALF_TIME), LONGEST),
        driver.misfit,
        min(sums.speed / time / math.exp(usual[traits.DESIRED_SPEED]), 1.5),
        sums.weaving / time,
    )
    for k in range(COUNT - PERSONAL):
        own[PERSONAL + k] = context[k]


@njit(cache=True)
def join_peers(peers: Floats, own: Floats) -> None:
    """`peers` holds the sums of the personal features, then the number of drivers."""
    if own[_OBSERVED]:
        for k in range(PERSONAL):
            peers[k] += own[k]
        peers[PERSONAL] += 1


@njit(cache=True, error_model="numpy")
def relate(features: Floats, own: Floats, peers: Floats) -> None:
    for k in range(COUNT):
        features[k] = own[k]
    for k in range(PERSONAL):
        features[k] -= (peers[k] - own[k]) / (peers[PERSONAL] - 1 + IMAGINED_PEERS)
