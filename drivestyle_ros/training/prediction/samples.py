"""Real drivers as the stage saw them at some moments, with what they did next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints, Records
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.prediction.forecast import MOTION, STEP, STEPS, STEPS_PER_SECOND
from drivestyle_ros.prediction.lane_changes import SIDES
from drivestyle_ros.prediction.model import HORIZONS, PredictionModel
from drivestyle_ros.prediction.predictor import Predictor, Scene
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND
from drivestyle_ros.traffic.smoothing import Smoother
from drivestyle_ros.traffic.stretches import unbroken_rows

INTERVAL = SECOND // 2  # between moments
SETTLED = 1.0  # s of track before a vehicle is judged
PAST = np.array([0.5, 1.0, 2.0, 3.0])  # s
UNSEEN = 4.0  # s; a lane change this near a track's end may have been missed
_COLUMNS = ("ids", "age", "valid", "s", "d", "speed", "acceleration", "lane")


@dataclass(frozen=True)
class Samples:
    """A row for each vehicle at each moment. `vehicles["leader"]` holds rows of this table."""

    vehicles: Records
    drivers: Records
    recording: Ints
    track: Ints  # unique over all recordings
    lane: Ints
    judged: Flags  # a settled driver whose next 5 s are known
    led: Flags  # judged, and so is a leader that it keeps for that time
    travelled: Floats  # [row, horizon]: the measured s, less the smoothed s now
    sd: Floats  # [row, horizon], as published
    future: Records  # [row, step] of smoothed MOTION
    past_speeds: Floats  # [row, PAST], less the speed now
    change_cues: Floats  # [row, side, cue]
    time_to_line: Floats  # [row, side]: inf if it stays, NaN if the track ends too soon to say
    primitive: Ints  # of the front tendency

    def leaders(self) -> Records:
        """`future` as `forecast.roll_out` takes it."""
        return np.ascontiguousarray(self.future.T)


def collect(recordings: Iterable[Recording], model: PredictionModel) -> Samples:
    return joined([_watch(recording, model) for recording in recordings])


def joined(parts: Sequence[Samples]) -> Samples:
    names = [field.name for field in fields(Samples)]
    whole = Samples(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))
    start = recordings = tracks = 0
    for part in parts:
        rows = slice(start, start + len(part.track))
        leader = whole.vehicles["leader"][rows]
        leader[leader != NO_VEHICLE] += start
        whole.recording[rows] += recordings
        whole.track[rows] += tracks
        start, recordings = rows.stop, recordings + int(part.recording.max()) + 1
        tracks += int(part.track.max()) + 1
    return whole


def _watch(recording: Recording, model: PredictionModel) -> Samples:
    smoother, scorer, predictor = Smoother(), TendencyScorer(), Predictor(model=model)
    seen: dict[str, list[Any]] = {name: [] for name in _COLUMNS}
    scenes: list[Scene] = []
    chosen: list[int] = []
    primitives, leaders, spreads = [], [], []
    due = row = 0
    for tracks in recording.frames():
        traffic = smoother.step(tracks)
        predictions = predictor.step(traffic, None, None)
        scene, count = predictor.scene, len(traffic.ids)
        primitive = scorer.step(traffic).front_primitive
        for name, column in seen.items():
            column.append(getattr(traffic, name))
        leader = scene.vehicles["leader"]
        leaders.append(np.where(leader == NO_VEHICLE, NO_VEHICLE, traffic.ids[leader]))
        if not scenes or tracks.stamp >= due:
            leader[leader != NO_VEHICLE] += len(chosen)
            scenes.append(scene)
            primitives.append(primitive)
            spreads.append([getattr(predictions, f"s_in_{k + 1}s_sd") for k in range(HORIZONS)])
            chosen.extend(range(row, row + count))
            due = tracks.stamp + INTERVAL
        row += count
    columns = {name: np.concatenate(column) for name, column in seen.items()}
    columns |= {"measured": recording.s, "leader": np.concatenate(leaders)}
    columns["time"] = (recording.stamps - recording.stamps[0]) / SECOND

    vehicles, count = np.concatenate([scene.vehicles for scene in scenes]), len(chosen)
    samples = Samples(
        vehicles=vehicles,
        drivers=np.concatenate([scene.drivers for scene in scenes]),
        recording=np.zeros(count, np.int64),
        track=np.zeros(count, np.int64),
        lane=columns["lane"][chosen],
        judged=vehicles["driven"] & columns["valid"][chosen],
        led=vehicles["leader"] != NO_VEHICLE,
        travelled=np.zeros((count, HORIZONS)),
        sd=np.concatenate(spreads, axis=1).T,
        future=np.zeros((count, STEPS + 1), MOTION),
        past_speeds=np.zeros((count, len(PAST))),
        change_cues=np.concatenate([scene.change_cues.swapaxes(0, 1) for scene in scenes]),
        time_to_line=np.zeros((count, len(SIDES))),
        primitive=np.concatenate(primitives),
    )
    place = np.full(row, -1)
    place[chosen] = np.arange(count)
    for number, rows in enumerate(unbroken_rows(columns["ids"], columns["age"])):
        track = {name: column[rows] for name, column in columns.items()}
        at = np.flatnonzero(place[rows] >= 0)
        samples.track[place[rows[at]]] = number
        _fill(samples, place[rows[at]], track, at, recording.road.edges)
    samples.led[:] &= samples.judged & samples.judged[vehicles["leader"]]
    return samples


def _fill(samples: Samples, rows: Ints, track: dict[str, Floats], at: Ints, edges: Floats) -> None:
    """The `rows` of one track, which are its frames `at`."""
    time = track["time"]
    now, s = time[at, None], track["s"][at, None]
    ahead = now + STEP * np.arange(STEPS + 1)
    measured = np.interp(ahead[:, STEPS_PER_SECOND::STEPS_PER_SECOND], time, track["measured"])
    samples.travelled[rows] = measured - s
    samples.future["travelled"][rows] = np.interp(ahead, time, track["s"]) - s
    for name in ("speed", "acceleration"):
        samples.future[name][rows] = np.interp(ahead, time, track[name])
    past = np.interp(np.maximum(now - PAST, time[track["valid"].argmax()]), time, track["speed"])
    samples.past_speeds[rows] = past - track["speed"][at, None]
    known = (ahead[:, -1] <= time[-1] + 1e-6) & np.isfinite(measured).all(axis=1)
    samples.judged[rows] &= known & (track["age"][at] >= SETTLED)
    switches = np.cumsum(np.diff(track["leader"], prepend=0) != 0)
    samples.led[rows] &= np.interp(ahead[:, -1], time, switches) == switches[at]
    for side, sign in enumerate(SIDES):
        samples.time_to_line[rows, side] = _time_to_line(track, edges, side, sign)[at]


def _time_to_line(track: dict[str, Floats], edges: Floats, side: int, sign: int) -> Floats:
    """Until the centre's last crossing before a change of lane; negative just after it."""
    time, lane = track["time"], track["lane"]
    found = np.where(time > time[-1] - UNSEEN, np.nan, np.inf)
    begins = np.flatnonzero(np.diff(lane, prepend=-1))
    for begin, end in pairwise(begins):
        if lane[begin] and lane[end] and lane[end] == lane[begin] - sign:
            inside = sign * (edges[lane[begin] - 1 + side] - track["d"][begin:end]) > 0
            crossing = begin + np.flatnonzero(inside).max(initial=-1) + 1
            found[begin:end] = time[crossing] - time[begin:end]
    return found
