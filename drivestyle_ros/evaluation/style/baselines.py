"""What the recogniser is compared with, from the same causal histories."""

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.evaluation.style.folds import splits
from drivestyle_ros.evaluation.style.paper_features import MOVING, PaperLabeller

OURS, PAPER, BASELINE = "ours", "paper's method", "simple baseline"

SPEED, ACCELERATION = pl.col("speed"), pl.col("acceleration")
# Null without a leader, and the time headway also at a standstill.
SPACING = pl.when(pl.col("spacing").is_finite() & (pl.col("spacing") > 0)).then("spacing")
TIME_HEADWAY = pl.when(SPEED >= MOVING).then(SPACING / SPEED)
CLOSING = (SPEED - pl.col("lead_speed")).fill_nan(None)


def columns(table: pl.DataFrame, *expressions: pl.Expr) -> Floats:
    """Evaluated track by track; NaN where there is no value."""
    named = (expression.over("id").alias(str(k)) for k, expression in enumerate(expressions))
    return table.select(named).to_numpy().astype(np.float64)


def mean_and_sd(signal: pl.Expr, seconds: int) -> tuple[pl.Expr, pl.Expr]:
    """Over the last `seconds`."""
    return (
        signal.rolling_mean(seconds, min_samples=1),
        signal.rolling_std(seconds, min_samples=1, ddof=0),
    )


def plain_statistics(table: pl.DataFrame, seconds: int) -> Floats:
    signals = (SPEED, ACCELERATION, SPACING.log(), TIME_HEADWAY.log(), CLOSING)
    return columns(table, *(part for signal in signals for part in mean_and_sd(signal, seconds)))


def paper_window(table: pl.DataFrame, seconds: int) -> Floats:
    """The paper's six features over the last `seconds`."""
    following = (mean_and_sd(signal, seconds)[0] for signal in (SPACING, TIME_HEADWAY))
    motion = (*mean_and_sd(SPEED, seconds), *mean_and_sd(ACCELERATION, seconds))
    return columns(table, *motion, *following)


def paper_labels(table: pl.DataFrame, features: Floats, fitting: Flags, seed: int) -> Ints:
    """The paper's clusters, which its network repeats; fitted on the other folds' `fitting`."""
    labels = np.empty(len(table), np.int64)
    for training, test in splits(table):
        labels[test] = PaperLabeller.fit(features[training & fitting], seed).labels(features[test])
    return labels


def closeness(table: pl.DataFrame) -> Floats:
    """The other folds' log spacing at this speed, less the row's own."""
    speed, spacing = columns(table, SPEED, SPACING.log()).T
    powers, found = np.vander(speed, 4), np.empty(len(table))
    for training, test in splits(table):
        known = training & np.isfinite(spacing)
        usual = np.linalg.lstsq(powers[known], spacing[known], rcond=None)[0]
        found[test] = powers[test] @ usual - spacing[test]
    return found
