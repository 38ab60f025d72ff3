"""Notices tracks whose positions do not advance as their speeds say.

No filter can mend that: each track begins again whenever it has slipped far enough, and looks
sound in between.
"""

import math
from dataclasses import dataclass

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
CLEARLY = 7.0  # SDs of a measured position
PINNED = 0.1  # m that an ego whose s has never changed at all may claim to have driven


@dataclass(slots=True)
class _Run:
    """Slips in a row and in one direction. Noise does not add up so, and a jump is only one."""

    count: int = 0
    distance: float = 0.0

    def exceeds(self, slip: float, limit: float) -> bool:
        if not slip * self.distance > 0:
            self.count, self.distance = 0, 0.0
        self.count, self.distance = self.count + 1, self.distance + slip
        return self.count > 1 and abs(self.distance) > limit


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
        self._ego, self._traffic, self._ego_moved = _Run(), _Run(), False
        self._cause, self._until, self._stamp = "", 0, tracks.stamp if tracks else 0
        self._before = _motion(tracks) if tracks else None

    def _compare(self, tracks: Tracks, before: tuple[Ints, Floats, Floats]) -> None:
        now, elapsed = _motion(tracks), (tracks.stamp - self._stamp) / SECOND
        self._before, self._stamp = now, tracks.stamp
        moved, ego_slip, slip, count = _slips(*before, *now, tracks.ego_id, elapsed)
        self._ego_moved |= moved
        pinned = self._ego.exceeds(ego_slip, self._limit if self._ego_moved else PINNED)
        slipping = self._traffic.exceeds(slip, self._limit * max(3 / math.sqrt(count or 1), 1))
        if pinned or slipping:
            self._cause = RELATIVE_POSITIONS if pinned else RELATIVE_MOTION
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
) -> tuple[bool, float, float, int]:
    """Whether the ego's s changed, and how far it should have if not.

    Then the slip that most others show, and of how many.
    """
    ego_moved, ego_slip, count = False, 0.0, 0
    forward = back = 0
    total_forward = total_back = 0.0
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
                count += 1
                if slip > SHARE * max(abs(moved), abs(claimed)):
                    forward, total_forward = forward + 1, total_forward + slip
                elif -slip > SHARE * max(abs(moved), abs(claimed)):
                    back, total_back = back + 1, total_back + slip
            break
    most, total = (forward, total_forward) if forward > back else (back, total_back)
    return ego_moved, ego_slip, total / most if 2 * most > count else 0.0, count
