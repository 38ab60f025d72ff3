"""Memory over a million frames in which ids come and go."""

from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import psutil

from benchmarks.frames import RATE, simulated_frames
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import SECOND

CHECKPOINTS = (10_000, 100_000, 1_000_000)


def run() -> list[dict[str, Any]]:
    frames = simulated_frames(16, seconds=40)
    pipeline, rows = Pipeline(), []
    for number, tracks in enumerate(islice(cycle(frames), CHECKPOINTS[-1]), start=1):
        fresh = (number - 1) // len(frames) * 1000
        stamp = number * SECOND // RATE
        pipeline.step(
            replace(tracks, stamp=stamp, ids=tracks.ids + fresh, ego_id=tracks.ego_id + fresh)
        )
        if number in CHECKPOINTS:
            rows.append({"frames": number, "memory_mb": psutil.Process().memory_info().rss / 1e6})
    return rows
