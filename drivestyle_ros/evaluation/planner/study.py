"""The closed-loop comparison: every policy on the same seeds."""

from collections import defaultdict
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import bootstrap, mean_interval
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.planner.frontier import conflicts_at
from drivestyle_ros.evaluation.planner.measures import CONFLICT_KINDS
from drivestyle_ros.evaluation.planner.plot import trade_off
from drivestyle_ros.evaluation.planner.policies import (
    CONTENDERS,
    MODES,
    NEVER,
    Trial,
    run_trial,
    settings_of,
)
from drivestyle_ros.simulation.episode import SECONDS
from drivestyle_ros.simulation.scenarios import SCENARIOS, scenario_named

SWEPT = "ring"  # the other scenarios are run at each policy's default
MAIN = (NEVER, "planner", "lc2013", "mobil")  # and, unless chosen, for these alone
MAX_EPISODES = 100_000  # also the distance between the episode seeds of two values of --seed
_DEFAULT, _ALL = slice(1), slice(None)  # of a policy's settings

Row = dict[str, Any]
Measures = dict[str, Floats]  # a value per seed
Results = dict[tuple[str, str], list[Measures]]  # by scenario and policy, then by setting


def closed_loop(
    seed: int,
    episodes: int,
    policies: list[str] | None,
    scenarios: list[str] | None,
    workers: Workers,
) -> Outcome:
    if episodes > MAX_EPISODES:
        raise InputError(f"--episodes {episodes}: the limit is {MAX_EPISODES}")
    settings = settings_of([NEVER, *(policies or CONTENDERS)])
    for name in scenarios or ():
        scenario_named(name)
    pairs = [
        (scenario, name)
        for scenario in scenarios or SCENARIOS
        for name in settings
        if policies or scenario == SWEPT or name in MAIN
    ]
    results = _run(seed, episodes, pairs, settings, workers)
    rows = [
        (_trade_off(key, setting, measures, results[key[0], NEVER][0], seed), _details(measures))
        for key, swept in results.items()
        for setting, measures in zip(settings[key[1]], swept, strict=False)
    ]
    outcome = Outcome(
        f"simulated with SUMO: {episodes} episodes of {SECONDS:g} s for each row",
        {"episodes": episodes},
        {
            "trade_off": [row for row, _ in rows],
            "details": [
                {key: row[key] for key in ("scenario", "policy", "setting")} | details
                for row, details in rows
                if row["setting"] == settings[row["policy"]][0]
            ],
        },
    )
    ours = [row for row, _ in rows if row["policy"] == "planner"]
    if ours:
        outcome.summary["collisions"] = sum(row["collisions"] for row in ours)
    if (SWEPT, NEVER) in results:
        outcome.plots["trade_off"] = trade_off([r for r, _ in rows if r["scenario"] == SWEPT])
    others = [name for name in settings if name not in (NEVER, "planner", *MODES)]
    if (SWEPT, "planner") in results and others:
        ratios = {name: _ratios(results, name, seed) for name in others}
        outcome.summary["ratios"] = ratios
        outcome.tables["planner_over_others"] = [
            {"policy": name} | {k: v for key in found for k, v in _flat(key, found[key]).items()}
            for name, found in ratios.items()
        ]
    return outcome


def _run(
    seed: int,
    episodes: int,
    pairs: list[tuple[str, str]],
    settings: dict[str, tuple[float, ...]],
    workers: Workers,
) -> Results:
    trials = [
        Trial(policy, setting, scenario, seed * MAX_EPISODES + number)
        for scenario, policy in pairs
        for setting in settings[policy][: None if scenario == SWEPT else 1]
        for number in range(episodes)
    ]
    measured = workers.map(run_trial, trials, "episodes")
    results: Results = defaultdict(list)
    for first in range(0, len(trials), episodes):
        batch, trial = measured[first : first + episodes], trials[first]
        columns = {name: np.array([episode[name] for episode in batch]) for name in batch[0]}
        results[trial.scenario, trial.policy].append(columns)
    return results


def _flat(name: str, interval: dict[str, float]) -> Row:
    return {
        name: interval["value"],
        f"{name}_low": interval["low"],
        f"{name}_high": interval["high"],
    }


def _trade_off(
    key: tuple[str, str], setting: float, measures: Measures, never: Measures, seed: int
) -> Row:
    """Speed gained is in m/s over never changing lane; conflicts are per 100 episodes."""
    return {
        "scenario": key[0],
        "policy": key[1],
        "setting": setting,
        **_flat("speed_gained", mean_interval(measures["speed"] - never["speed"], seed)),
        **_flat("conflicts", mean_interval(100 * measures["conflicts"], seed)),
        "collisions": int(measures["collisions"].sum()),
    }


def _details(measures: Measures) -> Row:
    """Conflicts per 100 episodes, other collisions in all, the rest per episode."""
    per_episode = ("completed", "aborted", "flips_per_minute", "jerk", "tailgated")
    return {
        **{name: 100 * measures[name].mean() for name in (*CONFLICT_KINDS, "distant")},
        "other_collisions": int(measures["other_collisions"].sum()),
        **{name: measures[name].mean() for name in (*per_episode, "not_normal_mode")},
    }


def _ratios(results: Results, other: str, seed: int) -> dict[str, dict[str, float]]:
    """The planner over another policy. Seeds are resampled for all policies together."""

    def ratio(name: str, ours: slice, theirs: slice) -> dict[str, float]:
        """Of a measure, over the chosen settings of each."""
        our_gains, our_counts = _swept(results, "planner", name)[:, ours]
        their_gains, their_counts = _swept(results, other, name)[:, theirs]

        def statistic(seeds: Ints) -> float:
            # Half an event on both sides keeps the ratio finite where there were none.
            own, totals = (c[:, seeds].sum(axis=1) + 0.5 for c in (our_counts, their_counts))
            gains = their_gains[:, seeds].mean(axis=1)
            if theirs != _ALL:
                return float(own.sum() / totals.sum())
            matched = (conflicts_at(g, gains, totals) for g in our_gains[:, seeds].mean(axis=1))
            return float(own.sum() / sum(matched))

        return bootstrap(statistic, our_gains.shape[1], seed)

    return {
        "equal_speed": ratio("conflicts", _DEFAULT, _ALL),
        "whole_sweep": ratio("conflicts", _ALL, _ALL),
        "both_at_default": ratio("conflicts", _DEFAULT, _DEFAULT),
        "tailgated": ratio("tailgated", _DEFAULT, _DEFAULT),
    }


def _swept(results: Results, policy: str, name: str) -> Floats:
    """[speed gained or the named measure, setting, seed]"""
    never, swept = results[SWEPT, NEVER][0]["speed"], results[SWEPT, policy]
    return np.array([[each["speed"] - never for each in swept], [each[name] for each in swept]])
