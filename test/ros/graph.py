"""Real processes on real DDS, and a probe node that talks to them."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES, node_name
from drivestyle_ros.nodes.joined import answers_a_frame
from drivestyle_ros.nodes.messages import message_class, to_message
from drivestyle_ros.planning.result import Decision
from drivestyle_ros.traffic.frames import Tracks

EXECUTABLES = Path(get_package_prefix("drivestyle_ros")) / "lib" / "drivestyle_ros"
DEEP = QoSProfile(depth=5000)
TIMEOUT = 45  # s; only a failing test waits this long
# For tests of results, in which a busy machine must not look like a fault.
PATIENT = {
    "prediction:join_wait": 60,
    "mode:join_wait": 60,
    "planner:join_wait": 60,
    "planner:silence_timeout": 60,
}
_numbers = count()


class Graph(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.callback(context.shutdown)
        self._context = context
        self.node = self.other_node("probe")
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self.callback(self._executor.shutdown)
        self._publishers = {}
        self._logs = {}
        self._reports = self.collect_messages(DiagnosticArray, topics.DIAGNOSTICS)
        self.decisions = self.collect(Decision, topics.DECISION)

    def other_node(self, name):
        # rclpy tears this service down by hand, and a probe has no use for it.
        plain = [rclpy.Parameter("start_type_description_service", value=False)]
        node = rclpy.create_node(
            name, namespace=self.namespace, context=self._context, parameter_overrides=plain
        )
        self.callback(node.destroy_node)
        return node

    def start(self, executable, *arguments, parameters=None):
        """Keys of `parameters` are `role:name`."""
        command = [EXECUTABLES / executable, *arguments, "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}"]
        sections = {}
        for key, value in (parameters or {}).items():
            node, name = f"/**/{node_name(key)}".split(":")
            sections.setdefault(node, {"ros__parameters": {}})["ros__parameters"][name] = value
        if sections:
            file = self.folder / f"parameters-{len(self._logs)}.yaml"
            file.write_text(json.dumps(sections, default=str))
            command += ["--params-file", file]
        return self.run(command)

    def run(self, command):
        log = self.folder / f"process-{len(self._logs)}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                command,
                stdout=file,
                stderr=file,
                cwd=self.folder,
                env=os.environ | {"ROS_HOME": str(self.folder / "ros")},
                start_new_session=True,
            )
        self._logs[process] = log
        self.callback(lambda: _refuse_own_warnings(log.read_text()))
        self.callback(_end, process)
        return process

    def start_stack(self, parameters=PATIENT, roles=tuple(STAGES)):
        process = self.start("stack", "--roles", *roles, parameters=parameters)
        self.wait_until_connected(roles)
        return process

    def output(self, process):
        return self._logs[process].read_text()

    def interrupt(self, process):
        """Ctrl-C in a terminal. Returns the exit status."""
        os.killpg(process.pid, signal.SIGINT)
        return self.wait_for_exit(process)

    def wait_for_exit(self, process):
        self.wait(lambda: process.poll() is not None)
        return process.returncode

    def collect(self, kind, topic):
        """A list that grows with the topic's values while the probe waits."""
        values = []
        self.node.create_subscription(
            message_class(codec.type_name(kind)),
            topic,
            lambda message: values.append(codec.decode(kind, message)),
            DEEP,
        )
        return values

    def collect_messages(self, message_type, topic, qos=DEEP):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic, qos=DEEP):
        """Waits for a subscriber."""
        if topic not in self._publishers:
            publisher = self._publishers[topic] = self.node.create_publisher(
                message_type, topic, qos
            )
            self.wait(publisher.get_subscription_count)
            self.spin(0.3)  # the subscriber learns of the match on its own
        return self._publishers[topic]

    def publish(self, topic, value):
        message = to_message(value)
        self.publisher(type(message), topic).publish(message)

    def decide(self, tracks: Tracks):
        """Sends a frame and returns the graph's answer to it."""
        seen, resend_at = len(self.decisions), 0

        def answer():
            nonlocal resend_at
            if time.monotonic() > resend_at:  # the tracks' subscription is best effort
                self.publish(topics.TRACKS, tracks)
                resend_at = time.monotonic() + 2
            fresh = self.decisions[seen:]
            return [d for d in fresh if d.stamp == tracks.stamp and answers_a_frame(d)]

        return self.wait(answer)[0]

    def call(self, role, service, kind, **request):
        """One of the node's own services, such as `set_parameters`."""
        client = self.node.create_client(kind, f"{node_name(role)}/{service}")
        self.wait(client.service_is_ready)
        answer = client.call_async(kind.Request(**request))
        self.wait(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def status(self, role):
        """The node's next report on /diagnostics, and its values."""
        self.spin(0.05)
        self._reports.clear()
        name = f"{self.namespace}/{node_name(role)}"
        status = self.wait(lambda: [s for r in self._reports for s in r.status if s.name == name])[
            0
        ]
        return status, {item.key: item.value for item in status.values}

    def wait_until_connected(self, roles):
        self._reports.clear()
        names = {f"{self.namespace}/{node_name(role)}" for role in roles}

        def connected():
            return {
                status.name
                for report in self._reports
                for status in report.status
                if ("connected", "True") in [(item.key, item.value) for item in status.values]
            }

        self.wait(lambda: names <= connected())

    def wait(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not (result := condition()):
            assert time.monotonic() < deadline, "\n".join(map(self.output, self._logs))
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= end)


def _refuse_own_warnings(output):
    assert not re.findall(r"drivestyle_ros/\S+\.py:\d+: \w+Warning.*", output)


def _end(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
