import math
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.situations import (
    AGGRESSIVE,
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

from drivestyle_ros.errors import InputError
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.traffic.road import LaneType

HELD_UP = [EGO, SLOW_LEADER]


def runs(decisions, name="action"):
    return [value for value, _ in groupby(getattr(decision, name) for decision in decisions)]


def moving_left(time):
    """An ego that crosses to lane 1 between 0.5 s and 4 s."""
    return replace(EGO, lane=float(np.interp(time, (0.5, 4.0), (2, 1))))


def asked(command):
    planner = Planner()
    planner.request(LaneRequest(0, command))
    return planner


def test_a_free_road_keeps_the_lane_but_permits_both_sides():
    last = drive(Planner(), [EGO], 0, 1, road=ROAD)[-1]
    assert (last.action, last.reason, last.target_lane) == ("keep", "no_gain", 2)
    assert last.left_permitted
    assert last.right_permitted
    assert last.target_speed > EGO.speed


@pytest.mark.parametrize("rate", [2, 10, 25])
def test_a_change_runs_through_its_states_at_any_rate(rate):
    decisions = drive(Planner(), lambda time: [moving_left(time), SLOW_LEADER], 0, 6, rate)
    assert runs(decisions, "reason") == ["confirming", "faster_lane", "committed", "no_gain"]
    assert runs(decisions) == ["keep", "change_left", "keep"]
    assert sum(d.action != "keep" for d in decisions) / rate == pytest.approx(3.1, abs=0.2)


@pytest.mark.parametrize(("appears", "action"), [(1.0, "abort"), (2.5, "change_left")])
def test_a_closing_gap_aborts_only_before_the_point_of_no_return(appears, action):
    def cars(time):
        return [moving_left(time), SLOW_LEADER, *([behind(10)] if time >= appears else [])]

    last = drive(Planner(), cars, 0, appears + 0.1)[-1]
    assert last.action == action
    if action == "abort":
        assert (last.reason, last.vehicle_id, last.target_lane) == ("follower_too_close", 2, 2)


def test_a_vehicle_that_drifts_towards_the_same_gap_aborts_the_change():
    def cars(time):
        drifting = Car(2, 1.1, 12.0, lateral_speed=-1.0) if time > 0.7 else Car(2, 1, 12.0)
        return [replace(EGO, lane=3), replace(SLOW_LEADER, lane=3), drifting]

    decisions = drive(Planner(), cars, 0, 1, road=ROAD)
    assert runs(decisions) == ["keep", "change_left", "abort"]
    assert decisions[-1].reason == "merging_vehicle"


def test_ignored_advice_ends_and_rests():
    decisions = drive(Planner(), HELD_UP, 0, 12)
    assert runs(decisions, "reason") == ["confirming", "faster_lane", "not_followed"]


def test_a_change_that_the_ego_makes_by_itself_is_adopted():
    def cars(time):
        return [replace(EGO, lane=float(np.interp(time, (0.5, 4.0), (2, 3)))), SLOW_LEADER]

    decisions = drive(Planner(), cars, 0, 6, road=ROAD)
    assert (decisions[-1].action, decisions[-1].target_lane) == ("keep", 3)


def changes_back_after(leader):
    """Seconds from crossing to the left until the advice to return to an empty lane."""
    planner = Planner()
    drive(planner, lambda time: [moving_left(time)], 0, 4.5)
    later = drive(planner, [moving_left(4.5), leader], 4.5, 30)
    return 4.5 - 2.3 + [d.action for d in later].index("change_right") / 10


def test_a_small_gain_does_not_send_the_ego_straight_back():
    # 200 m behind a leader at 25 m/s, the lane is worth about 2.9 m/s less than an empty one.
    assert 8 < changes_back_after(Car(1, 1, 200.0)) < 14


def test_a_large_gain_sends_it_back_at_once():
    assert changes_back_after(Car(1, 1, 60.0)) < 3


def test_a_request_to_go_back_does_not_wait():
    planner = Planner()
    drive(planner, lambda time: [moving_left(time)], 0, 4.5)
    planner.request(LaneRequest(0, "right"))
    assert drive(planner, [moving_left(4.5)], 4.5, 5)[-1].action == "change_right"


def test_an_escape_into_a_refused_gap_ends_with_its_threat():
    def cars(time):
        return [EGO, behind(8), Car(5, 2 if time < 0.25 else 4, 40.0, speed=0.0)]

    decisions = drive(Planner(), cars, 0, 1)
    assert (decisions[0].reason, decisions[0].left_permitted) == ("escape", True)
    assert (decisions[-1].action, decisions[-1].left_permitted) == ("abort", False)


def test_it_gives_way_to_an_aggressive_tailgater_only():
    def actions(parameters=None, **driver):
        cars = [replace(EGO, lane=1), behind(18, **driver)]
        return runs(drive(Planner(parameters), cars, 0, 1))

    assert actions(**AGGRESSIVE) == ["keep", "give_way"]
    assert actions() == ["keep"]
    assert actions(s=-35.0, **AGGRESSIVE) == ["keep"]
    assert actions(PlannerParameters(give_way_cost=0), **AGGRESSIVE) == ["keep"]


def test_a_request_is_carried_out_once():
    decisions = drive(asked("left"), lambda time: [moving_left(time)], 0, 8)
    assert runs(decisions, "reason") == ["confirming", "requested", "committed", "no_gain"]


def test_a_request_waits_for_a_gap_and_drops_back_to_reach_one():
    last = drive(asked("left"), [EGO, Car(2, 1, 3.0)], 0, 1)[-1]
    assert (last.action, last.reason) == ("keep", "vehicle_alongside")
    assert last.target_acceleration < 0
    assert drive(asked("right"), [EGO], 0, 1)[-1].reason == "lane_unavailable"


def test_a_veto_aborts_and_holds_until_released():
    planner = Planner()
    drive(planner, HELD_UP, 0, 1)
    planner.request(LaneRequest(0, "veto"))
    vetoed = drive(planner, HELD_UP, 1, 6)
    assert (runs(vetoed), runs(vetoed, "reason")) == (["abort", "keep"], ["vetoed"])
    assert not any(decision.left_permitted for decision in vetoed)
    planner.request(LaneRequest(0, "release"))
    assert drive(planner, HELD_UP, 6, 7)[-1].action == "change_left"


def test_a_bad_request_is_refused_by_name():
    with pytest.raises(InputError, match="'up' is not one of left, right"):
        asked("up")


@pytest.mark.parametrize("kind", [kind for kind in LaneType if kind != LaneType.DRIVING])
def test_only_driving_lanes_are_entered(kind):
    road = replace(TWO_LANES, lane_types=(kind, LaneType.DRIVING))
    decisions = drive(asked("left"), HELD_UP, 0, 1, road=road)
    assert {(d.action, d.left_reason) for d in decisions} == {("keep", "lane_unavailable")}


def test_a_lane_that_ends_is_left_and_not_entered():
    leaving = drive(Planner(), [EGO], 0, 1, road=replace(TWO_LANES, lane_ends=(math.inf, 250.0)))
    assert (leaving[-1].action, leaving[-1].reason) == ("change_left", "lane_ending")
    staying = drive(Planner(), HELD_UP, 0, 1, road=replace(TWO_LANES, lane_ends=(250.0, math.inf)))
    assert (staying[-1].action, staying[-1].left_reason) == ("keep", "lane_unavailable")


def test_the_path_stops_before_the_end_of_a_lane_that_cannot_be_left():
    road = replace(TWO_LANES, lane_ends=(30.0, 30.0))
    plan = Planner().step(*frame([replace(EGO, speed=10.0)], road=road))
    assert 8 < 30 - 4.5 / 2 - plan.s[-1] < 16  # room to pull out, and little more


@settings(max_examples=200)
@given(
    st.floats(0, 40),
    st.floats(-0.45, 0.45),
    st.floats(-1.5, 1.5),
    st.sampled_from(["left", "veto"]),
)
def test_the_path_starts_at_the_ego_and_keeps_the_comfort_limits(speed, offset, drift, command):
    planner = asked(command)
    cars = [replace(EGO, lane=2 + offset, speed=speed, lateral_speed=drift)]
    drive(planner, cars, 0, 0.5)
    arguments = frame(cars, 0.5)
    plan, traffic, mode = planner.step(*arguments), arguments[0], arguments[3]
    assert (plan.s[0], plan.d[0]) == pytest.approx((traffic.s[0], traffic.d[0]), abs=0.6)
    along, across = (np.diff(path, 2) / plan.times[1] ** 2 for path in (plan.s, plan.d))
    assert (
        -mode.max_deceleration - 1e-6 <= along.min() <= along.max() <= mode.max_acceleration + 0.1
    )
    assert abs(across).max() <= PlannerParameters().max_lateral_acceleration
    if speed > 3 and abs(drift) < 0.5:
        assert plan.d[-1] == pytest.approx(TWO_LANES.centre(plan.decision.target_lane), abs=0.01)
    assert (plan.decision.action in CHANGES) == (plan.decision.target_lane == 1)


def test_modes_set_the_following_and_the_incentive():
    cars = [EGO, SLOW_LEADER, Car(2, 1, 130.0)]
    bold, careful = (drive(Planner(), cars, 0, 1, mode=m)[-1] for m in ("aggressive", "defensive"))
    assert (bold.action, careful.action) == ("change_left", "keep")
    assert bold.target_speed > careful.target_speed


def test_braking_beyond_comfort_says_so():
    decision = decide([EGO, Car(1, 2, 70.0, speed=0.0)])
    assert (decision.reason, decision.vehicle_id) == ("emergency_braking", 1)
    assert decision.target_acceleration <= -(25**2) / (2 * 65.5)


def test_a_request_for_the_other_side_aborts_a_young_change():
    planner = Planner()
    assert drive(planner, HELD_UP, 0, 1, road=ROAD)[-1].action == "change_left"
    planner.request(LaneRequest(0, "right"))
    decisions = drive(planner, HELD_UP, 1, 5, road=ROAD)
    assert runs(decisions) == ["abort", "keep", "change_right"]
    assert decisions[0].reason == "countermanded"


def test_two_lanes_that_end_together_are_left_one_after_the_other():
    road = replace(ROAD, lane_ends=(math.inf, 300.0, 300.0))
    for lane in (3, 2):
        last = drive(Planner(), [replace(EGO, lane=lane)], 0, 1, road=road)[-1]
        assert (last.action, last.reason) == ("change_left", "lane_ending")


def test_a_request_outlasts_frames_without_an_ego():
    planner = asked("left")
    for step in range(3):
        traffic, *rest = frame([EGO], step / 10)
        planner.step(replace(traffic, ego_id=0 if step == 1 else -1), *rest)
    assert drive(planner, [EGO], 0.3, 1)[-1].reason == "requested"
