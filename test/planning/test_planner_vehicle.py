"""The ego's own limits, and the rules of the country."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.closed_loop import LEFT, RIGHT, THREE_LANES, TWO_LANES, Thing, drive

from drivestyle_ros.planning.rules import TRUCK, TRUCK_SIZE
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import LaneType, Road

ONE_LANE = Road((-3.6, -7.2), (LaneType.DRIVING,))
INSIDE = {"right": (RIGHT, LEFT), "left": (LEFT, RIGHT)}  # d of the inside and the outside lane
either_side = pytest.mark.parametrize("side", INSIDE)


def driven(result):
    """The ego's accelerations along and across the road, from its positions alone."""
    s, d, _ = np.array(result.states).T
    return np.diff(s, 2) * 100, np.diff(d, 2) * 100


@pytest.mark.parametrize("told", [{"ego_class": "truck"}, {"ego_size": TRUCK_SIZE}])
def test_a_truck_keeps_to_its_limits(told):
    result = drive([], 20.0, 25, request="left", **told)
    along, across = driven(result)
    assert result.end[1] == pytest.approx(LEFT, abs=0.1)
    assert 0.2 < along.max() <= TRUCK.acceleration
    assert 0.5 < abs(across).max() <= TRUCK.cornering
    assert 24 < result.end[2] <= TRUCK.top_speed


def test_the_truck_preset_needs_a_gap_of_a_trucks_length():
    gap = [Thing(-27, LEFT, 20.0), Thing(18, LEFT, 20.0)]
    permitted = [
        drive(gap, 20.0, 8, obeys=False, ego_class=name).column("left_permitted").any()
        for name in ("car", "truck")
    ]
    assert permitted == [True, False]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(braking=st.floats(2.5, 8), speed=st.floats(8, 30))
def test_weak_brakes_still_stop_behind_a_leader_that_brakes_hard(braking, speed):
    settled = drive([Thing(150, RIGHT, speed)], speed, 70, road=ONE_LANE, max_braking=braking)
    s, _, own_speed = settled.end
    leader = Thing(150 + speed * 69.9 - s, RIGHT, speed, braking=6.0)
    result = drive([leader], own_speed, 16, road=ONE_LANE, max_braking=braking)
    assert not result.hit
    assert result.column("target_acceleration").min() >= -braking


def test_max_acceleration_outranks_the_mode():
    assert 0.3 < driven(drive([], 5.0, 5, max_acceleration=0.5))[0].max() <= 0.51


@pytest.mark.parametrize("size", [(4.6, 1.8), TRUCK_SIZE])
def test_it_stops_far_enough_back_to_pull_out_later(size):
    things = [
        Thing(100, RIGHT, 0.0, kind=Kind.OBSTACLE),
        Thing(0, LEFT, 8.0, length=200.0),
    ]
    result = drive(things, 10.0, 55, ego_size=size, sensor_range_behind=200.0)
    assert min(speed for _, _, speed in result.states) < 0.1
    assert not result.hit
    assert result.end[0] > 120


@either_side
def test_it_overtakes_and_then_returns_to_the_side(side):
    inside, outside = INSIDE[side]
    truck = Thing(90, inside, 22.0, 16.0, 2.5, Kind.TRUCK)
    ends = {
        keeps: drive([truck], 30.0, 40, inside, traffic_side=side, keep_to_side=keeps)
        for keeps in (False, True)
    }
    assert ends[False].end[1] == pytest.approx(outside, abs=0.1)
    assert ends[True].end[1] == pytest.approx(inside, abs=0.1)
    assert ends[True].end[0] == pytest.approx(ends[False].end[0], abs=5)
    assert "keeping_to_side" in ends[True].column("reason")


def test_it_does_not_return_between_trucks():
    trucks = [Thing(s, RIGHT, 22.0, 16.0, 2.5, Kind.TRUCK) for s in range(50, 900, 140)]
    assert set(drive(trucks, 33.0, 40, LEFT, keep_to_side=True).column("action")) == {"keep"}


@either_side
@pytest.mark.parametrize("own_lane", [0, 1])
def test_it_does_not_pass_on_the_inside(side, own_lane):
    dawdler, start = Thing(100, INSIDE[side][1], 22.0), INSIDE[side][own_lane]
    leads = {
        allowed: drive([dawdler], 30.0, 40, start, traffic_side=side, pass_on_inside=allowed).end[0]
        - dawdler.at(40)[0]
        for allowed in (True, False)
    }
    assert leads[False] < 0 < leads[True]


def test_it_goes_round_the_outside_of_a_car_in_the_middle_lane():
    dawdler = Thing(120, THREE_LANES.centre(2), 22.0)
    result = drive([dawdler], 30.0, 50, THREE_LANES.centre(3), THREE_LANES, pass_on_inside=False)
    passing = next(d for k, (s, d, _) in enumerate(result.states) if s > dawdler.at(k / 10)[0])
    assert passing == pytest.approx(THREE_LANES.centre(1), abs=0.3)


def test_a_queue_may_be_passed_on_the_inside():
    queue = [Thing(s, LEFT, 8.0) for s in range(60, 200, 20)]
    assert drive(queue, 20.0, 20, road=TWO_LANES, pass_on_inside=False).end[2] > 25


def test_a_tailgater_does_not_push_it_away_from_the_side():
    def actions(**country):
        given = {"desired_speed": 26.0, "sensor_range_behind": 200.0, **country}
        return set(drive([Thing(-45, RIGHT, 31.0)], 26.0, 4, **given).column("action"))

    assert "change_left" in actions()
    assert actions(keep_to_side=True) == {"keep"}
