"""The kernels against a sum over every possible labelling, and against hmmlearn."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, multivariate_normal

from drivestyle_ros.tendency.hsmm import TRACE_ROWS, Hsmm, advance


def random_model(random, states, ages):
    transition = random.uniform(0.1, 1, (states, states)) * (1 - np.eye(states))
    roots = random.normal(0, 0.4, (states, 3, 3))
    return Hsmm(
        initial=random.dirichlet(np.ones(states)),
        transition=transition / transition.sum(axis=1, keepdims=True),
        hazard=random.uniform(0.05, 0.9, (states, ages)),
        means=random.normal(0, 0.6, (states, 3)),
        covariances=roots @ roots.swapaxes(1, 2) + np.eye(3),
    )


def enumerate_paths(model, sequence):
    """The joint probability of the sequence and each labelling, from the definition."""
    states, ages = model.hazard.shape
    gaussians = zip(model.means, model.covariances, strict=True)
    density = [multivariate_normal(*pair).pdf(sequence).reshape(-1) for pair in gaussians]
    joint = {}
    for path in product(range(states), repeat=len(sequence)):
        runs = [(state, len(list(run))) for state, run in groupby(path)]
        chance = model.initial[path[0]]
        for n, (state, duration) in enumerate(runs):
            hazards = [model.hazard[state, min(age, ages - 1)] for age in range(duration)]
            chance *= np.prod(1 - np.array(hazards[:-1]))
            if n + 1 < len(runs):
                chance *= hazards[-1] * model.transition[state, runs[n + 1][0]]
        emitted = np.prod([density[state][t] for t, state in enumerate(path)])
        joint[path] = chance * emitted**model.sample_weight
    return joint


@given(
    seed=st.integers(0, 10**6),
    states=st.integers(2, 3),
    ages=st.integers(1, 7),
    steps=st.integers(1, 6),
    weight=st.sampled_from([1.0, 0.3]),
)
def test_likelihood_belief_and_best_path_match_enumeration(seed, states, ages, steps, weight):
    random = np.random.default_rng(seed)
    model = replace(random_model(random, states, ages), sample_weight=weight)
    sequence = random.normal(size=(steps, 3))
    joint = enumerate_paths(model, sequence)
    total = sum(joint.values())

    assert model.sample_states(sequence, random)[1] == pytest.approx(np.log(total), abs=1e-9)
    assert tuple(model.best_states(sequence)) == max(joint, key=joint.get)

    expected, belief = np.zeros((2, states, ages))
    for path, chance in joint.items():
        duration = len(list(next(groupby(path[::-1]))[1]))
        expected[path[-1], min(duration, ages) - 1] += chance / total
    constants = (model.initial, model.transition, model.hazard, model.gaussians)
    for sample in sequence.tolist():
        advance(belief, tuple(sample), *constants, np.zeros((TRACE_ROWS, states)))
    np.testing.assert_allclose(belief, expected, atol=1e-12)


def test_draws_follow_the_enumerated_posterior():
    random = np.random.default_rng(0)
    model, sequence = random_model(random, 3, 3), random.normal(size=(5, 3))
    model.hazard[0, 0] = 0  # state 0 lasts two steps at least
    joint = enumerate_paths(model, sequence)
    draws = Counter(tuple(model.sample_states(sequence, random)[0]) for _ in range(30_000))
    assert all(joint[path] > 0 for path in draws)
    expected = np.array(list(joint.values())) / sum(joint.values()) * draws.total()
    seen = np.array([draws[path] for path in joint])
    bins = np.where(expected > 10, np.arange(len(seen)) + 1, 0)
    pooled = [np.bincount(bins, counts)[np.unique(bins)] for counts in (seen, expected)]
    assert len(pooled[0]) > 50
    assert chisquare(*pooled).pvalue > 0.001


def test_constant_hazards_give_hmmlearns_answers_on_a_long_sequence():
    model = replace(random_model(np.random.default_rng(1), 4, 9), hazard=np.full((4, 9), 0.05))
    hmm = GaussianHMM(4, "full")
    hmm.startprob_, hmm.means_, hmm.covars_ = model.initial, model.means, model.covariances
    hmm.transmat_ = 0.95 * np.eye(4) + 0.05 * model.transition
    sequence = hmm.sample(3000, random_state=0)[0]
    log_likelihood = model.sample_states(sequence, np.random.default_rng(0))[1]
    assert log_likelihood == pytest.approx(hmm.score(sequence), rel=1e-10)
    np.testing.assert_array_equal(model.best_states(sequence), hmm.predict(sequence))


def test_a_wild_sample_leaves_the_rest_of_the_sequence_alone():
    random = np.random.default_rng(2)
    model = replace(random_model(random, 3, 5), means=30 * np.eye(3))
    model.hazard[:, :3] = 0
    truth = np.repeat([0, 1, 2], 30)
    sequence = model.means[truth] + random.normal(size=(90, 3))
    sequence[45] = 1e5
    labels, log_likelihood = model.sample_states(sequence, random)
    assert np.isfinite(log_likelihood)
    np.testing.assert_array_equal(np.delete(labels, range(41, 50)), np.delete(truth, range(41, 50)))
