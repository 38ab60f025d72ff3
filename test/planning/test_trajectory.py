"""The trajectory against its own points, and against vehicles that follow it."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planning.controllers import LEFT, RIGHT, STRAIGHT, WHEELBASE, Bicycle, Placed, there_and_back

from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.trajectory import Trajectory, at_rear_axle, trajectory, without_repeats

TOLERANCE = 0.3  # m


def assert_there_and_back(run):
    assert (run.d.max(), run.d.min(), run.d[-1]) == pytest.approx(
        (LEFT, RIGHT, RIGHT), abs=TOLERANCE
    )
    signals = [way.signal for way in run.trajectories]
    assert [new for old, new in pairwise(["", *signals]) if new != old] == ["left", "", "right", ""]


def assert_continuous(run, rate):
    for old, new in pairwise(run.trajectories[rate:]):
        for name, tolerance in {"x": 0.01, "y": 0.01, "heading": 0.005, "speed": 0.02}.items():
            expected = np.interp(1 / rate, old.times, getattr(old, name))
            assert abs(getattr(new, name)[0] - expected) < tolerance, name


@pytest.mark.parametrize("mode", ["normal", "aggressive"])
@pytest.mark.parametrize(
    ("speed", "radius"),
    [(3, STRAIGHT), (5, 60), (15, STRAIGHT), (15, -150), (30, 500), (35, STRAIGHT)],
)
def test_pure_pursuit_with_delay_follows_two_lane_changes(speed, radius, mode):
    run = there_and_back(Bicycle, speed, radius, mode=mode, noise=0.1)
    print(f"{max(run.ego.errors):.2f} m off at {speed} m/s")
    assert max(run.ego.errors) < TOLERANCE
    assert_there_and_back(run)
    assert_continuous(run, 10)


@pytest.mark.parametrize(("start", "speed"), [(0.0, 12), (30.0, 12)])
def test_it_also_follows_while_pulling_away_and_while_braking(start, speed):
    run = there_and_back(Bicycle, speed, 500, start=start)
    assert max(run.ego.errors) < TOLERANCE
    assert abs(run.ego.speed - speed) < abs(start - speed) / 3
    assert_there_and_back(run)


@pytest.mark.parametrize(("speed", "radius"), [(3, STRAIGHT), (25, STRAIGHT), (25, -400)])
def test_an_ego_placed_on_the_trajectory_at_25_hz_stays_in_its_lanes(speed, radius):
    run = there_and_back(Placed, speed, radius, rate=25)
    assert_there_and_back(run)
    assert_continuous(run, 25)


@pytest.mark.parametrize("axle", [0, WHEELBASE])
def test_speed_heading_curvature_and_acceleration_are_those_of_the_points(axle):
    for centre in there_and_back(Placed, 12, 100, start=6.0).trajectories[::7]:
        way = at_rear_axle(centre, axle)
        velocity = np.diff(way.x + 1j * way.y) / 0.1
        assert way.times == pytest.approx(np.arange(61) / 10)
        assert abs(velocity) == pytest.approx(way.speed[:-1] + way.acceleration[:-1] / 20, abs=0.02)
        assert np.angle(velocity) == pytest.approx(
            (way.heading[:-1] + way.heading[1:]) / 2, abs=0.006
        )
        turning = np.diff(np.angle(velocity)) / 0.1 / way.speed[1:-1]
        assert turning == pytest.approx(way.curvature[1:-1], abs=0.006)


@given(st.floats(0, 30), st.floats(0, 8), st.floats(-3, 3))
def test_without_repeats_the_points_are_distinct_and_the_stop_is_where_it_was(speed, braking, yaw):
    times = np.arange(61) / 10
    speeds = np.maximum(speed - braking * times, 0)
    along = np.append(0, np.cumsum(speeds[1:] + speeds[:-1]) / 20)
    x, y, flat = along * np.cos(yaw), along * np.sin(yaw), np.zeros(61)
    way = without_repeats(Trajectory(0, "map", "", times, x, y, flat + yaw, flat, speeds, flat))
    assert np.hypot(np.diff(way.x), np.diff(way.y)).min() > 0.0009
    last = np.append(way.speed[:-1], 0).argmin()
    assert np.hypot(way.x[last], way.y[last]) == pytest.approx(along[-1], abs=0.06)


def test_silence_has_an_empty_trajectory():
    way = trajectory(Planner().silence())
    assert (way.frame_id, way.signal, len(way.x)) == ("road", "", 0)
