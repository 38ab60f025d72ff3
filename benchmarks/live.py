"""Stack processes on localhost, and a probe that times them."""

import os
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any

import psutil
import rclpy
from ament_index_python import get_package_prefix
from rclpy.experimental import EventsExecutor
from rclpy.qos import QoSProfile
from rclpy.task import Future

from drivestyle_ros.io.ros import topics

STACK = [str(Path(get_package_prefix("drivestyle_ros")) / "lib/drivestyle_ros/stack")]
NAMESPACE = f"/drivestyle_bench_{os.getpid()}"
QUEUE = QoSProfile(depth=500)  # as ros2_socketcan's


class LiveStack(ExitStack):
    def __init__(self, commands: Sequence[Sequence[str]]) -> None:
        super().__init__()
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        rclpy.init(args=[])
        self.callback(rclpy.shutdown)
        self._node = rclpy.create_node("probe", namespace=NAMESPACE)
        self.callback(self._node.destroy_node)
        self._executor = EventsExecutor()
        self.callback(self._executor.shutdown)
        self._executor.add_node(self._node)
        started = perf_counter()
        self._processes = []
        for command in commands:
            quiet = ["--ros-args", "--log-level", "error", "-r", f"__ns:={NAMESPACE}"]
            process = self.enter_context(subprocess.Popen([*command, *quiet]))
            self.callback(process.terminate)
            self._processes.append(psutil.Process(process.pid))
        # Each process subscribes to its input once it has warmed up.
        inputs = [f"{NAMESPACE}/{topic}" for topic in (topics.TRACKS, topics.TRAFFIC)]
        while not self._is_ready(inputs, len(commands)):
            if perf_counter() - started > 120:
                raise TimeoutError("the stack did not start")
            self.spin(0.02)
        self.ready_after = perf_counter() - started

    def _is_ready(self, inputs: list[str], processes: int) -> bool:
        """The nodes of one process drop their subscriptions to each other as they begin to spin."""
        readers = sum(map(self._node.count_subscribers, inputs))
        return (
            readers == processes
            and self._node.count_publishers(f"{NAMESPACE}/{topics.DECISION}") > 0
        )

    def publisher(self, message_type: type, topic: str) -> Any:
        publisher = self._node.create_publisher(message_type, topic, QUEUE)
        self.spin(2)
        return publisher

    def arrivals(
        self, message_type: type, topic: str, raw: bool = False
    ) -> list[tuple[float, Any]]:
        arrived: list[tuple[float, Any]] = []
        self._node.create_subscription(
            message_type,
            topic,
            lambda message: arrived.append((perf_counter(), message)),
            QUEUE,
            raw=raw,
        )
        return arrived

    def send(self, publisher: Any, messages: Sequence[Any], rate: float) -> list[float]:
        """Returns when each was sent."""
        start, sent = perf_counter(), []
        for number, message in enumerate(messages, start=1):
            sent.append(perf_counter())
            publisher.publish(message)
            self.spin(start + number / rate - perf_counter())
        return sent

    def spin(self, seconds: float) -> None:
        if seconds > 0:
            self._executor.spin_until_future_complete(Future(), seconds)

    def cpu_percent(self, during: Callable[[], None]) -> float:
        """Of one core."""
        for process in self._processes:
            process.cpu_percent()
        during()
        return float(sum(process.cpu_percent() for process in self._processes))

    def memory_mb(self) -> float:
        return float(sum(process.memory_info().rss for process in self._processes)) / 1e6
