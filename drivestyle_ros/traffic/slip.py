"""Notices tracks whose positions do not advance as their speeds say.

No filter can mend that: each track begins again whenever it has slipped far enough, and looks
sound in between.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.traffic.frames import SECOND, Tracks

RELATIVE_POSITIONS = (
    "the ego's s stands still although it has speed, so nothing is permitted: positions seem to be "
    "relative to the ego; add the distance driven to s, or use the adapter"
)
RELATIVE_MOTION = (
    "most tracks' s do not advance as their speeds say, so nothing is permitted: positions or "
    "speeds seem to be relative to the ego; with the adapter, check object_velocity"
)
INTERVAL = (SECOND * 9 // 100, 3 * SECOND)  # between two frames that are compared
HELD_FOR = 2 * SECOND
SAMPLE = 15  # vehicles that stand for the traffic
SHARE = 0.3  # of the distance driven; speeds are not this wrong by chance
ALIKE = 3.0  # times the slips before it
SLOW = 0.2  # s; so slow a source could be permitted a change before a second slip is seen
STUCK = 0.21  # s; real trackers repeat a position for two frames
CLEARLY = 7.0  # SDs of a measured position
PINNED = 0.1  # m that an ego whose s has never changed at all may claim to have driven


@dataclass(slots=True)
class _Run:
    """Like slips in a row. Noise does not add up so, and a jump is only one."""

    count: int = 0
    distance: float = 0.0

    def exceeds(self, slip: float, limit: float, least_count: int) -> bool:
        if not (self.distance and 1 / ALIKE < slip * self.count / self.distance < ALIKE):
            self.count, self.distance = 0, 0.0
        self.count, self.distance = self.count + 1, self.distance + slip
        return self.count >= least_count and abs(self.distance) > limit


class SlipCheck:
    def __init__(self, position_noise: float) -> None:
        self._limit = CLEARLY * position_noise
        self._begin(None)

    def warning(self, tracks: Tracks) -> str:
        """What is wrong with these tracks, if anything is."""
        if self._before is None or not 0 < tracks.stamp - self._stamp <= INTERVAL[1]:
            self._begin(tracks)
        elif tracks.stamp - self._stamp >= INTERVAL[0]:
            self._compare(tracks, self._before)
        return self._cause if tracks.stamp < self._until else ""

    def _begin(self, tracks: Tracks | None) -> None:
        self._ego, self._traffic = _Run(), _Run()
        self._ego_moved = self._compared = False
        self._cause, self._until, self._stamp = "", 0, tracks.stamp if tracks else 0
        self._before = _motion(tracks) if tracks else None

    def _compare(self, tracks: Tracks, before: tuple[Ints, Floats, Floats]) -> None:
        now, elapsed = _motion(tracks), (tracks.stamp - self._stamp) / SECOND
        self._before, self._stamp = now, tracks.stamp
        moved, ego_slip, slip, limit = _slips(*before, *now, tracks.ego_id, elapsed, self._limit)
        least = 1 if elapsed > SLOW and not self._compared else 2
        self._ego_moved, self._compared = self._ego_moved or moved, True
        ego_limit = self._limit if self._ego_moved else PINNED
        pinned = self._ego.exceeds(ego_slip, ego_limit, max(least, math.ceil(STUCK / elapsed)))
        slipping = self._traffic.exceeds(slip, limit, least)
        if pinned or slipping:
            self._cause = RELATIVE_POSITIONS if ego_slip else RELATIVE_MOTION
            self._until = tracks.stamp + HELD_FOR


def _motion(tracks: Tracks) -> tuple[Ints, Floats, Floats]:
    """Copies, since a caller may fill the same arrays again."""
    return tracks.ids.copy(), tracks.s.copy(), tracks.speed.copy()


@njit(cache=True)
def _slips(
    old_ids: Ints,
    old_s: Floats,
    old_speed: Floats,
    ids: Ints,
    s: Floats,
    speed: Floats,
    ego_id: int,
    elapsed: float,
    limit: float,
) -> tuple[bool, float, float, float]:
    """Whether the ego's s changed, and how far it should have if not.

    Then the slip that most others show, and `limit` widened for how few and how unlike they are.
    """
    ego_moved, ego_slip, count = False, 0.0, 0
    slips, forward, back = np.empty(SAMPLE), 0, 0
    stride = len(ids) // SAMPLE + 1
    for i in range(len(ids)):
        if i % stride and ids[i] != ego_id:
            continue
        for j in range(len(old_ids)):
            if old_ids[j] != ids[i]:
                continue
            moved, claimed = s[i] - old_s[j], (speed[i] + old_speed[j]) / 2 * elapsed
            slip = claimed - moved
            measured = math.isfinite(slip) and speed[i] != 0  # 0 may be a field left unfilled
            if ids[i] == ego_id:
                ego_moved = abs(moved) > 1e-6
                ego_slip = claimed if measured and not ego_moved else 0.0
            elif measured:
                slips[count], count = slip, count + 1
                if abs(slip) > SHARE * max(abs(moved), abs(claimed)):
                    forward, back = forward + (slip > 0), back + (slip < 0)
            break
    if 2 * max(forward, back) <= count:
        return ego_moved, ego_slip, 0.0, limit
    ordered = np.sort(slips[:count])
    spread = ordered[count - 1 - count // 4] - ordered[count // 4]
    median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
    return ego_moved, ego_slip, median, limit * max(3 / math.sqrt(count), 1) + spread
