"""Autoware's, CARLA's and ros2_socketcan's messages over DDS, from test-only definitions."""

import math
import os
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Point, PoseStamped, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from ros.graph import PATIENT
from ros.scenes import ALONGSIDE, EGO, FOLLOWER, LEADER, ROAD, frame
from visualization_msgs.msg import Marker, MarkerArray

from drivestyle_ros.braking.result import BrakeEvent, BrakingStyle
from drivestyle_ros.io.formats.can_logs import read_can_log
from drivestyle_ros.io.parameters import OBJECT_ARRAY, TRACKED_OBJECTS, TWISTS
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import FACTORY, LATCHED, SENSOR
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.planning.result import LaneRequest

NOT_BUILT = "the test-only interfaces are not built: run `make test`"
autoware = pytest.importorskip("autoware_perception_msgs.msg", reason=NOT_BUILT)
carla = pytest.importorskip("derived_object_msgs.msg", reason=NOT_BUILT)
planning = pytest.importorskip("autoware_planning_msgs.msg", reason=NOT_BUILT)
vehicle_msgs = pytest.importorskip("autoware_vehicle_msgs.msg", reason=NOT_BUILT)
can_msgs = pytest.importorskip("can_msgs.msg", reason=NOT_BUILT)

RADIUS, CENTRE, TURN = 300.0, (4000.0, -700.0), 2.0


def place(pose, s, d):
    """On a left-hand bend. Returns the heading."""
    heading = TURN + s / RADIUS
    pose.position.x = CENTRE[0] + (RADIUS - d) * math.sin(heading)
    pose.position.y = CENTRE[1] - (RADIUS - d) * math.cos(heading)
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
    return heading


def bend():
    path = Path(header=codec.header(1, FACTORY, "map"))
    for s in range(-150, 600, 5):
        path.poses.append(PoseStamped())
        place(path.poses[-1].pose, s, 0)
    return path


def vehicles(tracks):
    ground_speed = tracks.speed * (1 - tracks.d / RADIUS)
    return zip(*(a.tolist() for a in (tracks.ids, tracks.s, tracks.d, ground_speed)), strict=True)


def odometry(tracks):
    _, s, d, message_speed = next(vehicles(tracks))
    message = Odometry(header=codec.header(tracks.stamp, FACTORY, "map"))
    place(message.pose.pose, s, d)
    message.twist.twist.linear.x = message_speed
    return message


def tracked_objects(tracks, frame_id="map"):
    message = autoware.TrackedObjects(header=codec.header(tracks.stamp, FACTORY, frame_id))
    for vehicle, s, d, speed in list(vehicles(tracks))[1:]:
        item = autoware.TrackedObject(classification=[autoware.ObjectClassification(label=1)])
        item.object_id.uuid[0] = vehicle
        item.shape.dimensions.x, item.shape.dimensions.y = 4.5, 1.8
        place(item.kinematics.pose_with_covariance.pose, s, d)
        item.kinematics.twist_with_covariance.twist.linear.x = speed
        message.objects.append(item)
    return message


def object_array(tracks, frame_id="map"):
    message = carla.ObjectArray(header=codec.header(tracks.stamp, FACTORY, frame_id))
    for vehicle, s, d, speed in vehicles(tracks):
        item = carla.Object(id=vehicle, classification=6)
        item.shape.type, item.shape.dimensions = 1, [4.5, 1.8, 1.5]
        heading = place(item.pose, s, d)
        item.twist.linear.x = speed * math.cos(heading)
        item.twist.linear.y = speed * math.sin(heading)
        message.objects.append(item)
    return message


@pytest.mark.parametrize(
    ("object_type", "object_list", "line_qos"),
    [(TRACKED_OBJECTS, tracked_objects, LATCHED), (OBJECT_ARRAY, object_array, SENSOR)],
)
def test_a_bend_gives_the_straight_road_s_decisions_and_a_path_in_the_map(
    graph, object_type, object_list, line_qos
):
    settings = {
        "object_type": object_type,
        "objects_topic": "objects",
        "odometry_topic": "odometry",
        "reference_line_topic": "line",
        "lane_widths": "3.6,3.6",
        "ego_length": 4.5,
        "ego_wheelbase": 0.0,
    }
    paths = graph.collect_messages(Path, topics.PATH)
    parameters = {f"adapter:{name}": value for name, value in settings.items()}
    graph.start_stack({**PATIENT, **parameters}, roles=(*STAGES, "adapter"))
    graph.publisher(Path, "line", line_qos).publish(bend())
    egos = graph.publisher(Odometry, "odometry", SENSOR)
    objects = graph.publisher(type(object_list(frame(0))), "objects", SENSOR)

    straight, expected = Pipeline(), []
    as_slow = replace(ROAD, speed_limit=28.0)  # what the bend allows at 2.7 m/s2
    for number in range(50):
        tracks = frame(number, (EGO, LEADER, FOLLOWER, ALONGSIDE)[: 3 + (number >= 40)])
        expected.append(straight.step(replace(tracks, road=as_slow)).plan.decision)
        egos.publish(odometry(tracks))
        graph.spin(0.02)
        objects.publish(object_list(tracks))
        graph.wait(lambda: min(len(graph.decisions), len(paths)) == len(expected))
    for ours, theirs in zip(graph.decisions, expected, strict=True):
        assert (ours.action, ours.left_reason) == (theirs.action, theirs.left_reason)
    assert {decision.left_permitted for decision in graph.decisions} == {True, False}
    assert graph.decisions[-1].left_gap == pytest.approx(expected[-1].left_gap, abs=0.05)

    assert paths[-1].header.frame_id == "map"
    points = np.array([(p.pose.position.x, p.pose.position.y) for p in paths[-1].poses])
    assert np.hypot(*(points - CENTRE).T) == pytest.approx(RADIUS + 5.4, abs=0.05)

    objects.publish(object_list(frame(50), "base_link"))
    graph.wait(lambda: "'base_link'" in graph.status("adapter")[0].message)


def test_autoware_gets_the_rear_axle_s_trajectory_and_the_indicator_while_it_listens(graph):
    settings = {"objects_topic": "objects", "odometry_topic": "odometry"}
    settings |= {"reference_line_topic": "line", "lane_widths": "3.6,3.6", "ego_wheelbase": 3.0}
    parameters = {f"adapter:{name}": value for name, value in settings.items()}
    parameters["planner:desired_speed"] = 25  # the leader's, so that it wants no change
    graph.start_stack({**PATIENT, **parameters}, roles=(*STAGES, "adapter"))
    assert not graph.node.count_subscribers(topics.TRAJECTORY)
    ways = graph.collect_messages(planning.Trajectory, topics.AUTOWARE_TRAJECTORY)
    command = vehicle_msgs.TurnIndicatorsCommand
    signals = graph.collect_messages(command, topics.AUTOWARE_TURN_INDICATORS)
    graph.publisher(Path, "line", LATCHED).publish(bend())
    egos = graph.publisher(Odometry, "odometry", SENSOR)
    objects = graph.publisher(autoware.TrackedObjects, "objects", SENSOR)

    def send(number):
        egos.publish(ego := odometry(frame(number)))
        graph.spin(0.02)
        objects.publish(tracked_objects(frame(number)))
        graph.wait(lambda: min(len(ways), len(signals)) > number)
        return ego

    ego = [send(number) for number in range(5)][-1]
    assert (ways[-1].header, signals[-1].stamp) == (ego.header, ego.header.stamp)
    assert signals[-1].command == command.DISABLE
    first, axle = ways[-1].points[0], ego.pose.pose
    assert (first.pose.position.x, first.pose.position.y) == pytest.approx(
        (axle.position.x, axle.position.y), abs=0.05
    )
    assert first.pose.orientation.z == pytest.approx(axle.orientation.z, abs=0.002)
    speed, radius = ego.twist.twist.linear.x, RADIUS + 5.4
    assert first.longitudinal_velocity_mps == pytest.approx(speed, abs=0.2)
    assert first.heading_rate_rps == pytest.approx(speed / radius, rel=0.05)
    assert first.front_wheel_angle_rad == pytest.approx(3.0 / radius, rel=0.05)
    times = [codec.nanoseconds(point.time_from_start) for point in ways[-1].points]
    assert times == [step * 100_000_000 for step in range(61)]

    graph.publish(topics.LANE_REQUEST, LaneRequest(0, "left"))
    graph.wait(lambda: send(len(ways)) and signals[-1].command == command.ENABLE_LEFT)


def test_with_no_map_the_decisions_are_the_same_and_the_path_is_in_base_link(graph):
    settings = {"objects_topic": "objects", "odometry_topic": "twist", "odometry_type": TWISTS[1]}
    settings |= {"lane_lines_topic": "lines", "ego_length": 4.5, "ego_wheelbase": 0.0}
    paths = graph.collect_messages(Path, topics.PATH)
    parameters = {f"adapter:{name}": value for name, value in settings.items()}
    graph.start_stack({**PATIENT, **parameters}, roles=(*STAGES, "adapter"))
    twists = graph.publisher(TwistWithCovarianceStamped, "twist", SENSOR)
    camera = graph.publisher(MarkerArray, "lines", SENSOR)
    objects = graph.publisher(autoware.TrackedObjects, "objects", SENSOR)
    radius = RADIUS + 5.4

    def seen(s, d):
        """From the ego, `s` further along the road."""
        turn = s / RADIUS
        return (RADIUS - d) * math.sin(turn), radius - (RADIUS - d) * math.cos(turn), turn

    straight, expected = Pipeline(), []
    for number in range(25):
        tracks = frame(number, (EGO, LEADER, ALONGSIDE)[: 2 + (number >= 15)])
        expected.append(straight.step(tracks).plan.decision)
        listed = tracked_objects(tracks, "base_link")
        for item, s, d in zip(listed.objects, tracks.s[1:], tracks.d[1:], strict=True):
            pose = item.kinematics.pose_with_covariance.pose
            pose.position.x, pose.position.y, yaw = seen(float(s - tracks.s[0]), float(d))
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist = TwistWithCovarianceStamped(header=listed.header)
        twist.twist.twist.linear.x, twist.twist.twist.angular.z = 25 * radius / RADIUS, 25 / RADIUS
        lines = MarkerArray()
        for d, name in zip(tracks.road.boundaries, ("solid", "dashed", "solid"), strict=True):
            points = [Point(x=x, y=y) for x, y, _ in (seen(s, d) for s in range(0, 90, 10))]
            line = Marker(header=listed.header, ns=name, type=Marker.LINE_STRIP, points=points)
            lines.markers.append(line)
        twists.publish(twist)
        camera.publish(lines)
        graph.spin(0.02)
        objects.publish(listed)
        graph.wait(lambda: min(len(graph.decisions), len(paths)) == len(expected))
    for ours, theirs in zip(graph.decisions, expected, strict=True):
        assert (ours.action, ours.left_reason) == (theirs.action, theirs.left_reason)
    assert {decision.left_permitted for decision in graph.decisions} == {True, False}

    assert paths[-1].header == listed.header
    points = np.array([(p.pose.position.x, p.pose.position.y) for p in paths[-1].poses])
    assert points[0] == pytest.approx((0, 0), abs=0.6)
    assert np.hypot(*(points[:30] - (0, radius)).T) == pytest.approx(radius, abs=0.1)


def test_a_missing_message_package_is_named_with_what_to_install(graph, monkeypatch):
    folders = os.environ["PYTHONPATH"].split(":")
    monkeypatch.setenv("PYTHONPATH", ":".join(f for f in folders if "autoware" not in f))
    adapter = graph.start("adapter")
    assert graph.wait_for_exit(adapter) == 2
    assert "ros-$ROS_DISTRO-autoware-perception-msgs" in graph.output(adapter)


def test_the_driver_s_seven_presses_come_through_a_bus_with_faulty_frames(graph, data):
    settings = {"vehicle": "ford", "dbc": data / "can/ford_lincoln_base_pt.dbc"}
    settings |= {"can_type": "can_msgs/msg/Frame", "can_topic": "from_can_bus"}
    events = graph.collect(BrakeEvent, topics.BRAKE_EVENTS)
    styles = graph.collect(BrakingStyle, topics.BRAKING_STYLE)
    node = graph.start("braking", parameters={f"braking:{k}": v for k, v in settings.items()})
    bus = graph.publisher(can_msgs.Frame, "from_can_bus")
    faults = [{"dlc": 1}, {"dlc": 8, "is_error": True}, {"dlc": 8, "is_rtr": True}]
    frames = list(read_can_log(data / "can/ford_driver_braking.log", lambda id_: id_ == 1200))
    for number, logged in enumerate(frames):
        values = {"header": codec.header(logged.stamp, FACTORY), "id": logged.id}
        bus.publish(can_msgs.Frame(**values, dlc=8, data=list(logged.data)))
        bus.publish(can_msgs.Frame(**values, **faults[number % 3], data=[0x3F] * 8))
        if number % 20 == 0:
            graph.spin(0.02)
    graph.wait(lambda: len(events) >= 7 and len(styles) >= 7)
    assert [event.peak for event in events[:6]] == [484, 608, 444, 388, 304, 484]
    assert not any(event.derived for event in events)
    assert (len(events), styles[-1].events) == (7, 7)
    assert node.poll() is None
