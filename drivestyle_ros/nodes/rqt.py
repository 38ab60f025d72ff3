"""Opens rqt with the stack's perspective, once the topics that it plots have been discovered.

rqt_plot drops the topics that it does not know when it starts, and started alone it knows none yet.
"""

import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import rclpy

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.resources import CONFIG

PERSPECTIVE = "drivestyle.perspective"
PLOTTED = (topics.DECISION, topics.NEIGHBOURS)


def main() -> int:
    if not find_spec("rqt_gui"):
        raise InputError("rqt is not installed: install ros-$ROS_DISTRO-rqt-common-plugins")
    from rqt_gui.main import Main

    # The node of rqt joins this context, which keeps what it has discovered while a node lives.
    rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    node = rclpy.create_node("drivestyle_rqt")
    names = {topic: node.resolve_topic_name(topic) for topic in PLOTTED}
    while silent := [name for name in names.values() if not node.count_publishers(name)]:
        node.get_logger().info(f"waiting for {', '.join(silent)}", throttle_duration_sec=10.0)
        time.sleep(0.1)
    text = (CONFIG / PERSPECTIVE).read_text(encoding="utf-8")
    for topic, name in names.items():
        text = text.replace(f"/{topic}/", f"{name}/")
    with tempfile.TemporaryDirectory() as scratch:
        perspective = Path(scratch) / PERSPECTIVE
        perspective.write_text(text, encoding="utf-8")
        return int(Main().main([sys.argv[0], "--perspective-file", str(perspective)]) or 0)
