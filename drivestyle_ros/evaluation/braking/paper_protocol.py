"""The paper's protocol: each driver's first six sequences train, and the seventh tests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.svm import SVC

from drivestyle_ros.braking.model import CODE, FEATURES, STYLES, BrakingModel
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.core.network import Shape
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.braking.unseen_drivers import likeliest
from drivestyle_ros.learning.training import Samples, gradient_descent, random_network
from drivestyle_ros.training.braking.calibration import calibrate
from drivestyle_ros.training.braking.fit import SEQUENCE, Run, fit_default, fit_paper, observe
from drivestyle_ros.training.braking.trips import Trip

TRAINING_SEQUENCES = 6
HIDDEN = 30
PAPER_ACCURACY = {"paper_hmm": 0.8886, "svm": 0.8283, "bp": 0.7727}


@dataclass(frozen=True)
class Study:
    right: dict[str, list[bool]]  # by classifier, one for each test sequence
    hmm_curves: dict[str, list[float]]
    bp_curve: Floats
    counts: Floats  # of all sequences, by binary pattern and style
    pattern_shares: Floats  # the same, as the fitted HMMs expect them


def run_study(trips: Sequence[Trip], seed: int, thresholds: Thresholds | None = None) -> Study:
    """Without `thresholds`, they are calibrated on the first half of each trip."""
    thresholds = thresholds or calibrate([_first_half(trip) for trip in trips], "")
    training, test = _split(observe(trips, thresholds))
    paper, default = (fit(training, thresholds, seed) for fit in (fit_paper, fit_default))
    codes, test_codes = _codes(training), _codes(test)
    styles, truth = _styles(training), _styles(test)
    start = random_network(Shape(SEQUENCE, HIDDEN, len(STYLES)), np.random.default_rng(seed))
    bp = gradient_descent(start, Samples(codes, np.eye(len(STYLES))[styles]))
    given = {
        "paper_hmm": [STYLES.index(likeliest(paper.model, case)) for case in test],
        "svm": SVC().fit(codes, styles).predict(test_codes),
        "bp": bp.network.predict(test_codes).argmax(1),
        "default_hmm": [STYLES.index(likeliest(default.model, case)) for case in test],
    }
    right = {name: (truth == verdicts).tolist() for name, verdicts in given.items()}
    counts = _pattern_counts([*training, *test])
    return Study(right, paper.curves, bp.training_errors, counts, pattern_shares(paper.model))


def pattern_shares(model: BrakingModel) -> Floats:
    """The probability of each of the 256 sequences of codes, under each style."""
    sequences = np.zeros((2**SEQUENCE, SEQUENCE, len(FEATURES)))
    sequences[..., CODE] = list(product((0, 1), repeat=SEQUENCE))
    return np.exp([model.log_likelihoods(sequence) for sequence in sequences])


def ceiling(counts: Floats) -> float:
    """No rule on the codes beats giving each pattern the style that it most often has."""
    return float(counts.max(1).sum() / counts.sum())


def _split(runs: Sequence[Run]) -> tuple[list[Run], list[Run]]:
    """A driver with fewer than seven sequences in a style is tested on the last of them."""
    own: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in runs:
        own[run.driver, run.style] += run.sequences()
    kept = [cases[: TRAINING_SEQUENCES + 1] for cases in own.values() if len(cases) > 1]
    if len({cases[0].style for cases in kept}) < 2:
        raise InputError(f"it needs drivers with {2 * SEQUENCE} brakings in each of two styles")
    return [case for cases in kept for case in cases[:-1]], [cases[-1] for cases in kept]


def _pattern_counts(cases: Sequence[Run]) -> Floats:
    patterns = (_codes(cases) @ 2 ** np.arange(SEQUENCE)).astype(np.int64)
    counts = np.zeros((2**SEQUENCE, len(STYLES)))
    np.add.at(counts, (patterns, _styles(cases)), 1)
    return counts


def _first_half(trip: Trip) -> Trip:
    half = slice((len(trip.stamps) + 1) // 2)
    return Trip(trip.driver, trip.name, trip.style, trip.stamps[half], trip.brake[half])


def _codes(cases: Sequence[Run]) -> Floats:
    return np.array([case.observed[:, CODE] for case in cases])


def _styles(cases: Sequence[Run]) -> Ints:
    return np.array([STYLES.index(case.style) for case in cases])
