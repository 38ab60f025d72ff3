"""The trained recogniser: a BP network from features to the log odds of the three styles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.model_files import load_model, require_features, save_model
from drivestyle_ros.core.network import Network, log_softmax
from drivestyle_ros.resources import MODELS
from drivestyle_ros.style.features import FEATURES
from drivestyle_ros.style.result import STYLE_NAMES

SHIPPED = MODELS / "style.json"
CLASSES = STYLE_NAMES[1:]


def load_network(path: Path = SHIPPED) -> Network:
    def build(document: dict[str, Any]) -> Network:
        require_features(document, FEATURES)
        return Network.from_plain(document["content"]["network"], len(FEATURES), len(CLASSES))

    return load_model(path, "style", build)


def save_network(
    path: Path, network: Network, seed: int, training_data: str, clusters: Mapping[str, Any] | None
) -> None:
    """`clusters` records how unlabelled drivers were labelled; inference does not need it."""
    content = {"classes": CLASSES, "network": network.to_plain(), "clusters": clusters}
    save_model(
        path, "style", features=FEATURES, seed=seed, training_data=training_data, content=content
    )


def aggressiveness(probabilities: Floats) -> Floats:
    """The expected style, from conservative at 0 to aggressive at 1."""
    return probabilities[:, 0] + probabilities[:, 1] / 2


def probabilities(network: Network, features: Floats) -> Floats:
    """(rows, features) in, (rows, styles) out."""
    return np.exp(log_softmax(network.predict(features)))
