"""The one recipe for a style network: labels, an ACO start and Levenberg-Marquardt.

The loss is the cross-entropy, which is least for calibrated probabilities.
"""

import numpy as np
import polars as pl

from drivestyle_ros.learning.losses import CROSS_ENTROPY
from drivestyle_ros.learning.network import Network, Shape
from drivestyle_ros.learning.searches import search_start
from drivestyle_ros.learning.training import Samples, levenberg_marquardt
from drivestyle_ros.style.examples import Clusters
from drivestyle_ros.style.features import PERSONAL
from drivestyle_ros.style.histories import FEATURES
from drivestyle_ros.style.model import CLASSES

SHAPE = Shape(len(FEATURES), 8, len(CLASSES))
MAX_WINDOWS = 20_000  # of each source
VALIDATION_SHARE = 0.2
START_BOUND, EPOCHS, DECAY = 1.0, 60, 4e-4


def train_network(
    simulated: pl.DataFrame | None, halves: pl.DataFrame | None, seed: int
) -> tuple[Network, Clusters | None]:
    """From the tables of `examples`. The network takes raw features and gives log odds."""
    random = np.random.default_rng(seed)
    sources, clusters = [] if simulated is None else [simulated], None
    if halves is not None:
        clusters = Clusters.fit(halves, seed)
        sources.append(_with_opposites(clusters.labelled(halves)))
    windows = pl.concat(_drawn(source, random) for source in sources)
    x, labels = windows.select(FEATURES).to_numpy(), windows["label"].to_numpy()
    held = windows["held"].to_numpy()
    mean, scale = x[~held].mean(axis=0), np.maximum(x[~held].std(axis=0), 0.1)
    x, y = (x - mean) / scale, np.eye(len(CLASSES))[labels]
    training, validation = Samples(x[~held], y[~held]), Samples(x[held], y[held])
    start, _ = search_start("aco", SHAPE, training, random, bound=START_BOUND)
    fitted = levenberg_marquardt(
        start, training, validation, epochs=EPOCHS, decay=DECAY, loss=CROSS_ENTROPY
    ).network
    weights = fitted.weights.copy()
    first = SHAPE.layers(weights)[0]  # takes over the scaling of the inputs
    first[:-1] /= scale[:, None]
    first[-1] -= mean @ first[:-1]
    return Network(SHAPE, weights), clusters


def _with_opposites(windows: pl.DataFrame) -> pl.DataFrame:
    """Adds each driver's opposite in the same traffic, so that traffic alone predicts no style."""
    opposites = windows.with_columns(-pl.col(FEATURES[:PERSONAL]), label=2 - pl.col("label"))
    return pl.concat([windows, opposites])


def _drawn(source: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """At most MAX_WINDOWS rows, with whole groups `held` for validation."""
    groups = random.permutation(np.unique(source["group"].to_numpy()))
    held = groups[: max(1, round(VALIDATION_SHARE * len(groups)))]
    rows = source[np.sort(random.permutation(len(source))[:MAX_WINDOWS])]
    return rows.select(*FEATURES, "label", held=np.isin(rows["group"].to_numpy(), held))
