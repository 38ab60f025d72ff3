"""Style only adds caution, and every decision explains itself."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.situations import (
    AGGRESSIVE,
    EGO,
    LENGTH,
    SLOW_LEADER,
    Car,
    behind,
    decide,
    drive,
    frame,
)

from drivestyle_ros.mode.result import MODES
from drivestyle_ros.planning.gate import OPENING_ROOM
from drivestyle_ros.planning.guard import REFUSALS
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.style.result import Style

BELIEFS = st.fixed_dictionaries(
    {
        "style": st.sampled_from([Style.AGGRESSIVE, Style.ORDINARY, Style.CONSERVATIVE]),
        "aggressiveness": st.floats(0, 1),
        "preferred_headway": st.floats(0.3, 3),
        "preferred_headway_sd": st.floats(0, 0.5),
        "desired_speed": st.floats(10, 45),
        "usual_acceleration": st.floats(0.5, 4),
        "usual_acceleration_sd": st.floats(0, 0.8),
        "usual_braking": st.floats(1, 5),
        "usual_braking_sd": st.floats(0, 0.8),
        "front_tendency": st.floats(1, 7),
        "rear_tendency": st.floats(1, 8),
    }
)
PLACES = st.builds(Car, st.just(2), st.just(1), st.floats(-120, 120), st.floats(0, 40))
NEIGHBOURS = st.builds(lambda car, belief: replace(car, **belief), PLACES, BELIEFS)
many = settings(max_examples=200)


def required(car, **options):
    return decide([EGO, car], **options).left_required_gap


@many
@given(NEIGHBOURS, BELIEFS, st.sampled_from(MODES))
def test_the_floor_is_blind_to_style_and_no_mode_goes_under_it(car, belief, mode):
    one, other = (decide([EGO, c], mode=mode) for c in (car, replace(car, **belief)))
    floors = [d.left_required_gap * (1 - d.left_style_share) for d in (one, other)]
    assert floors[0] == pytest.approx(floors[1])
    assert 0 <= one.left_style_share < 1
    if car.s <= 0:
        assert floors[0] > max(0.6 * car.speed, 2.5 * (car.speed - EGO.speed))
    else:
        assert floors[0] > 0.3 * EGO.speed + (EGO.speed**2 - car.speed**2) / (2 * 6)


@many
@given(
    NEIGHBOURS,
    st.sampled_from(
        [
            *("aggressiveness", "front_tendency", "rear_tendency", "desired_speed"),
            *("preferred_headway_sd", "usual_acceleration_sd", "usual_braking_sd"),
        ]
    ),
    st.floats(0, 5),
)
def test_more_threat_or_doubt_never_asks_for_less(car, name, more):
    assert required(replace(car, **{name: getattr(car, name) + more})) >= required(car) - 1e-9


@many
@given(NEIGHBOURS)
def test_an_aggressive_label_or_bad_data_never_asks_for_less(car):
    assert required(replace(car, style=Style.AGGRESSIVE)) >= required(car)
    assert required(replace(car, valid=False)) >= required(car)


@many
@given(NEIGHBOURS)
def test_unknown_and_aggressive_drivers_get_at_least_an_ordinary_margin(car):
    ordinary = required(Car(2, 1, car.s, car.speed))
    assert required(replace(car, style=Style.UNKNOWN)) >= ordinary
    assert required(replace(car, style=Style.AGGRESSIVE, aggressiveness=1.0)) >= ordinary


@many
@given(NEIGHBOURS, st.sampled_from(["new id", "restart", "forgotten", "dropout", "no position"]))
def test_lost_information_keeps_the_larger_of_the_last_and_an_ordinary_margin(car, loss):
    fresh = Car(2, 1, car.s, car.speed, style=Style.UNKNOWN)
    later = {
        "new id": [replace(fresh, id=7, born=0.1)],
        "restart": [replace(fresh, born=0.1)],
        "forgotten": [fresh],
        "dropout": [],
        "no position": [replace(fresh, s=math.nan)],
    }[loss]
    planner = Planner(PlannerParameters(sensor_range_behind=200.0, sensor_range_ahead=200.0))
    drive(planner, [EGO, car], 0, 0.1)
    (after,) = drive(planner, [EGO, *later], 0.1, 0.2)
    assert (
        after.left_required_gap
        >= max(required(car, time=0.1), required(fresh, time=0.1)) - OPENING_ROOM - 1e-6
    )


def test_a_margin_outlasts_repeated_id_switches_and_then_fades():
    def cars(time):
        if time < 1:
            return [EGO, behind(90, **AGGRESSIVE)]
        return [EGO, behind(90, id=10 + min(int(time), 15), born=min(int(time), 15))]

    gaps = [d.left_required_gap for d in drive(Planner(PlannerParameters(25.0)), cars, 0, 27)]
    assert min(gaps[:245]) == pytest.approx(gaps[1])
    assert gaps[-1] == pytest.approx(required(behind(90)) - OPENING_ROOM)
    assert gaps[-1] < gaps[0]


@many
@given(st.floats(0, 40), st.floats(0, 40), st.floats(0.5, 6))
def test_an_unknown_follower_gets_the_distance_of_un_regulation_79(speed, ego_speed, imposed):
    cars = [replace(EGO, speed=ego_speed), behind(30, speed=speed, style=Style.UNKNOWN)]
    given = PlannerParameters(imposed_braking=imposed, min_time_gap=0.3)
    closing = max(speed - ego_speed, 0)
    needed = Planner(given).step(*frame(cars)).decision.left_required_gap
    assert needed >= 0.4 * closing + closing**2 / (2 * 3) + ego_speed


def test_the_same_gap_is_permitted_before_a_calm_driver_and_refused_before_an_aggressive_one():
    gap = (required(behind(50)) + required(behind(50, **AGGRESSIVE))) / 2
    calm = drive(Planner(), [EGO, SLOW_LEADER, behind(gap)], 0, 1)[-1]
    pushy = drive(Planner(), [EGO, SLOW_LEADER, behind(gap, **AGGRESSIVE)], 0, 1)[-1]
    assert (calm.left_permitted, pushy.left_permitted) == (True, False)
    assert (pushy.action, pushy.reason, pushy.vehicle_id) == ("keep", "aggressive_follower", 2)
    assert pushy.gap == pytest.approx(gap)
    assert pushy.required_gap * (1 - pushy.style_share) < gap < pushy.required_gap


def test_an_erratic_leader_gets_more_room_beside_and_ahead():
    steady, erratic = Car(2, 1, 20.0), Car(2, 1, 20.0, front_tendency=7.0)
    assert decide([EGO, steady]).left_margin > 0
    assert decide([EGO, erratic]).left_reason == "erratic_leader"
    following = [decide([EGO, replace(car, lane=2, s=50.0)]) for car in (steady, erratic)]
    assert following[1].target_acceleration < following[0].target_acceleration


@given(st.lists(NEIGHBOURS, min_size=1, max_size=4), st.floats(-1e5, 1e5), st.randoms())
def test_explanations_are_true_and_ignore_ids_order_and_origin(neighbours, origin, random):
    cars = [
        EGO,
        SLOW_LEADER,
        *(replace(car, id=2 + k, s=round(car.s, 2) + k / 7) for k, car in enumerate(neighbours)),
    ]
    decision = decide(cars)
    assert {decision.reason, decision.left_reason, decision.right_reason} <= set(EXPLANATIONS)
    named = next(car for car in cars if car.id == decision.left_vehicle_id)
    assert decision.left_gap == pytest.approx(abs(named.s) - LENGTH)
    assert (decision.left_reason in REFUSALS) == (decision.left_gap < decision.left_required_gap)
    moved = [replace(car, id=car.id * -1000, s=car.s + round(origin)) for car in cars]
    random.shuffle(moved)
    again = decide(moved)
    numbers = [(d.left_margin, d.target_acceleration, d.target_speed) for d in (decision, again)]
    np.testing.assert_allclose(*numbers, atol=1e-6)


def test_every_reason_is_documented():
    page = (Path(__file__).parents[2] / "docs/planner.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", page.split("## Reasons")[1], re.M)) == set(
        EXPLANATIONS
    )
