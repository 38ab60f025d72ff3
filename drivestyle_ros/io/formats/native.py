"""Writes this package's own table of tracks."""

from pathlib import Path

import polars as pl

from drivestyle_ros.io.recording import MEASURES, Recording
from drivestyle_ros.io.roads import road_values
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind


def write_tracks(recording: Recording, path: Path) -> None:
    """To the millimetre. The ego and the road are in the first row."""
    once = road_values(recording.road)
    if recording.ego_id != NO_VEHICLE:
        once = {"ego_id": str(recording.ego_id), **once}
    measures = {name: getattr(recording, name).round(3) for name in MEASURES}
    rows = pl.DataFrame(
        {"time": recording.stamps / SECOND, "vehicle_id": recording.ids, "kind": recording.kind}
        | measures,
        nan_to_null=True,
    )
    rows.with_columns(
        pl.col("kind").replace_strict({int(kind): kind.name.lower() for kind in Kind}),
        **{key: pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(once[key])) for key in once},
    ).write_csv(path)
