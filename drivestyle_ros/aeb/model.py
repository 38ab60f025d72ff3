"""The stopping-gap model: a prediction, its interval, and a verdict."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from drivestyle_ros.aeb.runs import FEATURES, features, input_faults
from drivestyle_ros.core.arrays import Flags, Floats
from drivestyle_ros.core.model_files import load_model, require_features, save_model
from drivestyle_ros.core.network import Shape, forward
from drivestyle_ros.errors import InputError

SHAPE = Shape(len(FEATURES), 6, 1)
CONFIDENCE = 0.95
ROUNDING = 1e-6  # so that a training run read back from text is still within range


@dataclass(frozen=True)
class Prediction:
    """One entry per run, in metres."""

    gap: Floats
    low: Floats  # of the 95 % interval
    high: Floats
    outside: list[str]  # what lies outside the training range; empty where nothing does

    def passes(self, required_gap: float) -> Flags:
        """Only where the whole interval clears it, and the model has seen runs like this one."""
        if not 0 <= required_gap < np.inf:
            raise InputError(f"the required gap must be 0 m or more, not {required_gap}")
        return (self.low > required_gap) & np.array([not name for name in self.outside], bool)


@dataclass(frozen=True, eq=False)
class TrainingRange:
    """Where the training runs lay: each feature's ends, and the ellipsoid that holds them all."""

    low: Floats
    high: Floats
    mean: Floats
    scale: Floats
    precision: Floats  # of the standardised features, such that the ellipsoid's surface is at 1

    @classmethod
    def fit(cls, x: Floats) -> "TrainingRange":
        scale = np.where(np.ptp(x, axis=0) > ROUNDING, x.std(axis=0), 1.0)
        z = (x - x.mean(axis=0)) / scale
        precision = np.linalg.inv(z.T @ z / len(z) + ROUNDING * np.eye(len(scale)))
        furthest = max(((z @ precision) * z).sum(axis=1).max(), 1.0)
        return cls(x.min(axis=0), x.max(axis=0), x.mean(axis=0), scale, precision / furthest)

    def standardised(self, x: Floats) -> Floats:
        return (x - self.mean) / self.scale

    def outside(self, x: Floats) -> list[str]:
        z = self.standardised(x)
        beyond = (x < self.low - ROUNDING) | (x > self.high + ROUNDING)
        unusual = ((z @ self.precision) * z).sum(axis=1) > 1 + ROUNDING
        names = np.array(list(FEATURES))
        return [
            " ".join(names[row]) or ("combination" if odd else "")
            for row, odd in zip(beyond, unusual, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class GapModel:
    seen: TrainingRange
    weights: Floats  # a row per network; their outputs, in metres, are averaged
    half_widths: Floats  # of the interval, at the lowest and at the highest training speed

    def predict(self, runs: ArrayLike) -> Prediction:
        """A run is its speed in m/s and the times in s of warning, partial and full braking."""
        inputs = np.atleast_2d(np.asarray(runs, dtype=np.float64))
        if inputs.shape[1:] != (len(FEATURES),):
            raise InputError(f"a run is a speed and three times; got an array of {inputs.shape}")
        for number, fault in enumerate(input_faults(inputs), start=1):
            if fault:
                raise InputError(f"run {number}: {fault}")
        x = features(inputs)
        gap = forward(SHAPE, self.weights, self.seen.standardised(x))[1].mean(axis=0)[:, 0]
        half = np.interp(x[:, 0], (self.seen.low[0], self.seen.high[0]), self.half_widths)
        return Prediction(gap, gap - half, gap + half, self.seen.outside(x))

    def save(self, path: Path, seed: int, training_data: str) -> None:
        content = {**vars(self.seen), "weights": self.weights, "half_widths": self.half_widths}
        save_model(
            path, "aeb", features=FEATURES, seed=seed, training_data=training_data, content=content
        )

    @classmethod
    def load(cls, path: str | Path) -> "GapModel":
        return load_model(Path(path), "aeb", cls._from_document)

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> "GapModel":
        require_features(document, FEATURES)
        content, size = document["content"], len(FEATURES)
        shapes = {
            **{item.name: (size,) for item in fields(TrainingRange)},
            "precision": (size, size),
            "weights": (len(content["weights"]), SHAPE.size),
            "half_widths": (2,),
        }
        arrays = {name: np.array(content[name], dtype=np.float64) for name in shapes}
        for name, shape in shapes.items():
            if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
                raise ValueError(f"{name} is not an array of {shape} numbers")
        if (arrays["scale"] <= 0).any() or (arrays["half_widths"] < 0).any():
            raise ValueError("a scale or an interval's width is not positive")
        weights, half_widths = arrays.pop("weights"), arrays.pop("half_widths")
        return cls(TrainingRange(**arrays), weights, half_widths)
