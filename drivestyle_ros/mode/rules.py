"""Learns each mode's distribution over the five states of each criterion, and chooses a mode.

Modes are numbered as in MODES, so a higher number is a safer mode.
"""

import math

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.mode.context import CRITERIA, HIGHEST, LOWEST, Context
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import MODES

STATES = np.arange(LOWEST, HIGHEST + 1)
_MERIT = (STATES - LOWEST) / (HIGHEST - LOWEST)  # Eq. 5
_SAFEST = len(MODES) - 1
_TIE = 1e-9
_SETTLING = 5  # time constants, after which under 1 % of the old evidence is left
_MAX_STEPS = 1000


class ExpectedRule:
    """The default: the best expected appropriateness, with forgetting and ties to the safer."""

    def __init__(self, parameters: ModeParameters, context: Context) -> None:
        self._parameters = parameters
        self.observe(context)
        # With no earlier evidence there is nothing to forget.
        self.probabilities: Floats = self._evidence
        self._age = math.inf

    @property
    def settled(self) -> bool:
        return self._age >= _SETTLING * self._parameters.forgetting

    def observe(self, context: Context) -> None:
        self._weights, self._age = context.weights, 0.0
        # A rating of 3.7 is 0.3 of state 3 and 0.7 of state 4, so its expectation is exact.
        self._evidence: Floats = np.maximum(0, 1 - np.abs(context.ratings[..., None] - STATES))
        counted = context.ratings[:, context.weights > 0]
        lead = counted[:, None] - counted
        # Another mode is rated no worse on anything that counts, and better on something.
        self.outclassed = np.asarray(((lead >= 0).all(2) & (lead > 0).any(2)).any(0))

    def learn(self, steps: int) -> None:
        seconds = steps * self._parameters.period
        self._age += seconds
        kept = 0.0 if self.settled else math.exp(-seconds / self._parameters.forgetting)
        self.probabilities = self._evidence + kept * (self.probabilities - self._evidence)

    def objective(self) -> Floats:
        return self.probabilities @ _MERIT @ self._weights  # Eq. 6, in expectation

    def choose(self, current: int | None) -> int:
        held = _SAFEST if current is None else current
        scores = [
            -math.inf if self.outclassed[mode] else value - self._parameters.margin * (mode < held)
            for mode, value in enumerate(self.objective().tolist())
        ]
        best = max(scores)
        return max(mode for mode, score in enumerate(scores) if score >= best - _TIE)


class PaperRule:
    """Eqs. 2-7, with f and av taken at each criterion's most probable state."""

    settled = False  # the probabilities sharpen for ever
    outclassed = (False,) * len(MODES)

    def __init__(self, context: Context) -> None:
        self.probabilities: Floats = np.full((len(MODES), len(CRITERIA), len(STATES)), 0.2)
        self.observe(context)
        self.learn(1)

    def observe(self, context: Context) -> None:
        self._weights = context.weights
        self._correction = 1 - np.abs(context.ratings[..., None] - STATES) / (HIGHEST - LOWEST)

    def learn(self, steps: int) -> None:
        for _ in range(min(steps, _MAX_STEPS)):
            corrected = self.probabilities * self._correction  # Eq. 4
            total = corrected.sum(-1, keepdims=True)
            # A rating can rule out the only state left, and then Eq. 4 is 0 / 0.
            np.divide(corrected, total, out=self.probabilities, where=total > 0)

    def objective(self) -> Floats:
        certainty = self.probabilities.max(-1).prod(-1) / len(MODES)  # Eqs. 2 and 3
        return certainty * (_MERIT[self.probabilities.argmax(-1)] @ self._weights)  # Eqs. 6 and 7

    def choose(self, current: int | None) -> int:
        return int(self.objective().argmax())


def start_rule(parameters: ModeParameters, context: Context) -> ExpectedRule | PaperRule:
    """The rule after its first learning step."""
    return PaperRule(context) if parameters.rule == "paper" else ExpectedRule(parameters, context)
