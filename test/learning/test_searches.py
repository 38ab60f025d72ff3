import numpy as np
import pytest

from drivestyle_ros.core.network import Shape
from drivestyle_ros.learning.searches import SEARCHES, search, search_start
from drivestyle_ros.learning.training import Samples

TARGET = np.linspace(-2, 2, 12)  # off the origin, which the sparrows are drawn to


def distance(members):
    return np.square(members - TARGET).mean(axis=1)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("budget", [1, 95, 200])
def test_spends_exactly_its_budget_within_bounds(method, budget):
    tried = []

    def recorded(members):
        tried.extend(members.copy())
        return distance(members)

    found = search(method, recorded, 12, np.random.default_rng(0), budget=budget, bound=2.5)
    losses = distance(np.array(tried))
    assert len(tried) == budget
    assert np.abs(tried).max() <= 2.5
    np.testing.assert_array_equal(found.history, np.minimum.accumulate(losses))
    np.testing.assert_array_equal(found.weights, tried[losses.argmin()])


@pytest.mark.parametrize("method", sorted(set(SEARCHES) - {"random"}))
def test_beats_random_draws_on_a_bowl(method):
    def typical(name):
        runs = [search(name, distance, 12, np.random.default_rng(n), budget=1000) for n in range(7)]
        return np.median([found.history[-1] for found in runs])

    assert typical(method) < 0.8 * typical("random")


@pytest.mark.parametrize("method", SEARCHES)
def test_a_flat_loss_of_zero_is_survived(method):
    found = search(method, lambda members: np.zeros(len(members)), 4, np.random.default_rng(0))
    assert np.isfinite(found.weights).all()


@pytest.mark.parametrize("method", SEARCHES)
def test_the_start_repeats_and_has_the_reported_error(method):
    x = np.random.default_rng(0).normal(size=(40, 2))
    samples = Samples(x, x[:, :1] * x[:, 1:])
    (first, history), (second, _) = (
        search_start(method, Shape(2, 3, 1), samples, np.random.default_rng(5)) for _ in range(2)
    )
    np.testing.assert_array_equal(first.weights, second.weights)
    assert history[-1] == pytest.approx(np.mean((first.predict(x) - samples.y) ** 2))
