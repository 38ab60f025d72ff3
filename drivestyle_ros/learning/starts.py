"""Every way to start training, each given the same number of evaluations of the network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.network import Network, Shape
from drivestyle_ros.learning.searches import search_start
from drivestyle_ros.learning.training import Samples, Trained, random_network

BUDGET, POPULATION = 500, 10


@dataclass(frozen=True)
class Fit:
    network: Network
    search_errors: Floats  # the least so far, per evaluation spent on choosing the start
    training_errors: Floats  # per epoch after that


def fit_network(
    start: str,
    shape: Shape,
    training: Samples,
    rng: np.random.Generator,
    train: Callable[..., Trained],
    *,
    epochs: int,
    bound: float,
) -> Fit:
    """`start` names a search, or one of the two ways to spend its budget on training instead.

    "plain" trains one random network for longer. "restarts" trains a population of them briefly
    and goes on with the best.
    """
    if start in ("plain", "restarts"):
        tries = 1 if start == "plain" else POPULATION
        runs = [
            train(random_network(shape, rng), training, epochs=BUDGET // tries)
            for _ in range(tries)
        ]
        first = min(runs, key=lambda run: run.training_errors[-1]).network
        history = np.minimum.accumulate(np.concatenate([run.training_errors[1:] for run in runs]))
    else:
        first, history = search_start(
            start, shape, training, rng, budget=BUDGET, population=POPULATION, bound=bound
        )
    trained = train(first, training, epochs=epochs)
    return Fit(trained.network, history, trained.training_errors)
