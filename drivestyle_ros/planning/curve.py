"""The ego's way across the road: a minimum-jerk curve from its present lateral state."""

import math
from typing import NamedTuple

from numba import njit

CRAWL = 3.0  # m/s; below this, progress along the curve goes by distance and not by time
LANE_WIDTH = 3.6  # m that a change of the usual duration covers
SHORTEST = 1.0  # s


class Curve(NamedTuple):
    d: float
    rate: float  # this and the next are the first two derivatives of d by progress
    bend: float
    target: float
    duration: float  # s; 0 if there is only a state to start from


@njit(cache=True)
def across(curve: Curve, progress: float) -> tuple[float, float, float]:
    """d and its two derivatives."""
    time = curve.duration
    if progress >= time:
        return curve.target, 0.0, 0.0
    shift, rate, bend = curve.target - curve.d, curve.rate * time, curve.bend * time**2 / 2
    c3 = 10 * shift - 6 * rate - 3 * bend
    c4 = -15 * shift + 8 * rate + 3 * bend
    c5 = 6 * shift - 3 * rate - bend
    u = progress / time
    return (
        curve.d + u * (rate + u * (bend + u * (c3 + u * (c4 + u * c5)))),
        (rate + u * (2 * bend + u * (3 * c3 + u * (4 * c4 + u * 5 * c5)))) / time,
        (2 * bend + u * (6 * c3 + u * (12 * c4 + u * 20 * c5))) / time**2,
    )


@njit(cache=True)
def curve_to(start: Curve, target: float, change_duration: float, limit: float) -> Curve:
    """It is drawn out until its acceleration is within `limit`."""
    share = min(abs(target - start.d) / LANE_WIDTH, 1.0)
    duration = max(change_duration * math.sqrt(max(share, 0.25)), SHORTEST)
    limit = max(limit, abs(start.bend))
    for _ in range(30):
        curve, peak = Curve(start.d, start.rate, start.bend, target, duration), 0.0
        for u in range(1, 20):
            peak = max(peak, abs(across(curve, duration * u / 20)[2]))
        if peak <= 0.99 * limit:
            break
        duration *= 1.06
    return curve
