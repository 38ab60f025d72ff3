"""Learning from past forecasts, on simulated drivers whom the model does not describe."""

import numpy as np
import pytest
from prediction.lanes import Car, tracks
from scipy.integrate import cumulative_trapezoid

from drivestyle_ros.prediction.model import Z
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.traffic.smoothing import Smoother

COUNT, SECONDS = 40, 90


def watch(speeds, rate, noise):
    """`speeds` is [frame, vehicle], of drivers far apart. Misses and SDs as [second, vehicle]."""
    random, smoother, predictor = np.random.default_rng(0), Smoother(), Predictor()
    s = 5000 * np.arange(COUNT) + cumulative_trapezoid(speeds, dx=1 / rate, axis=0, initial=0)
    forecasts = []
    for frame in range(len(speeds)):
        seen = tracks(frame / rate, list(map(Car, s[frame], speeds[frame])), random, noise)
        found = predictor.step(smoother.step(seen), None, None)
        forecasts.append((found.s_in_5s, found.s_in_5s_sd))
    forecast, sd = np.swapaxes(forecasts, 0, 1)[:, : -5 * rate : rate]
    return forecast - s[5 * rate :: rate], sd


@pytest.mark.parametrize(("rate", "period", "noise"), [(2, 40, 0), (10, 12, 0.1), (25, 40, 0)])
def test_a_traffics_own_rhythm_is_learnt(rate, period, noise):
    random, time = np.random.default_rng(0), np.arange(SECONDS * rate)[:, None] / rate
    phase, pace = random.uniform(0, 7, COUNT), 2 * np.pi / period * random.uniform(0.8, 1.2, COUNT)
    misses, _ = watch(20 + 0.5 / pace * np.cos(pace * time + phase), rate, noise)
    assert np.std(misses[-30:]) < np.std(misses[2:7]) / 2


@pytest.mark.parametrize("unrest", [0.4, 1.2])
def test_intervals_come_to_hold_nine_outcomes_in_ten(unrest):
    accelerations = np.random.default_rng(0).normal(0, unrest, (SECONDS, COUNT)).repeat(5, axis=0)
    misses, sd = watch(40 + accelerations.cumsum(axis=0) / 5, 5, 0.1)
    assert 0.85 < np.mean(np.abs(misses[-40:]) < Z * sd[-40:]) < 0.95
