"""Each section of docs/start.md, as it is printed, leads to a lane change over real DDS."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Point, TwistStamped
from nav_msgs.msg import Odometry
from ros.graph import PATIENT
from visualization_msgs.msg import Marker, MarkerArray

from drivestyle_ros.io.parameters import AdapterParameters
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import FACTORY, SENSOR, message_class
from drivestyle_ros.nodes.paths import fill_pose
from drivestyle_ros.planning.trajectory import Trajectory
from drivestyle_ros.traffic.frames import SECOND

NOT_BUILT = "the test-only interfaces are not built: run `make test`"
autoware = pytest.importorskip("autoware_perception_msgs.msg", reason=NOT_BUILT)
derived = pytest.importorskip("derived_object_msgs.msg", reason=NOT_BUILT)

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/start.md").read_text()
SPEED, AHEAD = 25.0, 60.0  # m/s of both cars, and m between them
LINES = (5.25, 1.75, -1.75)  # m to the left of the ego, which is in the right of two lanes


def launch(graph, heading):
    """Starts what the section's `ros2 launch` would: the wheels lack that. Returns its blocks."""
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL))
    given = dict(re.findall(r"(\w+):=(\S+)", blocks["bash"]))
    roles, files = [*STAGES, *["adapter"] * (given.pop("adapter", "") == "true")], []
    if name := given.pop("params_file", ""):
        (graph.folder / name).write_text(blocks["yaml"])
        files = ["--ros-args", "--params-file", name, "--"]
    assert not given
    graph.stack = graph.start("stack", "--roles", *roles, *files, parameters=PATIENT)
    return blocks


def adapter_parameters(blocks):
    (section,) = yaml.safe_load(blocks["yaml"]).values()
    return AdapterParameters(**section["ros__parameters"])


def drive_until_it_overtakes(graph, frame_id, messages_at):
    """`messages_at` gives a frame's messages by topic. Returns the last trajectory."""
    ways = graph.collect(Trajectory, topics.TRAJECTORY)
    for topic, message in messages_at(0.0).items():
        graph.publisher(type(message), topic, SENSOR)
    for number in range(1, 60):
        stamp = number * SECOND // 10
        for topic, message in messages_at(number / 10).items():
            for part in getattr(message, "markers", [message]):
                part.header = codec.header(stamp, FACTORY, frame_id)
            graph.publisher(type(message), topic).publish(message)
            graph.spin(0.02)
        if ways and ways[-1].signal and graph.decisions[-1].action == "change_left":
            assert "unknown parameter" not in graph.output(graph.stack)
            assert ways[-1].frame_id == frame_id
            return ways[-1]
        graph.wait(lambda: ways and ways[-1].stamp == stamp)  # noqa: B023
    pytest.fail(f"no lane change: {graph.decisions[-1]}")


def test_autoware_with_a_lanelet2_map(graph, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "test/io")
    from io_maps import Sketch, centre, lines

    road = Sketch().section(0, 900, lines(2))
    road.save(graph.folder / "lanelet2_map.osm")
    given = adapter_parameters(launch(graph, "Autoware with a Lanelet2 map"))

    def place(body, s):
        x, y, yaw = map(float, road.place(s, centre(2)))
        fill_pose(body.pose, x, y, yaw)

    ego, car = Odometry(), autoware.TrackedObject()
    car.classification = [autoware.ObjectClassification(label=1)]
    car.shape.dimensions.x, car.shape.dimensions.y = 4.5, 1.8
    ego.twist.twist.linear.x = car.kinematics.twist_with_covariance.twist.linear.x = SPEED

    def messages_at(time):
        place(ego.pose, 200 + SPEED * time)
        place(car.kinematics.pose_with_covariance, 200 + AHEAD + SPEED * time)
        return {
            given.odometry_topic: ego,
            given.objects_topic: autoware.TrackedObjects(objects=[car]),
        }

    way = drive_until_it_overtakes(graph, "map", messages_at)
    left_x, left_y, _ = road.place(np.arange(0, 900, 0.1), centre(1))
    assert np.hypot(left_x - way.x[-1], left_y - way.y[-1]).min() < 0.15


def test_no_map_and_no_autoware(graph, monkeypatch):
    folders = os.environ["PYTHONPATH"].split(":")
    monkeypatch.setenv("PYTHONPATH", ":".join(f for f in folders if "autoware" not in f))
    given = adapter_parameters(launch(graph, "No map"))
    twist, lines, car = TwistStamped(), MarkerArray(), derived.Object(id=7, classification=6)
    twist.twist.linear.x = SPEED
    car.pose.position.x, car.shape.type, car.shape.dimensions = AHEAD, 1, [4.5, 1.8, 1.5]
    for number, (y, kind) in enumerate(zip(LINES, ("solid", "dashed", "solid"), strict=True)):
        points = [Point(x=float(x), y=y) for x in range(0, 80, 5)]
        lines.markers.append(Marker(id=number, ns=kind, type=Marker.LINE_STRIP, points=points))
    objects = message_class(given.object_type)(objects=[car])
    frame = {
        given.odometry_topic: twist,
        given.lane_lines_topic: lines,
        given.objects_topic: objects,
    }
    way = drive_until_it_overtakes(graph, "base_link", lambda _: frame)
    assert (way.x[0], way.y[0], way.y[-1]) == pytest.approx((1.4, 0, 3.5), abs=0.2)
    assert "autoware-planning-msgs" in graph.output(graph.stack)


def test_your_own_tracker(graph):
    script = launch(graph, "Your own tracker")["py"]
    graph.run([sys.executable, "-c", script, "--ros-args", "-r", f"__ns:={graph.namespace}"])
    graph.wait(lambda: graph.decisions and graph.decisions[-1].action == "change_left")
    assert graph.decisions[-1].vehicle_id == 2
