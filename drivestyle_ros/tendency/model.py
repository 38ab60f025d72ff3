"""The tendency model and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from drivestyle_ros.core.model_files import load_model, require_features, save_model
from drivestyle_ros.resources import MODELS
from drivestyle_ros.tendency.features import FEATURE_SETS, ROLES, STEP, UNITS
from drivestyle_ros.tendency.hsmm import DIMENSIONS, Hsmm
from drivestyle_ros.tendency.semantics import Thresholds

KIND = "tendency"
SHIPPED = MODELS / "tendency.json"
MIN_AGES, MAX_AGES, MAX_STATES = 4, 256, 64


@dataclass(frozen=True)
class TendencyModel:
    """Each tuple holds the front role, then the rear."""

    feature_set: str
    primitives: tuple[Hsmm, ...]  # of the samples as `thresholds` squash them
    thresholds: tuple[Thresholds, ...]

    def save(self, path: Path, seed: int, training_data: str) -> None:
        roles = {
            cuts.role: {"thresholds": cuts.cuts, "primitives": asdict(hsmm)}
            for hsmm, cuts in zip(self.primitives, self.thresholds, strict=True)
        }
        save_model(
            path,
            KIND,
            features=_units(self.feature_set),
            seed=seed,
            training_data=training_data,
            content={"feature_set": self.feature_set, "step": STEP, **roles},
        )

    @staticmethod
    def load(path: Path = SHIPPED) -> "TendencyModel":
        return load_model(path, KIND, _build)


def _units(feature_set: str) -> dict[str, str]:
    return {name: UNITS[name] for names in FEATURE_SETS[feature_set] for name in names}


def _build(document: dict[str, Any]) -> TendencyModel:
    content = document["content"]
    feature_set = content["feature_set"]
    if feature_set not in FEATURE_SETS:
        raise ValueError(f"its feature set is not one of {', '.join(FEATURE_SETS)}")
    # The feature set fixes their order, so the file's order is free.
    found, expected = (dict(sorted(u.items())) for u in (document["features"], _units(feature_set)))
    require_features({"features": found}, expected)
    if content["step"] != STEP:
        raise ValueError(f"its step is {content['step']} s, the stage's is {STEP} s")
    thresholds = tuple(
        Thresholds(role, names, tuple(tuple(map(float, c)) for c in content[role]["thresholds"]))
        for role, names in zip(ROLES, FEATURE_SETS[feature_set], strict=True)
    )
    primitives = tuple(_hsmm(content[role]["primitives"]) for role in ROLES)
    return TendencyModel(feature_set, primitives, thresholds)


def _hsmm(fields: dict[str, Any]) -> Hsmm:
    """The kernels check no bounds, so every shape is checked here."""
    weight = float(fields.pop("sample_weight"))
    if not 0 < weight <= 1:
        raise ValueError("its sample weight is not between 0 and 1")
    arrays = {name: np.array(value, dtype=np.float64) for name, value in fields.items()}
    hsmm = Hsmm(**arrays, sample_weight=weight)
    states, ages = hsmm.hazard.shape
    if not (2 <= states <= MAX_STATES and MIN_AGES <= ages <= MAX_AGES):
        raise ValueError(f"it needs 2-{MAX_STATES} states and {MIN_AGES}-{MAX_AGES} ages")
    shapes = {
        "initial": (states,),
        "transition": (states, states),
        "means": (states, DIMENSIONS),
        "covariances": (states, DIMENSIONS, DIMENSIONS),
    }
    for name, shape in shapes.items():
        if getattr(hsmm, name).shape != shape:
            raise ValueError(f"{name} does not have the shape {shape}")
    rows = np.vstack([hsmm.transition, hsmm.initial])
    if rows.min() < 0 or not np.allclose(rows.sum(axis=1), 1) or hsmm.transition.trace():
        raise ValueError("its transitions are not probabilities with a zero diagonal")
    if not np.all((hsmm.hazard >= 0) & (hsmm.hazard <= 1)):
        raise ValueError("its hazards are not probabilities")
    if not np.isfinite(hsmm.gaussians.view(np.float64)).all():
        raise ValueError("its means and covariances are not finite")
    return hsmm
