"""vehicles.csv: the results of a run of frames, as one array for each column."""

from collections.abc import Sequence
from typing import get_type_hints

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.report.frames import Columns, HeldFrame, joined
from drivestyle_ros.style.result import OBSERVED, Styles
from drivestyle_ros.style.traits import TRAITS
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND

SAME_SPEED = 1e-6  # m/s; a smaller difference is rounding
WORKING = ("age", "valid")  # columns that only the other tables need

_MOTION = ("s", "d", "lane", "speed", "acceleration", "length", "width", "kind", "lateral_speed")
_LEADING = ("leader", "spacing", "gap", "lead_speed", "time_headway")
_JUDGED = [name for kind in (Styles, Tendencies) for name in tuple(get_type_hints(kind))[2:]]
_PREDICTED = ("s_in_5s", "s_in_5s_sd", "p_yield", "p_change_left", "p_change_right")
_WANTED = ("ids", *_MOTION, *_LEADING, *WORKING, *_JUDGED, *_PREDICTED)


def vehicle_columns(frames: Sequence[HeldFrame]) -> Columns:
    """`frames` are those of whole batches."""
    counts = np.array([frame.size for frame in frames], np.int64)
    stamps = np.array([frame.stamp for frame in frames], np.int64)
    batches = [frame.batch for frame in frames if frame.size and not frame.first]
    columns = {"stamp": np.repeat(stamps, counts), **joined(batches, _WANTED)}
    columns["vehicle_id"] = columns.pop("ids")
    for trait in TRAITS:
        assumed = columns[f"{trait}_evidence"] < OBSERVED
        columns[trait][assumed] = columns[f"{trait}_sd"][assumed] = np.nan
    return columns | _following(columns, np.repeat(counts.cumsum() - counts, counts))


def time_to_collision(gap: Floats, closing_speed: Floats) -> Floats:
    """At constant speeds. NaN where the two would never touch, or overlap already."""
    closing = (gap > 0) & (closing_speed > SAME_SPEED)
    return np.divide(gap, closing_speed, out=np.full(len(gap), np.nan), where=closing)


def side_by_side(rows: Columns, one: Ints | slice, other: Ints) -> Flags:
    """Whether two bodies leave room to pass each other, as they can within a lane."""
    d, width = rows["d"], rows["width"]
    return np.abs(d[one] - d[other]) > (width[one] + width[other]) / 2


def tracked_time(elapsed: Ints, age: Floats) -> Floats:
    """The seconds since an id's last row, or 0 if its track has begun again since."""
    seconds = elapsed / SECOND
    return np.where((seconds > 0) & (age > seconds - 1e-6), seconds, 0.0)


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
    passing = tracked & side_by_side(columns, slice(None), ahead)
    closing[passing] *= 0
    valid &= ~(passing & (gap <= 0))  # abreast, neither follows the other
    ttc = time_to_collision(gap, closing)
    apart = (gap > 0) & (closing <= SAME_SPEED)
    return {
        "leader_id": np.where(tracked, columns["vehicle_id"][ahead], NO_VEHICLE),
        "gap": gap,
        "time_headway": np.where(valid & np.isfinite(headway), headway, np.nan),
        "time_to_collision": ttc,
        "deceleration_to_avoid_crash": np.where(apart, 0.0, closing / ttc / 2),
    }
