import numpy as np
import pytest

from drivestyle_ros.core.network import Shape
from drivestyle_ros.learning.searches import SEARCHES
from drivestyle_ros.learning.starts import BUDGET, fit_network
from drivestyle_ros.learning.training import Samples, gradient_descent


@pytest.mark.parametrize("start", ["plain", "restarts", *SEARCHES])
def test_every_start_spends_the_same_budget_and_hands_on_its_best(start):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 2))
    samples = Samples(x, np.sin(x[:, :1]))
    fit = fit_network(start, Shape(2, 3, 1), samples, rng, gradient_descent, epochs=20, bound=1)
    assert (len(fit.search_errors), len(fit.training_errors)) == (BUDGET, 21)
    assert fit.training_errors[0] == pytest.approx(fit.search_errors[-1])
    assert fit.training_errors[-1] < fit.training_errors[0]
