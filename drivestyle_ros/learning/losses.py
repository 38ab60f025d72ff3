"""What training minimises: the mean squared error, or for classes the cross-entropy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.network import Shape, forward, log_softmax


class Samples(NamedTuple):
    x: Floats  # (rows, inputs)
    y: Floats  # (rows, outputs)


class Loss(NamedTuple):
    value: Callable[[Shape, Floats, Samples], Floats]
    with_gradient: Callable[[Shape, Floats, Samples], tuple[float, Floats]]
    curvature: Callable[[Shape, Floats, Floats], Floats]


def mean_squared_error(shape: Shape, weights: Floats, samples: Samples) -> Floats:
    """One value per weight vector."""
    return np.square(forward(shape, weights, samples.x)[1] - samples.y).mean(axis=(-2, -1))


def error_gradient(shape: Shape, weights: Floats, samples: Samples) -> tuple[float, Floats]:
    """The mean squared error and its gradient, by back-propagation."""
    hidden, outputs = forward(shape, weights, samples.x)
    residual = outputs - samples.y
    gradient = _propagated(shape, weights, samples.x, hidden, residual * (2 / residual.size))
    return float(np.vdot(residual, residual)) / residual.size, gradient


def curvature(shape: Shape, weights: Floats, x: Floats) -> Floats:
    """Gauss-Newton Hessian of the mean squared error, 2 J'J / (rows * outputs).

    The outputs' Jacobians differ only by constant factors, so one Gram matrix serves them all
    and J itself is never built.
    """
    basis, factors = _jacobian_parts(shape, weights, x)
    split = len(factors)
    gram = basis @ basis.T
    first = gram[:split, :split] * (factors @ factors.T)
    mixed = (gram[:split, split:, None] * factors[:, None]).reshape(split, -1)
    second = np.kron(gram[split:, split:], np.eye(shape.outputs))
    return np.block([[first, mixed], [mixed.T, second]]) * (2 / (len(x) * shape.outputs))


def _cross_entropy(shape: Shape, weights: Floats, samples: Samples) -> Floats:
    log_p = log_softmax(forward(shape, weights, samples.x)[1])
    return -(samples.y * log_p).sum(axis=-1).mean(axis=-1)


def _entropy_gradient(shape: Shape, weights: Floats, samples: Samples) -> tuple[float, Floats]:
    hidden, outputs = forward(shape, weights, samples.x)
    log_p, rows = log_softmax(outputs), len(outputs)
    gradient = _propagated(shape, weights, samples.x, hidden, (np.exp(log_p) - samples.y) / rows)
    return float(-np.vdot(samples.y, log_p)) / rows, gradient


def _entropy_curvature(shape: Shape, weights: Floats, x: Floats) -> Floats:
    """Fisher's information: the covariance, over the classes, of their outputs' gradients."""
    basis, factors = _jacobian_parts(shape, weights, x)
    split, p = len(factors), np.exp(log_softmax(forward(shape, weights, x)[1])).T
    second = basis[split:, None, None] * np.eye(shape.outputs)[..., None]
    jacobian = np.concatenate(
        [basis[:split, None] * factors[..., None], second.reshape(-1, *p.shape)]
    )
    centred = (jacobian - (jacobian * p).sum(axis=1, keepdims=True)) * np.sqrt(p)
    flat = centred.reshape(shape.size, -1)
    return flat @ flat.T / len(x)


def _propagated(
    shape: Shape, weights: Floats, x: Floats, hidden: Floats, at_outputs: Floats
) -> Floats:
    at_hidden = at_outputs @ shape.layers(weights)[1][:-1].T * (1 - hidden**2)
    parts = (x.T @ at_hidden, at_hidden.sum(0), hidden.T @ at_outputs, at_outputs.sum(0))
    return np.concatenate(parts, axis=None)


def _jacobian_parts(shape: Shape, weights: Floats, x: Floats) -> tuple[Floats, Floats]:
    """What all outputs share, per row of `x`, and each one's factors on its first-layer part."""
    hidden = forward(shape, weights, x)[0].T.copy()
    split = (shape.inputs + 1) * shape.hidden
    basis = np.ones((split + shape.hidden + 1, len(x)))
    through_hidden = basis[:split].reshape(shape.inputs + 1, shape.hidden, len(x))
    through_hidden[-1] = 1 - hidden**2
    np.multiply(x.T.copy()[:, None], through_hidden[-1], out=through_hidden[:-1])
    basis[split:-1] = hidden
    return basis, np.tile(shape.layers(weights)[1][:-1], (shape.inputs + 1, 1))


SQUARED_ERROR = Loss(mean_squared_error, error_gradient, curvature)
CROSS_ENTROPY = Loss(_cross_entropy, _entropy_gradient, _entropy_curvature)  # of softmax outputs
