import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import invwishart
from sklearn.metrics import adjusted_rand_score

from drivestyle_ros.evaluation.tendency import boundaries
from drivestyle_ros.training.tendency import gibbs
from drivestyle_ros.training.tendency.gibbs import GibbsSampler, Prior, draw_weights, fit_hsmm


@pytest.mark.parametrize("condition", boundaries.CONDITIONS)
def test_recovers_six_states_and_their_boundaries_in_unseen_sequences(condition):
    sequences, labels = boundaries.generate(boundaries.CONDITIONS[condition], 30, seed=100)
    model = fit_hsmm(sequences[:20], boundaries.PRIOR, seed=0, sweeps=boundaries.SWEEPS)
    found = [model.best_states(sequence) for sequence in sequences[20:]]
    assert len(model.initial) == 6
    assert np.mean(list(map(boundaries.boundary_error, labels[20:], found))) < 0.1
    assert adjusted_rand_score(np.concatenate(labels[20:]), np.concatenate(found)) > 0.85


@pytest.mark.parametrize("states", [2, 3, 9])
def test_the_number_of_states_and_their_durations_follow_the_data(states):
    random = np.random.default_rng(states)
    means = 5.0 * np.column_stack(np.unravel_index(np.arange(states), (3, 3, 1)))
    seconds = np.linspace(1, 2.6, states)
    sequences = []
    for _ in range(30 * states):
        visited = random.integers(1, states, 12).cumsum() % states
        labels = np.repeat(visited, np.rint(seconds[visited] / 0.2).astype(int))[:60]
        sequences.append(means[labels] + random.normal(size=(len(labels), 3)))
    model = fit_hsmm(sequences, Prior(0.2, states=20), seed=0, sweeps=80)
    assert len(model.initial) == states
    match = np.linalg.norm(model.means - means[:, None], axis=2).argmin(axis=1)
    np.testing.assert_allclose(model.means[match], means, atol=0.3)
    durations = 0.2 * (1 + np.cumprod(1 - model.hazard, axis=1).sum(axis=1))
    np.testing.assert_allclose(durations[match], seconds, atol=0.25)


def test_a_last_segment_counts_as_lasting_but_never_as_ending():
    sequences = [np.zeros((8, 3)), np.zeros((3, 3))]
    sampler = GibbsSampler(sequences, Prior(1.0, states=2, horizon=3), seed=0)
    sampler.labels = np.array([0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1])
    counts = sampler.counts()
    assert counts.moves.tolist() == [[0, 2], [1, 0], [2, 0]]
    assert counts.ended.tolist() == [[0, 1, 1], [0, 1, 0]]
    assert counts.continued.tolist() == [[2, 1, 2], [1, 0, 0]]


def test_global_weights_follow_their_posterior_without_self_transitions():
    """Against importance sampling of the Dirichlet-multinomial likelihood."""
    moves = np.array([[0, 9, 1], [8, 0, 0], [2, 0, 0], [1, 0, 1]], dtype=float)
    random = np.random.default_rng(0)
    proposals = random.dirichlet(np.full(3, gibbs.GLOBAL_CONCENTRATION / 3), 200_000)
    log_weight = np.zeros(len(proposals))
    for row, counts in enumerate(moves):
        allowed = np.arange(3) != row
        shares, seen = gibbs.ROW_CONCENTRATION * proposals[:, allowed], counts[allowed]
        log_weight += gammaln(shares.sum(1)) - gammaln(shares.sum(1) + seen.sum())
        log_weight += (gammaln(shares + seen) - gammaln(shares)).sum(1)
    expected = np.average(proposals, 0, np.exp(log_weight - log_weight.max()))
    chain = [np.full(3, 1 / 3)]
    for _ in range(12_000):
        chain.append(draw_weights(chain[-1], moves, random))
    np.testing.assert_allclose(np.mean(chain, axis=0), expected, atol=0.012)


def test_emission_draws_follow_the_normal_inverse_wishart_posterior():
    samples = np.random.default_rng(0).normal(size=(20, 3)) @ np.triu(np.ones((3, 3)))
    sampler = GibbsSampler([samples], Prior(0.2, states=2), seed=0)
    sampler.labels = np.repeat([0, 1], 10)
    own, counts = samples[:10], sampler.counts()
    draws = [sampler.draw_model(counts) for _ in range(4000)]

    weight, offset = gibbs.MEAN_WEIGHT + 10, own.mean(axis=0) - samples.mean(axis=0)
    scatter = np.diag(gibbs.STATE_VARIANCE * samples.var(axis=0)) + 9 * np.cov(own.T)
    scatter += gibbs.MEAN_WEIGHT * 10 / weight * np.outer(offset, offset)
    covariance = invwishart(gibbs.DEGREES + 10, scatter).mean()
    means = np.array([model.means[0] for model in draws])
    drawn = np.mean([model.covariances[0] for model in draws], axis=0)
    np.testing.assert_allclose(drawn, covariance, rtol=0.03)
    np.testing.assert_allclose(means.mean(0), samples.mean(0) + offset * 10 / weight, atol=0.03)
    np.testing.assert_allclose(np.cov(means.T), covariance / weight, atol=0.02)


def test_boundary_error_charges_missed_and_invented_boundaries():
    truth = np.repeat([0, 1], 50)
    late, split = np.repeat([0, 1], [55, 45]), np.repeat([0, 1, 2], [50, 20, 30])
    assert boundaries.boundary_error(truth, truth) == 0
    assert boundaries.boundary_error(truth, late) == pytest.approx(0.2)
    assert boundaries.boundary_error(truth, split) == pytest.approx(0.2)
    assert boundaries.boundary_error(truth, np.zeros(100, dtype=int)) == pytest.approx(2)
