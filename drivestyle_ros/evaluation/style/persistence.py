"""On recorded tracks: does a score stay with the driver, or does it follow the traffic?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import rankdata
from sklearn.metrics import cohen_kappa_score

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.evaluation.intervals import bootstrap, flat
from drivestyle_ros.evaluation.style import baselines
from drivestyle_ros.evaluation.style.baselines import BASELINE, OURS, PAPER
from drivestyle_ros.style import labels
from drivestyle_ros.style.model import load_network, probabilities
from drivestyle_ros.style.result import OBSERVED
from drivestyle_ros.style.samples import PERIOD
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.training.style.histories import FEATURES, finals

SECONDS = (2, 3, 5, 7, 10, 15, 20, 30)
NINETY = 1.645  # SDs to either side
LEAST_DRIVERS = 15  # for a correlation

Rows = list[dict[str, Any]]


def scored(table: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Adds each second's part of the two rivals' scores."""
    last = table["id"].is_last_distinct()
    features = baselines.paper_window(table, len(table))
    return table.with_columns(
        paper_label=baselines.paper_labels(table, features, last.to_numpy(), seed),
        closeness=pl.Series(baselines.closeness(table)).fill_nan(None),
    )


def scores(table: pl.DataFrame) -> pl.DataFrame:
    """A row per track: each method's last word, more for more aggressive, and the mean speed."""
    return table.group_by("id", maintain_order=True).agg(
        pl.col("aggressiveness").last().alias(OURS),
        (2 - pl.col("paper_label").last()).alias(PAPER),
        pl.col("closeness").median().fill_null(0).alias(BASELINE),
        pl.col("speed").mean(),
        pl.col("age").last(),
    )


def rank_correlation(first: Floats, second: Floats) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.corrcoef(rankdata(first), rankdata(second))[0, 1])


def between_halves(halves: pl.DataFrame, seed: int) -> Rows:
    final = scores(halves)
    rows = []
    for method in (OURS, PAPER, BASELINE):
        first, second = final[method].to_numpy().reshape(-1, 2).T
        kappa = cohen_kappa_score(first, second) if method == PAPER else None
        rows.append({"method": method, **_correlation(first, second, seed), "kappa": kappa})
    return rows


def with_speed(wholes: pl.DataFrame, seed: int) -> Rows:
    final = scores(wholes)
    speed = final["speed"].to_numpy()
    return [
        {"method": method, **_correlation(final[method].to_numpy(), speed, seed)}
        for method in (OURS, PAPER, BASELINE)
    ]


def against_time(halves: pl.DataFrame) -> Rows:
    """The score after some seconds of one half, against the other half's final score."""
    other = scores(halves).with_columns(pl.col("id") ^ 1)
    rows = []
    for seconds in SECONDS:
        early = scores(halves.filter(pl.col("age") <= seconds)).filter(pl.col("age") > seconds - 1)
        pairs = early.join(other, "id", maintain_order="left")
        if len(pairs) >= len(other) / 2:  # the few longest tracks are those of the worst jam
            row: dict[str, Any] = {"seconds": seconds, "halves": len(pairs)}
            for method in (OURS, PAPER, BASELINE):
                row[method] = rank_correlation(*pairs[method, f"{method}_right"].to_numpy().T)
            rows.append(row)
    return rows


def label_steadiness(halves: pl.DataFrame, wholes: pl.DataFrame) -> Rows:
    """Of the shipped model's style, beside always taking the most probable one."""
    network = load_network()

    def labelled(table: pl.DataFrame) -> pl.DataFrame:
        found = probabilities(network, table.select(FEATURES).to_numpy())
        steady = labels.of_histories(table["id"].to_numpy(), found)
        return table.select("id", steady=steady, most_probable=found.argmax(axis=1))

    ends, seconds = finals(labelled(halves)), labelled(wholes)
    rows = []
    for label in ("steady", "most_probable"):
        changed = (pl.col(label) != pl.col(label).shift()).over("id")
        rows.append(
            {
                "label": label,
                "changes_a_minute": seconds.select(changed.mean() * 60 / PERIOD).item(),
                "halves_kappa": cohen_kappa_score(ends[label][::2], ends[label][1::2]),
            }
        )
    return rows


def trait_agreement(ends: pl.DataFrame, seed: int) -> Rows:
    """Only where both halves observed the trait: what is assumed would agree by way of the others.

    With no truth to compare with, honest SDs must at least cover the other half's estimate.
    """
    rows = []
    for trait in TRAITS:
        observed = pl.col(f"{trait}_evidence") >= OBSERVED
        both = ends.filter(observed.all().over("group"))
        row = {"trait": trait, "halves_observed": ends.select(observed.mean()).item()}
        row["drivers"] = len(both) // 2
        if row["drivers"] >= LEAST_DRIVERS:
            mean, sd = logarithms(both, trait)
            agree = abs(mean[::2] - mean[1::2]) < NINETY * np.hypot(sd[::2], sd[1::2])
            row |= flat("rank_correlation", _correlation(mean[::2], mean[1::2], seed))
            row |= {"median": both[trait].median(), "agree_at_90": agree.mean()}
        rows.append(row)
    return rows


def logarithms(table: pl.DataFrame, trait: str) -> Sequence[Floats]:
    """Mean and SD of the logarithm of a log-normal posterior."""
    mean, sd = table[trait, f"{trait}_sd"].to_numpy().T
    variance = np.log1p((sd / mean) ** 2)
    return np.log(mean) - variance / 2, np.sqrt(variance)


def _correlation(first: Floats, second: Floats, seed: int) -> dict[str, float]:
    return bootstrap(lambda drawn: rank_correlation(first[drawn], second[drawn]), len(first), seed)
