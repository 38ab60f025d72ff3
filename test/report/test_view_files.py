"""The RViz configuration and the rqt perspective name topics and fields that exist."""

import re

import yaml

from drivestyle_ros.io.ros import topics
from drivestyle_ros.resources import CONFIG, MESSAGES


def test_rviz_shows_the_markers_and_the_path():
    manager = yaml.safe_load((CONFIG / "drivestyle.rviz").read_text())["Visualization Manager"]
    shown = [display["Topic"]["Value"] for display in manager["Displays"]]
    assert shown == [topics.MARKERS, topics.PATH]


def test_every_plotted_field_is_a_number_of_its_message():
    plotted = re.findall(
        r"'/(drivestyle/\w+)/([\w/]+)'", (CONFIG / "drivestyle.perspective").read_text()
    )
    assert plotted
    for topic, path in plotted:
        kind = {topics.DECISION: "Decision", topics.NEIGHBOURS: "Neighbours"}[topic]
        for name in path.split("/"):
            (kind,) = re.findall(rf"^(\w+) {name}\b", (MESSAGES / f"{kind}.msg").read_text(), re.M)
        assert kind in ("float64", "bool")
