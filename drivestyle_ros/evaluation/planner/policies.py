"""Every policy in the comparison, with the settings over which its caution is swept."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.planner import peers
from drivestyle_ros.evaluation.planner.measures import measure
from drivestyle_ros.mode.commands import ModeOverride
from drivestyle_ros.pipeline import Pipeline, PipelineParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.simulation.episode import Policy, run_episode, run_sumo_episode


class Trial(NamedTuple):
    policy: str
    setting: float
    scenario: str
    seed: int


class Contender(NamedTuple):
    title: str
    settings: tuple[float, ...]  # its default first; docs/closed-loop.md says what each number sets
    build: Callable[[Trial], Policy] | None  # None where SUMO drives


def _shipped(mode: str, trial: Trial) -> Policy:
    """Comparisons hold the mode at normal, so that all policies have the same limits."""
    pipeline = Pipeline(PipelineParameters(planner=_parameters(trial)))
    pipeline.mode.command(ModeOverride(mode))
    return lambda tracks: pipeline.step(tracks).plan


def _parameters(trial: Trial) -> PlannerParameters:
    return PlannerParameters(imposed_braking=trial.setting)


_OURS = (PlannerParameters().imposed_braking, 2.0, 4.2, 6.0)


NEVER = "never"
PEERS = {
    "lc2013": Contender("SUMO LC2013", (1.0, 0.7, 1.5, 2.5), None),
    "mobil": Contender("MOBIL", (2.0, 1.2, 3.5, 6.0), lambda t: peers.Mobil(t.setting)),
}
ABLATIONS: dict[str, Contender] = {}
MODES = {
    name: Contender(name.replace("_", " "), _OURS[:1], partial(_shipped, mode))
    for name, mode in (
        ("chosen_mode", ""),
        ("aggressive_mode", "aggressive"),
        ("defensive_mode", "defensive"),
    )
}
CONTENDERS = {
    NEVER: Contender("never change", (0.0,), lambda _: peers.Peer()),
    "planner": Contender("this planner", _OURS, partial(_shipped, "normal")),
    **PEERS,
    **ABLATIONS,
    **MODES,
}


def settings_of(chosen: list[str]) -> dict[str, tuple[float, ...]]:
    """By policy. `average` has its usual sweep, and `average:3:2.5` just those two settings."""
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
        found[name] = tuple(
            dict.fromkeys(found.get(name, ()) + (settings or CONTENDERS[name].settings))
        )
    return found


def run_trial(trial: Trial) -> dict[str, float]:
    build = CONTENDERS[trial.policy].build
    if build is None:
        return measure(run_sumo_episode(trial.setting, trial.scenario, trial.seed))
    return measure(run_episode(build(trial), trial.scenario, trial.seed))
