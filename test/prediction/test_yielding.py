"""The belief that a driver lets the ego in, on a simulated queue."""

import numpy as np
import pytest
from prediction.lanes import AT_THE_LINE, EGO, LEFT, Watched, queue

from drivestyle_ros.prediction.driver import drivers
from drivestyle_ros.prediction.parameters import PredictionParameters

ASKED = 3
ANSWERS = {
    "ignores": lambda car, ego: car.acceleration,
    "closes": lambda car, ego: car.acceleration + 0.7,
    "brakes": lambda car, ego: min(car.acceleration, max(car.behind(ego), -4)),
    "eases off": lambda car, ego: -0.5,
}


def beside(speed, seed=0, d=AT_THE_LINE, ahead=5.0, **options):
    cars = queue(np.random.default_rng(seed), speed, 4)
    cars[EGO].s = cars[ASKED].s + ahead
    road = Watched(cars, **options)
    road.run(8)
    for offset in np.linspace(LEFT, d, 21)[1:-4]:
        cars[EGO].d = offset
        road.run(0.1)
    cars[EGO].d = d
    return road


def ask(road, answer, seconds=3.0):
    car, ego = road.cars[ASKED], road.cars[EGO]

    def steer(time):
        car.acceleration = ANSWERS[answer](car, ego)

    return road.run(seconds, steer).p_yield


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("speed", [3.0, 13.0, 24.0])
@pytest.mark.parametrize(("rate", "noise"), [(2, 0.0), (10, 0.15), (25, 0.0)])
def test_three_seconds_of_asking_tell_who_yields(answer, speed, rate, noise):
    for seed in range(2):
        road = beside(speed, seed, rate=rate, noise=noise)
        prior = road.predictions.p_yield[ASKED + 1]
        p_yield = ask(road, answer)
        assert p_yield[ASKED] < 0.2 if answer in ("ignores", "closes") else p_yield[ASKED] > 0.8
        assert np.all(np.delete(p_yield, ASKED) == prior)


def test_a_driver_who_has_made_room_stays_a_yielder():
    assert ask(beside(6.0), "brakes", 15)[ASKED] > 0.8


def test_a_driver_may_change_its_mind():
    road = beside(13.0)
    assert ask(road, "ignores", 9)[ASKED] < 0.1
    assert ask(road, "brakes", 4)[ASKED] > 0.8


def test_braking_for_its_own_leader_is_no_answer():
    road = beside(13.0)
    for car in (road.cars[EGO], road.cars[1]):
        car.acceleration = -1.5
    assert ask(road, "ignores", 4)[ASKED] < 0.3


@pytest.mark.parametrize(
    "case",
    [
        {"speed": 13.0, "d": LEFT},
        {"speed": 0.0},
        {"speed": 13.0, "parameters": PredictionParameters(learn_yielding=False)},
    ],
    ids=["not asked", "standing", "switched off"],
)
def test_nothing_is_learnt_without_a_question_that_can_be_answered(case):
    p_yield = ask(beside(**case), "ignores")
    assert p_yield[ASKED] == pytest.approx(p_yield[1], abs=0.1)


def test_the_answer_fades_slowly():
    road = beside(13.0)
    ask(road, "ignores")
    road.cars[EGO].d = LEFT
    assert road.run(10).p_yield[ASKED] < 0.2
    p_yield = road.run(120).p_yield
    assert p_yield[ASKED] == pytest.approx(p_yield[1], abs=0.03)


def test_asking_leaves_the_belief_about_following_alone():
    road = beside(13.0)
    road.run(0.5)
    before = drivers(road.predictions)[ASKED]
    ask(road, "brakes", 5)
    after = drivers(road.predictions)[ASKED]
    for name in ("time_gap", "max_acceleration", "gap_factor", "usual_speed"):
        assert after[name] == before[name]
