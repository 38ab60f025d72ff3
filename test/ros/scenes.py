"""A made-up scene: the ego between two cars, with an empty lane to its left."""

import math
from dataclasses import replace

import numpy as np

from drivestyle_ros.planning.surroundings import LOST_TIME
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING, LaneType.DRIVING))
EGO, LEADER, FOLLOWER, ALONGSIDE = 10, 11, 12, 13
PLACES = {EGO: (0, -5.4), LEADER: (90, -5.4), FOLLOWER: (-90, -5.4), ALONGSIDE: (-1, -1.8)}
SPEED = 25.0
COLUMNS = ("ids", "kind", "s", "d", "length", "width", "speed", "spacing")


def frame(number, ids=(EGO, LEADER, FOLLOWER)):
    count = len(ids)
    s, d = np.array([PLACES[vehicle] for vehicle in ids]).reshape(count, 2).T
    return Tracks(
        stamp=(1000 + number) * SECOND // 10,
        ego_id=EGO,
        road=ROAD,
        ids=np.array(ids, np.int64),
        kind=np.full(count, Kind.CAR, np.uint8),
        s=s + SPEED * number / 10,
        d=d.copy(),
        length=np.full(count, 4.5),
        width=np.full(count, 1.8),
        speed=np.full(count, SPEED),
        spacing=np.full(count, np.nan),
    )


def spoiled(tracks, vehicle, **values):
    row = tracks.ids == vehicle
    columns = {name: getattr(tracks, name) for name in values}
    return replace(
        tracks, **{name: np.where(row, values[name], old) for name, old in columns.items()}
    )


class Drive:
    """Feeds the scene to a graph, frame after frame."""

    def __init__(self, graph):
        self.graph = graph
        self.number = 0

    def next(self, ids=(EGO, LEADER, FOLLOWER)):
        self.number += 1
        return frame(self.number, ids)

    def run(self, frames, ids=(EGO, LEADER, FOLLOWER)):
        return [self.graph.decide(self.next(ids)) for _ in range(frames)]

    def until(self, condition):
        """Commands and frames travel on different topics, so either may arrive first."""
        self.graph.wait(lambda: condition(self.run(1)[0]))

    def settle(self, ids=(EGO, LEADER, FOLLOWER)):
        """The decision after long enough for every hold and memory of a fault to have passed."""
        for _ in range(math.ceil(LOST_TIME / 0.4)):
            self.number += 3
            self.run(1, ids)
        return self.run(30, ids)[-1]
