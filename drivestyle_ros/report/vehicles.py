"""vehicles.csv: the results of a run of frames, as one array for each column."""

from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import OBSERVED, Styles
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic

type Columns = dict[str, np.ndarray[Any, Any]]

SAME_SPEED = 1e-6  # m/s; a smaller difference is rounding
WORKING = ("age", "valid")  # columns that only the other tables need

_MOTION = ("s", "d", "lane", "speed", "acceleration", "length", "width", "kind", "lateral_speed")
_LEADING = ("leader", "spacing", "gap", "lead_speed", "time_headway")
_WANTED = {
    Traffic: ("ids", *_MOTION, *_LEADING, *WORKING),
    Styles: tuple(get_type_hints(Styles))[2:],
    Tendencies: tuple(get_type_hints(Tendencies))[2:],
    Predictions: ("s_in_5s", "s_in_5s_sd", "p_yield", "p_change_left", "p_change_right"),
}
_hints = cache(get_type_hints)


class Frame(NamedTuple):
    """None is a result that never arrived."""

    traffic: Traffic
    styles: Styles | None
    tendencies: Tendencies | None
    predictions: Predictions | None


def vehicle_columns(frames: Sequence[Frame]) -> Columns:
    counts = np.array([len(frame.traffic.ids) for frame in frames], np.int64)
    stamps = np.array([frame.traffic.stamp for frame in frames], np.int64)
    columns: Columns = {"stamp": np.repeat(stamps, counts)}
    for position, (kind, names) in enumerate(_WANTED.items()):
        results = [frame[position] for frame in frames if frame[position]]
        arrived = np.array([frame[position] is not None for frame in frames], np.bool_)
        rows = np.repeat(arrived, counts)
        for name in names:
            columns[name] = _joined(name, _hints(kind)[name], results, rows)
    columns["vehicle_id"] = columns.pop("ids")
    for trait in TRAITS:
        assumed = columns[f"{trait}_evidence"] < OBSERVED
        columns[trait][assumed] = columns[f"{trait}_sd"][assumed] = np.nan
    return columns | _following(columns, np.repeat(counts.cumsum() - counts, counts))


def time_to_collision(gap: Floats, closing_speed: Floats) -> Floats:
    """At constant speeds. NaN where the two would never touch, or overlap already."""
    closing = (gap > 0) & (closing_speed > SAME_SPEED)
    return np.divide(gap, closing_speed, out=np.full(len(gap), np.nan), where=closing)


def tracked_time(elapsed: Ints, age: Floats) -> Floats:
    """The seconds since an id's last row, or 0 if its track has begun again since."""
    seconds = elapsed / SECOND
    return np.where((seconds > 0) & (age > seconds - 1e-6), seconds, 0.0)


def _joined(name: str, hint: Any, results: list[Any], rows: Any) -> np.ndarray[Any, Any]:
    blank: Any = {Floats: np.nan, Ints: np.int64(-1)}.get(hint, np.uint8(0))
    values = np.concatenate([np.full(0, blank), *map(attrgetter(name), results)])
    if len(values) == len(rows):
        return values
    column = np.full(len(rows), blank)
    column[rows] = values
    return column


def _following(columns: Columns, frame_starts: Ints) -> Columns:
    """Takes out what `Traffic` says of each leader, and gives the usual measures of following."""
    leader, spacing, gap, lead_speed, headway = map(columns.pop, _LEADING)
    s, length, ahead = columns["s"], columns["length"], frame_starts + np.maximum(leader, 0)
    # Some sources give the spacing to a leader that has no track, and so no id.
    tracked = abs(s[ahead] - s + (length[ahead] - length) / 2 - spacing) < 1e-3
    tracked &= leader != NO_VEHICLE
    valid = columns["valid"] > 0
    gap = np.where(np.isfinite(gap), gap, np.nan)
    closing = np.where(valid & (valid[ahead] | ~tracked), columns["speed"] - lead_speed, np.nan)
    ttc = time_to_collision(gap, closing)
    apart = (gap > 0) & (closing <= SAME_SPEED)
    return {
        "leader_id": np.where(tracked, columns["vehicle_id"][ahead], NO_VEHICLE),
        "gap": gap,
        "time_headway": np.where(valid & np.isfinite(headway), headway, np.nan),
        "time_to_collision": ttc,
        "deceleration_to_avoid_crash": np.where(apart, 0.0, closing / ttc / 2),
    }
