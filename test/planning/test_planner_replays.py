"""The planner on recorded egos, which do not obey it."""

import json
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl
import pytest
from planning.situations import CHANGES

from drivestyle_ros.cli.main import main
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
            # A change under way is not given up for the leader that it steers round.
            own = (
                decision.left_reason if decision.action == "change_left" else decision.right_reason
            )
            assert (
                side or decision.reason == "committed" or own in ("leader_too_close", "unseen_road")
            )
    runs = [
        (action, [d.stamp / 1e9 for d in run])
        for action, run in groupby(decisions, lambda d: d.action)
    ]
    for action, times in runs[1:-1]:
        assert action != "keep" or times[-1] - times[0] > 1.8
    for action, times in runs:
        assert action == "keep" or times[-1] - times[0] < 15


def test_the_demo_passes_up_an_aggressive_driver_and_merges_ahead_of_one_who_yields(demo):
    steps = replayed(demo)
    asked = {s.plan.decision.vehicle_id: s for s in steps if s.plan.decision.reason == "asking"}
    (unwilling, first), (willing, second) = asked.items()
    assert first.styles.style[first.styles.ids == unwilling] == Style.AGGRESSIVE
    assert first.predictions.p_yield[first.styles.ids == unwilling] < 0.5
    assert second.predictions.p_yield[second.styles.ids == willing] > 0.8
    merging = [step.plan.decision for step in steps if step.plan.decision.reason == "committed"]
    assert {(d.signal, d.gap_follower_id) for d in merging} == {("left", willing)}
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


def test_the_guard_permits_many_gaps_that_people_took_and_few_that_they_passed_up(data, tmp_path):
    table = data / "ngsim/us101_gaps.csv"
    assert main(["evaluate", "planner", str(table), "--out", str(tmp_path / "out")]) == 0
    ours, r79 = json.loads((tmp_path / "out/results.json").read_text())["tables"]["share_permitted"]
    assert (r79["taken"], r79["passed_up"]) == pytest.approx((0.42, 0.06), abs=0.005)
    assert ours["taken"] >= 0.4
    assert ours["passed_up"] <= 0.1


@pytest.fixture
def fault(data, tmp_path):
    def decisions(name, options="--ego 1 --lane-widths 3.5,3.5"):
        given = [word.replace("@", f"{data}/faults/") for word in f"@{name}.csv {options}".split()]
        assert main(["replay", *given, "--out", str(tmp_path / name)]) == 0
        return pl.read_csv(tmp_path / name / "decisions.csv", infer_schema_length=None)

    return decisions


def test_no_change_is_advised_towards_a_wrong_way_or_reversing_car(fault):
    for decisions in (fault("wrong_way"), fault("reversing", "")[:30]):
        assert set(decisions[5:].select("action", "reason").rows()) == {("keep", "obstacle")}


def test_noise_never_shrinks_the_required_gap(fault):
    clean, noisy = (fault(name)["left_required_gap"][30:] for name in ("gap_clean", "gap_noisy"))
    assert noisy.min() >= clean.median()


def test_a_recorded_constant_gap_does_not_chatter(fault):
    assert fault("chatter")["left_permitted"].rle_id().max() <= 2


def test_a_recorded_wish_does_not_relax_the_gate(fault):
    wish, none = (fault(name)["left_permitted"] for name in ("relaxed_wish", "relaxed_no_wish"))
    assert wish.to_list() == none.to_list()


def test_the_guard_sees_across_a_circuits_start_line(fault):
    options = "--ego 1 --lane-widths 3.6,3.6 --reference-line @circuit_line.csv"
    assert not fault("circuit", options)["left_permitted"].any()
