"""A recording vehicle by vehicle, for the methods that need a track's future."""

from collections.abc import Callable, Sequence

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.moving_average import SPEED_WIDTH, symmetric_average
from drivestyle_ros.traffic.parameters import SmoothingParameters
from drivestyle_ros.traffic.smoothing import Smoother
from drivestyle_ros.traffic.stretches import unbroken_rows

MIN_ROWS = 3


def smoothed_columns(
    recording: Recording, names: Sequence[str], parameters: SmoothingParameters | None = None
) -> dict[str, Floats]:
    """Fields of the live stage's `Traffic`, row for row with the recording."""
    smoother, columns = Smoother(parameters), np.empty((len(names), len(recording.ids)))
    for first, tracks in zip(recording.frame_bounds(), recording.frames(), strict=False):
        traffic = smoother.step(tracks)
        for column, name in zip(columns, names, strict=True):
            column[first : first + len(tracks.ids)] = getattr(traffic, name)
    return dict(zip(names, columns, strict=True))


def unbroken_tracks(recording: Recording, age: Floats) -> list[Ints]:
    """The rows of each stretch that the live stage followed without beginning again."""
    located = np.flatnonzero(np.isfinite(recording.s) & np.isfinite(recording.d))
    tracks = unbroken_rows(recording.ids[located], age[located])
    return [located[rows] for rows in tracks if len(rows) >= MIN_ROWS]


def seconds(recording: Recording, rows: Ints) -> Floats:
    return (recording.stamps[rows] - recording.stamps[rows[0]]) / SECOND


def measured_speed(
    recording: Recording, rows: Ints, slope: Callable[[Floats, Floats], Floats] = np.gradient
) -> Floats:
    """The source's own speed, or the difference of its positions where it has none."""
    given = recording.speed[rows]
    differenced = slope(recording.s[rows], seconds(recording, rows))
    return np.where(np.isfinite(given), given, differenced)


def averaged_motion(time: Floats, speed: Floats) -> tuple[Floats, Floats]:
    """Speed and acceleration by the symmetric moving average."""
    return (
        symmetric_average(time, speed, SPEED_WIDTH),
        symmetric_average(time, np.gradient(speed, time), SPEED_WIDTH),
    )
