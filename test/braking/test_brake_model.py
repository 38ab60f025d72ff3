import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from scipy.stats import binom, multivariate_normal

from drivestyle_ros.braking.model import CODE, GRADED, BrakingModel
from drivestyle_ros.braking.thresholds import PAPER
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.braking.paper_protocol import ceiling, pattern_shares
from drivestyle_ros.resources import MODELS
from drivestyle_ros.training.braking.calibration import calibrate
from drivestyle_ros.training.braking.fit import Run, fit_default, fit_paper, observe
from drivestyle_ros.training.braking.simulation import pressure_trips

SHIPPED = MODELS / "braking.json"


@pytest.fixture(scope="module")
def trips():
    return pressure_trips(seed=5, drivers=6)


@pytest.fixture(scope="module")
def paper(trips):
    return fit_paper(observe(trips, PAPER), PAPER, seed=0).model


def test_the_likelihood_is_the_sum_over_every_path(trips):
    model = BrakingModel.load(SHIPPED)
    sequence = observe(trips, PAPER)[0].observed[:5]
    for style, got in enumerate(model.log_likelihoods(sequence)):
        states = zip(model.means[style], model.covariances[style], strict=True)
        density = np.array([multivariate_normal(*one).pdf(sequence[:, GRADED]) for one in states])
        total = sum(
            model.start[style, path[0]]
            * model.transitions[style, path[:-1], path[1:]].prod()
            * density[path, range(5)].prod()
            for path in product(range(3), repeat=5)
        )
        assert got == pytest.approx(np.log(total))


def test_the_binary_likelihood_is_hmmlearns_also_over_a_long_run(paper):
    sequence = np.random.default_rng(0).integers(2, size=(5000, 4)).astype(float)
    for style, got in enumerate(paper.log_likelihoods(sequence)):
        peer = CategoricalHMM(3)
        peer.startprob_, peer.transmat_ = paper.start[style], paper.transitions[style]
        peer.emissionprob_ = np.column_stack([1 - paper.emergency[style], paper.emergency[style]])
        assert got == pytest.approx(peer.score(sequence[:, [CODE]].astype(int)))


def test_the_best_accuracy_over_256_sequences_is_that_of_counting_for_independent_codes(paper):
    rates = (0.5, 0.2, 0.05)
    shares = pattern_shares(replace(paper, emergency=np.repeat([rates], 3, axis=0).T))
    assert shares.sum(0) == pytest.approx(1)
    assert ceiling(shares) == pytest.approx(binom.pmf(np.c_[:9], 8, rates).max(1).sum() / 3)


def test_only_the_default_sees_how_often_a_driver_brakes():
    rng = np.random.default_rng(0)

    def runs():
        return [
            Run("", style, np.c_[rng.random(80) < 0.2, rng.normal([0, 0, gap], 0.7, (80, 3))])
            for style, gap in [("aggressive", 2), ("ordinary", 3)] * 4
        ]

    training, cases = runs(), [case for run in runs() for case in run.sequences()]

    def accuracy(fit):
        model = fit(training, PAPER, 0).model
        given = [model.styles[model.posterior(case.observed).argmax()] for case in cases]
        return np.mean(np.array(given) == [case.style for case in cases])

    assert accuracy(fit_default) > 0.9
    assert accuracy(fit_paper) < 0.7


@pytest.mark.parametrize("fit", [fit_default, fit_paper])
def test_brakings_that_are_all_alike_still_train(fit):
    rows = {"aggressive": [1, 0, 0, 2.0], "conservative": [0, -1, -1, 4.0]}
    runs = [Run("", style, np.tile(row, (8, 1))) for style, row in rows.items()]
    model = fit(runs, PAPER, 0).model
    assert [model.posterior(run.observed).argmax() for run in runs] == [0, 1]


@pytest.mark.parametrize(("scale", "offset"), [(10, 0), (1e-3, 0), (300, -2000)])
def test_calibration_gives_the_same_observations_in_any_unit(trips, scale, offset):
    converted = [replace(trip, brake=scale * trip.brake + offset) for trip in trips]
    expected, got = (observe(some, calibrate(some, ""))[0] for some in (trips, converted))
    assert got.observed[:, GRADED] == pytest.approx(expected.observed[:, GRADED], abs=1e-6)


@pytest.mark.parametrize("lowest", [-np.inf, 0])
def test_calibration_finds_the_brakings_in_noise_whether_signed_or_clipped(trips, lowest):
    rng = np.random.default_rng(0)
    noisy = [replace(trip, brake=rng.normal(trip.brake, 0.6).clip(lowest)) for trip in trips]
    thresholds = calibrate(noisy, "")
    assert sum(len(trip.brakings(thresholds)) for trip in noisy) == pytest.approx(6 * 64, rel=0.06)


@pytest.mark.parametrize("sign", [0, -1])
def test_a_flat_or_upside_down_signal_is_refused(trips, sign):
    with pytest.raises(InputError, match="larger must be harder"):
        calibrate([replace(trip, brake=sign * trip.brake) for trip in trips], "")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("styles", ["aggressive", "aggressive", "ordinary"]),
        ("start", [[1, 1, 1]] * 3),
        ("start", 1),
        ("means", [[0, 0, 0]]),
        ("means", None),
        ("covariances", np.zeros((3, 3, 3, 3)).tolist()),
        ("correlation", -1),
        ("thresholds", {"unit": "MPa"}),
        ("surprise", 1),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, key, value):
    document = json.loads(SHIPPED.read_text())
    document["content"][key] = value
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"bad\.json: not a usable braking model"):
        BrakingModel.load(tmp_path / "bad.json")
