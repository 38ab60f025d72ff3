"""Tracks in to decision out over DDS, beside the same graph with stages that do nothing."""

import sys
from typing import Any

import numpy as np

from benchmarks.frames import RATE, SIZES, simulated_frames
from benchmarks.live import STACK, LiveStack
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import message_class, to_message
from drivestyle_ros.nodes.warm_up import warm_up_pipeline
from drivestyle_ros.planning.result import Decision

SECONDS = 40
IDLE_STACK = [sys.executable, "-m", "benchmarks.idle_stack"]


def run() -> list[dict[str, Any]]:
    warm_up_pipeline()
    rows = []
    for vehicles in SIZES:
        frames = [to_message(tracks) for tracks in simulated_frames(vehicles, SECONDS)]
        layouts = {"one process": [list(STAGES)]}
        if vehicles == 64:
            layouts["a process each"] = [[role] for role in STAGES]
        for layout, groups in layouts.items():
            ours, idle = (_measure(command, groups, frames) for command in (STACK, IDLE_STACK))
            rows.append(
                {
                    "path": f"p99, {layout}",
                    "size": f"{vehicles} vehicles",
                    "ours_us": ours.pop("p99_us"),
                    "reference_us": idle["p99_us"],
                    "reference_p50_us": idle["p50_us"],
                    **ours,
                }
            )
    return rows


def _measure(command: list[str], groups: list[list[str]], frames: list[Any]) -> dict[str, float]:
    with LiveStack([[*command, "--roles", *roles] for roles in groups]) as stack:
        answered = stack.arrivals(message_class(codec.type_name(Decision)), topics.DECISION)
        publisher = stack.publisher(type(frames[0]), topics.TRACKS)
        idle_cpu = stack.cpu_percent(lambda: stack.spin(3))
        sent: list[float] = []
        cpu = stack.cpu_percent(lambda: sent.extend(stack.send(publisher, frames, RATE)))
        stack.spin(1)
        # The first answer to a stamp counts, unless the planner gave it without its inputs.
        first = {
            codec.stamp_of(message): at
            for at, message in reversed(answered)
            if message.reason not in ("stale_input", "input_silent")
        }
        delays = [
            (first[stamp] - at) * 1e6
            for at, stamp in zip(sent, map(codec.stamp_of, frames), strict=True)
            if stamp in first
        ]
        return {
            "p99_us": float(np.percentile(delays, 99)),
            "p50_us": float(np.median(delays)),
            "dropped": len(frames) - len(delays),
            "cpu_%": cpu,
            "idle_cpu_%": idle_cpu,
            "memory_mb": stack.memory_mb(),
            "ready_s": stack.ready_after,
        }
