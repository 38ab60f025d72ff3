"""Cross-validation of the one training recipe: no driver is judged by a network that saw it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Flags, Floats
from drivestyle_ros.core.network import Network
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.style.model import CLASSES, probabilities
from drivestyle_ros.training.style.fit import train_network
from drivestyle_ros.training.style.histories import FEATURES

FOLDS = 5


def splits(table: pl.DataFrame) -> Iterator[tuple[Flags, Flags]]:
    """Training and test rows, by the table's `fold`."""
    folds = table["fold"].to_numpy()
    for fold in np.unique(folds):
        yield folds != fold, folds == fold


def random_folds(table: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each `group` and its `fold`."""
    groups = table["group"].unique(maintain_order=True)
    order = np.random.default_rng(seed).permutation(len(groups))
    return pl.DataFrame({"group": groups, "fold": order % FOLDS})


@dataclass(frozen=True)
class FoldNetworks:
    networks: Sequence[Network]

    @classmethod
    def train(
        cls,
        simulated: pl.DataFrame | None,
        halves: pl.DataFrame | None,
        seed: int,
        workers: Workers,
    ) -> "FoldNetworks":
        jobs = [(_without(simulated, k), _without(halves, k), seed + k) for k in range(FOLDS)]
        return cls(workers.map(_train, jobs, "Folds"))

    def probabilities(self, table: pl.DataFrame) -> Floats:
        features, folds = table.select(FEATURES).to_numpy(), table["fold"].to_numpy()
        found = np.empty((len(table), len(CLASSES)))
        for fold, network in enumerate(self.networks):
            found[folds == fold] = probabilities(network, features[folds == fold])
        return found


def _without(table: pl.DataFrame | None, fold: int) -> pl.DataFrame | None:
    return None if table is None else table.filter(pl.col("fold") != fold)


def _train(job: tuple[pl.DataFrame | None, pl.DataFrame | None, int]) -> Network:
    return train_network(*job)[0]
