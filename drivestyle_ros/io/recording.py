"""A recording: the tracks of one carriageway over one period, held as columns."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from drivestyle_ros.core.arrays import Codes, Floats, Ints
from drivestyle_ros.traffic.frames import NO_VEHICLE, TRACK_COLUMNS, Tracks
from drivestyle_ros.traffic.road import Road

if TYPE_CHECKING:
    from drivestyle_ros.traffic.reference_line import ReferenceLine

MEASURES = TRACK_COLUMNS[2:]  # all but `ids` and `kind`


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
    notes: tuple[str, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)  # of the ids that stand for text
    reference_line: ReferenceLine | None = None
    # From a map: the ego's roads, each with the stamp from which it replaces `road`.
    roads: tuple[tuple[int, Road], ...] = ()
    why_ego: str = "as the input says"

    def frame_bounds(self) -> Ints:
        """Frame k is rows `bounds[k]:bounds[k + 1]`."""
        begins = np.ones(len(self.stamps) + 1, np.bool_)
        begins[1:-1] = self.stamps[1:] != self.stamps[:-1]
        return np.flatnonzero(begins)

    def frames(self) -> Iterator[Tracks]:
        starts = self.frame_bounds()
        bounds, stamps = starts.tolist(), self.stamps[starts[:-1]].tolist()
        columns = [getattr(self, name) for name in TRACK_COLUMNS]
        since = [stamp for stamp, _ in self.roads]
        roads = [self.road, *(road for _, road in self.roads)]
        for stamp, rows in zip(stamps, map(slice, bounds, bounds[1:]), strict=True):
            road = roads[bisect_right(since, stamp)]
            yield Tracks(stamp, self.ego_id, road, *[column[rows] for column in columns])
