"""One split of the runs, and every method's predictions on its test part."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from drivestyle_ros.aeb.model import SHAPE, Prediction
from drivestyle_ros.aeb.runs import Runs, features
from drivestyle_ros.aeb.screening import Limits
from drivestyle_ros.aeb.training import EPOCHS, START_BOUND, train_gap_model
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.learning.starts import fit_network
from drivestyle_ros.learning.training import Samples, Trained, gradient_descent, levenberg_marquardt

TEST_SHARE = 0.2
STARTS = {
    "BP": "plain",
    "GA-BP": "ga",
    "PSO-BP": "pso",
    "APSO-BP": "apso",
    "SSA-BP": "ssa",
    "random restarts": "restarts",
}
# What the network sees, how it is trained, and for how many epochs after the search.
PAPER = "times, gradient descent (paper)"
DURATIONS = "durations, gradient descent"
DAMPED = "durations, Levenberg-Marquardt"
RECIPES: dict[str, tuple[Callable[[Floats], Floats], Callable[..., Trained], int]] = {
    PAPER: (np.asarray, gradient_descent, 1000),
    DURATIONS: (features, gradient_descent, 1000),
    DAMPED: (features, partial(levenberg_marquardt, decay=1e-3), EPOCHS),
}
DEFAULT = ("train aeb", "GA-BP")
POLYNOMIAL = ("durations, least squares", "quadratic")

Method = tuple[str, str]  # recipe and name


@dataclass(frozen=True)
class Trial:
    test: Runs
    predicted: dict[Method, Floats]
    search_errors: dict[Method, Floats]  # m2
    training_errors: dict[Method, Floats]
    default: Prediction
    dropped: dict[float, float]  # share of the training part, by the cut in robust SDs


def run_trial(job: tuple[Runs, int]) -> Trial:
    """The outlier limits and every scale come from the training part alone."""
    runs, seed = job
    order, tested = (
        np.random.default_rng(seed).permutation(len(runs)),
        round(TEST_SHARE * len(runs)),
    )
    unscreened = runs[order[tested:]]
    limits = Limits.fit(unscreened)
    training, test = limits.apply(unscreened)[0], limits.apply(runs[order[:tested]])[0]
    default = train_gap_model(training, seed)[0].predict(test.inputs)
    predicted, searches, trainings = {}, {}, {}
    mean, scale = training.gap.mean(), training.gap.std() or 1.0
    for recipe, name in product(RECIPES, STARTS):
        view, train, epochs = RECIPES[recipe]
        scaler = StandardScaler().fit(view(training.inputs))
        samples = Samples(
            scaler.transform(view(training.inputs)), (training.gap[:, None] - mean) / scale
        )
        rng = np.random.default_rng(seed)
        fit = fit_network(
            STARTS[name], SHAPE, samples, rng, train, epochs=epochs, bound=START_BOUND
        )
        outputs = fit.network.predict(scaler.transform(view(test.inputs)))
        predicted[recipe, name] = outputs[:, 0] * scale + mean
        searches[recipe, name] = fit.search_errors * scale**2
        trainings[recipe, name] = fit.training_errors * scale**2
    predicted[POLYNOMIAL] = polynomial(training, 2).predict(features(test.inputs))
    predicted[DEFAULT] = default.gap
    dropped = {
        sigmas: len(Limits.fit(unscreened, sigmas).apply(unscreened)[1]) / len(unscreened)
        for sigmas in (1.0, 3.0)
    }
    return Trial(test, predicted, searches, trainings, default, dropped)


def polynomial(runs: Runs, degree: int) -> Pipeline:
    steps = make_pipeline(StandardScaler(), PolynomialFeatures(degree), LinearRegression())
    return steps.fit(features(runs.inputs), runs.gap)
