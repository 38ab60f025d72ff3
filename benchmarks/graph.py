"""Tracks to decision over DDS, while the planner searches for a gap, beside a bare node."""

import sys
from typing import Any

import numpy as np
from nav_msgs.msg import Path

from benchmarks.frames import RATE, SIZES, dense_frames
from benchmarks.live import STACK, LiveStack
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import message_class, to_message
from drivestyle_ros.nodes.warm_up import warm_up_pipeline
from drivestyle_ros.planning.result import Decision, LaneRequest

SECONDS = 40
BARE_NODE = [sys.executable, "-m", "benchmarks.bare_node"]


def run() -> list[dict[str, Any]]:
    warm_up_pipeline()
    rows = []
    for vehicles in SIZES:
        frames = [to_message(tracks) for tracks in dense_frames(vehicles, SECONDS)]
        layouts = {"one process": [list(STAGES)]}
        if vehicles == 64:
            layouts["a process each"] = [[role] for role in STAGES]
        bare = _measure([BARE_NODE], frames)
        for layout, groups in layouts.items():
            ours = _measure([[*STACK, "--roles", *roles] for roles in groups], frames)
            rows.append(
                {
                    "path": f"p99, {layout}",
                    "size": f"{vehicles} vehicles",
                    "ours_us": ours.pop("p99_us"),
                    "reference_us": bare["p99_us"],
                    "reference_p50_us": bare["p50_us"],
                    **ours,
                }
            )
    return rows


def _measure(commands: list[list[str]], frames: list[Any]) -> dict[str, float]:
    with LiveStack(commands) as stack:
        stack.arrivals(Path, topics.PATH, raw=True)  # so that the planner makes it
        request = to_message(LaneRequest(0, "left"))
        stack.publisher(type(request), topics.LANE_REQUEST).publish(request)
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
        searching = [
            m.action == "keep" and m.gap_follower_id >= 0
            for _, m in answered
            if m.reason != "input_silent"
        ]
        return {
            "p99_us": float(np.percentile(delays, 99)),
            "p50_us": float(np.median(delays)),
            "dropped": len(frames) - len(delays),
            "searching_%": 100 * float(np.mean(searching)),
            "cpu_%": cpu,
            "idle_cpu_%": idle_cpu,
            "memory_mb": stack.memory_mb(),
            "ready_s": stack.ready_after,
        }
