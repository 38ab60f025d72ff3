"""The smoothing stage: measured tracks in, causal states and neighbours out."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Floats, Ints, Record, Records, record
from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic import doubt, kalman
from drivestyle_ros.traffic.batch import Batch, batch_of
from drivestyle_ros.traffic.frames import MAX_VEHICLES, SECOND, TRACK_COLUMNS, Kind, Tracks, Traffic
from drivestyle_ros.traffic.kalman import POSITION, SPEED
from drivestyle_ros.traffic.memory import TrackMemory
from drivestyle_ros.traffic.neighbours import find_neighbours, lane_at
from drivestyle_ros.traffic.parameters import SmoothingParameters
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import CAR_LENGTH, USUAL_SIZE
from drivestyle_ros.traffic.slip import SlipCheck

LATE_LIMIT = SECOND  # a stamp further back than this is a seek or a loop, not a late frame
NOISE_PERIOD = 0.1  # s; noise is scaled to the frame rate so that every rate has the same lag
HOLE_FRAMES, LONGEST_HOLE = 2.5, 3.0  # frames and s; a slow source may miss one frame
SETTLING, LATERAL_SETTLING = 0.7, 1.7  # s over which an acceleration follows its speed
MAX_POSITION = 1e8  # m
MAX_SPEED = 150.0  # m/s
SAME_LEADER = 3.0  # m; a reported spacing this close to a visible vehicle's is that vehicle
STANDSTILL = 0.1  # m/s
KNOWN_SPEED_SD = 2.0  # m/s
CLEARLY_MOVED = 7.0  # SDs of a measured position

_TRACK = record(
    along=kalman.AXIS,
    across=kalman.AXIS,
    along_doubt=doubt.DOUBT,
    across_doubt=doubt.DOUBT,
    unseen_leader=kalman.AXIS,  # its spacing
    length=float,  # the last that was given, or 0
    width=float,
    age=float,
    coasted=float,  # s since the last usable position
    stood_at=float,  # s at which the reported speed became 0
    stood_for=float,
    lane=np.int64,
    started=bool,
    leader_started=bool,
    stands=bool,
    speed_unfilled=bool,
)
_SETTINGS = record(**dict.fromkeys(SmoothingParameters.definitions(), float))


class Setting(NamedTuple):
    road: Road
    ego_id: int
    lap: int  # how often time has gone back
    hole: float  # s that a track may go unseen
    warning: str


class Smoother:
    def __init__(self, parameters: SmoothingParameters | None = None) -> None:
        given = parameters or SmoothingParameters()
        self._max_hole = given.max_hole
        self._settings = np.array([tuple(vars(given).values())], _SETTINGS)
        self._memory = TrackMemory(_TRACK, keep=given.max_hole)
        self._stamp: int | None = None
        self._laps = 0
        self._slip = SlipCheck(given.position_noise)
        self.warning = ""  # why no state of the last frame is valid, if that is so
        self._road = Road()
        self._periods: deque[int] = deque(maxlen=5)

    def step(self, tracks: Tracks) -> Traffic:
        """Raises InputError for a frame that cannot be used, and is then unchanged."""
        return self.smooth(tracks, batch_of([tracks]), self.admit(tracks))

    def admit(self, tracks: Tracks) -> Setting:
        """The first half of `step`. Frames in a row that get equal settings may form a batch."""
        self._check(tracks)
        self._laps += self._stamp is not None and tracks.stamp < self._stamp
        hole, self._stamp = self._allowed_hole(tracks.stamp), tracks.stamp
        self.warning = self._slip.warning(tracks)
        return Setting(tracks.road, tracks.ego_id, self._laps, hole, self.warning)

    def smooth(self, tracks: Tracks, batch: Batch, setting: Setting) -> Traffic:
        if setting.hole != self._memory.keep:
            self._settings["max_hole"] = self._memory.keep = setting.hole
        if tracks.road.boundaries != self._road.boundaries:
            lanes = self._memory.state["lane"]
            lanes[:], self._road = tracks.road.renumbered(self._road)[lanes], tracks.road
        rows, elapsed = self._memory.visit(batch, tracks.ids)
        kind, (sized, valid), numbers, places = _smooth(
            self._memory.state,
            batch,
            rows,
            elapsed,
            tracks.kind,
            tracks.s,
            tracks.d,
            tracks.speed,
            tracks.length,
            tracks.width,
            tracks.spacing,
            tracks.road.edges,
            self._settings,
        )
        if setting.warning:
            valid[:] = False
        (length, width, *state), (lane, *near) = numbers, places
        body = (tracks.ids, kind, length, width, sized)
        columns: tuple[Any, ...] = (*body, *state[:-4], valid, lane, *state[-4:], *near)
        return Traffic(tracks.stamp, tracks.ego_id, tracks.road, *columns)

    def _allowed_hole(self, stamp: int) -> float:
        """The median period tells a slow source from a fast one that paused."""
        if self._stamp is None or stamp < self._stamp:
            self._periods.clear()
            return self._max_hole
        self._periods.append(stamp - self._stamp)
        period = sorted(self._periods)[(len(self._periods) - 1) // 2] / SECOND
        return max(self._max_hole, min(HOLE_FRAMES * period, LONGEST_HOLE))

    def _check(self, tracks: Tracks) -> None:
        count = len(tracks.ids)
        if count > MAX_VEHICLES:
            raise InputError(f"{count} vehicles in one frame, the limit is {MAX_VEHICLES}")
        for name in TRACK_COLUMNS:
            if len(getattr(tracks, name)) != count:
                raise InputError(f"{count} ids but {len(getattr(tracks, name))} values of {name}")
        if self._stamp is not None and 0 <= self._stamp - tracks.stamp < LATE_LIMIT:
            raise InputError("the stamp is late or repeated")


@njit(cache=True, nogil=True)
def _smooth(
    memory: Records,
    batch: Batch,
    rows: Ints,
    elapsed: Floats,
    given_kind: Codes,
    given_s: Floats,
    given_d: Floats,
    given_speed: Floats,
    given_length: Floats,
    given_width: Floats,
    given_spacing: Floats,
    edges: Floats,
    parameters: Records,
) -> tuple[Any, ...]:
    """Traffic's columns from `kind` on, in blocks, since each array costs time to hand over."""
    settings, count = parameters[0], len(rows)
    kind, flags = np.zeros(count, dtype=np.uint8), np.zeros((2, count), np.bool_)
    numbers, places = np.zeros((17, count)), np.zeros((7, count), dtype=np.int64)
    length, width, s, d, speed, acceleration, lateral_speed, lateral_acceleration = numbers[:8]
    s_sd, d_sd, speed_sd, lateral_speed_sd, age = numbers[8:-4]
    (sized, valid), ahead, lane = flags, numbers[-4:], places[0]
    for _, first, end, _ in batch:
        for i in range(first, end):
            track = memory[rows[i]]
            valid[i] = _filter(track, elapsed[i], given_s[i], given_d[i], given_speed[i], settings)
            kind[i] = given_kind[i] if given_kind[i] < len(USUAL_SIZE) else Kind.UNKNOWN.value
            length[i], width[i], sized[i] = _size(track, kind[i], given_length[i], given_width[i])
            if not track.started:
                s[i] = d[i] = np.nan
                s_sd[i] = d_sd[i] = speed_sd[i] = lateral_speed_sd[i] = np.inf
                continue
            along, across, coasting = track.along, track.across, track.coasted > 0
            s[i], speed[i], acceleration[i] = along.mean
            d[i], lateral_speed[i], lateral_acceleration[i] = across.mean
            s_sd[i], speed_sd[i] = doubt.deviations(track.along_doubt, along, coasting)
            d_sd[i], lateral_speed_sd[i] = doubt.deviations(track.across_doubt, across, coasting)
            age[i] = track.age
            lane[i] = track.lane = lane_at(edges, d[i], track.lane, settings.lane_hysteresis)
        near = find_neighbours(s[first:end], d[first:end], lane[first:end])
        for i in range(first, end):
            for k, side in enumerate((1, 1, 0, 0, 2, 2)):
                places[1 + k, i] = near[side, k % 2, i - first]
            j = first + places[1, i]
            seen = (s[j] - s[i], length[j], speed[j]) if j >= first else (np.inf, 0.0, np.nan)
            own = (length[i], speed[i], given_spacing[i])
            for k, value in enumerate(_ahead(memory[rows[i]], elapsed[i], own, seen, settings)):
                ahead[k, i] = value
    return kind, flags, numbers, places


@njit(cache=True)
def _size(track: Record, kind: int, length: float, width: float) -> tuple[float, float, bool]:
    if 0 < length < MAX_POSITION:
        track.length = length
    if 0 < width < MAX_POSITION:
        track.width = width
    return (
        track.length or USUAL_SIZE[kind, 0],
        track.width or USUAL_SIZE[kind, 1],
        track.length > 0 and track.width > 0,
    )


@njit(cache=True)
def _filter(track: Record, dt: float, s: float, d: float, speed: float, settings: Record) -> bool:
    """Advances one vehicle's filters, and says whether the state rests on good data."""
    along, across = track.along, track.across
    located = abs(s) < MAX_POSITION and abs(d) < MAX_POSITION
    speed = _credible_speed(track, dt, s, speed, settings) if located else speed
    if track.started:
        speed_was_known = along.covariance[SPEED, SPEED] < KNOWN_SPEED_SD**2
        kalman.predict(along, dt, settings.jerk_density, SETTLING)
        kalman.predict(across, dt, settings.lateral_jerk_density, LATERAL_SETTLING)
        track.age += dt
        track.coasted += dt
        if track.coasted > settings.max_hole:
            _forget_motion(track)
        elif located and _stepped_a_lane(track, s, d, speed):
            across.mean[POSITION] = d
            _correct(track, dt, s, d, speed, speed_was_known, settings)
        elif located and _jumped(track, s, d, settings.max_jump):
            _forget_motion(track)
            track.length = track.width = 0  # it is another vehicle
        elif located:
            _correct(track, dt, s, d, speed, speed_was_known, settings)
    if located and not track.started:
        _start(track, s, d, speed, settings)
    return located and along.covariance[SPEED, SPEED] < KNOWN_SPEED_SD**2


@njit(cache=True)
def _stepped_a_lane(track: Record, s: float, d: float, speed: float) -> bool:
    """A source that gives only lanes holds d exactly still, and then moves it by a whole lane."""
    still = abs(track.across.mean[SPEED]) < 1e-9
    next_lane = 2 < abs(d - track.across.mean[POSITION]) < 5
    along = track.along.mean
    same = abs(s - along[POSITION]) < 1 and not abs(speed - along[SPEED]) > KNOWN_SPEED_SD
    return bool(still and next_lane and same)


@njit(cache=True)
def _jumped(track: Record, s: float, d: float, max_jump: float) -> bool:
    reach = max_jump + 3 * np.sqrt(track.along.covariance[POSITION, POSITION])
    return bool(
        abs(s - track.along.mean[POSITION]) > reach
        or abs(d - track.across.mean[POSITION]) > max_jump / 3
    )


@njit(cache=True)
def _forget_motion(track: Record) -> None:
    track.started = track.leader_started = track.stands = track.speed_unfilled = False
    track.age = track.coasted = track.lane = 0


@njit(cache=True)
def _start(track: Record, s: float, d: float, speed: float, settings: Record) -> None:
    kalman.start(track.along, s, settings.position_noise**2, MAX_SPEED, 0.7)
    kalman.start(track.across, d, settings.lateral_noise**2, 0.4, 0.2)
    if abs(speed) < MAX_SPEED:
        kalman.correct(track.along, SPEED, speed, settings.speed_noise**2)
    doubt.start(track.along_doubt)
    doubt.start(track.across_doubt)
    track.started = True


@njit(cache=True)
def _correct(
    track: Record,
    dt: float,
    s: float,
    d: float,
    speed: float,
    speed_was_known: bool,
    settings: Record,
) -> None:
    along, across, scale = track.along, track.across, NOISE_PERIOD / dt
    track.coasted = 0
    predicted = along.mean[POSITION], along.mean[SPEED]
    surprise = kalman.correct(along, POSITION, s, settings.position_noise**2 * scale)
    speed_surprise = 0.0
    if abs(speed) < MAX_SPEED:
        speed_surprise = kalman.correct(along, SPEED, speed, settings.speed_noise**2 * scale)
    if speed_was_known:  # or else the correction is no sign of noise
        doubt.observe(track.along_doubt, along, dt, predicted, (surprise, speed_surprise))
    predicted = across.mean[POSITION], across.mean[SPEED]
    surprise = kalman.correct(across, POSITION, d, settings.lateral_noise**2 * scale)
    doubt.observe(track.across_doubt, across, dt, predicted, (surprise, 0.0))


@njit(cache=True)
def _credible_speed(track: Record, dt: float, s: float, speed: float, settings: Record) -> float:
    """A message's fields start at 0. A track that moves at a speed of 0 begins again without it."""
    if speed != 0:
        track.stands = track.speed_unfilled = False
    elif track.speed_unfilled:
        return np.nan
    elif not track.stands:
        track.stands, track.stood_at, track.stood_for = True, s, 0
    else:
        track.stood_for += dt
        moved = s - track.stood_at
        if abs(moved) > CLEARLY_MOVED * settings.position_noise:
            speed = moved / track.stood_for
            _forget_motion(track)
            track.speed_unfilled = True
    return speed


@njit(cache=True)
def _ahead(
    track: Record,
    dt: float,
    own: tuple[float, float, float],
    seen: tuple[float, float, float],
    settings: Record,
) -> tuple[float, float, float, float]:
    """Spacing, gap, lead speed and headway. A reported spacing outranks a leader that differs."""
    (length, speed, reported), (distance, lead_length, lead_speed) = own, seen
    spacing = distance + (lead_length - length) / 2
    gap = spacing - lead_length
    if 0 < reported < MAX_POSITION and track.started:
        _follow_unseen_leader(track, dt, reported, settings)
        if abs(reported - spacing) > SAME_LEADER:
            spacing, gap = reported, reported - CAR_LENGTH
            lead_speed = speed + track.unseen_leader.mean[SPEED]
    else:
        track.leader_started = False
    return spacing, gap, lead_speed, spacing / speed if speed > STANDSTILL else np.inf


@njit(cache=True)
def _follow_unseen_leader(track: Record, dt: float, spacing: float, settings: Record) -> None:
    lead, variance = track.unseen_leader, settings.position_noise**2
    if track.leader_started:
        kalman.predict(lead, dt, 2 * settings.jerk_density, SETTLING)
        reach = SAME_LEADER + 3 * np.sqrt(lead.covariance[POSITION, POSITION])
        if abs(spacing - lead.mean[POSITION]) < reach:
            kalman.correct(lead, POSITION, spacing, variance * NOISE_PERIOD / dt)
            return
    kalman.start(lead, spacing, variance, 2.0, 0.7)
    track.leader_started = True
