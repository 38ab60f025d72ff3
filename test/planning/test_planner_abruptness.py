"""A change that can wait is not made in front of a driver who may well brake hard."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning.situations import EGO, LENGTH, Car, decide, drive

from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import LaneRequest

# In the left lane behind a leader that makes the right lane about 1.5 m/s better than is needed.
HELD_UP = [replace(EGO, lane=1), Car(1, 1, 160.0)]
FOLLOWER = Car(2, 2, -100.0 - LENGTH, usual_braking_sd=0.68)


def after_a_stab(follower=FOLLOWER, others=HELD_UP, braking=1.0):
    """The follower brakes for the first half second only."""
    return lambda time: [*others, replace(follower, acceleration=-braking * (time < 0.5))]


def first_change(cars, planner=None, rate=10):
    decisions = drive(planner or Planner(), cars, 0, 30, rate)
    return next((k / rate for k, d in enumerate(decisions) if d.action != "keep"), math.inf)


def test_the_change_waits_and_says_for_whom():
    decision = drive(Planner(), after_a_stab(), 0, 5)[-1]
    assert (decision.action, decision.reason, decision.vehicle_id) == ("keep", "abrupt_follower", 2)
    assert (decision.gap, decision.required_gap) == pytest.approx((100, 6 * 25), abs=0.01)
    assert 0 < decision.style_share < 1
    assert decision.right_permitted


@pytest.mark.parametrize("rate", [10, 25])
@pytest.mark.parametrize("memory", [5.0, 10.0])
def test_twice_the_braking_is_remembered_for_one_half_life_more(memory, rate):
    light, heavy = (
        first_change(
            after_a_stab(braking=b), Planner(PlannerParameters(braking_memory=memory)), rate
        )
        for b in (1.0, 2.0)
    )
    assert heavy - light == pytest.approx(memory * math.log(2), abs=0.15)


@pytest.mark.parametrize(
    "cars",
    [
        after_a_stab(braking=0.0),
        after_a_stab(replace(FOLLOWER, usual_braking=2.0, usual_braking_sd=0.3)),
        after_a_stab(replace(FOLLOWER, s=-160.0)),
        after_a_stab(others=[replace(car, acceleration=-1.0) for car in HELD_UP]),
    ],
    ids=["calm", "brakes gently", "far behind", "everybody brakes"],
)
def test_nothing_waits_without_cause(cars):
    assert first_change(cars) < 1


def test_a_larger_gain_pays_for_a_more_abrupt_follower_but_not_for_any():
    much_to_gain = [HELD_UP[0], Car(1, 1, 50.0)]
    assert first_change(after_a_stab(braking=0.3)) > 1
    assert first_change(after_a_stab(others=much_to_gain, braking=0.3)) < 1
    assert first_change(after_a_stab(others=much_to_gain, braking=1.0)) > 1


@pytest.mark.parametrize("setting", ["abrupt_cost", "braking_memory"])
def test_it_can_be_switched_off(setting):
    assert first_change(after_a_stab(), Planner(PlannerParameters(**{setting: 0.0}))) < 1


def test_a_requested_change_does_not_wait():
    planner = Planner()
    planner.request(LaneRequest(0, "right"))
    assert first_change(after_a_stab(), planner) < 1


def test_a_new_id_does_not_clear_the_record():
    def cars(time):
        return after_a_stab(FOLLOWER if time < 2 else replace(FOLLOWER, id=9, born=2.0))(time)

    assert first_change(cars) == first_change(after_a_stab()) > 5


@given(st.floats(-200, 5), st.floats(-3, 40), st.floats(0, 9), st.floats(0, 1))
def test_a_change_is_put_off_only_for_a_gap_that_would_do(s, speed, braking, sd):
    follower = Car(2, 2, s, speed, acceleration=-braking, usual_braking=3.5, usual_braking_sd=sd)
    decision = decide([*HELD_UP, follower])
    if decision.reason == "abrupt_follower":
        assert decision.right_margin >= 0
        assert decision.gap < decision.required_gap
    else:
        assert decision.right_margin < 0 or braking < 0.3 or -s - LENGTH > 6 * speed - 0.1
