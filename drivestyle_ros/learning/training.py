"""Training of the network: Levenberg-Marquardt, and gradient descent as its baseline.

Both minimise a loss plus `decay` times the sum of squared weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.network import Network, Shape
from drivestyle_ros.learning.losses import SQUARED_ERROR, Loss, Samples

FIRST_DAMPING, MIN_DAMPING, MAX_DAMPING = 1e-2, 1e-12, 1e8
CONVERGED = 1e-7  # relative gain of an epoch


@dataclass(frozen=True)
class Trained:
    network: Network  # of the epoch with the least validation error, else of the last
    training_errors: Floats  # the loss per epoch; entry 0 is the start
    validation_errors: Floats  # empty without validation samples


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
    loss: Loss = SQUARED_ERROR,
) -> Trained:
    """Stops at a minimum, or after `patience` epochs with no better validation error."""
    steps = _damped_steps(start, training, decay, loss)
    return _follow(steps, start, loss, validation, epochs, patience)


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
    return _follow(steps, start, SQUARED_ERROR, validation, epochs, patience)


Steps = Iterator[tuple[Floats, float]]  # weights and their training error, from the start on


def _damped_steps(start: Network, training: Samples, decay: float, loss: Loss) -> Steps:
    shape, weights, damping = start.shape, start.weights, FIRST_DAMPING
    identity, converged = np.eye(shape.size), False
    while True:
        error, gradient = loss.with_gradient(shape, weights, training)
        yield weights, error
        if converged:
            return
        cost = error + decay * weights @ weights
        gradient += 2 * decay * weights
        hessian = loss.curvature(shape, weights, training.x) + 2 * decay * identity
        while True:
            trial = weights - np.linalg.solve(hessian + damping * identity, gradient)
            gain = cost - loss.value(shape, trial, training) - decay * trial @ trial
            if gain > 0:
                break
            damping *= 4
            if damping > MAX_DAMPING:
                return
        weights, damping = trial, max(damping / 3, MIN_DAMPING)
        converged = bool(gain < CONVERGED * cost)


def _gradient_steps(start: Network, training: Samples, decay: float, rate: float) -> Steps:
    weights = start.weights
    while True:
        error, gradient = SQUARED_ERROR.with_gradient(start.shape, weights, training)
        if not error < 1e100:  # too high a rate diverges
            return
        yield weights, error
        weights = weights - rate * (gradient + 2 * decay * weights)


def _follow(
    steps: Steps, start: Network, loss: Loss, validation: Samples | None, epochs: int, patience: int
) -> Trained:
    best, best_epoch = start.weights, 0
    training_errors: list[float] = []
    validation_errors: list[float] = []
    for epoch, (weights, error) in enumerate(islice(steps, epochs + 1)):
        training_errors.append(error)
        if validation is not None:
            validation_errors.append(float(loss.value(start.shape, weights, validation)))
        if validation is None or validation_errors[-1] < validation_errors[best_epoch]:
            best, best_epoch = weights, epoch
        elif epoch - best_epoch >= patience:
            break
    return Trained(
        Network(start.shape, best), np.array(training_errors), np.array(validation_errors)
    )
