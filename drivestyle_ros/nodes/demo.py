"""Plays one recording through the node graph, on localhost, and says what came of it."""

import os
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drivestyle_ros.core.outputs import first_unused
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.formats.can_logs import is_can_log
from drivestyle_ros.io.options import add_input_options, input_options
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.executables import ros_context, spin
from drivestyle_ros.nodes.player import PlayerNode
from drivestyle_ros.nodes.recorder import RecorderNode
from drivestyle_ros.report.digest import describe
from drivestyle_ros.report.folder import read_summary
from drivestyle_ros.resources import DEMO_SCENE

# Each frame waits for the last one's decision, so a busy machine must not look like a fault.
PATIENT = ("-p", "join_wait:=30", "-p", "silence_timeout:=30")


def main() -> int:
    parser = ArgumentParser(prog="demo", description=__doc__)
    parser.add_argument("input", type=Path, nargs="?", default=DEMO_SCENE, metavar="INPUT")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/demo-N")
    add_input_options(parser)
    arguments = parser.parse_args()
    if is_can_log(arguments.input):
        raise InputError(
            f"{arguments.input}: the demo plays tracks; for a CAN log, use"
            " `drivestyle replay LOG --vehicle PROFILE --dbc FILE --out DIR`"
        )
    out = arguments.out or first_unused("results/demo")

    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    # A namespace of its own keeps the demo's tracks out of a stack that is running already.
    private = ["--ros-args", "--log-level", "warn", "-r", f"__ns:=/drivestyle_demo_{os.getpid()}"]
    with ros_context(private), _stack([*private, *PATIENT]) as stack:
        player = PlayerNode(
            input=str(arguments.input),
            rate=0.0,
            publish_clock=False,
            wait_for=",".join([*STAGES, "recorder"]),
            **vars(input_options(arguments)),
        )
        inputs = [{"path": str(arguments.input), "account": player.opened.account}]
        about = {"notes": player.source.notes, "inputs": inputs, "names": player.source.names}
        recorder = RecorderNode(player.source.name, about, out=str(out))

        def watch_stack() -> None:
            if stack.poll() is not None:
                player.finish(InputError(f"the stack ended with status {stack.returncode}"))

        player.every(0.5, watch_stack)
        scene = "a simulated scene" if arguments.input == DEMO_SCENE else arguments.input
        print(f"Playing {scene} through the ROS 2 nodes: {', '.join(STAGES)}", flush=True)
        completed = spin([player, recorder])
    print(describe(read_summary(out)["recordings"][0]))
    print(f"Report: {out / 'report.html'}")
    return 0 if completed else 130


@contextmanager
def _stack(ros_arguments: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, str(Path(sys.argv[0]).with_name("stack")), "--roles", *STAGES]
    ends_with_us = ["setpriv", "--pdeathsig", "TERM"]  # even if we are killed
    with subprocess.Popen([*ends_with_us, *command, *ros_arguments]) as process:
        try:
            yield process
        finally:
            process.terminate()
