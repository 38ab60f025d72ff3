"""Comparing policies at equal progress, since any policy can buy safety with progress."""

import numpy as np

from drivestyle_ros.core.arrays import Floats


def fewest_at(progress: float, progresses: Floats, counts: Floats) -> float:
    """The fewest events with which a policy's settings make at least `progress`.

    Between two settings events are taken to grow exponentially, which gives fewer than a
    straight line would. A policy that never gets as far is judged at its fastest setting.
    """
    enough = progresses >= progress
    if not enough.any():
        return float(counts[progresses.argmax()])
    slow, fast = progresses[~enough, None], progresses[enough]
    share = (progress - slow) / (fast - slow)
    between = counts[~enough, None] ** (1 - share) * counts[enough] ** share
    return float(np.append(between, counts[enough]).min())


def conflicts_at(gain: float, gains: Floats, conflicts: Floats) -> float:
    """A policy that always gains more speed is credited with changing lane part of the time."""
    if 0 < gain <= gains.min():
        return float((conflicts * gain / gains).min())
    return fewest_at(gain, gains, conflicts)
