"""The prediction model and its file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.model_files import load_model, require_features, save_model
from drivestyle_ros.resources import MODELS

KIND = "prediction"
SHIPPED = MODELS / "prediction.json"
HORIZONS = 5  # whole seconds
COVERAGE = 0.9
Z = NormalDist().inv_cdf((1 + COVERAGE) / 2)

# How people follow; msg/Predictions.msg says what each means.
LAW = {
    "usual_standstill_gap": "m",
    "usual_time_gap": "s",
    "short_gap_gain": "m/s2",
    "long_gap_gain": "m/s2",
    "closing_gain": "1/s",
    "opening_gain": "1/s",
    "anticipation": "1",
    "following_lag": "s",
    "reach": "1",
    "cruising_gain": "1/s",
    "cruising_lag": "s",
}
LAW_LIMITS = (1e-3, 100.0)
SPREAD_CUES = {
    "constant": "1",
    "log_unrest": "1",
    "log_own_unrest": "1",
    "log_speed": "1",
    "unled": "1",
    "leader_unled": "1",
    "speed_change": "m/s",
    "smooth": "1",
}
URGE_CUES = {
    "change_of_jerk": "m/s2",
    "jerk": "m/s2",
    "short_trend": "m/s2",
    "middle_trend": "m/s2",
    "long_trend": "m/s2",
    "past_acceleration": "m/s2",
    "pull_of_speeds": "m/s2",
    "pull_of_gap": "m/s2",
    "under_usual_speed": "m/s2",
}
URGE_SETS = ("smooth and led", "smooth and unled", "rough and led", "rough and unled")
CHANGE_CUES = {
    "constant": "1",
    "distance_to_line": "m",
    "speed_to_line": "m/s",
    "acceleration_to_line": "m/s2",
    "speed": "m/s",
    "closing_rate": "1/s",
    "closeness": "1",
}
_FEATURES = LAW | SPREAD_CUES | URGE_CUES | CHANGE_CUES
_FIRST_FEATURES = {
    name: unit for name, unit in _FEATURES.items() if name not in ("smooth", *URGE_CUES)
}


@dataclass(frozen=True)
class PredictionModel:
    law: Floats  # in the order of LAW
    urge: Floats  # [URGE_SETS, URGE_CUES]: weights
    spread: Floats  # [horizon, SPREAD_CUES]: weights of the logarithm of the SD
    change: Floats  # [CHANGE_CUES]: weights of the log odds of a lane change

    def save(self, path: Path, seed: int, training_data: str) -> None:
        content = {
            "law": dict(zip(LAW, self.law, strict=True)),
            "urge": self.urge,
            "spread": self.spread,
            "change": self.change,
        }
        save_model(
            path, KIND, features=_FEATURES, seed=seed, training_data=training_data, content=content
        )

    @staticmethod
    def load(path: Path = SHIPPED) -> "PredictionModel":
        return load_model(path, KIND, _build)


@cache
def shipped() -> PredictionModel:
    return PredictionModel.load()


def _build(document: dict[str, Any]) -> PredictionModel:
    """The kernels check no bounds, so every shape is checked here."""
    content = document["content"]
    if "urge" in content:
        require_features(document, _FEATURES)
    else:  # stored before the urge was fitted
        require_features(document, _FIRST_FEATURES)
        content |= {"urge": shipped().urge, "spread": [[*row, 0.0] for row in content["spread"]]}
    law = np.array([float(content["law"][name]) for name in LAW])
    weights = [np.array(content[name], np.float64) for name in ("urge", "spread", "change")]
    if not np.all((LAW_LIMITS[0] <= law) & (law <= LAW_LIMITS[1])):
        raise ValueError(f"a value of its law is outside {LAW_LIMITS[0]} to {LAW_LIMITS[1]}")
    shapes = [(len(URGE_SETS), len(URGE_CUES)), (HORIZONS, len(SPREAD_CUES)), (len(CHANGE_CUES),)]
    if [part.shape for part in weights] != shapes:
        raise ValueError("its weights do not match its features")
    if not all(np.isfinite(part).all() for part in weights):
        raise ValueError("its weights are not finite")
    return PredictionModel(law, *weights)
