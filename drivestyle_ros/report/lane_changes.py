"""lane_changes.csv: every vehicle's changes, each described once the seconds after it are known."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NewType

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.verdict import CLEAR
from drivestyle_ros.report.frames import Columns, HeldFrame
from drivestyle_ros.report.second_opinion import guard_says
from drivestyle_ros.report.vehicles import side_by_side, time_to_collision, tracked_time
from drivestyle_ros.style.result import STYLE_NAMES, Style
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Traffic

SIDEWAYS = 0.2  # m/s at which a change begins and ends
LONGEST_HALF = 8 * SECOND  # from the crossing to either
SETTLED = 1.0  # s; a younger track's lateral speed is still the filter's guess
GUARD_WATCHES = SECOND  # before it answers
# The follower is watched from before the crossing, since it reacts to the approach.
WATCHED_BEFORE, WATCHED_AFTER, LEAST_WATCHED = 1.0, 3.0, 2.5  # s
BRAKING_SPAN = 1.0  # s between the positions that give braking; accelerations are noisy
LONGEST_HOLE, FASTEST_SIDEWAYS = 3.0, 2.5  # s and m/s, of a change that is made out of sight
STANDSTILL = 0.1  # m/s

_HISTORY = LONGEST_HALF + GUARD_WATCHES
_KEPT = (
    *("stamp", "vehicle_id", "kind", "age", "valid", "lane", "s", "d", "speed", "lateral_speed"),
    *("length", "width", "style", "aggressiveness", "leader_id", "gap"),
)

Stamp = NewType("Stamp", int)
NEVER = Stamp(-1)


@dataclass(frozen=True, slots=True, kw_only=True)
class LaneChange:
    """docs/tables.md explains the fields."""

    time: Stamp
    vehicle_id: int
    side: str
    from_lane: int
    to_lane: int
    start_time: Stamp
    end_time: Stamp
    duration: float
    s: float
    speed: float
    leader_id: int
    leader_gap: float
    leader_time_gap: float
    leader_speed: float
    follower_id: int = NO_VEHICLE
    follower_gap: float = math.nan
    follower_time_gap: float = math.nan
    follower_speed: float = math.nan
    style: str
    aggressiveness: float
    leader_style: str
    leader_aggressiveness: float
    follower_style: str
    follower_aggressiveness: float
    follower_braking: float = math.nan
    follower_speed_change: float = math.nan
    follower_min_time_to_collision: float = math.nan
    guard_time: Stamp
    guard_permitted: bool
    guard_reason: str
    guard_vehicle_id: int
    guard_gap: float
    guard_required_gap: float


class LaneChanges:
    """Holds only the frames that a change yet to be described may need."""

    def __init__(self, parameters: PlannerParameters) -> None:
        self._parameters = parameters
        self._described: list[LaneChange] = []
        self._window: _Window | None = None
        self._until = -math.inf  # the stamp up to which changes are described

    def add(self, frames: Sequence[HeldFrame], rows: Columns) -> None:
        """Stamps rise within `frames`, but may have gone back since the last call."""
        if not frames:
            return
        if self._window and frames[0].stamp <= self._window.stamps[-1]:
            self._described, self._window, self._until = self.so_far(), None, -math.inf
        if self._window:
            until = self._window.stamps.item(-1) - LONGEST_HALF
            self._described += self._pending(until)
            self._until = until
            earlier, earlier_rows = self._window.since(until - _HISTORY)
            frames = [*earlier, *frames]
            rows = {name: np.concatenate((earlier_rows[name], rows[name])) for name in _KEPT}
        self._window = _Window(frames, {name: rows[name] for name in _KEPT})

    def so_far(self) -> list[LaneChange]:
        """The latest changes are described as if the recording ended here."""
        return [*self._described, *self._pending(math.inf)]

    def _pending(self, until: float) -> Iterator[LaneChange]:
        if window := self._window:
            for row in window.crossings:
                if self._until < window.rows["stamp"].item(row) <= until:
                    yield _described(window, row, self._parameters)


class _Window:
    """Frames with their rows, in which a vehicle's track can be looked up."""

    def __init__(self, frames: Sequence[HeldFrame], rows: Columns) -> None:
        self.frames, self.rows = frames, rows
        self.stamps = np.array([frame.stamp for frame in frames])
        self._order = np.argsort(rows["vehicle_id"], kind="stable")
        self._ids = rows["vehicle_id"][self._order]
        stamp, age = rows["stamp"][self._order], rows["age"][self._order]
        same_id = np.diff(self._ids) == 0
        continued = same_id & (tracked_time(np.diff(stamp), age[1:]) > 0)
        (holes,) = np.nonzero(same_id & ~continued)
        continued[holes] = _bridged(rows, self._order[holes], self._order[holes + 1])
        self._breaks = np.flatnonzero(np.concatenate(([True], ~continued, [True])))
        lane = rows["lane"][self._order]
        on_road = (lane[1:] > 0) & (lane[:-1] > 0)
        # Where a map's lane begins or ends, the numbers of the others may shift.
        redrawn = np.cumsum([0, *map(_redrawn, frames, frames[1:])])
        redrawn = np.repeat(redrawn, [frame.size for frame in frames])[self._order]
        maybe = (np.diff(lane) != 0) | (np.diff(redrawn) != 0)
        (steps,) = np.nonzero(continued & on_road & maybe)
        moves = zip(self._order[steps + 1].tolist(), self._order[steps].tolist(), strict=True)
        self.crossings = {  # for the first row in the new lane, how many lanes to the right
            row: lanes
            for row, before in sorted(moves)
            if rows["kind"][row] != Kind.OBSTACLE and (lanes := self._lanes_moved(before, row))
        }

    def since(self, stamp: int) -> tuple[Sequence[HeldFrame], Columns]:
        frame, row = int(self.stamps.searchsorted(stamp)), self._first_row(stamp)
        return self.frames[frame:], {name: column[row:] for name, column in self.rows.items()}

    def place(self, row: int) -> tuple[HeldFrame, int]:
        """Its frame, and its row within that."""
        stamp = self.rows["stamp"].item(row)
        return self.frames[self.stamps.searchsorted(stamp)], row - self._first_row(stamp)

    def row_of(self, vehicle: int, beside: int) -> int:
        """In the frame of the row `beside`."""
        frame, within = self.place(beside)
        first = beside - within
        return first + self.rows["vehicle_id"][first : first + frame.size].tolist().index(vehicle)

    def track(self, row: int) -> Ints:
        """The rows of the unbroken track that it belongs to, as far as a change reaches."""
        id_, stamps = self.rows["vehicle_id"][row], self.rows["stamp"]
        first, end = self._ids.searchsorted(id_), self._ids.searchsorted(id_, "right")
        after = self._breaks.searchsorted(first + self._order[first:end].searchsorted(row), "right")
        track = self._order[self._breaks[after - 1] : self._breaks[after]]
        since = stamps[track] - stamps[row]
        return track[(since >= -_HISTORY) & (since <= LONGEST_HALF)]

    def _first_row(self, stamp: int) -> int:
        return int(self.rows["stamp"].searchsorted(stamp))

    def _lanes_moved(self, before: int, row: int) -> int:
        old, new = (self.place(k)[0].road for k in (before, row))
        origin = new.renumbered(old).item(self.rows["lane"][before])
        return int(origin and self.rows["lane"].item(row) - origin)


def _bridged(rows: Columns, before: Ints, after: Ints) -> Flags:
    """Whether a track that began again after a hole is where the same vehicle could be."""
    seconds = (rows["stamp"][after] - rows["stamp"][before]) / SECOND
    missed = rows["s"][after] - rows["s"][before] - rows["speed"][before] * seconds
    across = rows["d"][after] - rows["d"][before]
    near = (abs(missed) < (1 + seconds) ** 2) & (abs(across) < FASTEST_SIDEWAYS * seconds)
    return near & (seconds <= LONGEST_HOLE)


def _redrawn(before: HeldFrame, after: HeldFrame) -> bool:
    return before.road.boundaries != after.road.boundaries


def _described(window: _Window, row: int, parameters: PlannerParameters) -> LaneChange:
    rows, moved = window.rows, window.crossings[row]
    frame, own = window.place(row)
    traffic = frame.alone().traffic
    track, stamps = window.track(row), rows["stamp"]
    start, end, asked = _timing(window, track, row)
    watched = track[(track <= asked) & (stamps[track] >= stamps[asked] - GUARD_WATCHES)]
    lane, speed = traffic.lane.item(own), traffic.speed.item(own)
    seen = [(frame.alone(), within) for frame, within in map(window.place, watched)]
    verdict = guard_says(seen, traffic.road.centre(lane), parameters)

    leader_id, behind = rows["leader_id"].item(row), traffic.follower.item(own)
    if behind != NO_VEHICLE and _follows_another(traffic, behind, own):
        behind = NO_VEHICLE
    leader = None if leader_id == NO_VEHICLE else window.row_of(leader_id, row)
    follower = None if behind == NO_VEHICLE else row - own + behind
    # Before the follower is watched, so that its reaction cannot colour its style.
    beforehand = min(stamps.item(asked), traffic.stamp - round(WATCHED_BEFORE * SECOND))
    values: dict[str, Any] = {} if follower is None else _follower(window, track, row, follower)
    for role, whose in (("", row), ("leader_", leader), ("follower_", follower)):
        values[f"{role}style"], values[f"{role}aggressiveness"] = _style(window, whose, beforehand)
    return LaneChange(
        time=Stamp(traffic.stamp),
        vehicle_id=traffic.ids.item(own),
        side="right" if moved > 0 else "left",
        from_lane=rows["lane"].item(track[track.searchsorted(row) - 1]),
        to_lane=lane,
        start_time=start,
        end_time=end,
        duration=math.nan if NEVER in (start, end) else (end - start) / SECOND,
        s=traffic.s.item(own),
        speed=speed,
        leader_id=leader_id,
        leader_gap=rows["gap"].item(row),
        leader_time_gap=_time_gap(rows["gap"].item(row), speed),
        leader_speed=traffic.lead_speed.item(own),
        guard_time=stamps.item(asked),
        guard_permitted=verdict.reason == CLEAR,
        guard_reason=verdict.reason,
        guard_vehicle_id=verdict.vehicle_id,
        guard_gap=verdict.gap,
        guard_required_gap=verdict.required,
        **values,
    )


def _follows_another(traffic: Traffic, rear: int, front: int) -> bool:
    """Whether the source gives a spacing to a vehicle between the two, which has no track."""
    noses = traffic.s + traffic.length / 2
    return bool(traffic.spacing[rear] < noses[front] - noses[rear] - 1e-3)


def _timing(window: _Window, track: Ints, row: int) -> tuple[Stamp, Stamp, int]:
    """When the sideways motion began and ended, and the row at which the guard is asked."""
    rows, stamps = window.rows, window.rows["stamp"]
    others = window.crossings.keys() & track.tolist()
    since = max((k for k in others if k < row), default=0)
    until = min((k for k in others if k > row), default=len(stamps))
    last_before = track[track.searchsorted(row) - 1]
    near = track[(track >= since) & (track < until) & (stamps[track] >= stamps[row] - LONGEST_HALF)]
    near = near[rows["age"][near] >= SETTLED]
    still = near[rows["lateral_speed"][near] * -np.sign(window.crossings[row]) < SIDEWAYS]
    if row in still or row not in near:  # as where the data has only lanes
        return NEVER, NEVER, last_before
    before, after = still[still < row], still[still > row]
    return (
        stamps.item(before[-1]) if len(before) else NEVER,
        stamps.item(after[0]) if len(after) else NEVER,
        before[-1] if len(before) else min(near[0], last_before),
    )


def _style(window: _Window, row: int | None, stamp: int) -> tuple[str, float]:
    if row is None:
        return "", math.nan
    track, rows = window.track(row), window.rows
    earlier = track[rows["stamp"][track] <= stamp]
    if not len(earlier) or not 0 < (style := rows["style"][earlier[-1]]) < len(STYLE_NAMES):
        return STYLE_NAMES[Style.UNKNOWN], math.nan
    return STYLE_NAMES[style], rows["aggressiveness"].item(earlier[-1])


def _follower(window: _Window, changer: Ints, row: int, follower: int) -> dict[str, Any]:
    rows, stamps = window.rows, window.rows["stamp"]
    s, speed, length = rows["s"], rows["speed"], rows["length"]

    def gap(front: Any, rear: Any) -> Any:
        return s[front] - s[rear] - (length[front] + length[rear]) / 2

    values = {
        "follower_id": rows["vehicle_id"].item(follower),
        "follower_gap": gap(row, follower),
        "follower_time_gap": _time_gap(gap(row, follower), speed[follower]),
        "follower_speed": speed[follower],
    }
    own = window.track(follower)
    times = (stamps[own] - stamps[row]) / SECOND
    watched = (times >= -WATCHED_BEFORE) & (times <= WATCHED_AFTER) & (rows["valid"][own] > 0)
    own, times = own[watched], times[watched]
    if len(own) and times[-1] - times[0] >= LEAST_WATCHED:
        values["follower_braking"] = peak_braking(times, s[own])
        values["follower_speed_change"] = speed[own[-1]] - speed[own[0]]
    _, front, rear = np.intersect1d(stamps[changer], stamps[own], return_indices=True)
    front, rear = changer[front], own[rear]
    ttc = time_to_collision(gap(front, rear), speed[rear] - speed[front])
    in_line = (front >= row) & (rows["lane"][front] == rows["lane"][rear])
    in_line &= ~side_by_side(rows, front, rear)
    values["follower_min_time_to_collision"] = np.fmin.reduce(ttc[in_line], initial=np.nan)
    return values


def peak_braking(times: Floats, s: Floats) -> float:
    """The largest fall of the mean speed from one `BRAKING_SPAN` to the next, in m/s2."""
    starts = times[times <= times[-1] - 2 * BRAKING_SPAN]
    first, middle, last = (np.interp(starts + k * BRAKING_SPAN, times, s) for k in range(3))
    return float((2 * middle - first - last).max(initial=0)) / BRAKING_SPAN**2


def _time_gap(gap: float, speed: float) -> float:
    return gap / speed if speed > STANDSTILL else math.nan
