"""Which vehicle the planner advises."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind


def with_egos(recordings: Sequence[Recording], wanted: int, place: object) -> Iterator[Recording]:
    """The wanted ego, else the input's own, else the car with the most to decide."""
    if wanted != NO_VEHICLE and not any(wanted in recording.ids for recording in recordings):
        names = recordings[0].names
        raise no_such_ego(
            place, wanted, (names.get(k, k) for k in recordings[0].ids[:500].tolist())
        )
    for recording in recordings:
        if wanted != NO_VEHICLE:
            ego, why = wanted, "as asked"
        elif recording.ego_id != NO_VEHICLE:
            ego, why = recording.ego_id, recording.why_ego
        else:
            ego = _best_placed(recording)
            why = "chosen as the car that is longest among traffic and lanes to take"
        name = recording.names.get(ego, ego)
        note = f"ego {name}, {why}"
        if recording.roads and ego != recording.ego_id:
            ego, note = NO_VEHICLE, f"no ego: vehicle {name} drives on another road"
        elif ego not in recording.ids:
            ego, note = NO_VEHICLE, f"no ego: vehicle {name} is not in this recording"
        yield _on_its_lap(replace(recording, ego_id=ego, notes=(note, *recording.notes)))


def no_such_ego(place: object, wanted: int, ids: Iterable[int | str]) -> InputError:
    some = ", ".join(map(str, list(dict.fromkeys(ids))[:8])) or "none"
    name = wanted if wanted < 2**32 else "of that name"
    return InputError(f"{place}: no vehicle {name} to be the ego; its ids include {some}")


def _on_its_lap(recording: Recording) -> Recording:
    """On a circuit the ego's s grows from lap to lap, and all others are within half a lap."""
    line, own = recording.reference_line, recording.ids == recording.ego_id
    if not line or not line.is_circuit or not (own := own & np.isfinite(recording.s)).any():
        return recording
    laps = np.unwrap(recording.s[own], period=line.length)
    latest = np.searchsorted(recording.stamps[own], recording.stamps, "right") - 1
    return replace(recording, s=line.same_lap(recording.s, laps[np.maximum(latest, 0)]))


def _best_placed(recording: Recording) -> int:
    road = recording.road
    lanes = range(road.lanes + 2)
    choices = np.array([road.may_enter(k - 1) + road.may_enter(k + 1) for k in lanes])
    worth = np.where([road.may_enter(k) for k in lanes], 2 + choices, 1)
    sizes = np.diff(recording.frame_bounds())
    company = np.repeat(np.minimum(sizes, 8), sizes)
    some = slice(None, None, len(company) // 200_000 + 1)
    order = recording.ids[some].argsort(kind="stable")
    ids, kind, s, d = (getattr(recording, name)[some][order] for name in ("ids", "kind", "s", "d"))
    ids, first, counts = np.unique(ids, return_index=True, return_counts=True)
    backs = np.append(False, s[1:] < s[:-1])
    backs[first] = False
    onward = np.add.reduceat(backs, first, dtype=np.int64) < 0.75 * np.maximum(counts - 1, 1)
    total = np.add.reduceat(worth[np.searchsorted(-road.edges, -d)] * company[some][order], first)
    kind = kind[first]
    return int(ids[np.lexsort((-ids, total, kind <= Kind.CAR, onward, kind != Kind.OBSTACLE))[-1]])
