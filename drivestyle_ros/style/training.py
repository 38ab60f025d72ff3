"""The one recipe for a style network: labels, ACO, Levenberg-Marquardt and calibration."""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from drivestyle_ros.arrays import Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.learning.network import Network, Shape, forward
from drivestyle_ros.learning.searches import search_start
from drivestyle_ros.learning.training import Samples, levenberg_marquardt
from drivestyle_ros.style.examples import Clusters
from drivestyle_ros.style.histories import FEATURES
from drivestyle_ros.style.model import CLASSES

SHAPE = Shape(len(FEATURES), 8, len(CLASSES))
MAX_WINDOWS = 30_000  # of each source
VALIDATION_SHARE = 0.2
START_BOUND, EPOCHS, DECAY = 1.0, 60, 1e-4


def train_network(
    simulated: pl.DataFrame | None, halves: pl.DataFrame | None, seed: int
) -> tuple[Network, Clusters | None]:
    """From the tables of `examples`. The network takes raw features and gives log odds."""
    random = np.random.default_rng(seed)
    sources, clusters = [] if simulated is None else [simulated], None
    if halves is not None:
        clusters = Clusters.fit(halves, seed)
        sources.append(clusters.labelled(halves))
    windows = pl.concat(_drawn(source, random) for source in sources)
    x, labels = windows.select(FEATURES).to_numpy(), windows["label"].to_numpy()
    held = windows["held"].to_numpy()
    mean, scale = x[~held].mean(axis=0), np.maximum(x[~held].std(axis=0), 0.1)
    x, y = (x - mean) / scale, np.eye(len(CLASSES))[labels]
    training, validation = Samples(x[~held], y[~held]), Samples(x[held], y[held])
    start, _ = search_start("aco", SHAPE, training, random, bound=START_BOUND)
    fitted = levenberg_marquardt(start, training, validation, epochs=EPOCHS, decay=DECAY).network
    weights = fitted.weights.copy()
    first, second = SHAPE.layers(weights)
    second[:] = _log_odds_layer(forward(SHAPE, weights, x)[0], labels)
    first[:-1] /= scale[:, None]
    first[-1] -= mean @ first[:-1]
    return Network(SHAPE, weights), clusters


def _drawn(source: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """At most MAX_WINDOWS rows, with whole groups `held` for validation."""
    groups = random.permutation(np.unique(source["group"].to_numpy()))
    held = groups[: max(1, round(VALIDATION_SHARE * len(groups)))]
    rows = source[np.sort(random.permutation(len(source))[:MAX_WINDOWS])]
    return rows.select(*FEATURES, "label", held=np.isin(rows["group"].to_numpy(), held))


def _log_odds_layer(hidden: Floats, labels: Ints) -> Floats:
    """Least squares gives scores that stray outside 0 to 1; likelihood gives probabilities."""
    if len(np.unique(labels)) < len(CLASSES):
        raise InputError("too few drivers: one of the three styles has no example")
    fitted = LogisticRegression(max_iter=1000).fit(hidden, labels)
    return np.vstack([fitted.coef_.T, fitted.intercept_])
