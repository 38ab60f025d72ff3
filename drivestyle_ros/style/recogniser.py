"""The style stage: smoothed traffic in, a style and traits for every vehicle out."""

from pathlib import Path

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, Records
from drivestyle_ros.style import labels
from drivestyle_ros.style.model import SHIPPED, load_network, probabilities
from drivestyle_ros.style.observer import Observer
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.style.population import STYLE_SHARES
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.style.samples import TICK
from drivestyle_ros.traffic.batch import Batch, batch_of
from drivestyle_ros.traffic.frames import Kind, Traffic

_OBSTACLE = int(Kind.OBSTACLE)


class StyleRecogniser:
    def __init__(self, parameters: StyleParameters | None = None) -> None:
        given = parameters or StyleParameters()
        self._network = load_network(Path(given.model) if given.model else SHIPPED)
        self._unknown_time = given.unknown_time
        self._observer = Observer()

    def step(self, traffic: Traffic, batch: Batch | None = None) -> Styles:
        batch = batch_of([traffic]) if batch is None else batch
        memory, rows, renewed, known, features = self._observer.step(traffic, batch)
        found = probabilities(self._network, features) if len(features) else features
        style, beliefs = _publish(
            memory, rows, renewed, found, known[0], traffic.kind, traffic.age, self._unknown_time
        )
        return Styles(traffic.stamp, traffic.ids, style, *beliefs, *known)


@njit(cache=True, error_model="numpy")
def _publish(
    memory: Records,
    rows: Ints,
    renewed: Flags,
    found: Floats,
    time_observed: Floats,
    kind: Codes,
    age: Floats,
    unknown_time: float,
) -> tuple[Codes, Floats]:
    """Each vehicle's style, and the four columns of `Styles` that follow it."""
    style, beliefs, count = np.zeros(len(rows), np.uint8), np.empty((4, len(rows))), 0
    p_aggressive, p_ordinary, p_conservative, aggressiveness = beliefs
    for i, row in enumerate(rows):
        vehicle = memory[row]
        if renewed[i]:
            for k in range(len(STYLE_SHARES)):
                vehicle.probabilities[k] = found[count, k]
            labels.renew(vehicle.label, vehicle.probabilities)
            count += 1
        p = (vehicle.probabilities[0], vehicle.probabilities[1], vehicle.probabilities[2])
        known = kind[i] != _OBSTACLE and age[i] >= unknown_time - TICK and time_observed[i] > 0
        if not known or max(p) == 0:
            p = STYLE_SHARES
        if known:
            style[i] = vehicle.label.style or Style.ORDINARY.value
        p_aggressive[i], p_ordinary[i], p_conservative[i] = p
        aggressiveness[i] = p_aggressive[i] + p_ordinary[i] / 2
    return style, beliefs
