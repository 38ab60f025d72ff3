"""What the stage learns of simulated drivers, against their true laws."""

import numpy as np
import pytest
from prediction.lanes import Car, Watched, queue
from scipy.optimize import brentq

from drivestyle_ros.prediction.driver import AVERAGE_DRIVER, draw, drivers, respond
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.traffic.smoothing import Smoother

BRAKING = 2.5  # m/s2


def predicted_braking(beliefs, cars):
    """[z, cut-in], for cut-ins at the gaps that truly provoke BRAKING."""
    found = []
    for row, car in cars.items():
        for lead_speed in (car.speed, car.speed - 2):
            gap = brentq(lambda gap, c=car, v=lead_speed: c.idm(gap, v) + BRAKING, -4, 500)
            for z in (-1.645, 0.0, 1.645):
                driver = beliefs.copy()[row]
                draw(driver, z)
                found.append(-respond(driver, car.speed, 0.0, gap, lead_speed, 0.0, 0.5))
    return np.reshape(found, (-1, 3)).T


def assert_foreseen(soft, usual, hard):
    assert np.median(usual) == pytest.approx(BRAKING, rel=0.45)
    assert np.mean((soft < BRAKING) & (hard > BRAKING)) >= 0.7
    assert np.median(hard - soft) < 2.2 * BRAKING


@pytest.mark.parametrize("cushion", [0.0, 4.6])
@pytest.mark.parametrize(("speed", "rate"), [(7.0, 10), (13.0, 1), (24.0, 25)])
def test_ten_seconds_show_how_hard_an_idm_driver_brakes_for_a_cut_in(speed, rate, cushion):
    cars = queue(np.random.default_rng(7), speed, 20, cushion)
    beliefs = drivers(Watched(cars, rate, noise=0.1 * (rate > 1)).run(10))
    assert_foreseen(*predicted_braking(beliefs, dict(list(enumerate(cars))[2:])))


def test_the_same_holds_for_sumos_drivers():
    pytest.importorskip("libsumo")
    recording, truth = simulate_traffic(5, 40, seconds=15, ring=Ring(length=400.0))
    smoother, predictor = Smoother(), Predictor()
    for tracks in recording.frames():
        traffic = smoother.step(tracks)
        predictions = predictor.step(traffic, None, None)
    cars = {}
    for row, id_ in enumerate(traffic.ids):
        true = truth[id_]
        traits = true.headway, true.standstill_gap, true.acceleration, true.braking
        desired = true.desired_speed(traffic.road.speed_limit)
        cars[row] = Car(0.0, traffic.speed[row], 0.0, *traits, desired)
    assert_foreseen(*predicted_braking(drivers(predictions), cars))


@pytest.mark.parametrize("cushion", [0.0, 4.6])
def test_waves_narrow_the_belief_and_sharpen_the_forecast(cushion):
    errors, widths = {}, {}
    for adapt in (True, False):
        cars = queue(np.random.default_rng(3), 10.0, 10, cushion)
        road = Watched(cars, parameters=PredictionParameters(adapt=adapt), noise=0.1)

        def waves(time, head=cars[1]):
            head.acceleration = 1.5 * np.cos(time / 3)

        for name, seconds in (("early", 8), ("late", 50)):
            predictions = road.run(seconds, waves)
            soft, _, hard = predicted_braking(drivers(predictions), dict(list(enumerate(cars))[4:]))
            widths[name, adapt] = np.median(hard - soft)
        road.run(5, waves)
        errors[adapt] = np.abs(predictions.s_in_5s - [car.s for car in cars])[5:].mean()
    assert errors[True] < errors[False] / 2
    assert widths["late", True] < 1.5


def test_a_newcomer_is_taken_to_be_like_the_traffic():
    cars = queue(np.random.default_rng(0), 13.0, 12)
    newcomer = cars.pop()
    road = Watched(cars, noise=0.1)
    assert road.run(1).p_idm.max() < 0.2
    road.run(12)
    newcomer.s = cars[-1].s - 25
    cars.append(newcomer)
    assert road.run(0.3).p_idm[-1] > 0.9


def test_a_leader_that_comes_into_range_undoes_the_open_road():
    cars = queue(np.random.default_rng(0), 20.0, 8)
    road = Watched(cars)
    true_d, cars[1].d = cars[1].d, np.nan
    assert road.run(10).desired_speed[2] == pytest.approx(20, abs=1)
    cars[1].d = true_d
    assert road.run(6).desired_speed[2] > 24


def test_without_adaptation_all_are_average():
    cars = queue(np.random.default_rng(0), 13.0, 5)
    beliefs = drivers(Watched(cars, parameters=PredictionParameters(adapt=False)).run(10))
    for name in set(AVERAGE_DRIVER.dtype.names) - {"cushion"}:
        np.testing.assert_array_equal(beliefs[name], AVERAGE_DRIVER[name].repeat(len(cars)))
