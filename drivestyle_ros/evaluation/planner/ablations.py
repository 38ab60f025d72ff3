"""Stages that tell the planner nothing about the individual driver."""

from dataclasses import fields, replace

import numpy as np

from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.traffic.batch import Batch
from drivestyle_ros.traffic.frames import Traffic

_ESTIMATES = [item.name for item in fields(Styles) if item.name not in ("stamp", "ids")]


class AverageStyles(StyleRecogniser):
    """Every driver is ordinary, with the traits and spreads of one who has just come into view."""

    _prior: Styles | None = None

    def step(self, traffic: Traffic, batch: Batch | None = None) -> Styles:
        self._prior = prior = self._prior or super().step(traffic, batch)
        count = len(traffic.ids)
        same = {name: getattr(prior, name)[:1].repeat(count) for name in _ESTIMATES}
        styles = Styles(traffic.stamp, traffic.ids, **same)
        ordinary = np.full(count, Style.ORDINARY, np.uint8)
        return replace(styles, style=ordinary, time_observed=traffic.age)


class NoTendencies(TendencyScorer):
    def step(self, traffic: Traffic, batch: Batch | None = None) -> Tendencies:
        scores, primitives = np.full(len(traffic.ids), np.nan), np.full(len(traffic.ids), -1)
        return Tendencies(traffic.stamp, traffic.ids, scores, scores, primitives, primitives)
