"""What an NGSIM table does not say: its site and its lanes."""

from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.units import FOOT
from drivestyle_ros.io.ordering import Columns, as_table
from drivestyle_ros.io.roads import LANE_WIDTH, fit_boundaries
from drivestyle_ros.io.tables.header import plain_name
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

_NEAR_NOMINAL = 0.5  # m between a fitted line and that of 12 ft lanes
_DAY, _CALIFORNIA = 86_400_000, -7 * 3_600_000  # ms


@dataclass(frozen=True)
class Site:
    day: int  # of the recording, since 1970
    main_lanes: int
    side_lanes: tuple[LaneType, ...] = ()
    surveyed: tuple[float, ...] = ()  # Local_X of the lines in CommonRoad's map, ft


_SITES = {
    "us101": Site(
        12949, 5, (LaneType.AUXILIARY, LaneType.RAMP), (0, 11.5, 22.6, 33.4, 44.4, 56.4, 67.5, 80)
    ),
    "i80": Site(12886, 6, (LaneType.RAMP,)),
}


def site_of(location: str, global_time: float | None) -> Site | None:
    """By name, else by the day of filming, which even a rounded Global_Time still shows."""
    day = ((global_time or 0) + _CALIFORNIA) // _DAY
    by_day = next((site for site in _SITES.values() if site.day == day), None)
    return _SITES.get(plain_name(location), by_day)


def road_of(columns: Columns, site: Site | None, urban: bool) -> tuple[Road, str]:
    """The road, and a note on where it came from. Only a lane seen in use may be entered."""
    road_type = RoadType.URBAN if urban else RoadType.MOTORWAY
    some = slice(None, None, len(columns["d"]) // 50_000 + 1)
    rows = as_table({name: columns[name] for name in ("lane", "d")}, some).drop_nulls()
    if rows.is_empty():
        edges = _nominal(7)
        note = "no Lane_ID: 12 ft lanes are assumed, and no change is permitted without a road file"
        return Road(tuple(edges.tolist()), (LaneType.UNKNOWN,) * 7, road_type=road_type), note
    # Streets number their turning bays from 11, and junctions 0.
    seen = {int(number) for number in rows["lane"].unique() if 1 <= number <= 10}
    # On a road that is not known, a sixth lane may well be a ramp.
    main = site.main_lanes if site else min(max(seen, default=0), 5)
    side = site.side_lanes if site else (LaneType.UNKNOWN,) * (max(seen, default=0) - main)
    types = [LaneType.DRIVING if k in seen else LaneType.UNKNOWN for k in range(1, main + 1)]
    d, lane = rows["d"].to_numpy(), rows["lane"].to_numpy()
    straight = lane <= main + 1  # the ramps beyond curve across the lane beside them
    fitted = np.array(fit_boundaries(d[straight], lane[straight], main + len(side)))
    if not len(fitted) or min(seen) > main:
        return Road(), "Lane_ID gives no lanes, so no change is permitted without a road file"

    # Known lines are preferred, since they do not move when a file is cut.
    edges, note = _nominal(main + len(side)), ""
    surveyed = -FOOT * np.array(site.surveyed if site else ())
    in_main = (lane >= 1) & (lane <= main)
    by_survey, by_rule = (
        np.mean((np.searchsorted(-lines, -d) == lane)[in_main]) for lines in (surveyed, edges)
    )
    if len(surveyed) and by_survey >= max(by_rule, 0.97):
        edges = surveyed
    elif np.abs(fitted - edges)[: main + 1].max() > _NEAR_NOMINAL:
        edges, note = fitted, "lane boundaries are fitted to Lane_ID; a road file fixes them"
    return Road(tuple((edges + 0.0).tolist()), (*types, *side), road_type=road_type), note


def _nominal(lanes: int) -> Floats:
    return -LANE_WIDTH * np.arange(lanes + 1, dtype=np.float64)
