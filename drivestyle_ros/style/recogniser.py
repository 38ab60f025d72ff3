"""The style stage: smoothed traffic in, a style and traits for every vehicle out."""

import math
from pathlib import Path

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.style.model import SHIPPED, load_network
from drivestyle_ros.style.observer import FEATURES, PUBLISHED, TIME, Observer
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.style.result import Styles
from drivestyle_ros.style.samples import TICK
from drivestyle_ros.traffic.frames import Kind, Traffic

PRIOR = (0.25, 0.5, 0.25)  # aggressive, ordinary, conservative
_OBSTACLE = int(Kind.OBSTACLE)


class StyleRecogniser:
    def __init__(self, parameters: StyleParameters | None = None) -> None:
        given = parameters or StyleParameters()
        network = load_network(Path(given.model) if given.model else SHIPPED)
        self._layers = network.shape.layers(network.weights)
        self._unknown_time = given.unknown_time
        self._observer = Observer()

    def step(self, traffic: Traffic) -> Styles:
        style, columns = _classify(
            *self._observer.step(traffic),
            traffic.kind,
            traffic.age,
            *self._layers,
            self._unknown_time,
        )
        return Styles(traffic.stamp, traffic.ids, style, *columns)


@njit(cache=True, error_model="numpy")
def _classify(
    memory: Floats,
    rows: Ints,
    renewed: Flags,
    kind: Codes,
    age: Floats,
    first: Floats,
    second: Floats,
    unknown_time: float,
) -> tuple[Codes, Floats]:
    """Each vehicle's style, and the columns of `Styles` that follow it."""
    style = np.zeros(len(rows), np.uint8)
    columns = np.empty((PUBLISHED + 1, len(rows)))
    for i, row in enumerate(rows):
        if renewed[i]:
            _forward(memory[row], first, second)
        p = (memory[row, 0], memory[row, 1], memory[row, 2])
        known = kind[i] != _OBSTACLE and age[i] >= unknown_time - TICK and memory[row, TIME] > 0
        if not known or p[0] + p[1] + p[2] == 0:
            p = PRIOR
        if known:
            style[i] = 1 + p.index(max(p))
        columns[0, i], columns[1, i], columns[2, i] = p
        columns[3, i] = p[0] + p[1] / 2
        for k in range(TIME, PUBLISHED):
            columns[k + 1, i] = memory[row, k]
    return style, columns


@njit(cache=True, error_model="numpy")
def _forward(vehicle: Floats, first: Floats, second: Floats) -> None:
    """`model.probabilities` for one vehicle, with no array made."""
    for k in range(3):
        vehicle[k] = second[-1, k]
    for unit in range(first.shape[1]):
        total = first[-1, unit]
        for k in range(len(first) - 1):
            total += vehicle[FEATURES + k] * first[k, unit]
        activation = 1 - 2 / (1 + math.exp(2 * total))  # tanh, at half the cost
        for k in range(3):
            vehicle[k] += activation * second[unit, k]
    largest = max(vehicle[0], vehicle[1], vehicle[2])
    for k in range(3):
        vehicle[k] = math.exp(vehicle[k] - largest)
    total = vehicle[0] + vehicle[1] + vehicle[2]
    for k in range(3):
        vehicle[k] /= total
