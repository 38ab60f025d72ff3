"""Labelled causal windows: simulated drivers by their true class, recorded ones by K-means."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.learning.clusters import Projection, nearest, ranked_clusters
from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.style.features import CLOSENESS, DESIRED_SPEED, PERSONAL
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.training.style import histories

# Car-following model and vehicles per km and lane: from free flow to a jam.
CONDITIONS = (("IDM", 8), ("IDM", 14), *product(("IDM", "Krauss", "EIDM"), (8, 14, 25, 55)))
RUN_DRIVERS, RUN_TIME = 120, 31.0  # s
IDS_PER_RUN = 10_000
MIN_VEHICLES = 30


class Run(NamedTuple):
    number: int  # keeps the ids of different runs apart
    seed: int
    model: str
    density: float
    rate: float = 10.0


def training_runs(rounds: int, seed: int) -> list[Run]:
    conditions = CONDITIONS * rounds
    seeds = np.random.SeedSequence(seed).generate_state(len(conditions)).tolist()
    return [Run(k, seeds[k], *condition) for k, condition in enumerate(conditions)]


def simulated(run: Run) -> pl.DataFrame:
    """Histories with each driver's true `label` and traits. A `group` is never split."""
    ring = Ring(length=round(1000 * RUN_DRIVERS / Ring().lanes / run.density))
    recording, drivers = simulate_traffic(
        run.seed, run.density, RUN_TIME, run.rate, run.model, ring=ring
    )
    truth = pl.DataFrame(
        {
            "id": vehicle_id,
            "label": driver.style - 1,
            "truck": driver.kind == Kind.TRUCK,
            "true_preferred_headway": driver.headway,
            "true_desired_speed": driver.desired_speed(ring.speed_limit),
            "true_usual_acceleration": driver.acceleration,
            "true_usual_braking": driver.braking,
            "true_standstill_gap": driver.standstill_gap,
        }
        for vehicle_id, driver in drivers.items()
    )
    table = histories.observe(recording).join(truth, "id", maintain_order="left")
    return table.with_columns(
        pl.col("id") + IDS_PER_RUN * run.number,
        group=pl.lit(run.number, pl.Int64),
        model=pl.lit(run.model),
        density=pl.lit(run.density, pl.Float64),
        rate=pl.lit(run.rate, pl.Float64),
    )


def with_distinct_ids(recordings: Sequence[Recording]) -> list[Recording]:
    firsts = np.cumsum([0] + [len(np.unique(recording.ids)) for recording in recordings])
    return list(map(histories.renumbered, recordings, firsts.tolist()))


def track_halves(recordings: Sequence[Recording], workers: Workers) -> pl.DataFrame:
    """Histories of the vehicles whose two halves were both observed; each is a `group`.

    The recordings must have distinct ids.
    """
    halves = list(map(histories.halved, recordings))
    table = pl.concat(workers.map(histories.observe, halves, "Track halves"))
    table = table.with_columns(group=pl.col("id") // 2)
    table = table.filter(pl.col("id").n_unique().over("group") == 2)
    vehicles = table["group"].n_unique()
    if vehicles < MIN_VEHICLES:
        raise InputError(f"{vehicles} vehicles are tracked for 3 s; {MIN_VEHICLES} are needed")
    return table


@dataclass(frozen=True, eq=False)
class Clusters:
    """K-means on the principal components of the personal features; the close and fast first."""

    projection: Projection
    centres: Floats

    @classmethod
    def fit(cls, halves: pl.DataFrame, seed: int) -> "Clusters":
        personal = _personal(histories.finals(halves))
        if len(np.unique(personal.round(3), axis=0)) < 3:
            raise InputError("the drivers all behave alike, so they form no three clusters")
        projection = Projection.fit(personal)
        boldness = personal[:, CLOSENESS] + personal[:, DESIRED_SPEED]
        return cls(projection, ranked_clusters(projection.scores(personal), boldness, seed))

    def labelled(self, halves: pl.DataFrame) -> pl.DataFrame:
        """Each half takes the other half's cluster.

        A label made from the very seconds that the network sees would teach it only to repeat
        K-means, with a certainty that says nothing about the driver.
        """
        ends = histories.finals(halves)
        labels = nearest(self.centres, self.projection.scores(_personal(ends)))
        other = pl.DataFrame({"id": ends["id"] ^ 1, "label": labels})
        return halves.join(other, "id", maintain_order="left")

    def to_plain(self) -> dict[str, Any]:
        return {"projection": self.projection.to_plain(), "centres": self.centres}


def _personal(table: pl.DataFrame) -> Floats:
    return table.select(histories.FEATURES[:PERSONAL]).to_numpy()
