from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.tendency.paper import TABLE_4
from drivestyle_ros.tendency.features import FEATURE_SETS
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.semantics import HIGHD
from drivestyle_ros.training.tendency.distributions import fit_families, fit_thresholds

FRONT, REAR = HIGHD


def test_table_4_labels_and_score():
    """The paper's tables call positive values rightward, so its words are mirrored here."""
    printed = [
        ["sudden right", "sudden left", "no deceleration"],
        ["sudden right", "sudden left", "no deceleration"],
        ["gradual left", "sudden left", "no deceleration"],
        ["sudden left", "sudden left", "no deceleration"],
        ["sudden left", "gradual left", "no deceleration"],
        ["sudden left", "sudden right", "no deceleration"],
    ]
    mirror = {"left": "right", "right": "left"}
    for mean, words in zip(TABLE_4, printed, strict=True):
        mirrored = [" ".join(mirror.get(word, word) for word in text.split()) for text in words]
        assert FRONT.words(mean) == mirrored
    scores = [FRONT.score(mean) for mean in TABLE_4]
    assert scores == [5, 5, 4, 5, 4, 5]
    assert np.mean(scores) == pytest.approx(4.67, abs=0.005)


def test_every_cell_of_both_grids():
    lateral_speed = {-1: 2, -0.07: 1, 0: 0, 0.09: 1, 1: 2}
    lateral_acceleration = {-1: 2, -0.04: 1, 0: 0, 0.04: 1, 1: 2}
    braking = {-1: 2, -0.06: 1, 1: 0}
    speed = {10: 0, 26: 0, 30: 1, 35: 2, 45: 3}
    acceleration = {-1: 0, -0.07: 0, 0: 0, 0.14: 1, 1: 2}
    spacing = {10: 2, 50: 1, 160: 0}
    for thresholds, parts in (
        (FRONT, (lateral_speed, lateral_acceleration, braking)),
        (REAR, (speed, acceleration, spacing)),
    ):
        for cell in product(*(part.items() for part in parts)):
            mean, points = zip(*cell, strict=True)
            assert thresholds.score(mean) == 1 + sum(points)


@given(st.tuples(*[st.floats(-2, 2)] * 3))
def test_shipped_front_score_is_the_same_to_either_side(mean):
    front = TendencyModel.load().thresholds[0]
    assert front.score(mean) == pytest.approx(front.score((-mean[0], -mean[1], mean[2])))


@pytest.mark.parametrize(
    ("family", "truth"),
    [
        ("skew-normal", stats.skewnorm(-6, 30, 5)),
        ("beta", stats.beta(1.2, 1.5, 10, 20)),
        ("F", stats.f(12, 5, 5, 20)),
    ],
)
def test_the_generating_family_wins_and_gives_its_percentiles(family, truth):
    values = np.append(truth.rvs(50_000, random_state=0), 1e9)
    best = fit_families(values)[0]
    shares = [0.2, 0.4, 0.6, 0.8]
    assert best.family == family
    np.testing.assert_allclose(best.distribution.ppf(shares), truth.ppf(shares), rtol=0.015)


def test_spacing_thresholds_leave_out_cars_without_a_leader():
    random = np.random.default_rng(0)
    samples = np.column_stack([random.normal(size=(9000, 2)), 5 + random.gamma(4, 8, 9000)])
    samples[::3, 2] = 160
    cuts = fit_thresholds("rear", FEATURE_SETS["paper"][1], samples).cuts[2]
    np.testing.assert_allclose(cuts, stats.gamma(4, 5, 8).ppf([0.25, 0.85]), rtol=0.03)


@pytest.mark.parametrize(
    ("scale", "shift", "cause"), [([0, 1, 1], 0, "lateral_speed hardly varies"), (1, 3, "braking")]
)
def test_data_that_has_no_thresholds_is_refused(scale, shift, cause):
    samples = np.random.default_rng(0).normal(size=(500, 3)) * scale + shift
    with pytest.raises(InputError, match=cause):
        fit_thresholds("front", FEATURE_SETS["paper"][0], samples)
