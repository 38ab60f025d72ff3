"""`left_permitted` and `right_permitted`: the guard's verdict on an ordinary change, made steady.

It rests on the ego's measured state alone, so no advice makes it laxer.
"""

import math

from numba import njit

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.curve import Curve, curve_to
from drivestyle_ros.planning.guard import (
    DOUBT,
    EDGING_ROOM,
    REFUSALS,
    SIDE_ROOM,
    range_needed,
    tightest_gap,
)
from drivestyle_ros.planning.motion import ORDINARY, drive
from drivestyle_ros.planning.verdict import CLEAR, Verdict
from drivestyle_ros.traffic.frames import SECOND

ORDINARY_CHANGE, ORDINARY_LATERAL_ACCELERATION = 4.0, 1.8  # s, m/s2
# A closed side opens only with more to spare than noise can take away again.
OPENING_DOUBT, OPENING_ROOM = DOUBT + 3.0, 0.3  # SDs, m
GOING_ON = 1.2  # of the range; an unseen car could make up for that by braking at 8 m/s2
CONFIRMATION = 3 * SECOND // 10
MAX_MARGIN = 100.0  # m


@njit(cache=True)
def ordinary_move(
    scene: Records, target: float, side_room: float, begun: bool, rules: Record, sds: float
) -> tuple[tuple[int, int, float, float, float], float]:
    """The tightest gap of a move to `target` that starts now, and the range that it needs."""
    ego = scene[0]
    start = Curve(ego.d, ego.possible_drift, 0.0, ego.d, 0.0)
    limit = min(ORDINARY_LATERAL_ACCELERATION, rules.cornering)
    curve = curve_to(start, target, ORDINARY_CHANGE, limit)
    motion, _ = drive(scene, curve, math.inf, 0.0, rules, ORDINARY)
    found = tightest_gap(scene, motion, target, side_room, begun, rules, sds)
    return found, range_needed(scene, motion, target)


def may_edge(scene: Records, edge: float, rules: Record) -> bool:
    (_, _, gap, required, _), _ = ordinary_move(scene, edge, EDGING_ROOM, False, rules, DOUBT)
    return gap >= required


def may_go_on(scene: Records, centre: float, rules: Record) -> bool:
    """Whether the gate has closed only for the leader that the ego steers round and brakes for."""
    (_, _, gap, required, _), needed = ordinary_move(scene, centre, SIDE_ROOM, True, rules, DOUBT)
    return gap >= required and needed <= GOING_ON * rules["range_behind"]


class Gate:
    """One side's."""

    def __init__(self) -> None:
        self._clear_since: int | None = None

    def shut(self, reason: str) -> Verdict:
        self._clear_since = None
        return Verdict(reason)

    def judge(self, stamp: int, scene: Records, centre: float, rules: Record) -> Verdict:
        is_open, range_behind = self._clear_since is not None, float(rules["range_behind"])
        (code, vehicle, gap, required, floor), needed = ordinary_move(
            scene, centre, SIDE_ROOM, False, rules, DOUBT if is_open else OPENING_DOUBT
        )
        if not is_open:
            required, floor, needed = required + OPENING_ROOM, floor + OPENING_ROOM, needed * 1.03
        if gap >= required and needed > range_behind:
            margin = range_behind - needed
            verdict = Verdict("unseen_road", gap=range_behind, required=needed, margin=margin)
        elif gap == math.inf:
            verdict = Verdict("", margin=MAX_MARGIN)
        else:
            margin, share = min(gap - required, MAX_MARGIN), 1 - floor / max(required, 1e-9)
            verdict = Verdict(REFUSALS[code], vehicle, gap, required, share, margin)
        if not verdict.clear:
            self._clear_since = None
            return verdict
        if self._clear_since is None:
            self._clear_since = stamp
        return verdict.because(CLEAR if stamp - self._clear_since >= CONFIRMATION else "confirming")
