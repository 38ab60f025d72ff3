"""drivers.csv: each vehicle's whole track, summed up as its rows come."""

from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.report.frames import Columns
from drivestyle_ros.report.vehicles import tracked_time
from drivestyle_ros.style.result import STYLE_NAMES, Style
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.traffic.frames import Kind

FOLLOWING, CRITICAL = 3.0, 3.0  # s of time headway, and of time to collision
UNCOUNTED = -1  # lane changes of a vehicle that was never in a known lane

_BELIEFS = ("p_aggressive", "p_ordinary", "p_conservative", "aggressiveness")
_TENDENCIES = ("front_tendency", "rear_tendency")
_TRAITS = [trait + ending for trait in TRAITS for ending in ("", "_sd", "_evidence")]


class Drivers:
    """Keeps a few numbers for each id, in the order in which the ids appeared."""

    def __init__(self) -> None:
        self._places: dict[int, int] = {}
        self._kept: Columns = {}

    def add(self, rows: Columns) -> None:
        ids, stamp = rows["vehicle_id"], rows["stamp"]
        order = np.argsort(ids, kind="stable")
        distinct, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
        first, last = order[starts], order[starts + counts - 1]
        for id_ in ids[np.sort(first)].tolist():
            self._places.setdefault(id_, len(self._places))
        places = np.array([self._places[id_] for id_ in distinct.tolist()], np.int64)
        place = np.empty(len(ids), np.int64)
        place[order] = np.repeat(places, counts)

        latest = self._column("last_time", np.iinfo(np.int64).max)
        before = np.empty_like(stamp)
        before[order[1:]], before[first] = stamp[order[:-1]], latest[places]
        latest[places] = stamp[last]
        np.minimum.at(self._column("first_time", np.iinfo(np.int64).max), place, stamp)
        self._add_up(rows, place, tracked_time(stamp - before, rows["age"]))
        self._add_extremes(rows, place)
        self._column("kind", 0)[places] = rows["kind"][last]
        self._column("length", np.nan)[places] = rows["length"][last]
        # The best informed row, since a hole in a track starts the estimates afresh.
        informed = self._best("time_observed", rows["time_observed"], place)
        for name in _TRAITS:
            self._column(name, np.nan)[place[informed]] = rows[name][informed]

    def columns(self, changers: Ints) -> Columns:
        """`changers` has the vehicle's id for each lane change. Times are stamps."""
        kept = self._kept
        held = np.array([kept[f"time_{name}"] for name in STYLE_NAMES])
        held[Style.UNKNOWN] = 0
        judged = held.sum(axis=0)
        changed = np.array([self._places[id_] for id_ in changers.tolist()], np.int64)
        counts = np.bincount(changed, minlength=len(judged))
        columns = {
            "vehicle_id": np.array(list(self._places), np.int64),
            **{name: kept[name] for name in ("kind", "length", "first_time", "last_time")},
            "style": held.argmax(axis=0),
            "style_held": _ratio(held.max(axis=0), judged),
            **{name: _ratio(kept[name], judged) for name in _BELIEFS},
            **{name: kept[name] for name in _TRAITS},
            **{name: _ratio(kept[name], kept[f"time_{name}"]) for name in _TENDENCIES},
            "time_tracked": kept["time_tracked"],
            "time_judged": judged,
            **{name: kept[name] for name in ("time_following", "time_critical", "distance")},
            "lane_changes": np.where(kept["lane"] > 0, counts, UNCOUNTED),
            "mean_speed": _ratio(kept["distance"], kept["time_tracked"]),
            "mean_time_headway": _ratio(kept["time_headway"], kept["time_following"]),
            "min_time_headway": kept["min_time_headway"],
            "min_time_to_collision": -kept["closeness"],
            "closest_time": kept["closest_time"],
            "max_deceleration_to_avoid_crash": kept["max_deceleration"],
        }
        driven = kept["kind"] != Kind.OBSTACLE
        return {name: column[driven] for name, column in columns.items()}

    def _add_up(self, rows: Columns, place: Ints, seconds: Floats) -> None:
        """Integrals over time, so that neither the frame rate nor a hole weighs in."""

        def integrate(name: str, values: Any, during: Floats) -> None:
            amounts = np.where(during > 0, values * during, 0.0)
            np.add.at(self._column(name, 0.0), place, amounts)

        def clocked(name: str, wanted: Any) -> Floats:
            during = seconds * wanted
            np.add.at(self._column(f"time_{name}", 0.0), place, during)
            return during

        integrate("distance", rows["speed"], clocked("tracked", np.isfinite(rows["speed"])))
        headway = rows["time_headway"]
        integrate("time_headway", headway, clocked("following", headway < FOLLOWING))
        clocked("critical", rows["time_to_collision"] < CRITICAL)
        for name in _TENDENCIES:
            integrate(name, rows[name], clocked(name, np.isfinite(rows[name])))
        for code, name in enumerate(STYLE_NAMES):
            clocked(name, rows["style"] == code)
        judged = seconds * (rows["style"] != Style.UNKNOWN)
        for name in _BELIEFS:
            integrate(name, rows[name], judged)

    def _add_extremes(self, rows: Columns, place: Ints) -> None:
        np.fmin.at(self._column("min_time_headway", np.nan), place, rows["time_headway"])
        np.maximum.at(self._column("lane", 0), place, rows["lane"])
        needed = rows["deceleration_to_avoid_crash"]
        np.fmax.at(self._column("max_deceleration", np.nan), place, needed)
        closest = self._best("closeness", -rows["time_to_collision"], place)
        self._column("closest_time", -1)[place[closest]] = rows["stamp"][closest]

    def _best(self, name: str, values: Floats, place: Ints) -> Ints:
        """Keeps each driver's largest value. Gives the last row that has it, if any here does."""
        largest = self._column(name, np.nan)
        np.fmax.at(largest, place, values)
        rows = np.flatnonzero(values == largest[place])[::-1]
        return rows[np.unique(place[rows], return_index=True)[1]]

    def _column(self, name: str, blank: float) -> np.ndarray[Any, Any]:
        known = self._kept.get(name)
        if known is None or len(known) < len(self._places):
            self._kept[name] = np.full(len(self._places), blank)
            if known is not None:
                self._kept[name][: len(known)] = known
        return self._kept[name]


def _ratio(amount: Floats, seconds: Floats) -> Floats:
    return np.divide(amount, seconds, out=np.full(len(amount), np.nan), where=seconds > 0)
