"""Lane changes caught 2 s before the line, at equal shares of false alarms."""

from collections.abc import Iterator

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.prediction.trial import FOLDS, Row, Trial
from drivestyle_ros.prediction.forecast import STEP
from drivestyle_ros.prediction.lane_changes import SOON
from drivestyle_ros.prediction.model import CHANGE_CUES
from drivestyle_ros.training.prediction.fit import change_is_known, fit_logistic

WARNING, CALM = 2.0, 5.0  # s before the line: to be caught, and over which an alarm is false
FALSE_ALARMS = (0.01, 0.05)
LEAST = 20  # changes
_DISTANCE, _SPEED = map(list(CHANGE_CUES).index, ("distance_to_line", "speed_to_line"))


def change_rows(trial: Trial, seed: int) -> Iterator[Row]:
    samples = trial.samples
    known = change_is_known(samples)
    rows, sides = np.nonzero(known)
    cues, left = samples.change_cues[known], samples.time_to_line[known]
    coming, calm = (left >= WARNING - 1e-6) & (left < WARNING + STEP - 1e-6), left > CALM
    if coming.sum() < LEAST or not calm.any() or not cues[:, _SPEED].std() > 0.01:
        return
    ours = trial.unseen(lambda model, _: samples.change_cues @ model.change)[known]
    steady = WARNING * cues[:, _SPEED] - cues[:, _DISTANCE]
    # A primitive has a direction, so it is read apart for each side. Its control is told the side.
    primitive = samples.primitive[rows] + 1
    side = np.eye(2)[sides]
    primitives = np.eye(2 * (primitive.max() + 1))[2 * primitive + sides]

    def refitted(extra: Floats) -> Floats:
        features, scores = np.c_[cues, extra], np.zeros(len(rows))
        for fold in range(FOLDS):
            out = trial.fold[rows] == fold
            scores[out] = features[out] @ fit_logistic(features[~out], left[~out] <= SOON)
        return scores

    scores = {
        "constant_lateral_speed": steady,
        "ours": ours,
        "with_side": refitted(side),
        "with_side_and_primitive": refitted(primitives),
    }
    for share in FALSE_ALARMS:
        caught = {
            name: np.greater(score[coming], np.quantile(score[calm], 1 - share)).astype(float)
            for name, score in scores.items()
        }
        missed = trial.ratio(
            rows[coming], 1 - caught["ours"], 1 + 1e-9 - caught["constant_lateral_speed"], seed
        )
        yield {
            "changes": int(coming.sum()),
            "false_alarms": share,
            **{name: found.mean() for name, found in caught.items()},
            "ratio_of_misses": missed["value"],
            "low": missed["low"],
            "high": missed["high"],
        }
