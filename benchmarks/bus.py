"""The braking node on a full CAN bus. It needs the Ford log and DBC under DRIVESTYLE_DATA."""

import os
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from benchmarks.live import STACK, LiveStack
from drivestyle_ros.io.formats.can_logs import read_can_log
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import to_message
from drivestyle_ros.traffic.frames import SECOND

RATE, SECONDS = 4000, 10


def run() -> list[dict[str, Any]]:
    if not (data := os.environ.get("DRIVESTYLE_DATA")):
        return [{"skipped": "set DRIVESTYLE_DATA"}]
    folder = Path(data) / "can"
    logged = cycle(read_can_log(folder / "ford_driver_braking.log"))
    frames = [
        to_message(replace(next(logged), stamp=number * SECOND // RATE))
        for number in range(RATE * SECONDS)
    ]
    profile = ["-p", "vehicle:=ford", "-p", f"dbc:={folder / 'ford_lincoln_base_pt.dbc'}"]
    with LiveStack([[*STACK, "--roles", *STAGES, "--ros-args", *profile]]) as stack:
        reports = stack.arrivals(DiagnosticArray, topics.DIAGNOSTICS)
        publisher = stack.publisher(type(frames[0]), topics.CAN)
        sent: list[float] = []
        cpu = stack.cpu_percent(lambda: sent.extend(stack.send(publisher, frames, RATE)))
        stack.spin(2)
    received = max(
        int(item.value)
        for _, report in reports
        for item in report.status[0].values
        if item.key == f"{topics.CAN} messages"
    )
    rate = len(sent) / (sent[-1] - sent[0])
    return [{"frames/s": rate, "sent": len(sent), "lost": len(sent) - received, "cpu_%": cpu}]
