"""Training of the network: Levenberg-Marquardt, and gradient descent as its baseline.

Both minimise the mean squared error plus `decay` times the sum of squared weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from drivestyle_ros.arrays import Floats
from drivestyle_ros.learning.network import Network, Shape, forward

FIRST_DAMPING, MIN_DAMPING, MAX_DAMPING = 1e-2, 1e-12, 1e8
CONVERGED = 1e-7  # relative gain of an epoch


class Samples(NamedTuple):
    x: Floats  # (rows, inputs)
    y: Floats  # (rows, outputs)


@dataclass(frozen=True)
class Trained:
    network: Network  # of the epoch with the least validation error, else of the last
    training_errors: Floats  # mean squared error per epoch; entry 0 is the start
    validation_errors: Floats  # empty without validation samples


def mean_squared_error(shape: Shape, weights: Floats, samples: Samples) -> Floats:
    """One value per weight vector."""
    return np.square(forward(shape, weights, samples.x)[1] - samples.y).mean(axis=(-2, -1))


def random_network(shape: Shape, rng: np.random.Generator) -> Network:
    """Plain BP's start: small weights, which keep tanh away from saturation."""
    return Network(shape, rng.uniform(-0.5, 0.5, shape.size))


def levenberg_marquardt(
    start: Network,
    training: Samples,
    validation: Samples | None = None,
    *,
    epochs: int = 200,
    patience: int = 10,
    decay: float = 0.0,
) -> Trained:
    """Stops at a minimum, or after `patience` epochs with no better validation error."""
    return _follow(_damped_steps(start, training, decay), start, validation, epochs, patience)


def gradient_descent(
    start: Network,
    training: Samples,
    validation: Samples | None = None,
    *,
    epochs: int = 1000,
    patience: int = 100,
    decay: float = 0.0,
    rate: float = 0.1,
) -> Trained:
    """Full-batch steps at a fixed rate."""
    steps = _gradient_steps(start, training, decay, rate)
    return _follow(steps, start, validation, epochs, patience)


def error_gradient(shape: Shape, weights: Floats, samples: Samples) -> tuple[float, Floats]:
    """The mean squared error and its gradient, by back-propagation."""
    hidden, outputs = forward(shape, weights, samples.x)
    residual = outputs - samples.y
    at_outputs = residual * (2 / residual.size)
    at_hidden = at_outputs @ shape.layers(weights)[1][:-1].T * (1 - hidden**2)
    parts = (samples.x.T @ at_hidden, at_hidden.sum(0), hidden.T @ at_outputs, at_outputs.sum(0))
    return float(np.vdot(residual, residual)) / residual.size, np.concatenate(parts, axis=None)


def curvature(shape: Shape, weights: Floats, x: Floats) -> Floats:
    """Gauss-Newton Hessian of the mean squared error, 2 J'J / (rows * outputs).

    The outputs' Jacobians differ only by constant factors, so one Gram matrix serves them all
    and J itself is never built.
    """
    hidden = forward(shape, weights, x)[0].T.copy()
    split = (shape.inputs + 1) * shape.hidden
    basis = np.ones((split + shape.hidden + 1, len(x)))
    through_hidden = basis[:split].reshape(shape.inputs + 1, shape.hidden, len(x))
    through_hidden[-1] = 1 - hidden**2
    np.multiply(x.T.copy()[:, None], through_hidden[-1], out=through_hidden[:-1])
    basis[split:-1] = hidden
    gram = basis @ basis.T
    factors = np.tile(shape.layers(weights)[1][:-1], (shape.inputs + 1, 1))
    first = gram[:split, :split] * (factors @ factors.T)
    mixed = (gram[:split, split:, None] * factors[:, None]).reshape(split, -1)
    second = np.kron(gram[split:, split:], np.eye(shape.outputs))
    return np.block([[first, mixed], [mixed.T, second]]) * (2 / (len(x) * shape.outputs))


Steps = Iterator[tuple[Floats, float]]  # weights and their training error, from the start on


def _damped_steps(start: Network, training: Samples, decay: float) -> Steps:
    shape, weights, damping = start.shape, start.weights, FIRST_DAMPING
    identity, converged = np.eye(shape.size), False
    while True:
        error, gradient = error_gradient(shape, weights, training)
        yield weights, error
        if converged:
            return
        cost = error + decay * weights @ weights
        gradient += 2 * decay * weights
        hessian = curvature(shape, weights, training.x) + 2 * decay * identity
        while True:
            trial = weights - np.linalg.solve(hessian + damping * identity, gradient)
            gain = cost - mean_squared_error(shape, trial, training) - decay * trial @ trial
            if gain > 0:
                break
            damping *= 4
            if damping > MAX_DAMPING:
                return
        weights, damping, converged = trial, max(damping / 3, MIN_DAMPING), gain < CONVERGED * cost


def _gradient_steps(start: Network, training: Samples, decay: float, rate: float) -> Steps:
    weights = start.weights
    while True:
        error, gradient = error_gradient(start.shape, weights, training)
        if not error < 1e100:  # too high a rate diverges
            return
        yield weights, error
        weights = weights - rate * (gradient + 2 * decay * weights)


def _follow(
    steps: Steps, start: Network, validation: Samples | None, epochs: int, patience: int
) -> Trained:
    best, best_epoch = start.weights, 0
    training_errors: list[float] = []
    validation_errors: list[float] = []
    for epoch, (weights, error) in enumerate(islice(steps, epochs + 1)):
        training_errors.append(error)
        if validation is not None:
            validation_errors.append(float(mean_squared_error(start.shape, weights, validation)))
        if validation is None or validation_errors[-1] < validation_errors[best_epoch]:
            best, best_epoch = weights, epoch
        elif epoch - best_epoch >= patience:
            break
    return Trained(
        Network(start.shape, best), np.array(training_errors), np.array(validation_errors)
    )
