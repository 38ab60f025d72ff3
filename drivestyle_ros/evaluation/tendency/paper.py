"""The paper's own protocol: its raw features, its distribution fits and its worked example."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.tendency.features import STEP, UNITS
from drivestyle_ros.tendency.hsmm import Hsmm, segment_starts
from drivestyle_ros.tendency.model import TendencyModel
from drivestyle_ros.tendency.semantics import HIGHD, PARTS, Thresholds
from drivestyle_ros.training.tendency.distributions import FAMILIES, Fit, fit_families, population
from drivestyle_ros.training.tendency.fit import Track

# The paper's Table 4: lateral speed, lateral acceleration and acceleration of six primitives.
TABLE_4 = np.array(
    [
        (0.9563, -0.2082, 0.5142),
        (0.4102, -0.3408, 0.4331),
        (-0.0783, -0.2313, 0.2074),
        (-0.4821, -0.2094, 0.1712),
        (-0.7560, -0.0257, 0.1846),
        (-0.6115, 0.1623, 0.1237),
    ]
)
PLOTTED = 9.0  # s, the length of the paper's example
SWERVE = 3.0  # s over which a track's lateral movement is measured, to find a lane changer

Rows = list[dict[str, Any]]


def segment_means(hsmm: Hsmm, thresholds: Thresholds, track: Track) -> tuple[Ints, Floats]:
    """Each segment's first sample and mean. The paper's K-means with k = 1 is that mean."""
    sequence = track.of(thresholds.features)
    starts = segment_starts(hsmm.best_states(thresholds.squashed(sequence)))
    sizes = np.diff(starts, append=len(sequence))
    return starts, np.add.reduceat(sequence, starts) / sizes[:, None]


def labelled(thresholds: Thresholds, means: Floats) -> Rows:
    return [
        {
            "segment": number,
            **dict(zip(thresholds.features, mean, strict=True)),
            "levels": " / ".join(thresholds.words(mean)),
            "score": thresholds.score(mean),
        }
        for number, mean in enumerate(means, 1)
    ]


def distribution_fits(tracks: Sequence[Track]) -> dict[str, tuple[Floats, list[Fit]]]:
    names = dict.fromkeys(name for thresholds in HIGHD for name in thresholds.features)
    samples = np.concatenate([track.of(tuple(names)) for track in tracks])
    populations = {name: population(name, x) for name, x in zip(names, samples.T, strict=True)}
    return {name: (values, fit_families(values)) for name, values in populations.items()}


def fit_rows(fits: dict[str, tuple[Floats, list[Fit]]]) -> Rows:
    rows = []
    for name, (_, found) in fits.items():
        errors = {fit.family: fit.error for fit in found}
        rows.append({"feature": name, "best": found[0].family} | {f: errors[f] for f in FAMILIES})
    return rows


def threshold_rows(model: TendencyModel, held_out: Sequence[Track]) -> Rows:
    """`agreement` is the share of unseen samples whose level is that of their own percentile."""
    rows = []
    for ours, papers in zip(model.thresholds, HIGHD, strict=True):
        samples = np.concatenate([track.of(ours.features) for track in held_out])
        for i, (name, part) in enumerate(zip(ours.features, PARTS[ours.role], strict=True)):
            values, cuts = population(name, samples[:, i]), ours.cuts[i]
            actual = np.sort(
                [*np.percentile(values, part.percentiles), *cuts[len(part.percentiles) :]]
            )
            same = np.searchsorted(cuts, values) == np.searchsorted(actual, values)
            rows.append(
                {
                    "role": ours.role,
                    "feature": name,
                    "unit": UNITS[name],
                    "fitted": "  ".join(f"{cut:.2f}" for cut in cuts),
                    "highd": "  ".join(f"{cut:.2f}" for cut in papers.cuts[i]),
                    "agreement": same.mean(),
                }
            )
    return rows


def primitive_rows(model: TendencyModel, tracks: Sequence[Track]) -> Rows:
    """Durations leave out each track's last segment, which is cut short."""
    rows = []
    for hsmm, thresholds in zip(model.primitives, model.thresholds, strict=True):
        starts = [segment_means(hsmm, thresholds, track)[0] for track in tracks]
        durations = STEP * np.concatenate([np.diff(one) for one in starts])
        quartiles = np.percentile(durations, [25, 50, 75]) if len(durations) else [np.nan] * 3
        rows.append(
            {"role": thresholds.role, "states": len(hsmm.initial), "segments": len(durations)}
            | dict(zip(("p25_s", "median_s", "p75_s"), quartiles, strict=True))
        )
    return rows


def choose_track(tracks: Sequence[Track], vehicle_id: int | None) -> Track:
    """The longest track of that vehicle; by default the clearest lane change."""
    if vehicle_id is None:
        enough = min(round(PLOTTED / STEP), max(len(track.samples) for track in tracks))
        return max((track for track in tracks if len(track.samples) >= enough), key=_swerve)
    own = [track for track in tracks if track.vehicle_id == vehicle_id]
    if not own:
        raise InputError(f"--vehicle {vehicle_id}: no such vehicle has a track long enough")
    return max(own, key=lambda track: len(track.samples))


def _swerve(track: Track) -> float:
    lateral_speed = track.of(("lateral_speed",))[:, 0]
    return np.abs(np.convolve(lateral_speed, np.ones(round(SWERVE / STEP)))).max()
