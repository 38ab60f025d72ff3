"""The stage as a whole."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prediction.lanes import LEFT, LENGTH, ROAD, Car, Watched, queue, tracks

from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.prediction.driver import drivers, respond
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother


def steadily(cars, seconds=3):
    for frame in range(10 * seconds):
        for car in cars:
            car.s += car.speed / 10
        yield tracks(frame / 10, cars)


def predictions_of(frames):
    smoother, predictor = Smoother(), Predictor()
    return [predictor.step(smoother.step(frame), None, None) for frame in frames]


def test_the_forecast_can_be_repeated_from_the_message_alone():
    road = Watched(queue(np.random.default_rng(0), 13.0, 1), noise=0.2)
    predictions, traffic = road.run(6), road.traffic
    (head, follower), dt = drivers(predictions)[1:], 0.5
    s, speed, acceleration = traffic.s[1:], traffic.speed[1:], traffic.acceleration[1:]
    for _ in range(10):
        lead = s[0] - s[1] - LENGTH, speed[0], acceleration[0]
        acceleration = np.array(
            [
                respond(head, speed[0], acceleration[0], np.inf, np.nan, 0.0, dt),
                respond(follower, speed[1], acceleration[1], *lead, dt),
            ]
        )
        s, speed = s + speed * dt + acceleration * dt**2 / 2, speed + acceleration * dt
    assert predictions.s_in_5s[1:] == pytest.approx(s)
    assert np.all(predictions.s_in_1s_sd < predictions.s_in_5s_sd)


def test_obstacles_and_wrong_way_cars_keep_their_speed_and_others_stop_for_them():
    cars = [Car(0, 15.0), Car(85, 0.0), Car(400, -20.0, LEFT)]
    kind = np.array([Kind.CAR, Kind.OBSTACLE, Kind.CAR], np.uint8)
    last = predictions_of(replace(frame, kind=kind) for frame in steadily(cars))[-1]
    assert cars[0].s < last.s_in_5s[0] < 85 - LENGTH
    assert last.s_in_5s[1:] == pytest.approx([85, cars[2].s - 100], abs=0.1)
    assert not last.p_yield[1:].any()


def test_a_drift_to_the_line_foretells_a_change_to_that_side():
    cars = [Car(0, 25.0, LEFT), Car(50, 25.0)]
    road = Watched(cars)
    calm = road.run(3)
    assert max(calm.p_change_left.max(), calm.p_change_right.max()) < 0.05

    def drift(_):
        cars[1].d += 0.7 * 0.02

    drifting = road.run(1.8, drift)
    assert drifting.p_change_left[1] > 0.5
    assert drifting.p_change_right[1] == 0  # there is no lane


def test_the_chance_of_yielding_starts_from_style_and_tendency():
    pipeline = Pipeline()
    step = [pipeline.step(frame) for frame in steadily([Car(0, 20.0), Car(30, 20.0)])][-1]
    styles = replace(
        step.styles, p_aggressive=np.array([1.0, 0.0]), p_conservative=np.array([0.0, 1.0])
    )
    tendencies = replace(step.tendencies, rear_tendency=np.array([7.0, np.nan]))
    blind, styled, both = (
        Predictor().step(step.traffic, *known).p_yield
        for known in ((None, None), (styles, None), (styles, tendencies))
    )
    assert both[0] < styled[0] < blind[0] == blind[1] < styled[1] == both[1]


def test_a_replay_that_starts_again_forgets_all():
    smoother, predictor = Smoother(), Predictor()
    frames = list(map(smoother.step, steadily(queue(np.random.default_rng(0), 9.0, 6), 8)))
    first, second = ([astuple(predictor.step(f, None, None)) for f in frames] for _ in range(2))
    np.testing.assert_equal(first, second)


@given(st.integers(0, 2**32), st.sampled_from([0.04, 0.1, 1.0]), st.sampled_from([ROAD, Road()]))
def test_any_tracks_give_usable_predictions(seed, dt, road):
    random, smoother, predictor = np.random.default_rng(seed), Smoother(), Predictor()
    count = random.integers(0, 9)
    s, d = random.uniform(0, 60, count), random.uniform(-8, 1, count)
    speed = random.choice([-15.0, 0.0, 0.6, 5.0, 30.0, 120.0], count)
    kind = random.integers(len(Kind), size=count, dtype=np.uint8)
    for frame in range(80):
        s = s + speed * dt
        spacing = random.choice([np.nan, np.nan, 1.0, 40.0], count) if seed % 2 else s * np.nan
        columns = np.array([s, d, s * 0 + 4, s * 0 + 2, speed, spacing])
        broken = random.random(columns.shape) < 0.01
        columns[broken] = random.choice([np.nan, np.inf, -1e12, 0.0], broken.sum())
        stamp = round(frame * dt * SECOND)
        traffic = smoother.step(Tracks(stamp, 0, road, np.arange(count), kind, *columns))
        found, placed = predictor.step(traffic, None, None), np.isfinite(traffic.s)
        np.testing.assert_array_equal(np.isfinite(found.s_in_5s), placed)
        assert np.all((found.s_in_5s_sd[placed] > 0.1) & (found.s_in_5s_sd[placed] < 100))
        chances = np.array([found.p_yield, found.p_change_left, found.p_change_right])
        assert np.all((chances >= 0) & (chances <= 1))
        for driver in drivers(found):
            assert -9 <= respond(driver, 10.0, 0.0, 12.0, 9.0, 0.0, 0.5) <= 3
