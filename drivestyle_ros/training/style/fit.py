"""The one recipe for a style network: labels, an ACO start and Levenberg-Marquardt.

The loss is the cross-entropy, which is least for calibrated probabilities.
"""

import numpy as np
import polars as pl

from drivestyle_ros.core.network import Network, Shape
from drivestyle_ros.learning.losses import CROSS_ENTROPY, Samples
from drivestyle_ros.learning.searches import search_start
from drivestyle_ros.learning.training import levenberg_marquardt
from drivestyle_ros.style.features import PERSONAL
from drivestyle_ros.style.model import CLASSES
from drivestyle_ros.training.style.examples import Clusters
from drivestyle_ros.training.style.histories import FEATURES

SHAPE = Shape(len(FEATURES), 8, len(CLASSES))
MAX_WINDOWS = 16_000  # of each source
START_BOUND, EPOCHS, DECAY = 1.0, 30, 2e-4
LEAST_SCALE = 0.1  # a feature that hardly varies in training must not be magnified


def train_network(
    simulated: pl.DataFrame | None, halves: pl.DataFrame | None, seed: int
) -> tuple[Network, Clusters | None]:
    """From the tables of `examples`. The network takes raw features and gives log odds."""
    random = np.random.default_rng(seed)
    sources, clusters = [] if simulated is None else [simulated], None
    if halves is not None:
        clusters = Clusters.fit(halves, seed)
        sources.append(_with_opposites(clusters.labelled(halves)))
    windows = pl.concat(
        source.select(*FEATURES, "label")[random.permutation(len(source))[:MAX_WINDOWS]]
        for source in sources
    )
    x, labels = windows.select(FEATURES).to_numpy(), windows["label"].to_numpy()
    mean, scale = x.mean(axis=0), np.maximum(x.std(axis=0), LEAST_SCALE)
    training = Samples((x - mean) / scale, np.eye(len(CLASSES))[labels])
    start, _ = search_start("aco", SHAPE, training, random, bound=START_BOUND)
    # A track's windows are much alike, so it is the number of tracks that bounds overfitting.
    decay = max(DECAY, 1 / sum(source["id"].n_unique() for source in sources))
    fitted = levenberg_marquardt(start, training, epochs=EPOCHS, decay=decay, loss=CROSS_ENTROPY)
    weights = fitted.network.weights.copy()
    first = SHAPE.layers(weights)[0]  # takes over the scaling of the inputs
    first[:-1] /= scale[:, None]
    first[-1] -= mean @ first[:-1]
    return Network(SHAPE, weights), clusters


def _with_opposites(windows: pl.DataFrame) -> pl.DataFrame:
    """Adds each driver's opposite in the same traffic, so that traffic alone predicts no style."""
    opposites = windows.with_columns(-pl.col(FEATURES[:PERSONAL]), label=2 - pl.col("label"))
    return pl.concat([windows, opposites])
