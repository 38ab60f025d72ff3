"""Comparing policies at equal speed gained, since any policy can buy safety with progress."""

import numpy as np

from drivestyle_ros.core.arrays import Floats


def conflicts_at(gain: float, gains: Floats, conflicts: Floats) -> float:
    """The fewest conflicts with which a policy's settings gain at least `gain`.

    Between two settings conflicts are taken to grow exponentially, which gives fewer than a
    straight line would. A policy that never gains as much is judged at its fastest setting,
    and one that always gains more is credited with changing lane only part of the time.
    """
    enough = gains >= gain
    if not enough.any():
        return float(conflicts[gains.argmax()])
    if enough.all() and gain > 0:
        return float((conflicts * gain / gains).min())
    slow, fast = gains[~enough, None], gains[enough]
    share = (gain - slow) / (fast - slow)
    between = conflicts[~enough, None] ** (1 - share) * conflicts[enough] ** share
    return float(np.append(between, conflicts[enough]).min())
