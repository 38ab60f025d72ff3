"""The smoothing stage: measured tracks in, causal states and neighbours out."""

from typing import NamedTuple

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic import kalman
from drivestyle_ros.traffic.frames import MAX_VEHICLES, NO_VEHICLE, SECOND, Tracks, Traffic
from drivestyle_ros.traffic.memory import TrackMemory
from drivestyle_ros.traffic.neighbours import find_neighbours, lane_at
from drivestyle_ros.traffic.parameters import SmoothingParameters

LATE_LIMIT = SECOND  # a stamp further back than this is a seek or a loop, not a late frame
NOISE_PERIOD = 0.1  # s; noise is scaled to the frame rate so that every rate has the same lag
SETTLING, LATERAL_SETTLING = 0.7, 1.7  # s over which an acceleration follows its speed
MAX_POSITION = 1e8  # m
MAX_SPEED = 150.0  # m/s
MAX_SIZE = 100.0  # m
CAR_LENGTH, CAR_WIDTH = 4.6, 1.8  # m, where the size is not known
SAME_LEADER = 3.0  # m; a reported spacing this close to a visible vehicle's is that vehicle
STANDSTILL = 0.1  # m/s
KNOWN_SPEED_SD = 2.0  # m/s
CLEARLY_MOVED = 7.0  # SDs of a measured position

# Columns of a vehicle's memory: three filters, then scalars.
_ALONG, _ACROSS, _LEAD = 0, kalman.SIZE, 2 * kalman.SIZE
_STARTED, _AGE, _COASTED, _LANE, _LEAD_STARTED = range(3 * kalman.SIZE, 3 * kalman.SIZE + 5)
_STANDS, _STOOD_AT, _STOOD_FOR, _UNFILLED, _WIDTH = range(_LEAD_STARTED + 1, _LEAD_STARTED + 6)


class _Noise(NamedTuple):
    position: float
    speed: float
    lateral: float
    jerk: float
    lateral_jerk: float
    max_hole: float
    max_jump: float
    hysteresis: float


class Smoother:
    def __init__(self, parameters: SmoothingParameters | None = None) -> None:
        given = parameters or SmoothingParameters()
        noise = _Noise(
            given.position_noise**2,
            given.speed_noise**2,
            given.lateral_noise**2,
            given.jerk_density,
            given.lateral_jerk_density,
            given.max_hole,
            given.max_jump,
            given.lane_hysteresis,
        )
        self._noise = np.array(noise)  # Numba takes an array much faster than a named tuple
        self._memory = TrackMemory(_WIDTH, keep=given.max_hole)
        self._stamp: int | None = None

    def step(self, tracks: Tracks) -> Traffic:
        """Raises InputError for a frame that cannot be used, and is then unchanged."""
        self._check(tracks)
        self._stamp = tracks.stamp
        rows, elapsed = self._memory.visit(tracks.stamp, tracks.ids)
        motion, valid, lane, ahead, near = _smooth(
            self._memory.state,
            rows,
            elapsed,
            tracks.s,
            tracks.d,
            tracks.speed,
            tracks.length,
            tracks.width,
            tracks.spacing,
            tracks.road.edges,
            self._noise,
        )
        length, width, s, speed, acceleration, d, lateral_speed, lateral_acceleration, age = motion
        spacing, gap, lead_speed, time_headway = ahead
        return Traffic(
            stamp=tracks.stamp,
            ego_id=tracks.ego_id,
            road=tracks.road,
            ids=tracks.ids,
            kind=tracks.kind,
            length=length,
            width=width,
            s=s,
            d=d,
            speed=speed,
            acceleration=acceleration,
            lateral_speed=lateral_speed,
            lateral_acceleration=lateral_acceleration,
            age=age,
            valid=valid,
            lane=lane,
            spacing=spacing,
            gap=gap,
            lead_speed=lead_speed,
            time_headway=time_headway,
            leader=near[1, 0],
            follower=near[1, 1],
            left_leader=near[0, 0],
            left_follower=near[0, 1],
            right_leader=near[2, 0],
            right_follower=near[2, 1],
        )

    def _check(self, tracks: Tracks) -> None:
        count = len(tracks.ids)
        if count > MAX_VEHICLES:
            raise InputError(f"{count} vehicles in one frame, the limit is {MAX_VEHICLES}")
        for name in ("kind", "s", "d", "length", "width", "speed", "spacing"):
            if len(getattr(tracks, name)) != count:
                raise InputError(f"{count} ids but {len(getattr(tracks, name))} values of {name}")
        if self._stamp is not None and 0 <= self._stamp - tracks.stamp < LATE_LIMIT:
            raise InputError("the stamp is late or repeated")


@njit(cache=True)
def _smooth(
    memory: Floats,
    rows: Ints,
    elapsed: Floats,
    s: Floats,
    d: Floats,
    speed: Floats,
    length: Floats,
    width: Floats,
    spacing: Floats,
    edges: Floats,
    settings: Floats,
) -> tuple[Floats, Flags, Ints, Floats, Ints]:
    position, speed_noise, lateral, jerk, lateral_jerk, max_hole, max_jump, hysteresis = settings
    noise = _Noise(
        position, speed_noise, lateral, jerk, lateral_jerk, max_hole, max_jump, hysteresis
    )
    motion = np.zeros((9, len(rows)))
    valid = np.zeros(len(rows), dtype=np.bool_)
    lane = np.zeros(len(rows), dtype=np.int64)
    for i, row in enumerate(rows):
        track = memory[row]
        valid[i] = _filter(track, elapsed[i], s[i], d[i], speed[i], noise)
        motion[0, i] = length[i] if 0 < length[i] < MAX_SIZE else CAR_LENGTH
        motion[1, i] = width[i] if 0 < width[i] < MAX_SIZE else CAR_WIDTH
        for k in range(3):
            motion[2 + k, i] = track[_ALONG + k]
            motion[5 + k, i] = track[_ACROSS + k]
        motion[8, i] = track[_AGE]
        if track[_STARTED]:
            lane[i] = lane_at(edges, track[_ACROSS], int(track[_LANE]), noise.hysteresis)
            track[_LANE] = lane[i]
        else:
            motion[2, i] = motion[5, i] = np.nan
    near = find_neighbours(motion[2], motion[5], lane)
    ahead = _leaders(memory, rows, elapsed, motion, near[1, 0], spacing, noise)
    return motion, valid, lane, ahead, near


@njit(cache=True)
def _filter(track: Floats, dt: float, s: float, d: float, speed: float, noise: _Noise) -> bool:
    """Advances one vehicle's filters, and says whether the state rests on good data."""
    along, across = track[_ALONG:_ACROSS], track[_ACROSS:_LEAD]
    located = abs(s) < MAX_POSITION and abs(d) < MAX_POSITION
    speed = _credible_speed(track, dt, s, speed, noise) if located else speed
    has_speed = abs(speed) < MAX_SPEED
    scale = NOISE_PERIOD / dt if dt else 1.0
    if track[_STARTED]:
        kalman.predict(along, dt, noise.jerk, SETTLING)
        kalman.predict(across, dt, noise.lateral_jerk, LATERAL_SETTLING)
        track[_AGE] += dt
        track[_COASTED] += dt
        if not located and track[_COASTED] <= noise.max_hole:
            return False
        doubt = noise.max_jump + 3 * np.sqrt(along[3])
        if (
            track[_COASTED] > noise.max_hole
            or abs(s - along[0]) > doubt
            or abs(d - across[0]) > noise.max_jump / 3
        ):
            track[:] = 0
    if not located:
        return False
    track[_COASTED] = 0
    if track[_STARTED]:
        kalman.correct(along, 0, s, noise.position * scale)
        kalman.correct(across, 0, d, noise.lateral * scale)
    else:
        scale = 1.0
        kalman.start(along, s, noise.position, MAX_SPEED, 0.7)
        kalman.start(across, d, noise.lateral, 0.4, 0.2)
        track[_STARTED] = 1
    if has_speed:
        kalman.correct(along, 1, speed, noise.speed * scale)
    return bool(along[7] < KNOWN_SPEED_SD**2)


@njit(cache=True)
def _credible_speed(track: Floats, dt: float, s: float, speed: float, noise: _Noise) -> float:
    """A message's fields start at 0. A track that moves at a speed of 0 begins again without it."""
    if speed != 0:
        track[_STANDS] = track[_UNFILLED] = 0
    elif track[_UNFILLED]:
        return np.nan
    elif not track[_STANDS]:
        track[_STANDS], track[_STOOD_AT], track[_STOOD_FOR] = 1, s, 0
    else:
        track[_STOOD_FOR] += dt
        moved = s - track[_STOOD_AT]
        if abs(moved) > CLEARLY_MOVED * np.sqrt(noise.position):
            speed = moved / track[_STOOD_FOR]
            track[:] = 0
            track[_UNFILLED] = 1
    return speed


@njit(cache=True)
def _leaders(
    memory: Floats,
    rows: Ints,
    elapsed: Floats,
    motion: Floats,
    leader: Ints,
    reported: Floats,
    noise: _Noise,
) -> Floats:
    """Spacing, gap, lead speed and time headway; a reported spacing outranks a mismatch."""
    length, s, speed = motion[0], motion[2], motion[3]
    ahead = np.full((4, len(rows)), np.inf)
    ahead[2] = np.nan
    for i, j in enumerate(leader):
        if j != NO_VEHICLE:
            ahead[0, i] = s[j] - s[i] + (length[j] - length[i]) / 2
            ahead[1, i] = ahead[0, i] - length[j]
            ahead[2, i] = speed[j]
        track = memory[rows[i]]
        if 0 < reported[i] < MAX_POSITION and track[_STARTED]:
            _follow_unseen_leader(track, elapsed[i], reported[i], noise)
            if abs(reported[i] - ahead[0, i]) > SAME_LEADER:
                ahead[0, i] = reported[i]
                ahead[1, i] = reported[i] - CAR_LENGTH
                ahead[2, i] = speed[i] + track[_LEAD + 1]
        else:
            track[_LEAD_STARTED] = 0
        if speed[i] > STANDSTILL:
            ahead[3, i] = ahead[0, i] / speed[i]
    return ahead


@njit(cache=True)
def _follow_unseen_leader(track: Floats, dt: float, spacing: float, noise: _Noise) -> None:
    lead = track[_LEAD:_STARTED]
    if track[_LEAD_STARTED]:
        kalman.predict(lead, dt, 2 * noise.jerk, SETTLING)
        if abs(spacing - lead[0]) < SAME_LEADER + 3 * np.sqrt(lead[3]):
            kalman.correct(lead, 0, spacing, noise.position * NOISE_PERIOD / dt)
            return
    kalman.start(lead, spacing, noise.position, 2.0, 0.7)
    track[_LEAD_STARTED] = 1
