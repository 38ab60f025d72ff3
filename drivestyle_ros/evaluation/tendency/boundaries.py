"""How well boundaries are found in generated sequences, where they are known."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from hmmlearn.hmm import GaussianHMM
from matplotlib.figure import Figure
from scipy.signal import lfilter
from scipy.stats import special_ortho_group

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.evaluation.intervals import mean_interval
from drivestyle_ros.tendency.hsmm import DIMENSIONS, segment_starts
from drivestyle_ros.training.tendency.gibbs import Prior, fit_hsmm

RATE = 25  # Hz
FRAMES = 340  # highD's mean track
DURATIONS = (1.0, 2.5)  # s, the range of the paper's primitives
TRUE_STATES = 2 * DIMENSIONS
PRIOR = Prior(step=1 / RATE, states=20, horizon=4.0)
TRAINING, TESTING = 20, 20  # sequences
SWEEPS, HMM_RESTARTS = 100, 3
METHODS = ("HDP-HSMM", "HMM, told the number of states", "fixed windows")


@dataclass(frozen=True)
class Condition:
    separation: float  # between the nearest states' means, in SDs of the noise
    correlation_time: float = 0.0  # s, of the noise; the model assumes none


CONDITIONS = {
    "clear": Condition(3.0),
    "faint": Condition(1.5),
    "correlated noise": Condition(3.0, 0.1),
}


def generate(condition: Condition, count: int, seed: int) -> tuple[list[Floats], list[Ints]]:
    """Sequences and their states, whose means are the corners of a turned octahedron."""
    random = np.random.default_rng(seed)
    axes = special_ortho_group.rvs(DIMENSIONS, random_state=random)
    means = np.vstack([axes, -axes]) * condition.separation / np.sqrt(2)
    carried = np.exp(-1 / RATE / condition.correlation_time) if condition.correlation_time else 0
    sequences, labels = [], []
    for _ in range(count):
        durations = np.rint(random.uniform(*DURATIONS, FRAMES // RATE + 1) * RATE).astype(int)
        visited = random.integers(1, TRUE_STATES, len(durations)).cumsum() % TRUE_STATES
        labels.append(np.repeat(visited, durations)[:FRAMES])
        shocks = random.normal(size=(FRAMES, DIMENSIONS))
        noise = lfilter([np.sqrt(1 - carried**2)], [1, -carried], shocks, axis=0)
        sequences.append(means[labels[-1]] + noise)
    return sequences, labels


def boundary_error(truth: Ints, found: Ints) -> float:
    """Mean seconds to the other segmentation's nearest boundary, averaged over both directions.

    So both a missed and an invented boundary cost. A sequence's two ends can be matched to.
    """
    means = []
    for one, other in ((truth, found), (found, truth)):
        inner, targets = segment_starts(one)[1:], np.append(segment_starts(other), len(other))
        if len(inner):
            means.append(np.abs(inner[:, None] - targets).min(axis=1).mean())
    return float(np.mean(means)) / RATE


def compare(seed: int, repeats: int, workers: Workers) -> list[dict[str, Any]]:
    trials = list(product(CONDITIONS, range(seed * repeats, (seed + 1) * repeats)))
    results = np.reshape(
        workers.map(_trial, trials, "boundaries"), (len(CONDITIONS), repeats, len(METHODS), -1)
    )
    rows = []
    for (c, condition), (m, method) in product(enumerate(CONDITIONS), enumerate(METHODS)):
        errors, segments, states = results[c, :, m].T
        error = mean_interval(errors, seed)
        rows.append(
            {
                "condition": condition,
                "method": method,
                "error_s": error["value"],
                "low": error["low"],
                "high": error["high"],
                "segments_per_true_segment": segments.mean(),
                "states_found": states.mean() if m == 0 else None,
                "true_states": TRUE_STATES,
            }
        )
    return rows


def _trial(trial: tuple[str, int]) -> list[tuple[float, float, int]]:
    """Every method is fitted on some sequences and judged on others."""
    name, seed = trial
    sequences, labels = generate(CONDITIONS[name], TRAINING + TESTING, seed)
    training, truths = sequences[:TRAINING], labels[TRAINING:]
    hsmm = fit_hsmm(training, PRIOR, seed, SWEEPS)
    hmm = _fit_hmm(training)
    windows = np.arange(FRAMES) // round(np.mean(DURATIONS) * RATE)
    results = []
    for segment in (hsmm.best_states, hmm.predict, lambda _: windows):
        found = [segment(sequence) for sequence in sequences[TRAINING:]]
        error = np.mean(list(map(boundary_error, truths, found)))
        counts = [sum(len(segment_starts(one)) for one in group) for group in (found, truths)]
        results.append((float(error), counts[0] / counts[1], len(hsmm.initial)))
    return results


def _fit_hmm(sequences: list[Floats]) -> GaussianHMM:
    """Started from the true mean duration: from hmmlearn's random transitions it stays erratic."""
    stacked, lengths = np.concatenate(sequences), list(map(len, sequences))
    leaving = 1 / (np.mean(DURATIONS) * RATE)
    restarts = []
    for seed in range(HMM_RESTARTS):
        hmm = GaussianHMM(
            TRUE_STATES,
            "full",
            n_iter=50,
            tol=0.1,
            init_params="mc",
            random_state=seed,
            implementation="scaling",
        )
        hmm.startprob_ = np.full(TRUE_STATES, 1 / TRUE_STATES)
        hmm.transmat_ = np.where(np.eye(TRUE_STATES), 1 - leaving, leaving / (TRUE_STATES - 1))
        restarts.append(hmm.fit(stacked, lengths))
    return max(restarts, key=lambda fitted: fitted.score(stacked, lengths))


def plot(rows: list[dict[str, Any]]) -> Figure:
    figure = Figure((7, 3.4), layout="constrained")
    axes = figure.subplots()
    for m, (method, colour) in enumerate(zip(METHODS, ("#0072B2", "#E69F00", "0.6"), strict=True)):
        own = [row for row in rows if row["method"] == method]
        value, low, high = (
            np.array([row[key] for row in own]) for key in ("error_s", "low", "high")
        )
        spread = np.abs([value - low, high - value])
        places = np.arange(len(own)) + (m - 1) * 0.27
        bars = axes.bar(places, value, 0.27, yerr=spread, color=colour, label=method)
        axes.bar_label(bars, fmt="%.3f", fontsize=8)
    axes.axhline(0.1, color="black", linestyle=":", label="paper's claim")
    axes.set_xticks(range(len(CONDITIONS)), list(CONDITIONS))
    axes.set(ylabel="mean boundary error, s", title=f"Generated sequences at {RATE} Hz")
    axes.margins(y=0.1)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False, fontsize=8)
    return figure
