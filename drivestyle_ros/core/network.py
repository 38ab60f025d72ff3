"""The BP network: one tanh hidden layer and linear outputs, over a flat weight vector."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Floats


class Shape(NamedTuple):
    inputs: int
    hidden: int
    outputs: int

    @property
    def size(self) -> int:
        return (self.inputs + 1) * self.hidden + (self.hidden + 1) * self.outputs

    def layers(self, weights: Floats) -> tuple[Floats, Floats]:
        """Views of the two matrices; the last row of each is its bias."""
        batch, split = weights.shape[:-1], (self.inputs + 1) * self.hidden
        return (
            weights[..., :split].reshape(*batch, self.inputs + 1, self.hidden),
            weights[..., split:].reshape(*batch, self.hidden + 1, self.outputs),
        )


def forward(shape: Shape, weights: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Hidden activations and outputs per row of `x`, for one weight vector or a stack of them."""
    first, second = shape.layers(weights)
    hidden = np.tanh(x @ first[..., :-1, :] + first[..., -1:, :])
    return hidden, hidden @ second[..., :-1, :] + second[..., -1:, :]


def log_softmax(outputs: Floats) -> Floats:
    return outputs - np.logaddexp.reduce(outputs, axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Network:
    shape: Shape
    weights: Floats

    def __post_init__(self) -> None:
        if not all(isinstance(count, int) and count > 0 for count in self.shape):
            raise ValueError(f"layer sizes must be positive whole numbers, not {tuple(self.shape)}")
        if self.weights.shape != (self.shape.size,):
            raise ValueError(
                f"a {'-'.join(map(str, self.shape))} network has {self.shape.size} weights, "
                f"not an array of shape {self.weights.shape}"
            )
        if not np.isfinite(self.weights).all():
            raise ValueError("the network's weights are not all finite")

    def predict(self, x: Floats) -> Floats:
        """(rows, inputs) in, (rows, outputs) out."""
        return forward(self.shape, self.weights, x)[1]

    def to_plain(self) -> dict[str, Any]:
        return {**self.shape._asdict(), "weights": self.weights.tolist()}

    @classmethod
    def from_plain(
        cls, plain: Mapping[str, Any], inputs: int | None = None, outputs: int | None = None
    ) -> "Network":
        """Raises ValueError unless it is whole and has the `inputs` and `outputs` asked for."""
        shape = Shape(plain["inputs"], plain["hidden"], plain["outputs"])
        for name, needed in (("inputs", inputs), ("outputs", outputs)):
            if needed not in (None, plain[name]):
                raise ValueError(f"the network has {plain[name]} {name}, {needed} are needed")
        return cls(shape, np.array(plain["weights"], dtype=np.float64))
