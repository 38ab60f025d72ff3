"""One step of the whole pipeline, beside two library calls for each vehicle."""

from time import perf_counter
from typing import Any

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.neural_network import MLPClassifier

from benchmarks.frames import SIZES, simulated_frames
from benchmarks.timing import best_us
from drivestyle_ros.nodes.warm_up import warm_up_pipeline
from drivestyle_ros.pipeline import Pipeline


def run() -> list[dict[str, Any]]:
    warm_up_pipeline()
    return [_row(vehicles, _library_calls_us()) for vehicles in SIZES]


def _row(vehicles: int, calls_us: float) -> dict[str, Any]:
    pipeline, times = Pipeline(), []
    for tracks in simulated_frames(vehicles, seconds=60):
        start = perf_counter()
        pipeline.step(tracks)
        times.append((perf_counter() - start) * 1e6)
    return {
        "path": "Pipeline.step, mean",
        "reference": "predict_proba and score for each vehicle",
        "size": f"{vehicles} vehicles",
        "ours_us": float(np.mean(times)),
        "reference_us": calls_us * vehicles,
        "p50_us": float(np.median(times)),
        "p99_us": float(np.percentile(times, 99)),
    }


def _library_calls_us() -> float:
    """The paper's network size, and a three-state HMM on eight observations."""
    features = np.random.default_rng(0).normal(size=(300, 3))
    network = MLPClassifier((8,), "tanh", solver="lbfgs", random_state=0)
    network.fit(features, features.argmax(axis=1))
    chain = GaussianHMM(3, random_state=0, tol=10).fit(features)
    return best_us(lambda: (network.predict_proba(features[:1]), chain.score(features[:8])))
