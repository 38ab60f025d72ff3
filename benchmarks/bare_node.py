"""One node that answers each frame with an empty decision: the cost of DDS and rclpy alone."""

import signal
from typing import Any

from drivestyle_ros.msg import Decision, Tracks
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.task import Future

from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.executables import ros_context
from drivestyle_ros.nodes.messages import RELIABLE, SENSOR


def answer_frames() -> None:
    node = Node("bare")
    publisher = node.create_publisher(Decision, topics.DECISION, RELIABLE)

    def answer(tracks: Any) -> None:
        publisher.publish(Decision(header=tracks.header))

    node.create_subscription(Tracks, topics.TRACKS, answer, SENSOR)
    executor = EventsExecutor()
    executor.add_node(node)
    stopped: Future[bool] = Future(executor=executor)
    signal.signal(signal.SIGTERM, lambda *_: stopped.set_result(True))
    while not stopped.done():  # with no timeout, the events executor runs no callback
        executor.spin_until_future_complete(stopped, timeout_sec=0.5)
    executor.shutdown()


if __name__ == "__main__":
    with ros_context():
        answer_frames()
