"""The BP network beside scikit-learn's, with the same layers and the same simulated runs."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale

from benchmarks.timing import best_us
from drivestyle_ros.aeb.model import SHAPE
from drivestyle_ros.aeb.runs import features
from drivestyle_ros.aeb.simulator import simulate_runs
from drivestyle_ros.core.network import Network
from drivestyle_ros.learning.training import Samples, levenberg_marquardt, random_network

RUNS, PEER_ITERATIONS = 1000, 200


def run() -> list[dict[str, Any]]:
    runs = simulate_runs(RUNS)
    x, y = scale(features(runs.inputs)), scale(runs.gap)
    samples, start = Samples(x, y[:, None]), random_network(SHAPE, np.random.default_rng(0))
    peer = MLPRegressor(
        hidden_layer_sizes=(SHAPE.hidden,),
        activation="tanh",
        solver="lbfgs",
        alpha=0,
        max_iter=PEER_ITERATIONS,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peer_us = best_us(lambda: peer.fit(x, y))
    errors = levenberg_marquardt(start, samples).training_errors
    epochs = int(np.flatnonzero(errors <= np.square(peer.predict(x) - y).mean())[0])

    def train() -> Network:
        return levenberg_marquardt(start, samples, epochs=epochs).network

    network = train()
    return [
        {
            "path": "train the BP network to the reference's error",
            "reference": "scikit-learn MLPRegressor, L-BFGS",
            "size": f"{RUNS} runs, 4-6-1",
            "ours_us": best_us(train),
            "reference_us": peer_us,
        },
        {
            "path": "BP network inference",
            "reference": "scikit-learn MLPRegressor",
            "size": "64 rows, 4-6-1",
            "ours_us": best_us(lambda: network.predict(x[:64])),
            "reference_us": best_us(lambda: peer.predict(x[:64])),
        },
    ]
