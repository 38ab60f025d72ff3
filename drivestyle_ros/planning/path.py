"""The published path. It goes on from the last one, as long as the ego stays near that.

Started afresh from each smoothed state, it would inherit the smoother's lag and never get across.
"""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Records
from drivestyle_ros.planning.bodies import STEP, TIMES
from drivestyle_ros.planning.curve import CRAWL, Curve, across, curve_to

NEAR_D, NEAR_S, NEAR_SPEED = 0.6, 0.5, 1.0  # m, m and m/s by which it may start off the ego
REJOINING = 2.0  # s over which an offset along the road fades

_S, _D, _SPEED, _ACCELERATION, _HEADING, _PROGRESS, _ROWS = range(7)  # of the points


class Path:
    def __init__(self) -> None:
        self._curve = Curve(np.nan, 0.0, 0.0, np.nan, 0.0)
        self._points = np.zeros((_ROWS, len(TIMES)))
        self._offsets = (0.0, 0.0, 0.0)

    def steer(
        self, scene: Records, elapsed: float, target: float, duration: float, limit: float
    ) -> Curve:
        """From the ego to `target`: the rest of the last curve if that leads there."""
        rest, self._offsets = _resume(self._curve, self._points, scene, elapsed)
        if abs(rest.target - target) < 0.01 and rest.duration > 0.5:
            return rest
        return curve_to(rest, target, duration, limit)

    def publish(self, curve: Curve, motion: Records) -> Floats:
        """Plan's arrays at TIMES, for a motion along a curve that starts as that of `steer` did."""
        s_offset, d_offset, speed_offset = self._offsets
        self._curve = Curve(curve.d + d_offset, *curve[1:])
        self._points = points = _continued(self._curve, motion, s_offset, speed_offset)
        return points[:_PROGRESS].copy()


@njit(cache=True)
def _resume(
    curve: Curve, points: Floats, scene: Records, elapsed: float
) -> tuple[Curve, tuple[float, float, float]]:
    """The last curve's rest, moved to the ego; and how far off the ego the last path now is."""
    ego, step = scene[0], min(int(elapsed / STEP), len(TIMES) - 2)
    before, after, time = points[:, step], points[:, step + 1], elapsed - TIMES[step]
    progress = before[_PROGRESS] + (after[_PROGRESS] - before[_PROGRESS]) * time / STEP
    speed = before[_SPEED] + (after[_SPEED] - before[_SPEED]) * time / STEP
    s = before[_S] + (before[_SPEED] + speed) / 2 * time
    d, rate, bend = across(curve, progress)
    if not abs(d - ego.d) <= NEAR_D:
        return Curve(ego.d, ego.certain_drift, 0.0, ego.d, 0.0), (0.0, 0.0, 0.0)
    s_offset = min(max(s - ego.s, -NEAR_S), NEAR_S)
    speed_offset = min(max(speed - ego.speed, -NEAR_SPEED), NEAR_SPEED)
    rest = Curve(ego.d, rate, bend, curve.target, curve.duration - progress)
    return rest, (s_offset, d - ego.d, speed_offset)


@njit(cache=True)
def _continued(curve: Curve, motion: Records, s_offset: float, speed_offset: float) -> Floats:
    points = np.empty((_ROWS, len(motion)))
    s, speed = motion[0].s + s_offset, max(motion[0].speed + speed_offset, 0.0)
    for k in range(len(motion)):
        state = motion[k]
        rejoining = (state.speed - speed + (state.s - s) / (4 * REJOINING)) / REJOINING
        d, rate, _ = across(curve, state.progress)
        acceleration, heading = state.acceleration + rejoining, np.arctan(rate / max(speed, CRAWL))
        for row, value in enumerate((s, d, speed, acceleration, heading, state.progress)):
            points[row, k] = value
        reached = max(speed + acceleration * STEP, 0.0)
        s, speed = s + (speed + reached) / 2 * STEP, reached
    return points
