"""The lanes round the ego, with no map. A lane may be entered only if something vouches for it."""

import cmath
import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.sensors.objects import EGO_ID
from drivestyle_ros.planning.guard import FASTEST, HARD_BRAKING, R79_BRAKING, SIDE_ROOM, unseen_gap
from drivestyle_ros.planning.surroundings import LEAST_RANGE_BEHIND
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.neighbours import NOMINAL_LANE_WIDTH
from drivestyle_ros.traffic.road import LaneType, Road

LANE_WIDTHS = (2.5, 5.0)  # m between two lines that have one lane between them
SAME_LINE = 1.0  # m; nearer lines are one, such as a double line
STEADY = 0.15  # m by which a boundary must be off to be moved; each move bends the planned path
CENTRING = 5.0  # s over which lanes with no lines settle on where the traffic drives
SURE = 0.5  # m, SD of d at which a vehicle says little of where its lane is
MISLAID = 0.9  # m by which lanes with no lines can be off
PASSING = SIDE_ROOM + 0.2  # m that the guard leaves beside a car, with a tracker's usual noise
SHIELDS = 1.4  # m from a lane's centre, within which a follower keeps unseen cars away
AGREED = 0.35  # length of the traffic's mean vote, below which it scatters by more than MISLAID
HYSTERESIS = 0.5  # m past a line, by which the smoother has changed a vehicle's lane
CHANGING = 0.5  # m/s across the road
DRIFT_TIME, MERGING = 0.5, 0.25  # s over which a drift is measured, and m/s that may begin a merge
IN_LANE = 1.2  # m from a lane's centre
WITNESS_RANGE = 100.0  # m
DRIVING = 1.0  # m/s
DOUBTFUL = 0.75  # m, SD of d: two of them could take a car out of the guard's sight
LINES_LAST = SECOND // 2
WITNESS_LASTS, ONCOMING_LASTS, DOUBT_LASTS = 10 * SECOND, 60 * SECOND, SECOND // 2

NO_LANES = "no lane lines, and no lanes with ego_lane, are given, so no change is permitted"
LINES_LOST = "the ego's lane lines are not seen, so no change is permitted"
NO_DASHES = "no lane line is marked as dashed, so no change is permitted"


class Marking(NamedTuple):
    """A lane line in the road frame."""

    d: float  # beside the ego
    x: Floats  # m ahead of the ego, rising
    offsets: Floats  # d at each x
    dashed: bool


class Others(NamedTuple):
    ids: Ints
    ahead: Floats  # m along the road from the ego
    d: Floats
    spread: Floats  # m; half of its width and the ego's together
    speed: Floats
    doubt: Floats  # SD of d
    is_vehicle: Flags


class Lanes:
    def __init__(self, declared: Road | None, ego_lane: int, has_camera: bool = False) -> None:
        self._given = declared or Road()
        if ego_lane > self._given.lanes:
            raise InputError(f"ego_lane is {ego_lane}, but {self._given.lanes} lanes are given")
        self._declared = bool(ego_lane)
        half = NOMINAL_LANE_WIDTH / 2
        self._edges = self._given.edges if ego_lane else np.array([half, -half])
        self.first_d = self._given.centre(ego_lane) if ego_lane else 0.0
        self.road = Road()
        self.warning = ""
        self._watched, self._shift, self._votes, self._voters = 0.0, 0.0, 0j, 0.0  # of `_lay_under`
        self._lines: tuple[int, list[Marking]] | None = None  # the last that held the ego's lane
        self.has_camera, self._dashes_seen = has_camera, False
        self._traffic, self._oncoming = _Sightings(WITNESS_LASTS), _Sightings(ONCOMING_LASTS)
        self._doubted = _Sightings(DOUBT_LASTS)
        self._lately: dict[int, float] = {}  # each object's d, about DRIFT_TIME ago

    def update(
        self,
        stamp: int,
        elapsed: float,
        d: float,
        speed: float,
        markings: list[Marking],
        others: Others,
    ) -> Road:
        """`d` and `speed` are the ego's; `markings` run from left to right."""
        self.has_camera |= bool(markings)
        if lines := _carriageway(markings, d):
            self._lines = stamp, lines
        elif self._lines and stamp - self._lines[0] <= LINES_LAST:
            lines = self._lines[1]
        sure = others.doubt < DOUBTFUL
        near = others.is_vehicle & sure & (np.abs(others.ahead) < WITNESS_RANGE)
        driving = others.d[near & (others.speed > DRIVING)]
        if lines:
            self._lay_on(lines, d)
        elif not self.has_camera:
            moving = others.is_vehicle & (others.speed > DRIVING)
            self._lay_under(
                elapsed, np.append(d, others.d[moving]), np.append(0, others.doubt[moving])
            )
        self._keep_under(d)
        own, centres = _lane_at(self._edges, d), _centres(self._edges)

        self._traffic.add(stamp, driving)
        self._oncoming.add(stamp, others.d[sure & (others.speed < -5 * DRIVING)])
        matters = _matter(speed, others)
        doubted = _may_hide(centres, others)[:, matters].any(axis=1)
        if not self.has_camera:
            drift = self._drift(elapsed, [EGO_ID, *others.ids.tolist()], np.append(d, others.d))
            doubted |= _may_touch(centres, d, others, drift[1:])[:, matters].any(axis=1)
            doubted |= _may_be_unshielded(centres, speed, others)
            doubted |= _may_be_miscounted(self._edges, d, drift[0])
            doubted |= abs(self._votes) < AGREED * self._voters
        self._doubted.add(stamp, centres[doubted])
        types = (
            list(self._given.lane_types) if self._declared else [LaneType.DRIVING] * len(centres)
        )
        # The planner may still count the ego in the lane before, and this one as the next.
        astride = not self.has_camera and _to_line(self._edges, d) < HYSTERESIS
        for lane, centre in enumerate(centres.tolist()):
            # A camera that has lost its lines may have lost a solid one.
            if self.has_camera:
                vouched = _open(lines, centres[own], centre)
            else:
                vouched = self._traffic.has(centre)
            feared = self._oncoming.has(centre) or self._doubted.has(centre)
            if (
                (lane != own or astride)
                and types[lane] == LaneType.DRIVING
                and (feared or not vouched)
            ):
                types[lane] = LaneType.UNKNOWN
        self.warning = self._warning(lines)
        self.road = self._road(tuple(map(int, types)))
        return self.road

    def _lay_on(self, lines: list[Marking], d: float) -> None:
        seen = np.array([line.d for line in lines])
        if self._declared:
            centre = _centres(seen)[_lane_at(seen, d)]
            self._edges = (
                self._edges + centre - _centres(self._edges)[_lane_at(self._edges, centre)]
            )
        else:  # there is a lane beyond dashes, even if its other line is out of view
            left = [seen[0] + NOMINAL_LANE_WIDTH] * lines[0].dashed
            right = [seen[-1] - NOMINAL_LANE_WIDTH] * lines[-1].dashed
            self._edges = np.array([*left, *seen, *right])

    def _lay_under(self, elapsed: float, d: Floats, doubt: Floats) -> None:
        """Centres the lanes on the traffic. Places repeat a lane apart, so they add as angles."""
        turn = 2 * math.pi / -np.diff(self._edges).mean()
        centres = _centres(self._edges)
        off = d - centres[np.abs(d[:, None] - centres).argmin(axis=1)] + self._shift
        votes, kept = np.exp(1j * turn * off - (doubt / SURE) ** 2), math.exp(-elapsed / CENTRING)
        self._votes = self._votes * kept + votes.sum() * elapsed
        self._voters = self._voters * kept + np.abs(votes).sum() * elapsed
        self._watched += elapsed
        # The first votes are few, and must not carry the ego out of the lane that it began in.
        near = self._shift if self._watched > CENTRING else 0.0
        shift = near + cmath.phase(self._votes * cmath.rect(1, -turn * near)) / turn
        self._edges, self._shift = self._edges + shift - self._shift, shift

    def _drift(self, elapsed: float, ids: list[int], d: Floats) -> Floats:
        moved = d - [self._lately.get(*now) for now in zip(ids, d, strict=True)]
        lately = d - moved * math.exp(-elapsed / DRIFT_TIME)
        self._lately = dict(zip(ids, lately.tolist(), strict=True))
        return moved / DRIFT_TIME

    def _keep_under(self, d: float) -> None:
        """An ego beyond the edge is in a lane that was not known, or was miscounted."""
        width = -np.diff(self._edges).mean()
        beyond = max(d - self._edges[0], 0) + min(d - self._edges[-1], 0)
        self._edges = self._edges + width * math.copysign(math.ceil(abs(beyond) / width), beyond)

    def _road(self, types: tuple[int, ...]) -> Road:
        road = self.road
        steady = road.lanes == len(types) and np.abs(road.edges - self._edges).max() < STEADY
        boundaries = road.boundaries if steady else tuple(self._edges.tolist())
        if (boundaries, types) == (road.boundaries, road.lane_types):
            return road
        ends = self._given.lane_ends if self._declared else ()
        return replace(self._given, boundaries=boundaries, lane_types=types, lane_ends=ends)

    def _warning(self, lines: list[Marking]) -> str:
        if not self.has_camera:
            return "" if self._declared else NO_LANES
        if not lines:
            return LINES_LOST
        self._dashes_seen = self._dashes_seen or any(line.dashed for line in lines)
        return "" if self._dashes_seen else NO_DASHES


class _Sightings:
    """The places across the road at which something has been seen lately."""

    def __init__(self, lasts: int) -> None:
        self._lasts = lasts
        self._stamps: dict[float, int] = {}

    def add(self, stamp: int, d: Floats) -> None:
        self._stamps = {
            at: seen for at, seen in self._stamps.items() if stamp - seen <= self._lasts
        }
        self._stamps |= dict.fromkeys((np.round(d * 5) / 5).tolist(), stamp)

    def has(self, centre: float) -> bool:
        return any(abs(at - centre) <= IN_LANE for at in self._stamps)


def _centres(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


def _lane_at(edges: Floats, d: float) -> int:
    """Counted from 0. Off the road, it is the nearest."""
    return int((edges[1:-1] > d).sum())


def _to_line(edges: Floats, d: float) -> float:
    return float(np.abs(edges[1:-1] - d).min(initial=math.inf))


def _carriageway(markings: list[Marking], d: float) -> list[Marking]:
    """The lines that follow each other a lane apart, if the ego is between two of them."""
    runs: list[list[Marking]] = []
    for line in markings:
        apart = runs[-1][-1].d - line.d if runs else math.inf
        if apart < SAME_LINE:
            runs[-1][-1] = runs[-1][-1]._replace(dashed=runs[-1][-1].dashed and line.dashed)
        elif LANE_WIDTHS[0] <= apart <= LANE_WIDTHS[1]:
            runs[-1].append(line)
        else:
            runs.append([line])
    return next((run for run in runs if run[0].d > d >= run[-1].d), [])


def _open(lines: list[Marking], own: float, centre: float) -> bool:
    """Whether the lane at `centre` is seen, keeps its width, and only dashes lead to it."""
    crossed = all(line.dashed for line in lines if (line.d - own) * (line.d - centre) < 0)
    for left, right in pairwise(lines):
        if abs((left.d + right.d) / 2 - centre) < IN_LANE:
            x = np.minimum(left.x, right.x[-1])
            widths = np.interp(x, left.x, left.offsets) - np.interp(x, right.x, right.offsets)
            return crossed and bool(widths.min() >= LANE_WIDTHS[0])
    return False


def _matter(speed: float, others: Others) -> Flags:
    """Those that are near enough to stand against a change."""
    ahead, known = others.ahead > 0, np.abs(others.speed) < 2 * FASTEST
    theirs = np.where(known, others.speed, np.where(ahead, 0.0, FASTEST))
    rear, front = np.where(ahead, speed, theirs), np.where(ahead, theirs, speed)
    # More than the guard asks: the ego can stop behind a leader, and a follower can match speed.
    closing = np.maximum(rear - front, 0)
    stopping = 0.8 * abs(speed) + closing * (rear + np.abs(front)) / (2 * HARD_BRAKING)
    matching = 1.5 * np.abs(rear) + closing**2 / (2 * R79_BRAKING)
    reach = 10 + 1.5 * closing + np.where(ahead, stopping, matching)
    return np.abs(others.ahead) < reach


def _may_hide(centres: Floats, others: Others) -> Flags:
    """By lane and object, whether it could be there although the guard takes it to be elsewhere."""
    apart, doubt = np.abs(others.d - centres[:, None]), others.doubt
    return (doubt >= DOUBTFUL) & (apart > IN_LANE) & (apart < IN_LANE + 3 * doubt)


def _may_touch(centres: Floats, d: float, others: Others, drift: Floats) -> Flags:
    """By lane and object beyond it, whether it is in the way if the lane lies further out.

    The guard expects a drift to end at the next centre, which is as doubtful as the lane.
    """
    outwards = np.sign(centres[:, None] - d)
    beyond = (others.d - centres[:, None]) * outwards
    room = beyond - others.spread
    merging = (-drift * outwards > MERGING) & (beyond < NOMINAL_LANE_WIDTH + MISLAID)
    return (room > SIDE_ROOM) & ((room < PASSING + MISLAID) | merging)


def _may_be_unshielded(centres: Floats, speed: float, others: Others) -> Flags:
    """The lanes in which a slow ego would rely on a follower that may not be in them."""
    apart = np.abs(others.d[others.ahead < 0] - centres[:, None]).min(axis=1, initial=math.inf)
    slow = unseen_gap(speed) > LEAST_RANGE_BEHIND
    return slow & (np.abs(apart - SHIELDS) < MISLAID)


def _may_be_miscounted(edges: Floats, d: float, drift: float) -> Flags:
    """Near a line the ego may be in either lane, which leaves only a change that is under way."""
    near = _to_line(edges, d) < MISLAID
    to_centre = _centres(edges) - d
    making_for = (to_centre * drift > 0) & (np.abs(to_centre) < NOMINAL_LANE_WIDTH)
    return near & ~(making_for & (abs(drift) > CHANGING))
