"""What the planner and the driver model make of each lane change in a recording."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.pipeline import Pipeline, Step
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.prediction.driver import drivers, respond, travel
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic

# In whole seconds from the frame in which the changer's centre crosses the line.
SEEN_BEFORE, ASKED_BEFORE = 6, 4
LEADS = (3, 2, 1)  # before it, at which the advice is read
WATCHED_BEFORE, WATCHED_AFTER = 1, 3  # the follower
BRAKING_SPAN = 1.0  # s between the positions that give braking; recorded accelerations are noisy
LEAST_WATCHED = 2.5  # s


class Advice(NamedTuple):
    named_a_gap: bool
    named_the_gap_taken: bool
    gap_alongside_was_taken: bool
    permitted: bool


class Reaction(NamedTuple):
    """The new follower's."""

    real_braking: float  # m/s2, at its peak
    predicted_braking: float
    position_error: float  # m at the end, of the driver model
    constant_speed_error: float


class Change(NamedTuple):
    vehicle: int
    advice: dict[int, Advice]  # by those of LEADS at which the changer was in view
    ever_permitted: bool
    reaction: Reaction | None


class _Crossing(NamedTuple):
    stamp: int
    vehicle: int
    origin: int
    side: str
    gap: tuple[int, int]  # the ids of its new leader and follower


def human_changes(recording: Recording) -> list[Change]:
    """Changes into a driving lane. The replayed vehicles do not react to the advice."""
    pipeline, changes = Pipeline(), []
    recent: deque[Step] = deque()
    pending: deque[_Crossing] = deque()
    for tracks in replace(recording, ego_id=NO_VEHICLE).frames():
        while pending and tracks.stamp > pending[0].stamp + WATCHED_AFTER * SECOND:
            changes.append(_replayed(pending.popleft(), recent, recording))
        step = pipeline.step(tracks)
        if recent:
            pending.extend(_crossings(recent[-1].traffic, step.traffic))
        recent.append(step)
        while recent[0].traffic.stamp < tracks.stamp - (SEEN_BEFORE + WATCHED_AFTER) * SECOND:
            recent.popleft()
    return changes + [_replayed(crossing, recent, recording) for crossing in pending]


def _crossings(before: Traffic, now: Traffic) -> Iterator[_Crossing]:
    _, rows_before, rows = np.intersect1d(before.ids, now.ids, return_indices=True)
    for origin, row in zip(before.lane[rows_before].tolist(), rows.tolist(), strict=True):
        lane = now.lane.item(row)
        if origin and abs(lane - origin) == 1 and now.road.may_enter(lane):
            gap = _ids(now, now.leader[row], now.follower[row])
            side = "left" if lane < origin else "right"
            yield _Crossing(now.stamp, now.ids.item(row), origin, side, gap)


def _replayed(crossing: _Crossing, steps: deque[Step], recording: Recording) -> Change:
    planner, side = Planner(), crossing.side
    advice: dict[int, Advice] = {}
    asked = ever_permitted = False
    for step in steps:
        traffic = replace(step.traffic, ego_id=crossing.vehicle)
        row, before = traffic.ego_row, (crossing.stamp - traffic.stamp) / SECOND
        if before <= 0 or row == NO_VEHICLE or traffic.lane[row] != crossing.origin:
            asked = False
            continue
        if not asked:
            asked = before <= ASKED_BEFORE
            planner.request(LaneRequest(traffic.stamp, side if asked else "veto"))
        mode = driving_mode("normal", traffic.stamp)
        plan = planner.step(traffic, step.styles, step.tendencies, mode, step.predictions)
        permitted = getattr(plan.decision, f"{side}_permitted")
        ever_permitted |= permitted
        named = (plan.decision.gap_leader_id, plan.decision.gap_follower_id)
        ends = (getattr(traffic, f"{side}_{end}")[row] for end in ("leader", "follower"))
        alongside = _ids(traffic, *ends)
        chose = max(named) != NO_VEHICLE or named == alongside  # an empty lane has no ids
        if (lead := int(before)) in LEADS:  # the last frame before each lead stays
            taken = chose and _same_gap(named, crossing.gap)
            advice[lead] = Advice(chose, taken, _same_gap(alongside, crossing.gap), permitted)
    return Change(crossing.vehicle, advice, ever_permitted, _reaction(crossing, steps, recording))


def _same_gap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """One shared end is enough, since others come into view or change lane meanwhile."""
    return one[0] == other[0] or one[1] == other[1]


def _ids(traffic: Traffic, leader: int, follower: int) -> tuple[int, int]:
    ahead, behind = (
        NO_VEHICLE if r == NO_VEHICLE else traffic.ids.item(r) for r in (leader, follower)
    )
    return ahead, behind


def _reaction(crossing: _Crossing, steps: deque[Step], recording: Recording) -> Reaction | None:
    """The model follows the changer's real motion, with what it then believed of the follower."""
    watched: list[tuple[Step, int, int]] = []
    for step in steps:
        traffic = step.traffic
        pair = (crossing.vehicle, crossing.gap[1])
        rows = [row for id_ in pair for row in np.flatnonzero((traffic.ids == id_) & traffic.valid)]
        if traffic.stamp >= crossing.stamp - WATCHED_BEFORE * SECOND and len(rows) == 2:
            watched.append((step, int(rows[0]), int(rows[1])))
    times = np.array([(step.traffic.stamp - crossing.stamp) / SECOND for step, *_ in watched])
    if not watched or times[0] > 0 or times[-1] - times[0] < LEAST_WATCHED:
        return None
    first, _, row = watched[0]
    driver = drivers(first.predictions)[row]
    s, speed = [first.traffic.s[row]], first.traffic.speed[row]
    steady, acceleration = s[0] + speed * np.ptp(times), first.traffic.acceleration[row]
    for (step, front, rear), dt in zip(watched, np.diff(times), strict=False):
        now = step.traffic
        gap = now.s[front] - s[-1] - (now.length[front] + now.length[rear]) / 2
        lead_speed, lead_acceleration = now.speed[front], now.acceleration[front]
        acceleration = respond(driver, speed, acceleration, gap, lead_speed, lead_acceleration, dt)
        s.append(s[-1] + travel(speed, acceleration, dt))
        speed += acceleration * dt
    # As recorded, since the live smoother overshoots when braking begins.
    own = (recording.ids == crossing.gap[1]) & np.isfinite(recording.s)
    real = np.interp(times, (recording.stamps[own] - crossing.stamp) / SECOND, recording.s[own])
    peaks = _peak_braking(times, real), _peak_braking(times, np.array(s))
    return Reaction(*peaks, s[-1] - real[-1], steady - real[-1])


def _peak_braking(times: Floats, s: Floats) -> float:
    starts = times[times <= times[-1] - 2 * BRAKING_SPAN]
    first, middle, last = (np.interp(starts + k * BRAKING_SPAN, times, s) for k in range(3))
    return float((2 * middle - first - last).max(initial=0)) / BRAKING_SPAN**2
