"""One input, with a model for each fold that has not seen it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints, Records
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.prediction.model import PredictionModel
from drivestyle_ros.training.prediction.samples import Samples

FOLDS = 5

type Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    name: str
    samples: Samples
    unit: Ints  # of each row: its recording or its track, which are taken as independent
    fold: Ints
    models: Sequence[PredictionModel]
    runs: Sequence[Samples]  # of the stage with each model

    def unseen(self, result: Callable[[PredictionModel, Samples], Records]) -> Records:
        """Each row of `result(model, run)`, from the model of that row's fold."""
        found = list(map(result, self.models, self.runs))
        return np.array(found)[self.fold, np.arange(len(self.fold))]

    def spans_folds(self, rows: Ints) -> bool:
        return len(np.unique(self.fold[rows])) == FOLDS

    def ratio(self, rows: Ints, above: Floats, below: Floats, seed: int) -> dict[str, float]:
        """Of two sums over those rows, with its 95 % interval over units."""
        unit = np.unique(self.unit[rows], return_inverse=True)[1]
        top, bottom = np.bincount(unit, above), np.bincount(unit, below)
        return bootstrap(lambda some: top[some].sum() / bottom[some].sum(), len(top), seed)
