"""The smoother's standard deviations, against simulated truth."""

import numpy as np
import pytest

from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother

STATES = ("s", "d", "speed", "lateral_speed")
COUNT = 40


def drive(rate=10, noise=0.0, with_speed=True, lively=1.0, lost_from=np.inf):
    """Errors and deviations by state, frame and vehicle. Cars surge, weave and change lane."""
    rng = np.random.default_rng(0)
    time = np.arange(30 * rate)[:, None] / rate
    surge, weave = (rng.uniform(0.2, 0.7, COUNT) for _ in range(2))  # rad/s
    change = np.pi * (time - rng.uniform(0, 40, COUNT)).clip(0, 5) / 5
    s = 25 * time + lively * 3 / surge * np.sin(surge * time)
    speed = 25 + lively * 3 * np.cos(surge * time)
    d = lively * (0.2 * np.sin(weave * time) + 1.8 * np.cos(change))
    lateral_speed = lively * (0.2 * weave * np.cos(weave * time) - 0.36 * np.pi * np.sin(change))
    smoother, results, ones = Smoother(), [], np.ones(COUNT)
    for k, now in enumerate(time[:, 0]):
        tracks = Tracks(
            *(round(now * SECOND), 0, Road(), np.arange(COUNT), ones.astype(np.uint8)),
            s=rng.normal(s[k], noise) if now < lost_from else np.nan * ones,
            d=rng.normal(d[k], noise),
            length=4 * ones,
            width=2 * ones,
            speed=rng.normal(speed[k], noise) if with_speed else np.nan * ones,
            spacing=np.nan * ones,
        )
        results.append(smoother.step(tracks))
    means, deviations = (
        np.array([[getattr(result, name + suffix) for result in results] for name in STATES])
        for suffix in ("", "_sd")
    )
    return means - np.array(np.broadcast_arrays(s, d, speed, lateral_speed)), deviations


@pytest.mark.parametrize("with_speed", [True, False])
@pytest.mark.parametrize("noise", [0.0, 0.1, 0.3, 0.4])
@pytest.mark.parametrize("rate", [1, 2, 10, 25])
def test_the_truth_lies_within_the_doubt(rate, noise, with_speed):
    errors, deviations = drive(rate, noise, with_speed)
    assert ((abs(errors) < 2 * deviations).mean(axis=(1, 2)) > 0.9).all()
    assert ((abs(errors) < 3 * deviations).mean(axis=(1, 2)) > 0.96).all()


@pytest.mark.parametrize("noise", [0.3, 0.4])
def test_doubt_follows_the_noise_and_is_not_much_more_than_the_error(noise):
    errors, deviations = (each[:, 50:] for each in drive(noise=noise))
    clean = drive()[1][:, 50:]
    assert (deviations.mean(axis=(1, 2)) > 2 * clean.mean(axis=(1, 2))).all()
    assert (deviations.mean(axis=(1, 2)) < 2.5 * errors.std(axis=(1, 2))).all()


def test_doubt_starts_large_settles_and_grows_while_coasting():
    _, deviations = drive(with_speed=False, lively=0, lost_from=20)
    first, settled = deviations[:, 0, 0], deviations[:, 100, 0]
    assert (first > [0.5, 0.25, 50, 0.5]).all()
    assert (settled < [0.1, 0.05, 0.3, 0.15]).all()
    assert (np.diff(deviations[:, 199:205], axis=1) > 0).all()
    assert np.isinf(deviations[:, 205:]).all()
