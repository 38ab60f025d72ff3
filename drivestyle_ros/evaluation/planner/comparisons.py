"""The planner against another policy. Seeds are resampled for both together."""

from collections.abc import Callable

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.evaluation.planner.frontier import conflicts_at, fewest_at

Measures = dict[str, Floats]  # a value per seed
Statistic = Callable[[Ints], float]  # of the chosen seeds


def compared(ours: Measures, theirs: list[Measures], has_goal: bool) -> dict[str, Statistic]:
    """`theirs` holds a policy's settings, its default first. Ratios are ours over theirs."""
    usual = theirs[0]

    def difference(name: str) -> Statistic:
        return lambda seeds: float((ours[name] - usual[name])[seeds].mean())

    def ratio(name: str) -> Statistic:
        return lambda seeds: _count(ours, name, seeds) / _count(usual, name, seeds)

    def matched(
        name: str, progress: str, at: Callable[[float, Floats, Floats], float]
    ) -> Statistic:
        def statistic(seeds: Ints) -> float:
            progresses = np.array([each[progress][seeds].mean() for each in theirs])
            counts = np.array([_count(each, name, seeds) for each in theirs])
            return _count(ours, name, seeds) / at(ours[progress][seeds].mean(), progresses, counts)

        return statistic

    swept = len(theirs) > 1
    if has_goal:
        counted = ("failed", "follower_braked", "failed_or_braked")
        return {
            **{f"{name}_difference": difference(name) for name in ("time_taken", *counted)},
            "failed_or_braked_ratio": ratio("failed_or_braked"),
            **{
                f"{name}_ratio_at_equal_time": matched(name, "time_left", fewest_at)
                for name in (counted if swept else ())
            },
        }
    found = {
        **{f"{name}_difference": difference(name) for name in ("speed_gained", "tailgated")},
        "conflicts_ratio": ratio("conflicts"),
        "conflicts_per_change_ratio": lambda k: ratio("conflicts")(k) / ratio("changes")(k),
    }
    if swept:
        found["conflicts_ratio_at_equal_speed"] = matched("conflicts", "speed_gained", conflicts_at)
    return found


def _count(measures: Measures, name: str, seeds: Ints) -> float:
    """Half an event more keeps a ratio finite where there were none."""
    return float(measures[name][seeds].sum()) + 0.5
