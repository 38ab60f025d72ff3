import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from drivestyle_ros.aeb import simulator
from drivestyle_ros.aeb.model import GapModel
from drivestyle_ros.aeb.runs import Runs
from drivestyle_ros.aeb.screening import screen
from drivestyle_ros.aeb.simulator import simulate_runs
from drivestyle_ros.aeb.training import train_gap_model
from drivestyle_ros.errors import InputError

TYPICAL = [20.0, 5.1, 5.9, 7.0]


@pytest.fixture(scope="module")
def model():
    return train_gap_model(simulate_runs(200, seed=0))[0]


@pytest.mark.parametrize(("speed", "friction"), [(13.0, 0.75), (27.0, 0.75), (20.0, 1.0)])
def test_the_simulated_stop_agrees_with_an_ode_solver(speed, friction):
    warning, partial, full, gap = simulator.stop(
        speed, 150.0, friction, 0.0, np.random.default_rng(0)
    )

    def motion(time, state):
        demand = friction * 9.81 * (1.0 if time >= full else 0.4)
        return [-state[1], -state[2], (demand - state[2]) / simulator.BRAKE_LAG]

    def stopped(time, state):
        return state[1]

    stopped.terminal = True
    start = [150 - speed * partial, speed, 0]
    solved = solve_ivp(motion, (partial, 30), start, events=stopped, max_step=0.01)
    assert gap == pytest.approx(solved.y[0, -1], abs=0.01 * speed)  # a controller step
    assert partial - warning == pytest.approx(0.8, abs=0.011)


def test_new_runs_are_predicted_and_the_interval_holds_at_low_and_high_speed(model):
    runs = simulate_runs(4000, seed=1)
    predicted = model.predict(runs.inputs)
    assert (predicted.gap - runs.gap).std() < 0.22 * runs.gap.std()
    inside = (predicted.low <= runs.gap) & (runs.gap <= predicted.high)
    for half in (runs.inputs[:, 0] < 20, runs.inputs[:, 0] >= 20):
        assert 0.9 < inside[half].mean() < 0.99
    passed = predicted.passes(1.0)
    assert passed.mean() > 0.5
    assert (runs.gap[passed] < 1.0).mean() < 0.005


def test_a_noiseless_law_is_learned_closely():
    runs = simulate_runs(300, seed=2)
    speed, _, partial, full = runs.inputs.T
    exact = replace(runs, gap=speed * (full - partial) / 10)
    predicted = train_gap_model(exact[np.arange(200)])[0].predict(exact.inputs[200:])
    assert abs(predicted.gap - exact.gap[200:]).mean() < 0.01


def test_a_pass_needs_the_whole_interval(model):
    predicted = model.predict(TYPICAL)
    assert predicted.passes(predicted.low[0] - 0.01)[0]
    assert not predicted.passes(predicted.gap[0] - 0.01)[0]
    with pytest.raises(InputError, match="required gap"):
        predicted.passes(np.nan)


def test_runs_unlike_the_training_runs_are_named_and_never_pass(model):
    slow_with_long_partial_stage = [13.5, 5.1, 5.9, 7.4]
    predicted = model.predict([TYPICAL, [35, 5.1, 5.9, 7.4], slow_with_long_partial_stage])
    assert predicted.outside == ["", "speed", "combination"]
    assert predicted.passes(0).tolist() == [True, False, False]
    assert not any(model.predict(simulate_runs(200, seed=0).inputs).outside)


@pytest.mark.parametrize(
    ("run", "cause"),
    [([20, 5, np.nan, 7], "missing"), ([20, 6, 5, 7], "out of order"), ([20, 5, 6], "three times")],
)
def test_an_impossible_run_is_not_predicted(model, run, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(run)


def test_runs_at_one_speed_with_one_result_still_train():
    runs = simulate_runs(40)
    runs.inputs[:, 0], runs.gap[:] = 20.0, 1.5
    predicted = train_gap_model(runs)[0].predict([runs.inputs[0], [21, *runs.inputs[0, 1:]]])
    assert predicted.gap[0] == pytest.approx(1.5, abs=1e-3)
    assert predicted.outside == ["", "speed"]


def test_a_saved_model_predicts_the_same_and_a_damaged_one_is_refused(model, tmp_path):
    path = tmp_path / "aeb.json"
    model.save(path, 0, "simulated")
    assert GapModel.load(path).predict(TYPICAL).low == model.predict(TYPICAL).low
    document = json.loads(path.read_text())
    for name, value in (("weights", []), ("scale", [0] * 4), ("half_widths", [1, None])):
        path.write_text(json.dumps({**document, "content": {**document["content"], name: value}}))
        with pytest.raises(InputError, match="not a usable aeb model"):
            GapModel.load(path)


def test_screening_reports_every_dropped_run_and_keeps_collisions_and_near_misses():
    runs = simulate_runs(200, seed=3)
    runs.gap[:] = np.linspace(4, 5, 200)
    runs.gap[:5] = 40, -25, 0.05, -999, np.nan
    runs.inputs[5, 3] += 10
    runs.inputs[6, 1:] = 5, 4, 6
    runs.inputs[7, 0], runs.gap[7] = 60, 0
    kept, dropped = screen(runs)
    reasons = {runs.places.index(place): reason for place, reason in dropped}
    expected = {
        0: "gap 40 m is above",
        3: "overrun",
        4: "missing",
        5: "partial_duration",
        6: "order",
    }
    assert reasons.keys() == expected.keys()
    assert all(cause in reasons[row] for row, cause in expected.items())
    assert len(kept) == 195


def test_the_papers_cut_drops_a_third_of_clean_data():
    speed = np.random.default_rng(0).normal(20, 2, 5000)
    runs = Runs(np.c_[speed, np.tile([1, 2, 3], (5000, 1))], np.ones(5000), ["run"] * 5000)
    assert len(screen(runs, sigmas=1)[1]) / 5000 == pytest.approx(0.317, abs=0.02)
    assert len(screen(runs)[1]) / 5000 == pytest.approx(0.003, abs=0.002)


def test_the_rarer_speed_of_a_test_plan_is_no_outlier():
    speed = np.repeat([14.0, 22.0], [70, 30])
    runs = Runs(np.c_[speed, np.tile([1, 2, 3], (100, 1))], np.ones(100), ["run"] * 100)
    assert screen(runs)[1] == []
