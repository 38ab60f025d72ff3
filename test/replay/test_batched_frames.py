"""However frames fall into batches, the results are those of one frame at a time."""

from dataclasses import astuple, fields, replace

import numpy as np
import pytest

from drivestyle_ros import pipeline as module
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.traffic.frames import SECOND, TRACK_COLUMNS, Tracks


def troubled(seed):
    """The demo twice over, with all that ends a track or a batch, and a brake signal between."""
    random, frames = (
        np.random.default_rng(seed),
        list(read_dataset(DEMO_SCENE).recordings[0].frames()),
    )
    slow, narrow, swap = random.integers(0, len(frames), 3)
    for number, tracks in [*enumerate(frames), *enumerate(frames[:40])]:
        if 0 < number - slow < 40 and number % 6:
            continue
        count, fault = len(tracks.ids), random.integers(40)
        rows = np.flatnonzero((random.random(count) > 0.02) & ((tracks.ids + number // 15) % 9 > 0))
        rows = rows[:0] if fault == 0 else np.append(rows, rows[:2]) if fault == 1 else rows
        tracks = replace(tracks, **{name: getattr(tracks, name)[rows] for name in TRACK_COLUMNS})
        tracks.s[random.random(len(rows)) < 0.002] += 50
        if 0 < number - narrow < 20:
            edges, kinds = tracks.road.boundaries[1:], tracks.road.lane_types[1:]
            tracks.road = replace(tracks.road, boundaries=edges, lane_types=kinds, lane_ends=())
        if 0 < number - swap < 20:
            tracks.ego_id = int(frames[number].ids[3])
        yield from [tracks] * (1 + (fault == 2))
        yield BrakeSignal(tracks.stamp + SECOND // 20, 30.0 * (number % 50 > 30))


def one_at_a_time(messages):
    pipeline, steps, events, refused = Pipeline(), [], [], 0
    for message in messages:
        try:
            if isinstance(message, Tracks):
                steps.append(pipeline.step(message))
                events += steps[-1].events
            else:
                events += pipeline.braking.on_signal(message)
        except InputError:
            refused += 1
    return steps, events + pipeline.braking.finish(), refused


@pytest.mark.parametrize(("seed", "rows"), [(0, 100), (1, 1000), (2, 100_000), (3, 4000)])
def test_batches_change_no_result(monkeypatch, seed, rows):
    monkeypatch.setattr(module, "BATCH_ROWS", rows)
    messages, warnings = list(troubled(seed)), []
    steps, events, refused = one_at_a_time(messages)
    found = list(Pipeline().run(messages, warnings.append))
    batches = [result for result in found if not isinstance(result, BrakeEvent)]
    assert 2 < len(batches) < len(steps) / 2
    assert [result for result in found if isinstance(result, BrakeEvent)] == events != []
    assert sum(text.startswith("skipped") for text in warnings) == refused > 0

    for result in ("traffic", "styles", "tendencies", "predictions"):
        for name in (item.name for item in fields(getattr(steps[0], result))):
            ours, theirs = (
                [getattr(getattr(x, result), name) for x in xs] for xs in (batches, steps)
            )
            if isinstance(ours[0], np.ndarray):
                ours, theirs = np.concatenate(ours), np.concatenate(theirs)
                np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12, err_msg=name)
    decisions = [decision for batch in batches for decision in batch.decisions]
    for ours, step in zip(decisions, steps, strict=True):
        assert astuple(ours) == pytest.approx(astuple(step.plan.decision), nan_ok=True)
