"""The driver model on its own."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prediction.lanes import Watched, queue

from drivestyle_ros.prediction.driver import AVERAGE_DRIVER, MAX_BRAKING, draw, drivers, respond

normal = st.floats(-2.5, 2.5)


def sample(z=None, of=AVERAGE_DRIVER, **fields):
    driver = of.copy()[0]
    for name, value in fields.items():
        driver[name] = value
    if z is not None:
        draw(driver, z)
    return driver


def follow(driver, speed, gap, lead_speed, lead_braking=0.0, dt=0.5, seconds=30):
    """Gaps and accelerations, step by step."""
    acceleration, lead_acceleration, course = 0.0, 0.0, []
    for _ in range(round(seconds / dt)):
        lead_acceleration = -min(lead_braking, lead_speed / dt)
        acceleration = respond(driver, speed, acceleration, gap, lead_speed, lead_acceleration, dt)
        gap += (lead_speed - speed + (lead_acceleration - acceleration) * dt / 2) * dt
        speed, lead_speed = speed + acceleration * dt, lead_speed + lead_acceleration * dt
        assert speed > -1e-9
        course.append((gap, acceleration))
    return np.array(course).T


@given(
    z=normal,
    p_idm=st.sampled_from([0.0, 0.5, 1.0]),
    speed=st.floats(0, 40),
    lead_speed=st.floats(0, 40),
    lead_braking=st.floats(0, 6),
    spare=st.floats(0.5, 100),
    dt=st.sampled_from([0.04, 0.1, 0.5]),
)
def test_nobody_drives_through_a_leader(z, p_idm, speed, lead_speed, lead_braking, spare, dt):
    needed = max(speed**2 - lead_speed**2, 0) / (2 * 6.0)
    gaps, accelerations = follow(
        sample(z, p_idm=p_idm), speed, needed + spare, lead_speed, lead_braking, dt
    )
    assert gaps.min() > 0
    assert accelerations.min() >= -MAX_BRAKING


def test_a_person_reopens_a_short_gap_slowly_and_the_idm_at_once():
    gaps, accelerations = follow(sample(), 20.0, 8.0, 20.0)
    assert -1 < accelerations.min() < -0.1
    assert gaps[5] < 12 < 16 < gaps[-1]
    assert follow(sample(p_idm=1.0), 20.0, 8.0, 20.0)[1, 0] < -6


def test_the_length_of_a_step_hardly_matters():
    coarse, fine = (follow(sample(), 20.0, 15.0, 17.0, dt=dt, seconds=5)[0] for dt in (0.5, 0.04))
    assert coarse[-1] == pytest.approx(fine[-1], rel=0.1)


@pytest.mark.parametrize("gap", [0.0, -4.0])
def test_a_person_drops_back_gently_for_a_leader_alongside(gap):
    gaps, accelerations = follow(sample(), 10.0, gap, 10.0, seconds=10)
    assert gaps[-1] > 1
    assert accelerations.min() > -1.5


def test_an_unknown_driver_holds_its_speed_on_an_open_road():
    assert respond(sample(), 17.0, 0.0, math.inf, math.nan, 0.0, 0.5) == 0


@pytest.mark.parametrize("seconds", [0.5, 3, 5, 12])
def test_a_larger_draw_brakes_harder(seconds):
    beliefs = drivers(Watched(queue(np.random.default_rng(1), 13.0, 6)).run(seconds))
    for row in range(2, len(beliefs)):
        drawn = [sample(z, beliefs[row : row + 1]) for z in np.linspace(-2, 2, 9)]
        answers = [respond(driver, 13.0, 0.0, 11.0, 12.5, 0.0, 0.5) for driver in drawn]
        assert np.all(np.diff(answers) <= 0)
        assert answers[-1] < answers[0] - 0.5


def test_with_a_cushion_of_one_car_it_is_highway_envs_law():
    behaviour = pytest.importorskip("highway_env.vehicle.behavior")
    roads = pytest.importorskip("highway_env.road.road")
    road = roads.Road(roads.RoadNetwork.straight_road_network(1, speed_limit=30))
    car = behaviour.IDMVehicle(road, [0, 0], speed=12.0, target_speed=25.0)
    leader = behaviour.IDMVehicle(road, [22, 0], speed=11.0)
    driver = sample(
        p_idm=1.0,
        cushion=car.LENGTH,
        time_gap=car.TIME_WANTED,
        desired_speed=25.0,
        max_acceleration=car.COMFORT_ACC_MAX,
        comfortable_braking=-car.COMFORT_ACC_MIN,
        standstill_gap=car.DISTANCE_WANTED - car.LENGTH,
    )
    ours = respond(driver, 12.0, 0.0, 22 - car.LENGTH, 11.0, 0.0, 0.1)
    assert ours == pytest.approx(car.acceleration(car, leader))
