"""The style paper's screening, its six whole-track features and the labels clustered from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.evaluation import whole_tracks
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.learning.clusters import Projection, nearest, ranked_clusters
from drivestyle_ros.style.result import STYLE_NAMES
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import LaneType

FEATURES = ("speed", "speed_sd", "acceleration", "acceleration_sd", "spacing", "time_headway")
SPEED, SPACING, TIME_HEADWAY = 0, 4, 5
STYLES = STYLE_NAMES[1:]
MAIN_LANES = 5  # of US-101; taken where a file does not say what its lanes are
SPACING_RANGE = (5.0, 60.0)  # m
MOVING = 1.0  # m/s; slower than this, one time headway would swamp the track's mean


@dataclass(frozen=True)
class Vehicle:
    id: int
    is_car: bool
    on_main_lanes: bool
    lane_changes: int
    features: Floats  # the last two are NaN for a vehicle that never had a leader


SCREENING: dict[str, Callable[[Vehicle], bool]] = {
    "all vehicles": lambda vehicle: True,
    "cars": lambda vehicle: vehicle.is_car,
    "on the main lanes only": lambda vehicle: vehicle.on_main_lanes,
    "a single lane change": lambda vehicle: vehicle.lane_changes == 1,
    "mean spacing 5-60 m": lambda vehicle: (
        SPACING_RANGE[0] <= vehicle.features[SPACING] <= SPACING_RANGE[1]
    ),
}


def screened(vehicles: Sequence[Vehicle]) -> tuple[Sequence[Vehicle], dict[str, int]]:
    """The vehicles that meet every condition, and how many were left after each."""
    left = {}
    for condition, holds in SCREENING.items():
        vehicles = [vehicle for vehicle in vehicles if holds(vehicle)]
        left[condition] = len(vehicles)
    return vehicles, left


def describe_vehicles(recording: Recording) -> list[Vehicle]:
    """In order of id. A track with a hole is described by its longest stretch."""
    live = whole_tracks.smoothed_columns(recording, ("age", "lane", "spacing"))
    stretches = sorted(whole_tracks.unbroken_tracks(recording, live["age"]), key=len)
    longest = {int(recording.ids[rows[0]]): rows for rows in stretches}
    main_lanes = [
        lane
        for lane, kind in enumerate(recording.road.lane_types, start=1)
        if kind == LaneType.DRIVING or (kind == LaneType.UNKNOWN and lane <= MAIN_LANES)
    ]
    return [
        Vehicle(
            vehicle_id,
            recording.kind[rows[0]] in (Kind.CAR, Kind.UNKNOWN),
            bool(np.isin(live["lane"][rows], main_lanes).all()),
            int(np.count_nonzero(np.diff(live["lane"][rows]))),
            _features(recording, rows, live["spacing"][rows]),
        )
        for vehicle_id, rows in sorted(longest.items())
    ]


def paper_features(recording: Recording) -> tuple[Ints, Floats]:
    """Ids and their features, with no screening."""
    vehicles = describe_vehicles(recording)
    ids = np.array([vehicle.id for vehicle in vehicles], dtype=np.int64)
    return ids, np.array([vehicle.features for vehicle in vehicles]).reshape(-1, len(FEATURES))


def _features(recording: Recording, rows: Ints, spacing: Floats) -> Floats:
    speed, acceleration = whole_tracks.averaged_motion(
        whole_tracks.seconds(recording, rows), whole_tracks.measured_speed(recording, rows)
    )
    led = np.isfinite(spacing) & (speed >= MOVING)
    following = (
        (spacing[led].mean(), (spacing / speed.clip(MOVING))[led].mean())
        if led.any()
        else (np.nan, np.nan)
    )
    return np.array(
        [speed.mean(), speed.std(), acceleration.mean(), acceleration.std(), *following]
    )


@dataclass(frozen=True, eq=False)
class PaperLabeller:
    """Labels are 0 aggressive, 1 ordinary and 2 conservative."""

    projection: Projection
    centres: Floats

    @classmethod
    def fit(cls, features: Floats, seed: int) -> "PaperLabeller":
        """The more aggressive cluster is the faster and closer-following one."""
        complete = features[np.isfinite(features).all(axis=1)]
        projection = Projection.fit(complete)
        standard = (complete - projection.mean) / projection.scale
        rank = standard[:, SPEED] - standard[:, SPACING] - standard[:, TIME_HEADWAY]
        return cls(projection, ranked_clusters(projection.scores(complete), rank, seed))

    def scores(self, features: Floats) -> Floats:
        """A missing feature takes the mean."""
        return self.projection.scores(np.where(np.isnan(features), self.projection.mean, features))

    def labels(self, features: Floats) -> Ints:
        return nearest(self.centres, self.scores(features))
