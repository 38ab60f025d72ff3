"""The live stage in jams and in free flow, at different rates, and against hindsight."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.evaluation.tendency.paper import Rows, segment_means
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.source import Source
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.style.result import Style
from drivestyle_ros.tendency.features import ROLES, STEP
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.result import AGGRESSIVE_TENDENCY
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.training.tendency.fit import Track, observe

SECONDS = 30.0
VEHICLES = 180
OBSERVED = 5.0  # s; shorter tracks have too few segments to compare
# Vehicles per km and lane, and Hz.
SIMULATED = {
    "simulated free flow, 25 Hz": (8, 25),
    "simulated dense flow, 10 Hz": (20, 10),
    "simulated jam, 10 Hz": (60, 10),
}


def simulate(seed: int, density: float, rate: float) -> tuple[Recording, dict[int, Driver]]:
    ring = Ring(length=1000 * VEHICLES / density / Ring().lanes)
    return simulate_traffic(seed, density, SECONDS, rate, ring=ring)


def scored(recordings: Sequence[Recording | Source], parameters: TendencyParameters) -> list[Track]:
    tracks = observe(recordings, parameters)
    return [track for track in tracks if len(track.samples) * STEP >= OBSERVED]


def final_scores(tracks: Sequence[Track]) -> Floats:
    return np.reshape([track.scores[-1] for track in tracks], (-1, len(ROLES)))


def spread_rows(scores: dict[str, dict[str, Floats]]) -> Rows:
    """`commonest_share` is the share of tracks that round to the commonest whole score."""
    return [
        {
            "traffic": traffic,
            "thresholds": choice,
            "role": role,
            "tracks": len(values),
            **dict(zip(("p5", "median", "p95"), np.percentile(values, [5, 50, 95]), strict=True)),
            "commonest_share": np.bincount(np.rint(values).astype(int)).max() / len(values),
            "aggressive_share": np.mean(values > AGGRESSIVE_TENDENCY),
        }
        for traffic, choices in scores.items()
        for choice, table in choices.items()
        for role, values in zip(ROLES, table.T, strict=True)
    ]


def separation(tracks: Sequence[Track], drivers: dict[int, Driver], seed: int) -> dict[str, float]:
    """The chance that an aggressive car's rear score is above a conservative car's."""
    known = {drivers[track.vehicle_id]: track.scores[-1, 1] for track in tracks}  # one per driver
    pairs = np.array(
        [
            (driver.style == Style.AGGRESSIVE, score)
            for driver, score in known.items()
            if driver.kind == Kind.CAR and driver.style != Style.ORDINARY
        ]
    )
    return bootstrap(lambda chosen: roc_auc_score(*pairs[chosen].T), len(pairs), seed, 300)


def rate_agreement(seed: int, parameters: TendencyParameters) -> Rows:
    """One simulated drive, measured at 50 Hz and thinned, so each rate has noise of its own."""
    rows = []
    for noise, tracks in ((0, "exact"), (1, "noisy")):
        recording, _ = simulate_traffic(seed, seconds=SECONDS, rate=50, noise=noise)
        final = {
            rate: {
                t.vehicle_id: t.scores[-1] for t in scored([thinned(recording, rate)], parameters)
            }
            for rate in (10, 25, 2)
        }
        for rate in (25, 2):
            pairs = np.array(
                [(final[10][i], final[rate][i]) for i in final[10] if i in final[rate]]
            )
            name = f"{rate} Hz against 10 Hz, {tracks} simulated tracks"
            rows += _agreement(name, pairs[:, 0], pairs[:, 1])
    return rows


def thinned(recording: Recording, rate: int) -> Recording:
    kept = recording.stamps % (SECOND // rate) == 0
    columns: dict[str, Any] = {
        field.name: getattr(recording, field.name) for field in fields(recording)
    }
    return replace(
        recording, **{n: c[kept] for n, c in columns.items() if isinstance(c, np.ndarray)}
    )


def hindsight_agreement(name: str, unforgetting: Sequence[Track], model: TendencyModel) -> Rows:
    """The live score beside the paper's Eq. 7 on the best segmentation of the whole track."""
    offline = [
        [
            np.mean([cuts.score(mean) for mean in segment_means(hsmm, cuts, track)[1]])
            for hsmm, cuts in zip(model.primitives, model.thresholds, strict=True)
        ]
        for track in unforgetting
    ]
    return _agreement(
        f"live against hindsight, {name}", np.array(offline), final_scores(unforgetting)
    )


def _agreement(name: str, reference: Floats, other: Floats) -> Rows:
    return [
        {
            "comparison": name,
            "role": role,
            "tracks": len(one),
            "mean_shift": np.mean(two - one),
            "mean_distance": np.mean(np.abs(two - one)),
            "correlation": np.corrcoef(one, two)[0, 1],
        }
        for role, one, two in zip(ROLES, reference.T, other.T, strict=True)
    ]
