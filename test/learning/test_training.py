import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, least_squares
from scipy.special import softmax
from sklearn.metrics import log_loss

from drivestyle_ros.core.network import Network, Shape
from drivestyle_ros.learning.losses import (
    CROSS_ENTROPY,
    Samples,
    curvature,
    error_gradient,
    mean_squared_error,
)
from drivestyle_ros.learning.training import (
    gradient_descent,
    levenberg_marquardt,
    random_network,
)

shapes = st.builds(Shape, st.integers(1, 4), st.integers(1, 5), st.integers(1, 3))


def problem(shape, rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    teacher = Network(shape, rng.normal(size=shape.size))
    x = rng.normal(size=(rows, shape.inputs))
    return teacher, Samples(x, teacher.predict(x) + rng.normal(0, noise, (rows, shape.outputs)))


def residuals(weights, shape, samples):
    return (Network(shape, weights).predict(samples.x) - samples.y).ravel()


@given(shapes, st.integers(0, 1000))
def test_derivatives_match_finite_differences(shape, seed):
    teacher, samples = problem(shape, 9, 1.0, seed)
    weights = teacher.weights
    jacobian = np.transpose(
        [
            (residuals(weights + step, shape, samples) - residuals(weights - step, shape, samples))
            / 2e-6
            for step in np.eye(shape.size) * 1e-6
        ]
    )
    residual = residuals(weights, shape, samples)
    error, gradient = error_gradient(shape, weights, samples)
    assert error == pytest.approx(np.mean(residual**2))
    np.testing.assert_allclose(gradient, 2 * jacobian.T @ residual / len(residual), atol=1e-6)
    np.testing.assert_allclose(
        curvature(shape, weights, samples.x), 2 * jacobian.T @ jacobian / len(residual), atol=1e-6
    )


@pytest.mark.parametrize("decay", [0.0, 1e-3])
def test_levenberg_marquardt_finds_scipys_minimum(decay):
    shape = Shape(3, 3, 2)
    teacher, samples = problem(shape, 300, 0.05)
    start = Network(shape, teacher.weights + np.random.default_rng(1).normal(0, 0.2, shape.size))
    penalty = np.sqrt(decay * samples.y.size)
    reference = least_squares(
        lambda weights: np.append(residuals(weights, shape, samples), penalty * weights),
        start.weights,
        method="lm",
    )
    trained = levenberg_marquardt(start, samples, decay=decay)
    np.testing.assert_allclose(trained.network.weights, reference.x, atol=5e-3)


def test_early_stopping_returns_the_best_validation_epoch():
    _, samples = problem(Shape(2, 2, 1), 230, 0.5)
    training = Samples(samples.x[:30], samples.y[:30])
    validation = Samples(samples.x[30:], samples.y[30:])
    start = random_network(Shape(2, 10, 1), np.random.default_rng(0))
    trained = levenberg_marquardt(start, training, validation, patience=5)
    overfitted = levenberg_marquardt(start, training).network
    error = mean_squared_error(start.shape, trained.network.weights, validation)
    assert error == trained.validation_errors.min()
    assert len(trained.validation_errors) == trained.validation_errors.argmin() + 6
    assert error < mean_squared_error(start.shape, overfitted.weights, validation) / 2


def test_gradient_descent_learns_but_more_slowly():
    shape = Shape(3, 4, 1)
    _, samples = problem(shape, 200, 0.01)
    start = random_network(shape, np.random.default_rng(0))
    plain = gradient_descent(start, samples).training_errors
    damped = levenberg_marquardt(start, samples, epochs=100).training_errors
    assert damped[-1] < plain[-1] / 5
    assert plain[-1] < plain[0] / 10
    assert (np.diff(damped) < 0).all()


def test_a_diverging_rate_still_returns_the_best_network():
    teacher, samples = problem(Shape(2, 3, 1), 50, 0.1)
    trained = gradient_descent(teacher, samples, samples, rate=1e3)
    np.testing.assert_array_equal(trained.network.weights, teacher.weights)


def test_cross_entropy_its_gradient_and_its_curvature():
    rng, shape = np.random.default_rng(0), Shape(2, 4, 3)
    x, weights, labels = rng.normal(size=(30, 2)), rng.normal(size=shape.size), np.arange(30) % 3
    p, samples = softmax(Network(shape, weights).predict(x), axis=1), Samples(x, np.eye(3)[labels])
    value, gradient = CROSS_ENTROPY.with_gradient(shape, weights, samples)
    assert value == pytest.approx(log_loss(labels, p))
    slope = approx_fprime(weights, lambda w: CROSS_ENTROPY.value(shape, w, samples))
    np.testing.assert_allclose(gradient, slope, atol=1e-6)
    # Where the targets are the network's own probabilities, Gauss-Newton is the exact Hessian.
    exact = approx_fprime(
        weights, lambda w: CROSS_ENTROPY.with_gradient(shape, w, Samples(x, p))[1]
    )
    np.testing.assert_allclose(CROSS_ENTROPY.curvature(shape, weights, x), exact, atol=1e-6)
