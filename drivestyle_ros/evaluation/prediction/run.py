"""Leaves drivers out of the fit, and gathers the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from drivestyle_ros.core.arrays import Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.evaluation.prediction.cut_ins import cut_in_rows
from drivestyle_ros.evaluation.prediction.following import forecast_rows, interval_rows
from drivestyle_ros.evaluation.prediction.lane_changes import change_rows
from drivestyle_ros.evaluation.prediction.trial import FOLDS, Trial
from drivestyle_ros.io.inputs import named
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.prediction.model import PredictionModel
from drivestyle_ros.training.prediction.fit import fit, watch
from drivestyle_ros.training.prediction.samples import Samples, collect, joined

NOISE = 0.1  # m and m/s

type Inputs = Mapping[Path, Sequence[Recording]]


def evaluate(
    fitted: Inputs, checked: Inputs, model: PredictionModel, noisy: bool, seed: int
) -> Outcome:
    """One model is fitted to all of `fitted` but a fold; `model` is judged on `checked`."""
    random = np.random.default_rng(seed)

    def seen(recordings: Sequence[Recording]) -> Sequence[Recording]:
        return [_with_noise(recording, random) for recording in recordings] if noisy else recordings

    trials = []
    if fitted:
        inputs = [seen(recordings) for recordings in fitted.values()]
        watched = [[watch([recording]) for recording in recordings] for recordings in inputs]
        parts = list(map(joined, watched))
        splits = [_split(part, random) for part in parts]
        whole, folds = joined(parts), np.concatenate([fold for _, fold in splits])
        models = [fit(whole, folds != fold) for fold in range(FOLDS)]
        for k, (path, (unit, fold)) in enumerate(zip(fitted, splits, strict=True)):
            runs = [
                _rerun(inputs[k], watched[k], set(parts[k].recording[fold == judged]), model)
                for judged, model in enumerate(models)
            ]
            trials.append(Trial(path.name, parts[k], unit, fold, models, runs))
    for path, recordings in checked.items():
        part, name = collect(seen(recordings), model), f"{path.name} (check)"
        trials.append(Trial(name, part, *_split(part, random), [model] * FOLDS, [part] * FOLDS))
    tables = {
        table: [{"input": trial.name, **row} for trial in trials for row in rows(trial, seed)]
        for table, rows in (
            ("forecast", forecast_rows),
            ("interval", interval_rows),
            ("cut_ins", cut_in_rows),
            ("lane_changes", change_rows),
        )
    }
    if not tables["interval"]:
        raise InputError("too few vehicles are seen for 6 s or more")
    data = named([*fitted, *checked]) + ", with simulated noise" * noisy
    return Outcome(data, tables={name: rows for name, rows in tables.items() if rows})


def _rerun(
    recordings: Sequence[Recording],
    watched: Sequence[Samples],
    judged: set[int],
    model: PredictionModel,
) -> Samples:
    """The stage learns as it goes, so a model must itself run over the recordings that judge it."""
    return joined(
        [collect([recordings[n]], model) if n in judged else part for n, part in enumerate(watched)]
    )


def _split(samples: Samples, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Each row's unit and fold. Whole recordings are left out, where there are enough."""
    enough = samples.recording.max() >= 2 * FOLDS
    unit = samples.recording if enough else samples.track
    return unit, random.permutation(unit.max() + 1)[unit] % FOLDS


def _with_noise(recording: Recording, random: np.random.Generator) -> Recording:
    s, speed = random.normal((recording.s, recording.speed), NOISE)
    return replace(recording, s=s, speed=speed)
