"""Which vehicle the planner advises."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind


def with_egos(recordings: Sequence[Recording], wanted: int, place: object) -> list[Recording]:
    """The wanted ego, else the input's own, else the car with the most to decide."""
    if wanted != NO_VEHICLE and not any(wanted in recording.ids for recording in recordings):
        raise no_such_ego(place, wanted, recordings[0].ids.tolist()[:500])
    chosen = []
    for recording in recordings:
        if wanted == NO_VEHICLE and recording.ego_id != NO_VEHICLE:
            ego, note = recording.ego_id, f"ego {recording.ego_id}, as the input says"
        elif wanted == NO_VEHICLE:
            ego = _best_placed(recording)
            note = f"ego {ego}, chosen as the car that is longest among traffic and lanes to take"
        elif wanted in recording.ids:
            ego, note = wanted, f"ego {wanted}, as asked"
        else:
            ego, note = NO_VEHICLE, f"no ego: vehicle {wanted} is not in this recording"
        chosen.append(replace(recording, ego_id=ego, notes=(note, *recording.notes)))
    return chosen


def no_such_ego(place: object, wanted: int, ids: Sequence[int]) -> InputError:
    some = ", ".join(map(str, sorted(set(ids))[:8])) or "none"
    return InputError(f"{place}: no vehicle {wanted} to be the ego; its ids include {some}")


def _best_placed(recording: Recording) -> int:
    road = recording.road
    lanes = range(road.lanes + 2)
    choices = np.array([road.may_enter(k - 1) + road.may_enter(k + 1) for k in lanes])
    worth = np.where([road.may_enter(k) for k in lanes], 2 + choices, 1)
    sizes = np.diff(recording.frame_bounds())
    company = np.repeat(np.minimum(sizes, 8), sizes)
    some = slice(None, None, len(company) // 200_000 + 1)
    rows = pl.DataFrame(
        {
            "id": recording.ids[some],
            "car": recording.kind[some] <= Kind.CAR,
            "vehicle": recording.kind[some] != Kind.OBSTACLE,
            "worth": worth[np.searchsorted(-road.edges, -recording.d[some])] * company[some],
        }
    )
    totals = rows.group_by("id").agg(pl.col("car", "vehicle").first(), pl.col("worth").sum())
    return int(totals.sort("car", "vehicle", "worth", -pl.col("id"))["id"][-1])
