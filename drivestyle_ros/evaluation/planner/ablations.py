"""The shipped planner, told something else about the drivers than the pipeline would tell it."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.planning.surroundings import AVERAGE_DRIVER
from drivestyle_ros.simulation.drivers import SPREADS, STYLES, Driver
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Smoother

StyleSource = Callable[[Traffic], Styles]

_MODE = driving_mode("normal", 0)
_COLUMNS = [item.name for item in fields(Styles)][2:]  # from `style` on
_TRAITS = {
    "preferred_headway": "headway",
    "usual_acceleration": "acceleration",
    "usual_braking": "braking",
}
_AGGRESSIVENESS = dict(zip(STYLES, (1.0, 0.5, 0.0), strict=True))


class Ablated:
    """It has no tendencies, and keeps the normal mode."""

    def __init__(self, parameters: PlannerParameters, styles: StyleSource) -> None:
        self._smoother, self._planner, self._styles = Smoother(), Planner(parameters), styles

    def __call__(self, tracks: Tracks) -> Plan:
        traffic = self._smoother.step(tracks)
        scores, primitives = np.full(len(traffic.ids), np.nan), np.full(len(traffic.ids), -1)
        blank = Tendencies(traffic.stamp, traffic.ids, scores, scores, primitives, primitives)
        return self._planner.step(traffic, self._styles(traffic), blank, _MODE)


def average_styles(traffic: Traffic) -> Styles:
    """Every driver has the population's traits, with the population's spread."""
    return _styles(traffic, _AVERAGE.repeat(len(traffic.ids), axis=1))


def true_styles(drivers: list[Driver]) -> StyleSource:
    """The simulator's own parameters, which no real system has."""
    table = np.hstack(
        [
            _column(d.style, [x for name in _TRAITS.values() for x in (getattr(d, name), 0.0)])
            for d in drivers
        ]
    )
    return lambda traffic: _styles(traffic, table.take(traffic.ids - 1, axis=1))


def labels_only(estimate: StyleSource) -> StyleSource:
    """The recognised class, with that class's traits and spread."""
    classes = [
        _column(
            style, [x for name in _TRAITS.values() for x in (SPREADS[name][0][k], SPREADS[name][1])]
        )
        for k, style in enumerate(STYLES)
    ]
    table = np.hstack([_AVERAGE, *classes])
    return lambda traffic: _styles(traffic, table.take(estimate(traffic).style, axis=1))


def shuffled(estimate: StyleSource, drivers: int, seed: int) -> StyleSource:
    """Each driver gets the latest estimate of one other, chosen when it first comes into view."""
    random = np.random.default_rng([seed, 2])
    latest, donors = _AVERAGE.repeat(drivers + 1, axis=1), np.zeros(drivers + 1, np.int64)

    def styles(traffic: Traffic) -> Styles:
        real, ids = estimate(traffic), traffic.ids
        latest[:, ids] = [getattr(real, name) for name in _COLUMNS]
        for new in ids[donors[ids] == 0]:
            others = ids[(ids != new) & (ids != traffic.ego_id)]
            donors[new] = random.choice(others) if len(others) else 0
        return _styles(traffic, latest.take(donors[ids], axis=1))

    return styles


def _column(style: Style, traits: list[float]) -> Floats:
    """`traits` are each of _TRAITS followed by its SD. The planner reads no other trait."""
    names = [name + suffix for name in _TRAITS for suffix in ("", "_sd")]
    values = dict(zip(names, traits, strict=True))
    values |= {"style": style, "aggressiveness": _AGGRESSIVENESS[style]}
    return np.array([[values.get(name, 0.0)] for name in _COLUMNS])


def _styles(traffic: Traffic, table: Floats) -> Styles:
    return Styles(traffic.stamp, traffic.ids, table[0].astype(np.uint8), *table[1:])


_AVERAGE = _column(Style.ORDINARY, AVERAGE_DRIVER[: 2 * len(_TRAITS)].tolist())
