"""What becomes of a lanelet's lane further on. Distances count from the lanelet's start."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from drivestyle_ros.io.maps.network import BEHIND, Lanelet, distances, rank

HORIZON = 1000.0  # m
NARROW = 2.2  # m; no car fits into less
MERGE = 150.0  # m; lanes that join later than this after their last dashed line are two roads
PARTED, PARTING = 2.0, 150.0  # m by which two lanes draw apart, and m within which they do

_remembered = lru_cache(maxsize=256)


class End(NamedTuple):
    distance: float
    point: complex


@_remembered
def lane_end(lanelet: Lanelet) -> End | None:
    """The last place to leave a lane that stops or merges. The map's edge is no end."""
    lane: list[tuple[float, Lanelet]] = []
    for distance, piece in lanelet.lane(HORIZON):
        lane.append((distance, piece))
        exits = [(start, item) for start, item in lane if any(item.may_change.values())]
        if after := piece.onward():
            if after.onward(BEHIND) is not piece and exits and _leads_to(exits[-1][1], after):
                return _last_room(lane[: lane.index(exits[-1]) + 1])
        elif piece.width[-1] < NARROW / 2 or any(other.onward() for other in piece.abreast):
            return _last_room(lane[: lane.index(exits[-1]) + 1] if exits else lane)
    return None


@_remembered
def crossing_ends(lanelet: Lanelet, side: int) -> float:
    """Where the line on this side may first not be crossed, while both lanes last."""
    for distance, one, other in _together(lanelet, lanelet.beside[side]):
        if one.beside.get(side) is not other or not one.may_change[side]:
            return distance
    return math.inf


@_remembered
def branches_off(lanelet: Lanelet, other: Lanelet) -> float:
    """Where `other` leaves this lane as the lesser road."""
    before = lanelet, other
    for distance, one, two in _together(lanelet, other):
        if two not in one.abreast and _part(one, two):
            return distance if rank(before[1], two) > rank(before[0], one) else math.inf
        before = one, two
    return math.inf


@_remembered
def stays_with(lanelet: Lanelet, other: Lanelet) -> float:
    """How far the two lanes run side by side, or inf if one of them stops first."""
    parted = (at for at, one, two in _together(lanelet, other) if two not in one.abreast)
    return next(parted, math.inf)


def _together(lanelet: Lanelet, other: Lanelet) -> Iterator[tuple[float, Lanelet, Lanelet]]:
    ends = [(lane_end(item) or End(math.inf, 0)).distance for item in (lanelet, other)]
    for (here, one), (there, two) in zip(lanelet.lane(HORIZON), other.lane(HORIZON), strict=False):
        if here and (here >= ends[0] - 0.01 or there >= ends[1] - 0.01):
            return
        yield here, one, two


def _part(one: Lanelet, two: Lanelet) -> bool:
    paths = [item.path(PARTING) for item in (one, two)]
    reach = min(PARTING, *(distances(path)[-1] for path in paths))
    here, there = (np.interp([0, reach], distances(path), path) for path in paths)
    return bool(np.diff(np.abs(here - there))[0] > PARTED)


def _leads_to(lanelet: Lanelet, goal: Lanelet) -> bool:
    others = (other for side, other in lanelet.beside.items() if lanelet.may_change[side])
    return any(piece is goal for other in others for _, piece in other.lane(MERGE))


def _last_room(lane: list[tuple[float, Lanelet]]) -> End:
    for start, piece in reversed(lane):
        if len(wide := np.flatnonzero(piece.width >= NARROW)):
            return End(start + piece.along[wide[-1]], piece.centre[wide[-1]])
    return End(0.0, lane[0][1].centre[0])
