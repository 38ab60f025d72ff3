"""One instant of all vehicles, as parallel arrays in the road frame and SI units.

Field names match the messages of the same name, whose comments document them.
"""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic.road import Road

SECOND = 1_000_000_000  # stamps are integer nanoseconds, so differences are exact
ROAD_FRAME = "road"
NO_VEHICLE = -1
MAX_VEHICLES = 4096


class Kind(IntEnum):
    UNKNOWN = 0
    CAR = 1
    TRUCK = 2
    MOTORCYCLE = 3
    OBSTACLE = 4  # pedestrians and standing objects: they block gaps but have no style


def row_of(vehicle: int, ids: Ints) -> int:
    listed: list[int] = [] if vehicle == NO_VEHICLE else ids.tolist()
    return listed.index(vehicle) if vehicle in listed else NO_VEHICLE


@dataclass(slots=True)  # like the results, not frozen: that would triple the cost of one
class Tracks:
    """What a tracker or a data set measured."""

    stamp: int
    ego_id: int
    road: Road
    ids: Ints
    kind: Codes
    s: Floats
    d: Floats
    length: Floats
    width: Floats
    speed: Floats  # NaN where not measured
    spacing: Floats  # front to front, for sources that omit the leader itself; else NaN


TRACK_COLUMNS = tuple(item.name for item in fields(Tracks))[3:]  # its arrays, from `ids` on


@dataclass(slots=True)
class Traffic:
    """Smoothed states and neighbours, row for row with the `Tracks` they came from."""

    stamp: int
    ego_id: int
    road: Road
    ids: Ints
    kind: Codes
    length: Floats  # length and width are the usual for the kind, if the track never gave them
    width: Floats
    sized: Flags  # false where either is assumed
    s: Floats  # s and d are NaN for a vehicle with no usable position within `max_hole`
    d: Floats
    speed: Floats
    acceleration: Floats
    lateral_speed: Floats
    lateral_acceleration: Floats
    s_sd: Floats  # standard deviations, for the noise that the track shows; inf with no position
    d_sd: Floats
    speed_sd: Floats
    lateral_speed_sd: Floats
    age: Floats  # seconds since the track began, or began again after a hole or a jump
    valid: Flags  # false where the state is a guess: bad data, or no speed known yet
    lane: Ints  # 0: off the road, or no road known
    spacing: Floats  # to the leader, front to front; inf without one
    gap: Floats  # to the leader, bumper to bumper; inf without one
    lead_speed: Floats  # NaN without a leader
    time_headway: Floats  # spacing / speed; inf without a leader or at a standstill
    leader: Ints  # this and the five below are row numbers, or NO_VEHICLE
    follower: Ints
    left_leader: Ints
    left_follower: Ints
    right_leader: Ints
    right_follower: Ints

    @property
    def ego_row(self) -> int:
        return row_of(self.ego_id, self.ids)

    def check_indices(self) -> None:
        """For traffic from outside: the stages index with these numbers unchecked."""
        ahead = (self.leader, self.left_leader, self.right_leader)
        behind = (self.follower, self.left_follower, self.right_follower)
        rows = np.concatenate((*ahead, *behind)) - NO_VEHICLE
        # Read as unsigned, a number that is too small is too large.
        if rows.view(np.uint64).max(initial=0) > len(self.ids):
            raise InputError("Traffic names a neighbour's row that it does not have")
        if self.lane.view(np.uint64).max(initial=0) > self.road.lanes:
            raise InputError("Traffic names a lane that its road does not have")
        if self.kind.max(initial=0) >= len(Kind):
            raise InputError("Traffic names a kind of vehicle that does not exist")
