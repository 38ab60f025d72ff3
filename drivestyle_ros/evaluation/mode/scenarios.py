"""The paper's three scenarios, and random ones, under its rule and under the default."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.intervals import mean_interval
from drivestyle_ros.evaluation.mode.scenario_files import read_scenario
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.io.inputs import named
from drivestyle_ros.mode.context import CRITERIA, Context
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import MODES
from drivestyle_ros.mode.rules import STATES, start_rule

RULES = {"paper": "paper", "default": "expected"}
STEPS = 30
RANDOM_CASES = 500


@dataclass(frozen=True)
class Scenario:
    contexts: list[Context]  # one a step
    paper: str | None  # the mode that the paper ends in
    shown: tuple[str, str]  # the mode and criterion whose probabilities the paper plots


@dataclass(frozen=True)
class Trace:
    """A row per step."""

    modes: list[str]
    objective: Floats
    probabilities: Floats


def _context(weights: Sequence[float], *ratings: Sequence[float]) -> Context:
    return Context("", np.array(ratings, dtype=np.float64).T, np.array(weights))


def _rain(condition: Sequence[float]) -> Context:
    weights = (0.1, 0.3, 0.3, 0.15, 0.15)
    return _context(weights, (4, 4, 4), condition, (3, 3, 4), (4.2, 3.8, 2.8), (4, 3.7, 3.4))


# Tables 1 to 3: the weights, then each criterion's ratings of the three modes.
_REGULAR = _context(
    (0.15, 0.1, 0.15, 0.3, 0.3), (4, 4, 4), (5, 5, 5), (3, 3.5, 4), (2.5, 3, 4.7), (3.4, 3.7, 4)
)
_ECONOMY = _context(
    (0.05, 0.25, 0.1, 0.5, 0.1), (5, 5, 5), (3, 3, 3), (3, 4, 3.5), (2.5, 4.8, 3), (3.4, 4, 3.7)
)
SCENARIOS = {
    "regular": Scenario([_REGULAR] * STEPS, "defensive", ("defensive", "economy")),
    "economy": Scenario([_ECONOMY] * STEPS, "normal", ("normal", "economy")),
    "rain": Scenario(
        [_rain((5, 5, 5))] * 10 + [_rain((2, 3, 4))] * 20,
        "defensive",
        ("defensive", "road_condition"),
    ),
}


def trace(contexts: Sequence[Context], rule_name: str) -> Trace:
    """One learning step for each context."""
    rule = start_rule(ModeParameters(rule=rule_name), contexts[0])
    mode, modes, objective, probabilities = None, [], [], []
    for step, context in enumerate(contexts):
        if step:
            if context is not contexts[step - 1]:
                rule.observe(context)
            rule.learn(1)
        mode = rule.choose(mode)
        modes.append(MODES[mode])
        objective.append(rule.objective())
        probabilities.append(rule.probabilities.copy())
    return Trace(modes, np.array(objective), np.array(probabilities))


def evaluate(seed: int, inputs: Sequence[Path] = ()) -> Outcome:
    given = {
        f"input_{number}": Scenario(read_scenario(path, STEPS), None, SCENARIOS["rain"].shown)
        for number, path in enumerate(inputs, 1)
    }
    source = named(inputs) or "the paper's Tables 1 to 3"
    outcome = Outcome(f"{source}, and random ratings", {"final_modes": {}})
    rows = outcome.tables["scenarios"] = []
    for name, scenario in (given or SCENARIOS).items():
        traces = {label: trace(scenario.contexts, rule) for label, rule in RULES.items()}
        outcome.plots[name] = _plot(name, scenario, traces)
        outcome.summary["final_modes"][name] = {key: one.modes[-1] for key, one in traces.items()}
        rows += [
            {"scenario": name, "rule": label, "paper_reports": scenario.paper} | _course(one.modes)
            for label, one in traces.items()
        ]
    outcome.tables["best_mode_passed_over"] = _passed_over(seed)
    return outcome


def _course(modes: list[str]) -> dict[str, Any]:
    spells = [
        (mode, next(steps)[0]) for mode, steps in groupby(enumerate(modes, 1), lambda x: x[1])
    ]
    return {
        "final_mode": modes[-1],
        "from_step": spells[-1][1],
        "changes": len(spells) - 1,
        "course": ", ".join(f"{mode} {step}" for mode, step in spells),
    }


def _passed_over(seed: int) -> list[dict[str, Any]]:
    """The share of random cases in which a mode rated best on every criterion is not chosen."""
    rng = np.random.default_rng(seed)
    missed: dict[str, list[bool]] = {label: [] for label in RULES}
    for _ in range(RANDOM_CASES):
        order = rng.permutation(len(MODES))
        ratings = np.sort(rng.uniform(1, 5, (len(MODES), len(CRITERIA))), axis=0)[order]
        context = Context("", ratings, rng.dirichlet(np.ones(len(CRITERIA))))
        for label, name in RULES.items():
            rule = start_rule(ModeParameters(rule=name), context)
            rule.learn(STEPS - 1)
            missed[label].append(rule.choose(None) != order.argmax())
    return [
        {"rule": label, "cases": RANDOM_CASES} | mean_interval(np.array(cases, np.float64), seed)
        for label, cases in missed.items()
    ]


def _plot(name: str, scenario: Scenario, traces: dict[str, Trace]) -> Figure:
    figure = Figure(figsize=(10, 6), layout="constrained")
    figure.suptitle(f"Scenario: {name}")
    mode, criterion = scenario.shown
    steps = np.arange(1, len(scenario.contexts) + 1)
    rows = figure.subplots(len(traces), 2, sharex=True)
    for (left, right), (label, one) in zip(rows, traces.items(), strict=True):
        shown = one.probabilities[:, MODES.index(mode), CRITERIA.index(criterion)]
        for state, curve, line in zip(STATES, shown.T, LINES, strict=False):
            left.plot(steps, curve, label=f"state {state:.0f}", **line)
        left.set(title=f"{label}: {criterion} in the {mode} mode", ylabel="probability")
        for each, curve, line in zip(MODES, one.objective.T, LINES[1:], strict=False):
            chosen = np.array(one.modes) == each
            right.plot(steps, curve, label=each, **line)
            right.plot(steps[chosen], curve[chosen], "o", color=line["color"], markersize=4)
        right.set(title=f"{label}: objective (dots: the mode chosen)", ylabel="objective")
    for top, bottom in rows.T:
        top.legend(fontsize="small")
        bottom.set_xlabel("step of 0.1 s")
    return figure
