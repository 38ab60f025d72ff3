"""The package's executables: each node alone, `stack` for several, `demo` and `rqt`."""

from __future__ import annotations

import gc
import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.experimental import EventsExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros.configuration import NODE_PARAMETERS, STAGES
from drivestyle_ros.nodes.relay import Relay

if TYPE_CHECKING:
    from drivestyle_ros.nodes.base import StackNode

DEFAULT_ROLES = tuple(STAGES)
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_BAD_INPUT = (InputError, OSError, InvalidTopicNameException, rclpy_implementation.RCLError)


def main(executable: str) -> int:
    """Status 2 is for what a restart would not mend, and ends a launch."""
    # Before NumPy is imported: no node has work for BLAS's threads, which spin as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    running = False
    try:
        if executable in ("demo", "rqt"):
            return int(import_module(f"drivestyle_ros.nodes.{executable}").main())
        with ros_context():
            roles = _stack_roles() if executable == "stack" else [executable]
            nodes = _build(roles)
            _warn_of_unknown_parameters(nodes)
            running = True
            spin(nodes)
    except _BAD_INPUT as error:
        print(f"drivestyle {executable}: {error}", file=sys.stderr)
        return 1 if running and not isinstance(error, InputError) else 2
    except KeyboardInterrupt:
        pass
    return 0


@contextmanager
def ros_context(arguments: list[str] | None = None) -> Iterator[None]:
    """rclpy's own handlers would end the context under a callback that is still publishing."""
    _on_stop_signals(signal.default_int_handler)
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.shutdown()


def spin(nodes: Sequence[StackNode]) -> bool:
    """Runs until a node has finished (true) or a signal comes (false), then closes every node."""
    executor = EventsExecutor()
    done: rclpy.task.Future[bool] = rclpy.task.Future(executor=executor)

    def stop(*_: object) -> None:
        """It does not raise, because `ros2 launch` repeats the terminal's Ctrl-C."""
        if not done.done():
            done.set_result(False)

    _on_stop_signals(stop)
    relay, outputs = Relay(), {topic for node in nodes for topic in node.outputs}
    gc.freeze()  # a full collection over Numba's objects would stall a frame, and the exit
    with ExitStack() as closing:
        for node in nodes:
            closing.callback(node.destroy_node)
            closing.callback(node.close)
            node.done = done
            node.share(relay, outputs)
            executor.add_node(node)
            node.start()
        closing.callback(executor.shutdown)
        # With no timeout, rclpy 7.1's events executor spins without running a callback.
        while not done.done():
            executor.spin_until_future_complete(done, timeout_sec=0.5)
    return bool(done.result())


def _warn_of_unknown_parameters(nodes: Sequence[StackNode]) -> None:
    """It is no error, because a wildcard may be meant for another package's node."""
    for node in nodes:
        for name in node.unused_parameters():
            if not any(other.has_parameter(name) for other in nodes):
                node.get_logger().warning(f"unknown parameter {name}")


def _on_stop_signals(handler: Callable[..., None]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)


def _node_class(role: str) -> Callable[[], StackNode]:
    module = import_module(f"drivestyle_ros.nodes.{role}")
    node_class: Callable[[], StackNode] = getattr(module, f"{role.capitalize()}Node")
    return node_class


def _build(roles: Sequence[str]) -> list[StackNode]:
    usual = gc.get_threshold()
    gc.set_threshold(100_000)  # nearly all that the imports make lasts, so collecting is in vain
    nodes = [_node_class(role)() for role in roles]
    gc.set_threshold(*usual)
    return nodes


def _stack_roles() -> list[str]:
    parser = ArgumentParser(prog="stack", description="Run several nodes in one process.")
    parser.add_argument(
        "--roles",
        nargs="+",
        choices=list(NODE_PARAMETERS),
        default=DEFAULT_ROLES,
        help=f"default: {' '.join(DEFAULT_ROLES)}",
    )
    return list(dict.fromkeys(parser.parse_args(remove_ros_args(sys.argv)[1:]).roles))
