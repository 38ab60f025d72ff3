"""A recording: the tracks of one carriageway over one period, held as columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from drivestyle_ros.core.arrays import Codes, Floats, Ints
from drivestyle_ros.traffic.frames import NO_VEHICLE, Tracks
from drivestyle_ros.traffic.road import Road


def frame_bounds(stamps: Ints) -> Ints:
    """Where each run of equal stamps begins, and where the last one ends."""
    begins = np.ones(len(stamps) + 1, np.bool_)
    begins[1:-1] = stamps[1:] != stamps[:-1]
    return np.flatnonzero(begins)


@dataclass(frozen=True)
class Recording:
    """A row per vehicle and frame, sorted by stamp. The columns are those of `Tracks`."""

    name: str
    road: Road
    stamps: Ints
    ids: Ints
    kind: Codes
    s: Floats
    d: Floats
    length: Floats
    width: Floats
    speed: Floats
    spacing: Floats
    ego_id: int = NO_VEHICLE
    notes: tuple[str, ...] = field(default=())

    def frame_bounds(self) -> Ints:
        """Frame k is rows `bounds[k]:bounds[k + 1]`."""
        return frame_bounds(self.stamps)

    def frames(self) -> Iterator[Tracks]:
        bounds = self.frame_bounds().tolist()
        for rows in map(slice, bounds, bounds[1:]):
            yield Tracks(
                int(self.stamps[rows.start]),
                self.ego_id,
                self.road,
                self.ids[rows],
                self.kind[rows],
                self.s[rows],
                self.d[rows],
                self.length[rows],
                self.width[rows],
                self.speed[rows],
                self.spacing[rows],
            )
