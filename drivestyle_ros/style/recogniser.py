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
from drivestyle_ros.style.traits import COUNT
from drivestyle_ros.traffic.frames import Kind, Traffic

_OBSTACLE = int(Kind.OBSTACLE)


class StyleRecogniser:
    def __init__(self, parameters: StyleParameters | None = None) -> None:
        given = parameters or StyleParameters()
        self._network = load_network(Path(given.model) if given.model else SHIPPED)
        self._unknown_time = given.unknown_time
        self._observer = Observer()

    def step(self, traffic: Traffic) -> Styles:
        memory, rows, renewed = self._observer.step(traffic)
        if len(due := rows[renewed]):
            memory["probabilities"][due] = probabilities(self._network, memory["features"][due])
        style, columns = _publish(
            memory, rows, renewed, traffic.kind, traffic.age, self._unknown_time
        )
        return Styles(traffic.stamp, traffic.ids, style, *columns)


@njit(cache=True, error_model="numpy")
def _publish(
    memory: Records, rows: Ints, renewed: Flags, kind: Codes, age: Floats, unknown_time: float
) -> tuple[Codes, Floats]:
    """Each vehicle's style, and the columns of `Styles` that follow it."""
    style = np.zeros(len(rows), np.uint8)
    columns = np.empty((5 + 3 * COUNT, len(rows)))
    p_aggressive, p_ordinary, p_conservative, aggressiveness, time_observed = columns[:5]
    estimates, evidence = columns[5:-COUNT], columns[-COUNT:]
    trait_mean, trait_sd = estimates[::2], estimates[1::2]
    for i, row in enumerate(rows):
        vehicle = memory[row]
        if renewed[i]:
            labels.renew(vehicle.label, vehicle.probabilities)
        p = (vehicle.probabilities[0], vehicle.probabilities[1], vehicle.probabilities[2])
        known = kind[i] != _OBSTACLE and age[i] >= unknown_time - TICK and vehicle.time_observed > 0
        if not known or max(p) == 0:
            p = STYLE_SHARES
        if known:
            style[i] = vehicle.label.style or Style.ORDINARY.value
        p_aggressive[i], p_ordinary[i], p_conservative[i] = p
        aggressiveness[i] = p_aggressive[i] + p_ordinary[i] / 2
        time_observed[i] = vehicle.time_observed
        for k in range(COUNT):
            trait_mean[k, i], trait_sd[k, i] = vehicle.trait_mean[k], vehicle.trait_sd[k]
            evidence[k, i] = vehicle.trait_evidence[k]
    return style, columns
