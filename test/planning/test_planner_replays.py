"""The planner on recorded egos, which do not obey it."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from planning.situations import CHANGES

from drivestyle_ros.evaluation.planner.replayed import human_changes
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.style.result import Style


@pytest.fixture(scope="module")
def demo():
    return read_dataset(DEMO_SCENE).recordings[0]


def replayed(recording):
    return list(map(Pipeline().step, recording.frames()))


def assert_coherent(decisions):
    for decision in decisions:
        if decision.action in CHANGES:
            assert not decision.gap < decision.required_gap
            side = (
                decision.left_permitted
                if decision.action == "change_left"
                else decision.right_permitted
            )
            assert side or decision.reason == "committed"
    runs = [
        (action, [d.stamp / 1e9 for d in run])
        for action, run in groupby(decisions, lambda d: d.action)
    ]
    for action, times in runs[1:-1]:
        assert action != "keep" or times[-1] - times[0] > 1.8
    for action, times in runs:
        assert action == "keep" or times[-1] - times[0] < 15


def test_the_demo_refuses_a_gap_for_an_aggressive_follower_and_takes_one(demo):
    steps = replayed(demo)
    refusals = [step for step in steps if step.plan.decision.reason == "aggressive_follower"]
    assert len(refusals) >= 5
    for step in refusals:
        decision = step.plan.decision
        assert step.styles.style[step.styles.ids == decision.vehicle_id] == Style.AGGRESSIVE
        blind = decision.required_gap * (1 - decision.style_share)
        assert blind <= decision.gap < decision.required_gap
    assert any(step.plan.decision.reason == "committed" for step in steps)
    assert DEMO_SCENE.stat().st_size < 600_000


def test_advice_is_coherent_for_every_vehicle_of_the_demo(demo):
    for ego in np.unique(demo.ids).tolist():
        assert_coherent([step.plan.decision for step in replayed(replace(demo, ego_id=ego))])


def test_the_demo_egos_own_change_is_found_and_allowed(demo):
    only_ego = [change for change in human_changes(demo) if change.vehicle == demo.ego_id]
    assert only_ego[0].ever_permitted


def test_advice_is_coherent_for_every_vehicle_of_a_real_scene(data):
    (scene,) = read_dataset(data / "ngsim/scenes/us101_22.txt").recordings
    actions = set()
    for ego in np.unique(scene.ids).tolist():
        decisions = [step.plan.decision for step in replayed(replace(scene, ego_id=ego))]
        assert_coherent(decisions)
        actions |= {decision.action for decision in decisions}
    assert actions & set(CHANGES)
