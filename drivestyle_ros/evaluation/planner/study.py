"""The closed-loop comparison: every policy on the same seeds."""

from collections import defaultdict
from typing import Any

import numpy as np

from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.intervals import bootstrap, flat, mean_interval, share_interval
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.planner.comparisons import Measures, compared
from drivestyle_ros.evaluation.planner.measures import CONFLICT_KINDS
from drivestyle_ros.evaluation.planner.plot import trade_off
from drivestyle_ros.evaluation.planner.policies import (
    ABLATIONS,
    BLIND,
    CONTENDERS,
    NEVER,
    PEERS,
    PLANNER,
    Trial,
    drives,
    run_trial,
    settings_of,
)
from drivestyle_ros.simulation.scenarios import SCENARIOS, scenario_named

RING = "ring"
POOLS = {
    "all_crossings": ("jam", "dense", "busy"),
    "all_ramps": ("ramp_tight", "ramp_slow", "ramp_queue"),
    "all_mixed": ("mixed_dense", "mixed_ramp"),
}
MAX_EPISODES = 100_000  # also the distance between the episode seeds of two values of --seed

Row = dict[str, Any]
Results = dict[tuple[str, str], dict[float, Measures]]  # by scenario and policy, then by setting


def closed_loop(
    seed: int,
    episodes: int,
    policies: list[str] | None,
    scenarios: list[str] | None,
    workers: Workers,
) -> Outcome:
    if episodes > MAX_EPISODES:
        raise InputError(f"--episodes {episodes}: the limit is {MAX_EPISODES}")
    names = [part for name in scenarios or SCENARIOS for part in POOLS.get(name, (name,))]
    trials = [
        Trial(policy, setting, scenario, seed * MAX_EPISODES + number)
        for scenario in dict.fromkeys(names)
        for policy, setting in _entrants(scenario, policies)
        for number in range(episodes)
    ]
    if not trials:
        raise InputError("none of these policies drives in any of these scenarios")
    results = _results(trials, workers.map(run_trial, trials, "episodes"), episodes)
    ours = [m for (_, name), swept in results.items() if name == PLANNER for m in swept.values()]
    summary = {"episodes": episodes, "collisions": int(sum(m["collisions"].sum() for m in ours))}
    tables = _tables(results | _pooled(results), seed)
    ring = [row for row in tables.get("trade_off", ()) if row["scenario"] == RING]
    return Outcome(
        f"simulated with SUMO and highway-env: {episodes} episodes of each scenario for each row",
        summary,
        tables,
        {"trade_off": trade_off(ring)} if ring else {},
    )


def _entrants(scenario: str, policies: list[str] | None) -> list[tuple[str, float]]:
    """Unless chosen, ablations run and caution is swept only where the manual compares them."""
    chosen = scenario_named(scenario)
    ablated = chosen.mixed or scenario == RING
    usual = [name for name in CONTENDERS if name != NEVER and (ablated or name not in ABLATIONS)]
    swept = (BLIND,) if chosen.mixed else (BLIND, *PEERS) if scenario == RING else ()
    given = settings_of([*([] if chosen.goal else [NEVER]), *(policies or usual)])
    return [
        (name, setting)
        for name, settings in given.items()
        if drives(name, scenario)
        for setting in settings or CONTENDERS[name].settings[: None if name in swept else 1]
    ]


def _results(trials: list[Trial], measured: list[dict[str, float]], episodes: int) -> Results:
    results: Results = defaultdict(dict)
    for first in range(0, len(trials), episodes):
        batch, trial = measured[first : first + episodes], trials[first]
        found = {name: np.array([episode[name] for episode in batch]) for name in batch[0]}
        results[trial.scenario, trial.policy][trial.setting] = found
        if SCENARIOS[trial.scenario].goal:
            found["failed_or_braked"] = np.maximum(found["failed"], found["follower_braked"])
            found["time_left"] = SCENARIOS[trial.scenario].seconds - found["time_taken"]
        else:
            (never,) = results[trial.scenario, NEVER].values()
            found["speed_gained"] = found["speed"] - never["speed"]
    return dict(results)


def _pooled(results: Results) -> Results:
    """Measures become [seed, scenario], so a seed is still resampled as a whole."""
    return {
        (pool, policy): {
            setting: {
                name: np.column_stack([results[part, policy][setting][name] for part in parts])
                for name in measures
            }
            for setting, measures in results[parts[0], policy].items()
        }
        for pool, parts in POOLS.items()
        for policy in CONTENDERS
        if all((part, policy) in results for part in parts)
    }


def _tables(results: Results, seed: int) -> dict[str, list[Row]]:
    tables = defaultdict(list)
    for (scenario, policy), swept in results.items():
        has_goal = scenario in POOLS or bool(SCENARIOS[scenario].goal)
        for setting, measures in swept.items():
            key = {"scenario": scenario, "policy": policy, "setting": setting}
            table, row = ("merges", _merges) if has_goal else ("trade_off", _trade_off)
            collisions = {"collisions": int(measures["collisions"].sum())}
            tables[table].append(key | row(measures, seed) | collisions)
            tables["details"].append(key | _details(measures))
        if policy not in (NEVER, PLANNER) and (scenario, PLANNER) in results:
            ours, *_ = results[scenario, PLANNER].values()
            tables["planner_against_others"] += [
                {"scenario": scenario, "policy": policy, "measure": name}
                | bootstrap(statistic, len(ours["speed"]), seed)
                for name, statistic in compared(ours, [*swept.values()], has_goal).items()
            ]
    return dict(tables)


def _merges(measures: Measures, seed: int) -> Row:
    """Shares of the episodes. A failure takes all the time allowed."""
    return {
        **flat("completed", share_interval(1 - measures["failed"])),
        **flat("follower_braked", share_interval(measures["follower_braked"])),
        **flat("time_taken", mean_interval(measures["time_taken"], seed)),
    }


def _trade_off(measures: Measures, seed: int) -> Row:
    """Speed gained is in m/s over never changing lane; conflicts are per 100 episodes."""
    conflicts, changes = measures["conflicts"], measures["changes"]
    each = bootstrap(lambda k: conflicts[k].sum() / max(changes[k].sum(), 1), len(changes), seed)
    return {
        **flat("speed_gained", mean_interval(measures["speed_gained"], seed)),
        **flat("conflicts", mean_interval(100 * conflicts, seed)),
        **flat("per_change", each),
    }


def _details(measures: Measures) -> Row:
    """Conflicts per 100 episodes, mishaps in all, the rest per episode."""
    per_episode = ("changes", "aborted", "flips_per_minute", "jerk", "tailgated")
    return {
        **{name: 100 * measures[name].mean() for name in CONFLICT_KINDS},
        **{name: int(measures[name].sum()) for name in ("other_collisions", "off_road")},
        **{name: measures[name].mean() for name in per_episode},
    }
