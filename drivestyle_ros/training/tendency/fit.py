"""Fits primitives and thresholds to the samples that the live stage would take."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.source import Source
from drivestyle_ros.tendency.features import FEATURE_SETS, ROLES, STEP, UNITS, columns, measure
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.scorer import KEEP, MAX_REPEATS, TendencyScorer
from drivestyle_ros.traffic.batch import batch_of
from drivestyle_ros.traffic.frames import Tracks, Traffic
from drivestyle_ros.traffic.memory import TrackMemory
from drivestyle_ros.traffic.smoothing import Smoother
from drivestyle_ros.traffic.stretches import unbroken_rows
from drivestyle_ros.training.tendency.distributions import fit_thresholds
from drivestyle_ros.training.tendency.gibbs import Prior, fit_hsmm

SWEEPS = 150
MIN_TRACK = 2.0  # s
MIN_SECONDS = 60.0  # of driving, all vehicles together
MAX_SAMPLES = 50_000  # for the sampler; more add time and nothing else


@dataclass(frozen=True)
class Track:
    recording: str
    vehicle_id: int
    samples: Floats  # [sample, features.UNITS]
    scores: Floats  # [sample, role], from the live stage; NaN if none was run

    def of(self, features: tuple[str, ...]) -> Floats:
        return np.ascontiguousarray(self.samples[:, columns(features)])


def observe(
    recordings: Iterable[Recording | Source], live: TendencyParameters | None = None
) -> list[Track]:
    """Every unbroken track of MIN_TRACK or more, through the smoother and, if given, the stage."""
    return [track for recording in recordings for track in _tracks(recording, live)]


def _tracks(recording: Recording | Source, live: TendencyParameters | None) -> Iterator[Track]:
    scorer = TendencyScorer(live) if live else None
    frames, sway = [], TrackMemory(float, KEEP)
    for traffic in _smoothed(recording):
        visit = sway.visit(batch := batch_of([traffic]), traffic.ids, traffic.age)
        values, reached = measure(traffic, batch, sway.state, *visit)
        scores = np.full((len(ROLES), len(reached)), np.nan)
        if scorer:
            result = scorer.step(traffic)
            scores[:] = result.front_tendency, result.rear_tendency
        frames.append((traffic.ids, traffic.age, reached, np.hstack([values, scores.T])))
    if not frames:
        return
    ids, age, reached, table = map(np.concatenate, zip(*frames, strict=True))
    for rows in unbroken_rows(ids, age):
        usable = rows[reached[rows] > 0]
        due = np.diff(reached[usable], prepend=reached[usable[:1]] - 1)
        taken = table[np.repeat(usable, np.minimum(due, MAX_REPEATS))]
        if len(taken) >= round(MIN_TRACK / STEP):
            samples, scores = np.hsplit(taken, [len(UNITS)])
            yield Track(recording.name, int(ids[rows[0]]), samples, scores)


def _smoothed(recording: Recording | Source) -> Iterator[Traffic]:
    smoother = Smoother()
    for message in recording.frames() if isinstance(recording, Recording) else recording.messages():
        if isinstance(message, Tracks):
            with suppress(InputError):  # a bag's late or repeated frame, which the nodes skip too
                yield smoother.step(message)


def train(
    tracks: Sequence[Track], feature_set: str = "relative", seed: int = 0, sweeps: int = SWEEPS
) -> TendencyModel:
    seconds = STEP * sum(len(track.samples) for track in tracks)
    if seconds < MIN_SECONDS:
        raise InputError(
            f"{seconds:.0f} s of driving in tracks of {MIN_TRACK:g} s or more;"
            f" a tendency model needs {MIN_SECONDS:g} s"
        )
    order = np.random.default_rng(seed).permutation(len(tracks))
    within = np.cumsum([len(tracks[i].samples) for i in order]) <= MAX_SAMPLES
    chosen = order[: 1 + within.sum()]
    primitives, thresholds = [], []
    for role, features in zip(ROLES, FEATURE_SETS[feature_set], strict=True):
        sequences = [track.of(features) for track in tracks]
        thresholds.append(fit_thresholds(role, features, np.concatenate(sequences)))
        squashed = [thresholds[-1].squashed(sequences[i]) for i in chosen]
        primitives.append(fit_hsmm(squashed, Prior(STEP), seed, sweeps))
    return TendencyModel(feature_set, tuple(primitives), tuple(thresholds))
