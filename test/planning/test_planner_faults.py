import math
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.situations import (
    CHANGES,
    EGO,
    ROAD,
    SLOW_LEADER,
    TWO_LANES,
    Car,
    behind,
    decide,
    drive,
    frame,
)

from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.planning.result import REQUESTS, LaneRequest
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import Road

HELD_UP = [EGO, SLOW_LEADER]


def permits(decision):
    return decision.action in CHANGES or decision.left_permitted or decision.right_permitted


@pytest.mark.parametrize("lost", [1, 2, 3, 4])
def test_a_missing_result_permits_nothing_until_it_is_back(lost):
    planner = Planner()
    for step in range(10):
        arguments = list(frame(HELD_UP, step / 10))
        arguments[lost] = None
        decision = planner.step(*arguments).decision
        assert (decision.reason, permits(decision)) == ("stale_input", False)
    assert drive(planner, HELD_UP, 1, 2)[-1].action == "change_left"


def test_styles_of_another_frame_are_stale():
    traffic, _, *rest = frame(HELD_UP, 1.0)
    decision = Planner().step(traffic, frame(HELD_UP)[1], *rest).decision
    assert decision.reason == "stale_input"


def test_silence_permits_nothing_and_leaves_no_trace():
    assert Planner().silence().decision.stamp == 0
    planner = Planner()
    before = drive(planner, HELD_UP, 0, 1)
    silent = planner.silence().decision
    assert (silent.stamp, silent.reason) == (before[-1].stamp, "input_silent")
    assert not permits(silent)
    assert repr(before + drive(planner, HELD_UP, 1, 2)) == repr(drive(Planner(), HELD_UP, 0, 2))


def test_a_hole_in_the_stamps_gives_up_a_young_change():
    planner = Planner()
    assert drive(planner, HELD_UP, 0, 1)[-1].action == "change_left"
    assert drive(planner, HELD_UP, 3, 3.1)[0].action == "abort"


def test_a_second_lap_equals_the_first():
    planner, cars = Planner(), [*HELD_UP, behind(70, speed=27.0)]
    assert repr(drive(planner, cars, 0, 8)) == repr(drive(planner, cars, 0, 8))


@pytest.mark.parametrize(
    ("cars", "options", "reason"),
    [
        ([], {}, "no_ego"),
        ([SLOW_LEADER], {}, "no_ego"),
        ([replace(EGO, s=math.nan)], {}, "no_ego"),
        ([replace(EGO, valid=False), SLOW_LEADER], {}, "ego_uncertain"),
        (HELD_UP, {"road": Road()}, "no_road"),
        ([replace(EGO, lane=5)], {}, "no_road"),
        ([*HELD_UP, behind(5, valid=False)], {}, "uncertain_vehicle"),
        ([*HELD_UP, behind(math.nan)], {}, "uncertain_vehicle"),
        ([*HELD_UP, behind(math.inf)], {}, "uncertain_vehicle"),
    ],
)
def test_what_is_not_known_permits_nothing(cars, options, reason):
    decisions = drive(Planner(), cars, 0, 1, **options)
    assert {decision.reason for decision in decisions} == {reason}
    assert not any(map(permits, decisions))


def test_bad_data_far_away_does_not_block():
    assert drive(Planner(), [*HELD_UP, behind(200, valid=False)], 0, 1)[-1].action == "change_left"


@pytest.mark.parametrize("value", [math.nan, math.inf, -1.0])
def test_unusable_traits_count_as_an_unknown_driver(value):
    traffic, styles, *rest = frame([EGO, behind(40)])
    broken = replace(styles, **{item.name: np.full(2, value) for item in fields(styles)[3:]})
    decision = Planner().step(traffic, broken, *rest).decision
    assert math.inf > decision.left_required_gap > decide([EGO, behind(40)]).left_required_gap


def test_obstacles_block_and_oncoming_traffic_is_no_neighbour():
    cone = Car(2, 1, 100.0, speed=0.0, kind=Kind.OBSTACLE)
    assert decide([EGO, cone]).left_reason == "obstacle"
    assert decide([EGO, Car(2, 1, 200.0, speed=-25.0)]).left_reason == "obstacle"
    for oncoming in (Car(2, 0, 5.0, speed=-25.0), Car(2, 1, -10.0, speed=-25.0)):
        assert decide([EGO, oncoming]).left_vehicle_id == -1


def test_a_leader_known_only_by_its_spacing_is_followed():
    traffic, *rest = frame([EGO])
    reported = replace(traffic, gap=np.array([25.0]), lead_speed=np.array([22.0]))
    expected = decide([EGO, Car(1, 2, 29.5, speed=22.0)]).target_acceleration
    assert Planner().step(reported, *rest).decision.target_acceleration == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("change", [{"max_acceleration": 0.0}, {"time_gap": math.nan}])
def test_a_mode_without_usable_numbers_counts_as_missing(change):
    *results, mode, predictions = frame(HELD_UP)
    decision = Planner().step(*results, replace(mode, **change), predictions).decision
    assert decision.reason == "stale_input"


CARS = st.builds(
    Car,
    st.integers(0, 3),
    st.sampled_from([1, 1.4, 1.6, 2, 2.5, 3, 5, math.nan]),
    st.sampled_from([0.0, 3.0, -20.0, 40.0, 300.0, math.nan, math.inf]),
    st.sampled_from([0.0, 25.0, -25.0, 140.0, math.nan]),
    st.sampled_from([0.0, 1.0, -3.0]),
    st.sampled_from(Kind),
    st.booleans(),
)
ROADS = st.sampled_from([ROAD, TWO_LANES, Road(), replace(ROAD, lane_ends=(0.0, 50.0, math.inf))])
SPELLS = st.tuples(st.lists(CARS, max_size=4), ROADS, st.sampled_from(REQUESTS), st.booleans())


@settings(max_examples=150)
@given(st.lists(SPELLS, min_size=2, max_size=6))
def test_any_sequence_of_frames_gets_finite_and_explained_advice(spells):
    planner = Planner()
    for number, (cars, road, command, with_ego) in enumerate(spells):
        planner.request(LaneRequest(0, command))
        for time in number + np.array([0.0, 0.4, 0.8]):
            plan = planner.step(*frame([EGO] * with_ego + cars, time, road))
            decision = plan.decision
            assert {decision.reason, decision.left_reason, decision.right_reason} <= set(
                EXPLANATIONS
            )
            assert np.isfinite([plan.s, plan.d]).all()
            assert math.isfinite(decision.target_acceleration) or decision.reason == "no_ego"
            if decision.action in CHANGES:
                assert road.may_enter(decision.target_lane)
                assert decision.reason == "committed" or command != "veto"
                assert not decision.gap < decision.required_gap
