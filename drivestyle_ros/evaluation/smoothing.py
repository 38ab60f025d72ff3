"""Lag and error of the causal filter, against the symmetric moving average that sees the future."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation import whole_tracks
from drivestyle_ros.evaluation.curves import LINES
from drivestyle_ros.evaluation.intervals import bootstrap
from drivestyle_ros.evaluation.outcome import Outcome
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.moving_average import POSITION_WIDTH, SPEED_WIDTH, symmetric_average
from drivestyle_ros.traffic.parameters import SmoothingParameters

# Unit, and the width of the moving average.
SIGNALS = {
    "s": ("m", POSITION_WIDTH),
    "speed": ("m/s", SPEED_WIDTH),
    "acceleration": ("m/s2", SPEED_WIDTH),
    "d": ("m", POSITION_WIDTH),
    "lateral_speed": ("m/s", POSITION_WIDTH),
}
METHODS = ("filter", "one-sided average", "unsmoothed")
MARGIN = 2.0  # s left out at each end of a track, where the symmetric window has shrunk
LAGS = np.arange(-10, 40) / 20  # s
NO_LAG = int(np.flatnonzero(LAGS == 0)[0])


@dataclass(frozen=True)
class _Track:
    time: Floats
    reference: Floats  # (signals, samples)
    estimates: Floats  # (signals, methods, samples)

    @property
    def judged(self) -> Ints:
        return np.flatnonzero((self.time >= MARGIN) & (self.time <= self.time[-1] - MARGIN))

    def squared_errors(self) -> Floats:
        """Sums against the reference delayed by each lag, as (signals, methods, lags)."""
        rows = self.judged
        earlier = self.time[rows] - LAGS[:, None]
        delayed = np.array([np.interp(earlier, self.time, each) for each in self.reference])
        return np.square(self.estimates[:, :, None, rows] - delayed[:, None]).sum(axis=3)


def evaluate_smoothing(
    recordings: Sequence[Recording],
    source: str,
    parameters: SmoothingParameters,
    seed: int,
    workers: Workers,
) -> Outcome:
    """The second table adds the noise that `parameters` expect, and keeps the clean reference."""
    outcome = Outcome(source)
    for name, noise_seed in (("as_recorded", None), ("with_simulated_noise", seed)):
        measured = workers.map(partial(_measure, parameters, noise_seed), recordings, "Recordings")
        found = [each for each in measured if each]
        if not found:
            raise InputError(f"{source}: no track lasts more than {2 * MARGIN:g} s")
        sums = np.concatenate([sums for sums, _, _ in found])
        counts = np.concatenate([counts for _, counts, _ in found])
        outcome.summary.setdefault("tracks", len(counts))
        outcome.tables[name] = [
            {"signal": signal, "unit": unit, "method": method}
            | _lag_and_error(sums[:, i, k], counts, seed)
            for i, (signal, (unit, _)) in enumerate(SIGNALS.items())
            for k, method in enumerate(METHODS)
        ]
        outcome.plots[name] = _plot(max((track for _, _, track in found), key=_lateral_travel))
    return outcome


def _measure(
    parameters: SmoothingParameters, noise_seed: int | None, recording: Recording
) -> tuple[Floats, Ints, _Track] | None:
    """Each track's squared errors and number of samples, and one track to show."""
    seen = recording
    if noise_seed is not None:
        rng = np.random.default_rng(noise_seed)
        seen = replace(
            recording,
            s=rng.normal(recording.s, parameters.position_noise),
            d=rng.normal(recording.d, parameters.lateral_noise),
            speed=rng.normal(recording.speed, parameters.speed_noise),
        )
    live = whole_tracks.smoothed_columns(seen, ("age", *SIGNALS), parameters)
    stretches = whole_tracks.unbroken_tracks(seen, live["age"])
    every = (_track(recording, seen, rows, live) for rows in stretches)
    tracks = [track for track in every if len(track.judged)]
    if not tracks:
        return None
    return (
        np.array([track.squared_errors() for track in tracks]),
        np.array([len(track.judged) for track in tracks]),
        max(tracks, key=_lateral_travel),
    )


def _track(clean: Recording, seen: Recording, rows: Ints, live: dict[str, Floats]) -> _Track:
    time = whole_tracks.seconds(clean, rows)

    def signals(source: Recording, slope: Callable[[Floats, Floats], Floats]) -> list[Floats]:
        speed, d = whole_tracks.measured_speed(source, rows, slope), source.d[rows]
        return [source.s[rows], speed, slope(speed, time), d, slope(d, time)]

    reference, estimates = [], []
    for (signal, (_, width)), centred, raw in zip(
        SIGNALS.items(), signals(clean, np.gradient), signals(seen, _backward_slope), strict=True
    ):
        reference.append(symmetric_average(time, centred, width))
        estimates.append([live[signal][rows], _one_sided_average(time, raw, width), raw])
    return _Track(time, np.array(reference), np.array(estimates))


def _backward_slope(values: Floats, time: Floats) -> Floats:
    slopes = np.diff(values) / np.diff(time)
    return np.append(slopes[0], slopes)


def _one_sided_average(time: Floats, values: Floats, width: float) -> list[float]:
    """What is left of the paper's smoother once it may not look ahead."""
    steps = zip(values[1:].tolist(), np.exp(-np.diff(time) / width).tolist(), strict=True)
    return list(
        accumulate(
            steps, lambda mean, step: step[0] + step[1] * (mean - step[0]), initial=float(values[0])
        )
    )


def _lag_and_error(sums: Floats, counts: Ints, seed: int) -> dict[str, Any]:
    """The lag is the delay of the reference that fits best."""
    error = bootstrap(
        lambda tracks: np.sqrt(sums[tracks, NO_LAG].sum() / counts[tracks].sum()), len(counts), seed
    )
    by_lag = np.sqrt(sums.sum(axis=0) / counts.sum())
    return {
        "lag_s": LAGS[by_lag.argmin()],
        "rms_error": error.pop("value"),
        **error,
        "rms_error_without_lag": by_lag.min(),
    }


def _lateral_travel(track: _Track) -> float:
    return float(np.ptp(track.reference[list(SIGNALS).index("d")]))


def _plot(track: _Track) -> Figure:
    figure = Figure((10, 5.5), layout="constrained")
    shown = list(enumerate(SIGNALS.items()))[1:]  # on s, no difference is visible
    for axes, (i, (signal, (unit, _))) in zip(
        figure.subplots(2, 2, sharex=True).T.flat, shown, strict=True
    ):
        live, _one_sided, raw = track.estimates[i]
        axes.plot(track.time, track.reference[i], label="symmetric average", **LINES[0])
        axes.plot(track.time, live, label="filter", **LINES[2])
        axes.margins(y=0.25)
        axes.set(ylabel=f"{signal.replace('_', ' ')}, {unit}", ylim=axes.get_ylim())
        axes.plot(track.time, raw, color="0.8", linewidth=0.6, zorder=0, label="unsmoothed")
    figure.supxlabel("time, s, on the track that moves furthest sideways", fontsize="medium")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
