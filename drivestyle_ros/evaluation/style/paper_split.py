"""One 70/30 split of the style paper's protocol. The test part is only ever predicted."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from timeit import repeat

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.core.network import Network, Shape, log_softmax
from drivestyle_ros.learning.losses import CROSS_ENTROPY, Samples
from drivestyle_ros.learning.starts import Fit, fit_network
from drivestyle_ros.learning.training import Trained, levenberg_marquardt

CLASSES = 3
TEST_SHARE, VALIDATION_SHARE = 0.3, 0.25
HIDDEN_SIZES, PAPER_HIDDEN = range(3, 13), 8
DECAY = 1e-3
EPOCHS, START_BOUND = 100, 3.0
STARTS = {"ACO-BP": "aco", "BP": "plain", "random restarts": "restarts"}

Classifier = Callable[[Floats], Ints]


@dataclass(frozen=True)
class Split:
    tested: Flags
    predicted: dict[str, Ints]  # for the tested cars
    microseconds: dict[str, float]  # to classify one car alone
    size_errors: Floats  # validation MSE for each of HIDDEN_SIZES
    search_errors: dict[str, Floats]


def held_out(labels: Ints, share: float, rng: np.random.Generator) -> Flags:
    """That share of every class; a class of one stays in training."""
    held = np.zeros(len(labels), dtype=bool)
    for label in range(CLASSES):
        members = rng.permutation(np.flatnonzero(labels == label))
        held[members[: round(share * len(members))]] = True
    return held


def run_split(job: tuple[Floats, Floats, Ints, int]) -> Split:
    scores, mean_speed, labels, seed = job
    tested = held_out(labels, TEST_SHARE, np.random.default_rng(seed))
    x, y = scores[~tested], labels[~tested]
    classifiers, size_errors, search_errors = _networks(x, y, seed)
    rivals = {
        "second network (ReLU, Adam)": MLPClassifier(
            (16, 16), learning_rate_init=0.01, random_state=seed
        ),
        "gradient boosting": GradientBoostingClassifier(random_state=seed),
        "logistic regression": LogisticRegression(),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # separable classes have no optimum
        classifiers |= {name: rival.fit(x, y).predict for name, rival in rivals.items()}
    predicted = {name: classify(scores[tested]) for name, classify in classifiers.items()}
    by_speed = LogisticRegression(max_iter=1000).fit(mean_speed[~tested, None], y)
    predicted["mean speed alone"] = by_speed.predict(mean_speed[tested, None])
    microseconds = {
        name: min(repeat(partial(classify, x[:1]), number=1, repeat=10)) * 1e6
        for name, classify in classifiers.items()
    }
    return Split(tested, predicted, microseconds, size_errors, search_errors)


def _networks(
    x: Floats, y: Ints, seed: int
) -> tuple[dict[str, Classifier], Floats, dict[str, Floats]]:
    """The hidden size is chosen on a part of the training cars."""
    held = held_out(y, VALIDATION_SHARE, np.random.default_rng([seed, 1]))
    whole = Samples(x, np.eye(CLASSES)[y])
    part, validation = (Samples(x[rows], whole.y[rows]) for rows in (~held, held))

    ours = partial(levenberg_marquardt, decay=DECAY, loss=CROSS_ENTROPY)
    papers = partial(levenberg_marquardt, validation=validation)

    def fit(start: str, hidden: int, on: Samples, train: Callable[..., Trained]) -> Fit:
        shape, rng = Shape(x.shape[1], hidden, CLASSES), np.random.default_rng(seed)
        return fit_network(start, shape, on, rng, train, epochs=EPOCHS, bound=START_BOUND)

    def validation_error(hidden: int) -> float:
        outputs = fit("aco", hidden, part, ours).network.predict(validation.x)
        return float(np.square(np.exp(log_softmax(outputs)) - validation.y).mean())

    size_errors = np.array([validation_error(hidden) for hidden in HIDDEN_SIZES])
    hidden = HIDDEN_SIZES[size_errors.argmin()]
    fits = {name: fit(start, hidden, whole, ours) for name, start in STARTS.items()}
    for name in ("ACO-BP", "BP"):
        fits[f"{name}, squared error (paper)"] = fit(STARTS[name], PAPER_HIDDEN, part, papers)
    searched = {"ant colony": fits["ACO-BP"], "random draws": fit("random", hidden, whole, ours)}
    return (
        {name: partial(_classify, done.network) for name, done in fits.items()},
        size_errors,
        {name: done.search_errors for name, done in searched.items()},
    )


def _classify(network: Network, x: Floats) -> Ints:
    return network.predict(x).argmax(axis=1)
