"""One step of the whole pipeline."""

from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.frames import SIZES, simulated_frames
from drivestyle_ros.nodes.warm_up import warm_up_pipeline
from drivestyle_ros.pipeline import Pipeline


def run() -> list[dict[str, Any]]:
    warm_up_pipeline()
    return [_row(vehicles) for vehicles in SIZES]


def _row(vehicles: int) -> dict[str, Any]:
    pipeline, times = Pipeline(), []
    for tracks in simulated_frames(vehicles, seconds=60):
        start = perf_counter()
        pipeline.step(tracks)
        times.append((perf_counter() - start) * 1e6)
    return {
        "path": "Pipeline.step, mean",
        "size": f"{vehicles} vehicles",
        "ours_us": float(np.mean(times)),
        "p50_us": float(np.median(times)),
        "p99_us": float(np.percentile(times, 99)),
    }
