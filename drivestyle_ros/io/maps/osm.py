"""Reads a Lanelet2 map, through upstream's `lanelet2` or through `simple-lanelet2`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from drivestyle_ros.core.units import SPEED_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.maps.network import (
    AHEAD,
    BEHIND,
    LEFT,
    RIGHT,
    Lanelet,
    Network,
    Points,
    spread,
)
from drivestyle_ros.io.maps.origin import Origin
from drivestyle_ros.traffic.road import RoadType

try:
    from lanelet2 import core, io, projection, traffic_rules
except ImportError as error:
    raise InputError('a Lanelet2 map needs: pip install "drivestyle_ros[lanelet2]"') from error

MAX_BYTES = 500_000_000
MAX_LANELET = 20_000.0  # m
MGRS_SQUARE = 100_000.0  # m
_UNKNOWN_RULE = re.compile("regulatory element|Failed to get id")
_SPEED = re.compile(r"(?:de274(?:_1)?-)?(\d+(?:\.\d*)?) *(km/?h|mph|m/s|mps)?")


def read_map(path: Path, origin: Origin | None = None) -> Network:
    """The lanelets that a vehicle may drive in."""
    try:
        projector, position = _coordinates(_first_node(path), origin)
        loaded, faults = io.loadRobust(str(path), projector)
        given = sorted(loaded.laneletLayer, key=lambda item: item.id)
        lanelets = _joined(given, position)
    except (RuntimeError, ValueError, OSError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: cannot be read as a Lanelet2 map: {error}") from error
    if not lanelets:
        raise InputError(f"{path}: the map has no lanelet that a vehicle may drive in")
    # The first line is a title. Autoware's own kinds of rule, and references to them, do no harm.
    harmful = [line.strip("\t -") for line in faults[1:] if not _UNKNOWN_RULE.search(line)]
    return Network(
        lanelets, f"{path}: damaged, so lanes may be missing: {harmful[0]}" if harmful else ""
    )


def _first_node(path: Path) -> dict[str | None, Any]:
    """Its attributes and tags."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB, the limit")
    with path.open("rb") as file:
        for _, item in ElementTree.iterparse(file):
            if item.tag == "node":
                return {tag.get("k"): tag.get("v") for tag in item} | {**item.attrib}
    raise ValueError("it has no node")


def _coordinates(
    node: dict[str | None, Any], origin: Origin | None
) -> tuple[Any, Callable[[Any], complex]]:
    """The library's projector, and what turns one of its points into x + iy."""
    if origin is None and "local_x" in node:
        return projection.MercatorProjector(io.Origin(0.0, 0.0)), _local
    if not (node.get("lat") and node.get("lon")):
        raise ValueError(f"node {node.get('id')} has no lat and lon")
    first = float(node["lat"]), float(node["lon"])
    if origin is None and max(map(abs, first)) < 1:  # open sea, so made up, as INTERACTION's are
        origin = Origin(0.0, 0.0)
    place = io.Origin(*(origin[:2] if origin else first))
    projector = projection.UtmProjector(place, bool(origin and origin.utm is None), False)
    if origin:
        zero = origin.utm or 0
    else:
        point = projector.forward(place.position)
        zero = MGRS_SQUARE * complex(point.x // MGRS_SQUARE, point.y // MGRS_SQUARE)
    return projector, lambda point: complex(point.x, point.y) - zero


def _local(point: Any) -> complex:
    tags = point.attributes
    if "local_x" not in tags or "local_y" not in tags:
        raise ValueError(f"node {point.id} has no local_x and local_y, as others have")
    return complex(float(tags["local_x"]), float(tags["local_y"]))


def _joined(given: list[Any], position: Callable[[Any], complex]) -> list[Lanelet]:
    rules = traffic_rules.create(
        traffic_rules.Locations.Germany, traffic_rules.Participants.Vehicle
    )
    made: dict[Lanelet, Any] = {}
    for item in given:
        for way, left, right in _directions(item, position):
            if rules.canPass(way):
                made[Lanelet(left, right, _speed_limit(item), _road_type(item))] = way
    by_left = {_key(way.leftBound): lanelet for lanelet, way in made.items()}
    starting = defaultdict(list)
    for lanelet in made:
        lanelet.joined = {AHEAD: [], BEHIND: []}
        starting[_ends(lanelet, 0)].append(lanelet)
    for lanelet, way in made.items():
        if other := by_left.get(_key(way.rightBound)):
            for one, side, two in (lanelet, RIGHT, other), (other, LEFT, lanelet):
                one.beside[side] = two
                two_way = rules.canPass(made[two].invert())  # no sensor sees far enough for that
                one.may_change[side] = rules.canChangeLane(made[one], made[two]) and not two_way
        for other in starting[_ends(lanelet, -1)]:
            lanelet.joined[AHEAD].append(other)
            other.joined[BEHIND].append(lanelet)
    return list(made)


def _directions(
    item: Any, position: Callable[[Any], complex]
) -> Iterator[tuple[Any, Points, Points]]:
    """The lanelet and its reverse. The library turns bounds by latitudes, which may be blank."""
    bounds = [item.leftBound, item.rightBound]
    left, right = (np.array([position(point) for point in bound]) for bound in bounds)
    if min(len(set(left)), len(set(right))) < 2:
        return
    if not np.abs(np.diff(left)).sum() + np.abs(np.diff(right)).sum() < 2 * MAX_LANELET:
        raise ValueError(
            f"lanelet {item.id} is not finite, or over {MAX_LANELET / 1000:.0f} km long"
        )
    left_backward, right_backward = _side(left, right) > 0, _side(right, left) < 0
    if left_backward:
        bounds[0], left = bounds[0].invert(), left[::-1]
    if right_backward:
        bounds[1], right = bounds[1].invert(), right[::-1]
    turned = core.Lanelet(item.id, *bounds, item.attributes)
    yield turned, left, right
    yield turned.invert(), right[::-1], left[::-1]


def _side(line: Points, other: Points) -> float:
    """Positive if the middle of `other` is to the left of `line`."""
    line, middle = spread(line, 51), spread(other, 3)[1]
    k = np.abs(line - middle).argmin()
    return float(((middle - line[k]) * np.gradient(line)[k].conj()).imag)


def _key(bound: Any) -> tuple[int, bool]:
    return bound.id, bound.inverted()


def _ends(lanelet: Lanelet, k: int) -> tuple[complex, complex]:
    return complex(lanelet.left[k].round(2)), complex(lanelet.right[k].round(2))


def _speed_limit(item: Any) -> float:
    """Only what the map states: the library would fall back on Germany's limits."""
    texts = []
    for rule in item.regulatoryElements:
        if _tag(rule, "subtype") == "speed_limit":
            signs = rule.parameters["refers"] if "refers" in rule.roles else []
            texts += [_tag(rule, "sign_type"), *(_tag(sign, "subtype") for sign in signs)]
    for text in (*texts, _tag(item, "speed_limit")):
        if match := _SPEED.fullmatch(text.strip().lower()):
            return float(match[1]) * SPEED_UNITS[match[2] or "km/h"]
    return 0.0


def _road_type(item: Any) -> int:
    places = {"urban": RoadType.URBAN, "nonurban": RoadType.RURAL}
    by_place = places.get(_tag(item, "location"), RoadType.UNKNOWN)
    return int(RoadType.MOTORWAY if _tag(item, "subtype") == "highway" else by_place)


def _tag(item: Any, key: str) -> str:
    return str(item.attributes[key]) if key in item.attributes else ""
