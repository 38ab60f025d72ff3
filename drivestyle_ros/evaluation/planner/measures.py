"""What happened in an episode, judged from the simulator's truth."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.simulation.episode import SENSOR_RANGE, SETTLED, Episode
from drivestyle_ros.simulation.network import LANE_WIDTH
from drivestyle_ros.simulation.scenarios import EGO, STEP
from drivestyle_ros.style.result import Style

AFTERMATH = 5.0  # s after an attempt for which the ego answers
MIN_TIME_TO_COLLISION, MAX_BRAKING, MIN_HEADWAY = 3.0, 3.0, 0.6  # s, m/s2, s
CLOSE_BEHIND = 1.0  # s
DISTANT = 2.0  # s; a follower that brakes from further back mostly has reasons of its own
CONFLICT_KINDS = ("time_to_collision", "needed_braking", "actual_braking", "headway")
_ACTUAL = CONFLICT_KINDS.index("actual_braking")


class Attempt(NamedTuple):
    start: int  # frames; the ego is off its lane's centre in start:stop
    stop: int
    target: int
    completed: bool


class Pair(NamedTuple):
    """The ego and its nearest neighbour on one side, frame by frame."""

    other: Ints
    gap: Floats  # inf without one
    speed: Floats  # this and the two below are of whichever of the two is behind
    closing: Floats
    acceleration: Floats


def attempts(episode: Episode) -> list[Attempt]:
    lane = episode.truth.lane[:, EGO]
    offset = episode.truth.d[:, EGO] + (lane - 0.5) * LANE_WIDTH
    edges = np.flatnonzero(np.diff(abs(offset) >= SETTLED, prepend=False, append=False))
    return [
        Attempt(
            start,
            stop,
            target := lane[start] + (1 if offset[start] < 0 else -1),
            # One that the episode's end cuts short was not aborted.
            stop == len(lane) or lane[stop] == target,
        )
        for start, stop in edges.reshape(-1, 2)
    ]


def nearest(episode: Episode, frames: Ints, lanes: Ints, ahead: bool) -> Pair:
    truth = episode.truth
    apart = (truth.s[frames] - truth.s[frames, EGO, None]) * (1 if ahead else -1)
    there = (truth.lane[frames] == lanes[:, None]) & (apart >= 0) & (apart < SENSOR_RANGE)
    there[:, EGO] = False
    gaps = np.where(there, apart - (episode.length + episode.length[EGO]) / 2, np.inf)
    other = gaps.argmin(axis=1)
    rear, front = (EGO, other) if ahead else (other, EGO)
    speed = truth.speed[frames, rear]
    closing = speed - truth.speed[frames, front]
    return Pair(other, gaps.min(axis=1), speed, closing, truth.acceleration[frames, rear])


def conflicts(pair: Pair) -> Flags:
    """[kind, frame], in the order of CONFLICT_KINDS."""
    closing, gap = np.maximum(pair.closing, 0), np.maximum(pair.gap, 0)
    return np.isfinite(gap) & [
        gap < MIN_TIME_TO_COLLISION * closing,
        closing**2 > 2 * MAX_BRAKING * gap,
        pair.acceleration < -MAX_BRAKING,
        gap < MIN_HEADWAY * pair.speed,
    ]


def window(episode: Episode, attempt: Attempt) -> tuple[Ints, list[Pair]]:
    """The frames for which the ego answers; its new follower, new leader and present leader."""
    own = episode.truth.lane[:, EGO]
    frames = np.arange(attempt.start, min(attempt.stop + round(AFTERMATH / STEP), len(own)))
    entered = np.where(frames < attempt.stop, attempt.target, own[frames])
    sides = ((entered, False), (entered, True), (own[frames], True))
    return frames, [nearest(episode, frames, lanes, ahead) for lanes, ahead in sides]


def measure(episode: Episode) -> dict[str, float]:
    """An attempt counts once as a conflict, and once under each kind that it showed."""
    truth, made = episode.truth, attempts(episode)
    touching = _touching(episode)
    answerable = np.zeros(len(touching), np.bool_)
    kinds = np.zeros((len(made), len(CONFLICT_KINDS)), np.bool_)
    distant = 0
    for number, attempt in enumerate(made):
        frames, pairs = window(episode, attempt)
        answerable[frames] = True
        found = np.array([conflicts(pair) for pair in pairs])  # [pair, kind, frame]
        kinds[number] = found.any(axis=(0, 2))
        found[0, _ACTUAL] &= pairs[0].gap < DISTANT * pairs[0].speed
        distant += kinds[number].any() and not found.any()
    frames = np.arange(episode.first, len(touching))
    behind = nearest(episode, frames, truth.lane[frames, EGO], ahead=False)
    aggressive = np.array([driver.style == Style.AGGRESSIVE for driver in episode.drivers])
    tailgated = aggressive[behind.other] & (behind.gap < CLOSE_BEHIND * behind.speed)
    decisions = episode.decisions[episode.first :]
    if decisions:
        flips = sum(one.action != other.action for one, other in pairwise(decisions))
    else:
        flips = 2 * len(made)
    collided = touching[answerable].any(axis=0)
    return {
        "speed": float(truth.speed[frames, EGO].mean()),
        "conflicts": float(kinds.any(axis=1).sum()),
        **dict(zip(CONFLICT_KINDS, map(float, kinds.sum(axis=0)), strict=True)),
        "distant": float(distant),
        "collisions": float(collided.sum()),
        "other_collisions": float((touching.any(axis=0) & ~collided).sum()),
        "completed": float(sum(attempt.completed for attempt in made)),
        "aborted": float(sum(not attempt.completed for attempt in made)),
        "flips_per_minute": flips / (len(frames) * STEP / 60),
        "jerk": float(np.sqrt(np.mean((np.diff(truth.acceleration[frames, EGO]) / STEP) ** 2))),
        "not_normal_mode": sum(d.mode != "normal" for d in decisions) * STEP,
        "tailgated": float(tailgated.sum() * STEP),
    }


def _touching(episode: Episode) -> Flags:
    """[frame, vehicle]: whether its rectangle overlaps the ego's."""
    truth = episode.truth
    along = abs(truth.s - truth.s[:, EGO, None]) < (episode.length + episode.length[EGO]) / 2
    touching = along & (
        abs(truth.d - truth.d[:, EGO, None]) < (episode.width + episode.width[EGO]) / 2
    )
    touching[:, EGO] = False
    return touching
