"""The road and the reference line that a user gives."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivestyle_ros.core.yaml_files import read_yaml
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.maps.origin import Origin
from drivestyle_ros.io.parameters import SceneParameters
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

if TYPE_CHECKING:
    from drivestyle_ros.io.maps.network import Network
    from drivestyle_ros.traffic.reference_line import ReferenceLine

LANE_WIDTH = 3.6576  # m, 12 ft
WIDTH_LIMITS = (1.5, 8.0)  # m
ROAD_KEYS = ("boundaries", "lane_widths", "lane_types", "lane_ends", "speed_limit", "road_type")
MAX_SPEED_LIMIT = 45.0  # m/s; above any road's, so a larger number is in km/h or mph


def given_road(options: SceneParameters) -> Road | None:
    if options.road and options.lane_widths:
        raise InputError("give either a road file or lane widths, not both")
    if options.map_origin and not has_map(options):
        raise InputError("map_origin is for a road that is a Lanelet2 map (.osm)")
    if has_map(options):
        return None
    if options.road:
        values = read_yaml(Path(options.road))
        return road_from(values, options.road, options.reference_lane)
    if options.lane_widths:
        values = {"lane_widths": options.lane_widths}
        return road_from(values, "lane widths", options.reference_lane)
    return None


def has_map(options: SceneParameters) -> bool:
    return options.road.lower().endswith(".osm")


def given_map(options: SceneParameters, origin: Origin | None = None) -> Network | None:
    """`origin` is the input's own."""
    if not has_map(options):
        return None
    if options.reference_line or getattr(options, "reference_line_topic", ""):
        raise InputError("give either a map or a reference line, not both")
    from drivestyle_ros.io.maps.osm import read_map

    if options.map_origin:
        degrees = _numbers(vars(options), "map_origin")
        if len(degrees) != 2 or not (abs(degrees[0]) <= 90 and abs(degrees[1]) <= 180):
            raise InputError(f"map_origin {options.map_origin!r} is not like 49.0,8.4")
        origin = Origin(degrees[0], degrees[1])
    return read_map(Path(options.road), origin)


def given_line(options: SceneParameters) -> ReferenceLine | None:
    """Imports on demand: a live adapter may need no Polars, and a conversion no Numba."""
    if not options.reference_line:
        return None
    from drivestyle_ros.io.tables.reader import Column, read_table
    from drivestyle_ros.traffic.reference_line import ReferenceLine

    path = Path(options.reference_line)
    columns = [Column("x", ("x_m", "east")), Column("y", ("y_m", "north"))]
    table = read_table(path, columns, {2: ("x", "y"), 3: ("x", "y", "z")})
    if table.losses.notes:
        raise InputError(table.losses.notes[0])
    try:
        return ReferenceLine(table.rows.select("x", "y").to_numpy())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def road_from(values: Mapping[str, Any], place: str, reference_lane: int = 0) -> Road:
    """`values` has the keys of a road file; a list may also be text with spaces or commas."""
    try:
        for key in values:
            if key not in ROAD_KEYS:
                raise InputError(f"unknown key {key}; known: {', '.join(ROAD_KEYS)}")
        if ("boundaries" in values) == ("lane_widths" in values):
            raise InputError("give either boundaries or lane_widths")
        boundaries = _numbers(values, "boundaries") or _boundaries(
            _numbers(values, "lane_widths"), reference_lane
        )
        types = [_member(LaneType, name) for name in _items(values.get("lane_types"))]
        (speed_limit, *_) = _numbers(values, "speed_limit") or [0.0]
        if speed_limit > MAX_SPEED_LIMIT:
            raise InputError(f"speed_limit {speed_limit:g} is too high; it is in m/s")
        return Road(
            tuple(boundaries),
            tuple(types or [int(LaneType.DRIVING)] * (len(boundaries) - 1)),
            tuple(_numbers(values, "lane_ends")),
            speed_limit,
            _member(RoadType, values.get("road_type") or "unknown"),
        )
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def road_values(road: Road) -> dict[str, str]:
    """The inverse of `road_from`."""
    values = {
        "boundaries": " ".join(repr(float(edge)) for edge in road.boundaries),
        "lane_types": " ".join(LaneType(kind).name.lower() for kind in road.lane_types),
        "lane_ends": " ".join(repr(float(end)) for end in road.lane_ends),
        "speed_limit": repr(float(road.speed_limit)),
        "road_type": RoadType(road.road_type).name.lower(),
    }
    return {key: text for key, text in values.items() if text and road.lanes}


def _boundaries(widths: Sequence[float], reference_lane: int) -> list[float]:
    if not widths or not all(WIDTH_LIMITS[0] <= width <= WIDTH_LIMITS[1] for width in widths):
        raise InputError("each lane width must be from {} to {} m".format(*WIDTH_LIMITS))
    if reference_lane > len(widths):
        raise InputError(f"reference_lane is {reference_lane}, of {len(widths)} lanes")
    edges = [0.0, *accumulate(widths)]
    origin = sum(edges[reference_lane - 1 : reference_lane + 1]) / 2 if reference_lane else 0.0
    return [origin - edge for edge in edges]


def _items(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else re.findall(r"[^\s,;\[\]]+", str(value))


def _numbers(values: Mapping[str, Any], key: str) -> list[float]:
    items = _items(values.get(key))
    try:
        return [math.inf if item is None else float(str(item)) for item in items]
    except ValueError as error:
        raise InputError(f"{key} must be numbers, not {values[key]!r}") from error


def _member(kinds: type[IntEnum], name: Any) -> int:
    if str(name).upper() not in kinds.__members__:
        raise InputError(f"{name} is not one of {', '.join(kinds.__members__).lower()}")
    return int(kinds[str(name).upper()])
