"""How well each mode suits the road and the driver: the input of i-DSS."""

from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.traffic.road import RoadType

CRITERIA = ("road_type", "road_condition", "comfort", "economy", "reaction")
RATED = CRITERIA[2:]  # by the driver; the system rates the first two
LOWEST, HIGHEST = 1.0, 5.0

# Ratings of the aggressive, normal and defensive modes. Motorway, dry and wet are the paper's.
_ROAD_TYPE: dict[int, tuple[float, ...]] = {
    RoadType.UNKNOWN: (3, 4, 4),
    RoadType.MOTORWAY: (4, 4, 4),
    RoadType.RURAL: (3, 4, 4),
    RoadType.URBAN: (2, 4, 4.3),
}
CONDITIONS = {"dry": (5, 5, 5), "congested": (3, 4.5, 4.5), "wet": (2, 3, 4), "icy": (1, 1.5, 4)}
# As in the paper's scenarios, the condition's weight triples when it is poor.
_POOR_CONDITION = 3.0
# A row per mode: comfort, economy and reaction for a driver of whom nothing is known.
_UNRATED = np.array([[3.0, 3.0, 4.5], [4.0, 4.0, 4.0], [4.3, 4.3, 2.8]])
# A row per mode: how an aggressive, an ordinary and a conservative braker would like it.
_LIKING = np.array([[5.0, 3.0, 1.0], [3.0, 5.0, 3.0], [1.0, 3.0, 5.0]])


@dataclass(frozen=True, eq=False)
class Context:
    condition: str
    ratings: Floats  # a row per mode, a column per criterion
    weights: Floats  # they sum to 1

    def similarity(self, other: "Context") -> float:
        """From 0 to 1. No likeness elsewhere makes up for another road condition."""
        if self.condition != other.condition:
            return 0.0
        ratings = np.abs(self.ratings - other.ratings).max(0) @ self.weights / (HIGHEST - LOWEST)
        return max(0.0, float(1 - ratings - np.abs(self.weights - other.weights).sum() / 2))


def build_context(
    road_type: int,
    condition: str,
    weights: Floats,
    given: Floats,
    braking: tuple[float, float, float] | None,
    braking_weight: float,
) -> Context:
    """`given` holds the driver's own ratings, NaN where there is none."""
    assumed = _UNRATED
    if braking is not None:
        assumed = assumed + braking_weight * ((_LIKING @ braking)[:, None] - assumed)
    rated = np.where(np.isnan(given), assumed, given)
    ratings = np.column_stack([_ROAD_TYPE[road_type], CONDITIONS[condition], rated])
    weights = weights * [1, 1 if condition == "dry" else _POOR_CONDITION, 1, 1, 1]
    return Context(condition, ratings.clip(LOWEST, HIGHEST), weights / weights.sum())
