"""Every policy in the comparison, with the settings over which its caution is swept."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.planner import ablations, peers
from drivestyle_ros.evaluation.planner.measures import measure
from drivestyle_ros.mode.commands import ModeOverride
from drivestyle_ros.pipeline import Pipeline, PipelineParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.simulation.crossings import Crossing
from drivestyle_ros.simulation.episode import Episode, driving, run_episode, run_own_episode
from drivestyle_ros.simulation.scenarios import Laps, scenario_named
from drivestyle_ros.simulation.world import Scenario

KNOWLEDGE = ("style", "tendency", "adaptation", "belief")


class Trial(NamedTuple):
    policy: str
    setting: float
    scenario: str
    seed: int


class Contender(NamedTuple):
    title: str
    settings: tuple[float, ...]  # its default first; docs/closed-loop.md says what each number sets
    run: Callable[[float, Scenario, int], Episode]
    drives: type = Scenario  # the kind of scenario


def _ours(
    without: tuple[str, ...], mode: str, setting: float, scenario: Scenario, seed: int
) -> Episode:
    prediction = PredictionParameters(
        adapt="adaptation" not in without, learn_yielding="belief" not in without
    )
    planner = PlannerParameters(imposed_braking=setting)
    pipeline = Pipeline(PipelineParameters(prediction=prediction, planner=planner))
    pipeline.mode.command(ModeOverride(mode))
    if "style" in without:
        pipeline.style = ablations.AverageStyles()
    if "tendency" in without:
        pipeline.tendency = ablations.NoTendencies()
    policy, request = driving(pipeline)
    return run_episode(policy, scenario, seed, request=request)


def _variant(title: str, *without: str, mode: str = "normal") -> Contender:
    """Comparisons hold the mode at normal, so that all policies have the same limits."""
    usual = PlannerParameters().imposed_braking
    settings = tuple(round(usual * factor, 1) for factor in (1, 0.6, 1.4))
    return Contender(title, settings, partial(_ours, without, mode))


NEVER, PLANNER, BLIND = "never", "planner", "blind"
PEERS = {
    "highway_mobil": Contender("highway-env's MOBIL", (4.0,), run_own_episode, Crossing),
    "lc2013": Contender("SUMO LC2013", (1.0, 0.7, 1.5, 2.5), run_own_episode, Laps),
    "mobil": Contender(
        "MOBIL",
        (2.0, 1.2, 3.5, 6.0),
        lambda braking, *where: run_episode(peers.Mobil(braking), *where),
        Laps,
    ),
}
ABLATIONS = {
    **{f"no_{name}": _variant(f"no {name}", name) for name in KNOWLEDGE},
    "chosen_mode": _variant("chosen mode", mode=""),
    **{f"{mode}_mode": _variant(f"{mode} mode", mode=mode) for mode in ("aggressive", "defensive")},
}
CONTENDERS = {
    NEVER: Contender("never change", (0.0,), lambda _, *where: run_episode(peers.Peer(), *where)),
    PLANNER: _variant("this planner"),
    BLIND: _variant("blind planner", *KNOWLEDGE),
    **PEERS,
    **ABLATIONS,
}


def settings_of(chosen: list[str]) -> dict[str, tuple[float, ...]]:
    """By policy: none for `blind`, and the two that `blind:3:2.5` names."""
    found: dict[str, tuple[float, ...]] = {}
    for text in chosen:
        name, *numbers = text.split(":")
        if name not in CONTENDERS:
            raise InputError(f"policy {name!r} is not one of {', '.join(CONTENDERS)}")
        try:
            settings = tuple(map(float, numbers))
        except ValueError:
            settings = (math.nan,)
        if not all(0 < setting < math.inf for setting in settings):
            raise InputError(f"policy {text!r}: settings are numbers over 0, as in {name}:3:2.5")
        found[name] = tuple(dict.fromkeys(found.get(name, ()) + settings))
    return found


def drives(policy: str, scenario: str) -> bool:
    return isinstance(scenario_named(scenario), CONTENDERS[policy].drives)


def episode_of(trial: Trial) -> Episode:
    if not drives(trial.policy, trial.scenario):
        raise InputError(f"policy {trial.policy!r} does not drive in {trial.scenario!r}")
    return CONTENDERS[trial.policy].run(trial.setting, scenario_named(trial.scenario), trial.seed)


def run_trial(trial: Trial) -> dict[str, float]:
    return measure(episode_of(trial))
