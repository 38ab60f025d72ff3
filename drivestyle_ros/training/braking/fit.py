"""Fits one hmmlearn HMM per style by Baum-Welch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM

from drivestyle_ros.braking.model import CODE, GRADED, STYLES, BrakingModel, observations
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.training.braking.trips import Trip

SEQUENCE = 8  # brakings that are classified together
STATES = 3
ITERATIONS = 40
RESTARTS = 3
PSEUDOCOUNT = 0.5
RELEVANCE = 100.0  # brakings that the population's model counts for in each style's

# With priors the likelihood alone may fall a little, and hmmlearn reports each time it does.
logging.getLogger("hmmlearn.base").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class Run:
    """One driver's consecutive brakings in one style."""

    driver: str
    style: str
    observed: Floats

    def sequences(self, length: int = SEQUENCE) -> list["Run"]:
        """Whole sequences that do not overlap."""
        starts = range(0, len(self.observed) - length + 1, length)
        return [replace(self, observed=self.observed[at : at + length]) for at in starts]

    def cases(self, length: int = SEQUENCE) -> list["Run"]:
        """A trip too short for a sequence is one case, or the calmest trips would be left out."""
        return self.sequences(length) or ([self] if len(self.observed) else [])


@dataclass(frozen=True)
class Fitted:
    model: BrakingModel
    curves: dict[str, list[float]]  # each style's log-likelihood a braking, by iteration


def observe(trips: Sequence[Trip], thresholds: Thresholds) -> list[Run]:
    return [
        Run(trip.driver, trip.style, observations(trip.brakings(thresholds), thresholds))
        for trip in trips
    ]


def fit_paper(runs: Sequence[Run], thresholds: Thresholds, seed: int) -> Fitted:
    """Binary codes. The paper's symmetric start cannot move, so the best of random ones is kept."""
    rng = np.random.default_rng(seed)

    def attempt(codes: list[Floats]) -> CategoricalHMM:
        hmm = CategoricalHMM(
            n_features=2, emissionprob_prior=1 + PSEUDOCOUNT, params="te", **_settings()
        )
        hmm.emissionprob_ = rng.dirichlet([1, 1], STATES)
        return _baum_welch(hmm, rng.dirichlet(np.ones(STATES), STATES), codes)

    hmms = {}
    for style, own in _by_style(runs).items():
        codes: list[Any] = [observed[:, [CODE]].astype(int) for observed in own]
        hmms[style] = max((attempt(codes) for _ in range(RESTARTS)), key=_likelihood)
    emergency = np.array([hmm.emissionprob_[:, 1] for hmm in hmms.values()])
    return _assemble(hmms, runs, thresholds, emergency=emergency)


def fit_default(runs: Sequence[Run], thresholds: Thresholds, seed: int) -> Fitted:
    """Strength and interval. Each style adapts one population model, as a few trips allow."""
    rng = np.random.default_rng(seed)
    graded = {style: [one[:, GRADED] for one in own] for style, own in _by_style(runs).items()}
    centres = {style: np.concatenate(own).mean(0) for style, own in graded.items()}
    centred = [one - centres[style] for style, own in graded.items() for one in own]
    population = max((_population(centred, rng) for _ in range(RESTARTS)), key=_likelihood)
    hmms = {}
    for style, own in graded.items():
        means = population.means_ + centres[style]
        prior = 1 + PSEUDOCOUNT + RELEVANCE * population.transmat_
        hmm = GaussianHMM(
            covariance_type="tied",
            means_prior=means,
            means_weight=RELEVANCE,
            params="tm",
            **_settings() | {"transmat_prior": prior},
        )
        hmm.means_, hmm.covars_ = means, population.covars_[0]
        hmms[style] = _baum_welch(hmm, population.transmat_, own)
    means = np.array([hmm.means_ for hmm in hmms.values()])
    covariances = np.array([hmm.covars_ for hmm in hmms.values()])
    return _assemble(hmms, runs, thresholds, means=means, covariances=covariances)


METHODS = {"default": fit_default, "paper": fit_paper}


def _population(centred: list[Floats], rng: np.random.Generator) -> GaussianHMM:
    pooled = np.concatenate(centred)
    spread = np.cov(pooled.T) + 0.01 * np.eye(pooled.shape[1])
    hmm = GaussianHMM(
        covariance_type="tied",
        covars_prior=RELEVANCE * spread,
        covars_weight=RELEVANCE,
        means_weight=1.0,
        params="tmc",
        **_settings(),
    )
    hmm.means_, hmm.covars_ = rng.choice(pooled, STATES, replace=False), spread
    return _baum_welch(hmm, 0.7 * np.eye(STATES) + 0.3 / STATES, centred)


def _settings() -> dict[str, Any]:
    return {
        "n_components": STATES,
        "transmat_prior": 1 + PSEUDOCOUNT,
        "n_iter": ITERATIONS,
        "init_params": "",
        "implementation": "scaling",
    }


def _baum_welch(hmm: Any, transitions: Floats, sequences: list[Floats]) -> Any:
    hmm.startprob_, hmm.transmat_ = np.full(STATES, 1 / STATES), transitions
    return hmm.fit(np.concatenate(sequences), [len(one) for one in sequences])


def _likelihood(hmm: Any) -> float:
    return float(hmm.monitor_.history[-1])


def _by_style(runs: Sequence[Run]) -> dict[str, list[Floats]]:
    present = [style for style in STYLES if any(run.style == style for run in runs)]
    if len(present) < 2:
        raise InputError(f"training needs two or three styles, and has only {', '.join(present)}")
    grouped = {
        style: [run.observed for run in runs if run.style == style and len(run.observed)]
        for style in present
    }
    for style, own in grouped.items():
        if (count := sum(map(len, own))) < SEQUENCE:
            raise InputError(f"training needs {SEQUENCE} brakings a style; {style} has {count}")
    return grouped


def _assemble(
    hmms: dict[str, Any], runs: Sequence[Run], thresholds: Thresholds, **emissions: Any
) -> Fitted:
    model = BrakingModel(
        tuple(hmms),
        thresholds,
        # A sequence may be cut from anywhere in a trip.
        np.array([hmm.get_stationary_distribution() for hmm in hmms.values()]),
        np.array([hmm.transmat_ for hmm in hmms.values()]),
        **emissions,
    )
    counts = {style: sum(map(len, own)) for style, own in _by_style(runs).items()}
    curves = {
        style: [value / counts[style] for value in hmm.monitor_.history]
        for style, hmm in hmms.items()
    }
    return Fitted(replace(model, correlation=_correlation(model, runs)), curves)


def _correlation(model: BrakingModel, runs: Sequence[Run]) -> float:
    """The value that makes the probabilities truest, over short and long sequences."""
    cases = [case for run in runs for length in (8, 32) for case in run.cases(length)]
    truth = np.array([model.styles.index(case.style) for case in cases])
    scores = np.array([model.log_likelihoods(case.observed) for case in cases])
    extra = np.array([[len(case.observed) - 1] for case in cases])

    def loss(correlation: float) -> float:
        tempered = scores / (1 + extra * correlation)
        losses = np.logaddexp.reduce(tempered, axis=1) - tempered[np.arange(len(cases)), truth]
        return float((losses / np.bincount(truth)[truth]).sum())

    # Never 0: the model has seen these drivers, and is surer of them than it may be of others.
    return float(min(np.linspace(0.05, 1, 96), key=loss))
