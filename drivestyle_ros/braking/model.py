"""One hidden Markov model per style, and the posterior that they give a run of brakings."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from drivestyle_ros.braking.events import IMPULSE, INTERVAL, PEAK, is_emergency
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core import model_files
from drivestyle_ros.core.arrays import Floats

STYLES = ("aggressive", "ordinary", "conservative")
FEATURES = {
    "emergency": "1 or 0",
    "peak": "log of its ratio to the threshold",
    "impulse": "log of its ratio to the threshold",
    "interval": "log s",
}
CODE, GRADED = 0, slice(1, None)  # columns of an observation
INTERVAL_RANGE = (1.0, 600.0)  # s; beyond it the interval says no more
STRENGTH_RANGE = (0.01, 5.0)  # times the threshold


def observations(measures: Floats, thresholds: Thresholds) -> Floats:
    """A row of FEATURES per braking. They have no unit, so one model serves every vehicle."""
    return np.column_stack(
        [
            is_emergency(measures, thresholds),
            np.log(np.clip(measures[:, PEAK] / thresholds.peak, *STRENGTH_RANGE)),
            np.log(np.clip(measures[:, IMPULSE] / thresholds.impulse, *STRENGTH_RANGE)),
            np.log(np.clip(measures[:, INTERVAL], *INTERVAL_RANGE)),
        ]
    )


@dataclass(frozen=True, eq=False)
class BrakingModel:
    """Arrays are indexed by style, then state.

    The paper's model has `emergency` alone, the default has `means` and `covariances` alone.
    """

    styles: tuple[str, ...]
    thresholds: Thresholds  # of the signal that it was trained on
    start: Floats
    transitions: Floats
    emergency: Floats | None = None  # probability of the emergency code
    means: Floats | None = None
    covariances: Floats | None = None
    # One driver's brakings share that driver's quirks, so n of them are worth only
    # n / (1 + (n - 1) * correlation) independent ones.
    correlation: float = 0.0

    def __post_init__(self) -> None:
        if len(set(self.styles) & set(STYLES)) != len(self.styles) or len(self.styles) < 2:
            raise ValueError(f"its styles must be two or three of {', '.join(STYLES)}")
        each = (len(self.styles), self.start.shape[-1])
        width = len(FEATURES) - 1
        shapes = {"start": each, "transitions": (*each, each[1])} | (
            {"means": (*each, width), "covariances": (*each, width, width)}
            if self.emergency is None
            else {"emergency": each}
        )
        for name, shape in shapes.items():
            if np.shape(getattr(self, name)) != shape or not np.isfinite(getattr(self, name)).all():
                raise ValueError(f"{name} must be finite numbers of shape {shape}")
        if not all((p > 0).all() and np.allclose(p.sum(-1), 1) for p in self._chain):
            raise ValueError("start and transitions must be positive and sum to 1")
        if self.emergency is not None and (np.abs(self.emergency - 0.5) >= 0.5).any():
            raise ValueError("emergency must lie between 0 and 1")
        if self.covariances is not None:
            np.linalg.cholesky(self.covariances)  # raises a ValueError unless positive definite
        if not 0 <= self.correlation <= 1:
            raise ValueError("correlation must be from 0 to 1")

    def log_likelihoods(self, sequence: Floats) -> Floats:
        """Of a sequence of observations, under each style."""
        if self.emergency is None:
            emitted = _log_densities(sequence, np.asarray(self.means), *self._whitening)
        else:
            codes = sequence[:, CODE, None, None]
            emitted = np.log(np.where(codes > 0, self.emergency, 1 - self.emergency))
        return _forward(*self._chain, emitted)

    def posterior(self, sequence: Floats) -> Floats:
        """The probability of each of `styles`, all being equally likely beforehand."""
        return _tempered(self.log_likelihoods(sequence), len(sequence), self.correlation)

    def save(self, path: Path, seed: int, training_data: str) -> None:
        content = {name: value for name, value in asdict(self).items() if value is not None}
        model_files.save_model(
            path,
            "braking",
            features=FEATURES,
            seed=seed,
            training_data=training_data,
            content=content,
        )

    @classmethod
    def load(cls, path: Path) -> "BrakingModel":
        return model_files.load_model(path, "braking", cls._from_document)

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> "BrakingModel":
        model_files.require_features(document, FEATURES)
        content = dict(document["content"])
        return cls(
            styles=tuple(content.pop("styles")),
            thresholds=Thresholds(**content.pop("thresholds")),
            correlation=float(content.pop("correlation")),
            **{name: np.array(value, dtype=np.float64) for name, value in content.items()},
        )

    @property
    def _chain(self) -> tuple[Floats, Floats]:
        return self.start, self.transitions

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """Each state's inverse Cholesky factor, and the log of its density's constant."""
        covariances = np.asarray(self.covariances)
        constants = -np.linalg.slogdet(2 * np.pi * covariances)[1] / 2
        return np.linalg.inv(np.linalg.cholesky(covariances)), constants


@njit(cache=True)
def _log_densities(sequence: Floats, means: Floats, whitening: Floats, constants: Floats) -> Floats:
    styles, states, width = means.shape
    densities = np.empty((len(sequence), styles, states))
    for t in range(len(sequence)):
        for style in range(styles):
            for state in range(states):
                total = constants[style, state]
                for i in range(width):
                    z = 0.0
                    for j in range(i + 1):
                        offset = sequence[t, j + 1] - means[style, state, j]
                        z += whitening[style, state, i, j] * offset
                    total -= z * z / 2
                densities[t, style, state] = total
    return densities


@njit(cache=True)
def _forward(start: Floats, transitions: Floats, emitted: Floats) -> Floats:
    steps, styles, states = emitted.shape
    totals, expected, belief = np.zeros(styles), np.empty(states), np.empty(states)
    for style in range(styles):
        for i in range(states):
            expected[i] = start[style, i]
        for t in range(steps):
            largest, mass = -math.inf, 0.0
            for i in range(states):
                largest = max(largest, emitted[t, style, i])
            for i in range(states):
                belief[i] = expected[i] * math.exp(emitted[t, style, i] - largest)
                mass += belief[i]
            totals[style] += largest + math.log(mass)
            for j in range(states):
                expected[j] = 0.0
                for i in range(states):
                    expected[j] += belief[i] * transitions[style, i, j] / mass
    return totals


@njit(cache=True)
def _tempered(log_likelihoods: Floats, count: int, correlation: float) -> Floats:
    largest, total, odds = -math.inf, 0.0, np.empty(len(log_likelihoods))
    for value in log_likelihoods:
        largest = max(largest, value)
    for i in range(len(odds)):
        odds[i] = math.exp((log_likelihoods[i] - largest) / (1 + max(count - 1, 0) * correlation))
        total += odds[i]
    for i in range(len(odds)):
        odds[i] /= total
    return odds
