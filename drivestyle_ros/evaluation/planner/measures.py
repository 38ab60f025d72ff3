"""What happened in an episode, judged from the simulator's truth."""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.simulation.episode import AFTERMATH, SENSOR_RANGE, Episode
from drivestyle_ros.simulation.network import LANE_CHANGE_TIME
from drivestyle_ros.simulation.world import EGO
from drivestyle_ros.style.result import Style

MIN_TIME_TO_COLLISION, MAX_BRAKING, MIN_HEADWAY = 3.0, 3.0, 0.6  # s, m/s2, s
CLOSE_BEHIND = 1.0  # s
CONFLICT_KINDS = ("time_to_collision", "needed_braking", "actual_braking", "headway")


class Attempt(NamedTuple):
    start: int  # frames; a change is advised, or the ego's side is on the line, in start:stop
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
    lane, found, start = episode.truth.lane[:, EGO], [], 0
    for target, frames in groupby(episode.ego.entering.tolist()):
        stop = start + len(list(frames))
        if target:
            # One that the episode's end cuts short was not aborted.
            found.append(Attempt(start, stop, target, stop == len(lane) or lane[stop] == target))
        start = stop
    return found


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
    own, stop = episode.truth.lane[:, EGO], attempt.stop
    if attempt.completed:  # or a hasty change would be watched for less long
        stop = max(stop, attempt.start + round(LANE_CHANGE_TIME / STEP))
    frames = np.arange(attempt.start, min(stop + round(AFTERMATH / STEP), len(own)))
    entered = np.where(frames < attempt.stop, attempt.target, own[frames])
    sides = ((entered, False), (entered, True), (own[frames], True))
    return frames, [nearest(episode, frames, lanes, ahead) for lanes, ahead in sides]


def touching(episode: Episode) -> Flags:
    """[frame, vehicle]: whether its rectangle overlaps the ego's, by the separating axes."""
    s, d = (values - values[:, EGO, None] for values in episode.truth[:2])
    cos, sin = np.cos(episode.ego.heading)[:, None], np.sin(episode.ego.heading)[:, None]
    length, width = episode.length / 2, episode.width / 2
    overlap = (
        (abs(s) < length + length[EGO] * cos + width[EGO] * abs(sin))
        & (abs(d) < width + length[EGO] * abs(sin) + width[EGO] * cos)
        & (abs(s * cos + d * sin) < length[EGO] + length * cos + width * abs(sin))
        & (abs(d * cos - s * sin) < width[EGO] + length * abs(sin) + width * cos)
    )
    overlap[:, EGO] = False
    return overlap


def measure(episode: Episode) -> dict[str, float]:
    """An attempt counts once as a conflict, and once under each kind that it showed."""
    truth, made, overlap = episode.truth, attempts(episode), touching(episode)
    answerable = truth.s > truth.s[:, EGO, None]  # it always answers for what is ahead
    kinds = np.zeros((len(made), len(CONFLICT_KINDS)), np.bool_)
    for number, attempt in enumerate(made):
        frames, pairs = window(episode, attempt)
        answerable[frames] = True
        kinds[number] = np.any([conflicts(pair) for pair in pairs], axis=(0, 2))
    hit = overlap.any(axis=0)
    caused = hit & answerable[overlap.argmax(axis=0), np.arange(len(hit))]
    frames = np.arange(episode.first, len(overlap))
    behind = nearest(episode, frames, truth.lane[frames, EGO], ahead=False)
    aggressive = np.array([driver.style == Style.AGGRESSIVE for driver in episode.drivers])
    tailgated = aggressive[behind.other] & (behind.gap < CLOSE_BEHIND * behind.speed)
    actions = [decision.action for decision in episode.decisions[episode.first :]]
    flips = sum(a != b for a, b in pairwise(actions)) if actions else 2 * len(made)
    off_road = episode.ego.off_road.any()
    arrived = _arrived_between_two(episode) and not (off_road or caused.any())
    taken = ((episode.arrival or 0) - episode.first) * STEP if arrived else episode.scenario.seconds
    return {
        "failed": float(not arrived),
        "time_taken": taken,
        "follower_braked": float(_follower_braked(episode, frames)),
        "speed": float(truth.speed[frames, EGO].mean()),
        "conflicts": float(kinds.any(axis=1).sum()),
        **dict(zip(CONFLICT_KINDS, map(float, kinds.sum(axis=0)), strict=True)),
        "collisions": float(caused.sum()),
        "other_collisions": float((hit & ~caused).sum()),
        "off_road": float(off_road),
        "changes": float(sum(attempt.completed for attempt in made)),
        "aborted": float(sum(not attempt.completed for attempt in made)),
        "flips_per_minute": flips / (len(frames) * STEP / 60),
        "jerk": float(np.sqrt(np.mean((np.diff(truth.acceleration[frames, EGO]) / STEP) ** 2))),
        "tailgated": float(tailgated.sum() * STEP),
    }


def _arrived_between_two(episode: Episode) -> bool:
    if episode.arrival is None:
        return False
    where = np.array([episode.arrival]), np.array([episode.scenario.goal])
    return all(np.isfinite(nearest(episode, *where, ahead).gap[0]) for ahead in (False, True))


def _follower_braked(episode: Episode, frames: Ints) -> bool:
    """At any time: in its own lane, the one that it enters or the one that it signals for."""
    lanes = (episode.truth.lane[:, EGO], episode.ego.entering, episode.ego.signalled)
    followers = (nearest(episode, frames, lane[frames], ahead=False) for lane in lanes)
    return any((np.isfinite(f.gap) & (f.acceleration < -MAX_BRAKING)).any() for f in followers)
