"""Blocked Gibbs sampling of the weak-limit HDP-HSMM (Johnson and Willsky, 2013).

A sweep draws every sequence's whole segmentation given the parameters, then the parameters given
the segmentations. All priors are conjugate: normal-inverse-Wishart emissions, a beta prior on each
hazard, and transition rows that share global weights and exclude self-transitions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import multigammaln, xlogy

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.tendency.hsmm import DIMENSIONS, Hsmm

GLOBAL_CONCENTRATION = 2.0  # gamma: more favours more states
ROW_CONCENTRATION = 6.0  # alpha: more makes the transition rows alike
MEAN_WEIGHT = 0.05  # samples' worth of belief that a state lies at the data's mean
DEGREES = DIMENSIONS + 2  # the weakest prior under which a covariance has a mean
STATE_VARIANCE = 0.2  # of a state, as a share of the data's
HAZARD_WEIGHT = 10.0  # prior endings per second of age
RARE = 0.005  # a state with a smaller share of the samples is left out of the fitted model
_TINY = 1e-30


@dataclass(frozen=True)
class Prior:
    step: float  # s between samples
    states: int = 12  # the weak limit
    shortest: float = 0.6  # s
    typical: float = 1.8  # s
    horizon: float = 3.2  # s; from this age on the hazard is constant

    def hazard(self) -> Floats:
        """Of a Rayleigh duration with the typical mean, cut off below the shortest."""
        lasted = self.step * np.arange(1, round(self.horizon / self.step) + 1)
        rate = np.pi / 2 * lasted / self.typical**2
        return np.where(lasted > self.shortest - self.step / 2, -np.expm1(-rate * self.step), 0)


@dataclass(frozen=True)
class Counts:
    """All that the parameters' posterior needs of a segmentation."""

    moves: Floats  # [from, to]; an extra last row counts first states
    ended: Floats  # [state, age]
    continued: Floats  # [state, age]
    moments: Floats  # [state, 4, 4]: the sum of outer products of (1, centred sample)


class GibbsSampler:
    def __init__(self, sequences: Sequence[Floats], prior: Prior, seed: int) -> None:
        self.sequences, self.prior = sequences, prior
        self._random = np.random.default_rng(seed)
        samples = np.concatenate(sequences)
        self._centre = samples.mean(axis=0)
        self._scatter = np.diag(STATE_VARIANCE * np.maximum(samples.var(axis=0), 1e-8))
        extended = np.vstack([np.ones(len(samples)), (samples - self._centre).T])
        self._products = (extended[:, None] * extended).reshape(-1, len(samples))
        self._first = np.concatenate([np.arange(len(one)) == 0 for one in sequences])
        self._weights = np.full(prior.states, 1 / prior.states)
        self.labels = self._starting_labels(samples)
        self.sample_weight = 1.0

    def sweep(self) -> float:
        """Returns the log-likelihood of the parameters that it drew."""
        counts = self.counts()
        self._weights = draw_weights(self._weights, counts.moves, self._random)
        model = self.draw_model(counts)
        draws = [model.sample_states(sequence, self._random) for sequence in self.sequences]
        self.labels = np.concatenate([labels for labels, _ in draws])
        return sum(log_likelihood for _, log_likelihood in draws)

    def counts(self) -> Counts:
        states, ages = self.prior.states, len(self.prior.hazard())
        starts = np.flatnonzero(self._first | (np.diff(self.labels, prepend=-1) != 0))
        state, first = self.labels[starts], self._first[starts]
        durations = np.diff(starts, append=len(self.labels))
        moves, ended = np.zeros((states + 1, states)), np.zeros((states, ages))
        np.add.at(moves, (np.where(first, states, np.roll(state, 1)), state), 1)
        np.add.at(ended, (state, np.minimum(durations, ages) - 1), ~np.roll(first, -1))
        reached = np.zeros((states, ages))
        np.add.at(reached, (state, np.minimum(durations, ages) - 1), 1)
        continued = reached.sum(axis=1, keepdims=True) - reached.cumsum(axis=1)
        continued[:, -1] = np.bincount(state, np.maximum(durations - ages, 0), states)
        sums = [np.bincount(self.labels, row, states) for row in self._products]
        moments = self.sample_weight * np.array(sums, dtype=np.float64)
        return Counts(moves, ended, continued, moments.T.reshape(states, DIMENSIONS + 1, -1))

    def discount_correlation(self) -> None:
        """Weighs a sample by what it adds to the one before, from the residuals' autocorrelation.

        Taken as independent, a slow wobble looks like overwhelming evidence for another state.
        """
        _, means, _, _ = self._emission_posterior(self.counts().moments)
        residuals = self._products[1 : DIMENSIONS + 1] - means[self.labels].T
        within = ~self._first[1:] & (np.diff(self.labels) == 0)
        before, after = residuals[:, :-1][:, within], residuals[:, 1:][:, within]
        power = (before**2 + after**2).sum(axis=1) / 2 + _TINY
        correlation = max(0.0, np.mean((before * after).sum(axis=1) / power))
        # A slow swing is behaviour, not noise: the shortest primitive stays worth one sample.
        least = min(1.0, self.prior.step / self.prior.shortest)
        self.sample_weight = max(float((1 - correlation) / (1 + correlation)), least)

    def merge_twins(self) -> None:
        """Joins the two states that one would explain best, if it would explain them better.

        Gibbs steps drain a duplicate state only by a slow random walk. This is no valid Markov
        move, so it belongs in the burn-in alone.
        """
        counts = self.counts()
        segments = counts.moves.sum(axis=0)
        if np.count_nonzero(segments) <= 2:
            return
        one, other = np.array(list(combinations(np.flatnonzero(segments), 2))).T
        apart = self._log_evidence(counts.moments) + xlogy(segments, segments)
        both = segments[one] + segments[other]
        joined = self._log_evidence(counts.moments[one] + counts.moments[other]) + xlogy(both, both)
        gain = joined - apart[one] - apart[other]
        if gain.max() > 0:
            self.labels[self.labels == other[gain.argmax()]] = one[gain.argmax()]

    def model(self) -> Hsmm:
        """The posterior mean given the present segmentation, commonest state first."""
        counts = self.counts()
        share = np.bincount(self.labels, minlength=self.prior.states) / len(self.labels)
        # Two states at least, because a segment that ends needs another state to follow it.
        kept = np.argsort(-share, kind="stable")[: max(2, np.count_nonzero(share >= RARE))]
        moves = (counts.moves + ROW_CONCENTRATION * self._weights + _TINY)[[*kept, -1]][:, kept]
        ended, continued = self._hazard_posterior(counts)
        _, means, degrees, scatter = self._emission_posterior(counts.moments[kept])
        covariances = scatter / (degrees - DIMENSIONS - 1)[:, None, None]
        return self._assembled(moves, (ended / (ended + continued))[kept], means, covariances)

    def _starting_labels(self, samples: Floats) -> Ints:
        """Blocks of the shortest duration, each given to the nearest of well-spread seeds."""
        block = max(1, round(self.prior.shortest / self.prior.step))
        opens = np.concatenate([np.arange(len(one)) % block == 0 for one in self.sequences])
        starts = np.flatnonzero(opens)
        sizes = np.diff(starts, append=len(samples))
        means = np.add.reduceat(samples, starts) / sizes[:, None] / np.sqrt(np.diag(self._scatter))
        distances = np.full((self.prior.states, len(means)), 1e12)
        for row in distances:
            nearest = distances.min(axis=0) + _TINY
            row[:] = ((means - self._random.choice(means, p=nearest / nearest.sum())) ** 2).sum(1)
        return np.repeat(distances.argmin(axis=0), sizes)

    def draw_model(self, counts: Counts) -> Hsmm:
        random = self._random
        moves = random.gamma(counts.moves + ROW_CONCENTRATION * self._weights) + _TINY
        ended, continued = map(random.gamma, self._hazard_posterior(counts))
        weight, means, degrees, scatter = self._emission_posterior(counts.moments)
        # Bartlett's decomposition gives a root of each inverse-Wishart draw.
        bartlett = np.tril(random.normal(size=scatter.shape), -1)
        diagonal = np.arange(DIMENSIONS)
        bartlett[:, diagonal, diagonal] = np.sqrt(random.chisquare(degrees[:, None] - diagonal))
        root = np.linalg.cholesky(scatter) @ np.linalg.inv(bartlett).swapaxes(1, 2)
        noise = random.normal(size=means.shape) / np.sqrt(weight)[:, None]
        means = means + np.einsum("kij,kj->ki", root, noise)
        return self._assembled(
            moves, ended / (ended + continued), means, root @ root.swapaxes(1, 2)
        )

    def _assembled(self, moves: Floats, hazard: Floats, means: Floats, covariances: Floats) -> Hsmm:
        np.fill_diagonal(moves, 0)
        rows = np.ascontiguousarray(moves / moves.sum(axis=1, keepdims=True))
        return Hsmm(
            rows[-1], rows[:-1], hazard, means + self._centre, covariances, self.sample_weight
        )

    def _hazard_posterior(self, counts: Counts) -> tuple[Floats, Floats]:
        expected = self.prior.hazard()
        endings = np.where(expected > 0, HAZARD_WEIGHT * self.prior.step, 0)
        continuations = np.divide(
            endings * (1 - expected), expected, out=np.ones(len(expected)), where=expected > 0
        )
        return counts.ended + endings, counts.continued + continuations

    def _emission_posterior(self, moments: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        size, total = moments[:, 0, 0], moments[:, 0, 1:]
        weight = MEAN_WEIGHT + size
        means = total / weight[:, None]
        scatter = self._scatter + moments[:, 1:, 1:] - total[:, :, None] * means[:, None]
        return weight, means, DEGREES + size, scatter

    def _log_evidence(self, moments: Floats) -> Floats:
        """Of each state's samples, up to a term that depends only on the number of samples."""
        with_empty = np.concatenate([moments, np.zeros_like(moments[:1])])
        weight, _, degrees, scatter = self._emission_posterior(with_empty)
        normaliser = (
            multigammaln(degrees / 2, DIMENSIONS)
            - degrees / 2 * np.linalg.slogdet(scatter)[1]
            - DIMENSIONS / 2 * np.log(weight)
        )
        return normaliser[:-1] - normaliser[-1]


def draw_weights(weights: Floats, moves: Floats, random: np.random.Generator) -> Floats:
    """A Gibbs step on the global state weights, with the transition rows integrated out."""
    states, shares = len(weights), ROW_CONCENTRATION * weights
    # Chinese restaurant tables: the n-th move of a kind opens one with chance share / (share + n).
    sizes = moves.astype(np.int64).ravel()
    target = np.repeat(np.arange(sizes.size) % states, sizes)
    earlier = np.arange(len(target)) - np.repeat(sizes.cumsum() - sizes, sizes)
    opens = random.random(len(target)) * (shares[target] + earlier) <= shares[target]
    tables = np.bincount(target, opens, states)
    # Barring self-transitions breaks conjugacy. The tables that they would have opened restore it,
    # and are Poisson given a beta variable, so the self-transitions themselves need not be drawn.
    exits = moves[:states].sum(axis=1)
    elsewhere = random.beta(np.maximum(ROW_CONCENTRATION - shares, _TINY), np.maximum(exits, 1))
    unseen = random.poisson(-shares * np.log(np.maximum(elsewhere, 1e-300)) * (exits > 0))
    return random.dirichlet(GLOBAL_CONCENTRATION / states + tables + unseen)


def fit_hsmm(sequences: Sequence[Floats], prior: Prior, seed: int, sweeps: int) -> Hsmm:
    sampler = GibbsSampler(sequences, prior, seed)
    for sweep in range(sweeps):
        if sweeps // 5 <= sweep < sweeps * 4 // 5:
            sampler.discount_correlation()
            sampler.merge_twins()
        sampler.sweep()
    return sampler.model()
