"""Markers and neighbours, on the running graph."""

import math
import re

import numpy as np
import pytest
from drivestyle_ros.msg import Neighbours
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path as PathMessage
from report.scripted import FOLLOWER as REFUSED_FOR
from report.scripted import frame as scripted_frame
from ros.graph import PATIENT
from ros.scenes import ALONGSIDE, EGO, FOLLOWER, LEADER, Drive
from visualization_msgs.msg import Marker, MarkerArray

from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES, node_name
from drivestyle_ros.nodes.markers import Scene
from drivestyle_ros.nodes.messages import LATCHED
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.resources import CONFIG

EVERYBODY = (EGO, LEADER, FOLLOWER, ALONGSIDE)


def shown(array, space):
    return [m for m in array.markers if m.ns == space and m.action == Marker.ADD]


def listens_to_traffic(graph):
    found = graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/{topics.TRAFFIC}")
    return node_name("views") in [subscriber.node_name for subscriber in found]


def watch(graph, message_type, topic, parameters=PATIENT):
    """Starts the stack, and drives until the topic answers."""
    graph.start_stack(parameters, (*STAGES, "views"))
    assert not listens_to_traffic(graph)
    messages, drive = graph.collect_messages(message_type, topic), Drive(graph)
    graph.wait(lambda: drive.run(1, EVERYBODY) and messages)
    return messages, drive


def stamp_in(message):
    return codec.stamp_of(message.markers[0] if isinstance(message, MarkerArray) else message)


def answer(graph, messages, decision):
    return graph.wait(lambda: [m for m in messages if stamp_in(m) == decision.stamp])[0]


def test_neighbours_are_published_only_while_somebody_listens(graph):
    messages, drive = watch(graph, Neighbours, topics.NEIGHBOURS)
    found = answer(graph, messages, drive.settle(EVERYBODY))
    assert (found.ego_id, found.leader.id, found.follower.id) == (EGO, LEADER, FOLLOWER)
    assert (found.left_follower.id, found.right_leader.id) == (ALONGSIDE, -1)
    assert found.leader.gap == pytest.approx(85.5, abs=0.1)
    assert found.left_follower.gap == pytest.approx(-3.5, abs=0.1)
    assert found.follower.relative_speed == pytest.approx(0, abs=0.1)
    assert found.follower.style != "unknown"
    assert 1 <= found.follower.tendency <= 8
    assert math.isnan(found.right_leader.gap)
    (own,) = (s for s in graph.node.subscriptions if s.msg_type is Neighbours)
    graph.node.destroy_subscription(own)
    graph.wait(lambda: not listens_to_traffic(graph))


def test_markers_explain_a_refusal_drop_who_left_and_follow_a_reference_line(graph):
    messages, drive = watch(graph, MarkerArray, topics.MARKERS)
    array = answer(graph, messages, drive.settle(EVERYBODY))
    assert {marker.header.frame_id for marker in array.markers} == {"road"}
    assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
    assert (len(shown(array, "vehicles")), len(shown(array, "lanes"))) == (4, 3)
    refusal = f"left lane: {EXPLANATIONS['vehicle_alongside']} (vehicle {ALONGSIDE}"
    assert refusal in shown(array, "advice")[0].text

    northwards = PathMessage(poses=[PoseStamped() for _ in range(21)])
    northwards.header.frame_id = "map"
    for k, pose in enumerate(northwards.poses):
        pose.pose.position.x, pose.pose.position.y = 500.0, 100.0 * k
    graph.publisher(PathMessage, topics.REFERENCE_LINE, LATCHED).publish(northwards)
    graph.wait(lambda: drive.run(1) and messages[-1].markers[0].header.frame_id == "map")
    array = answer(graph, messages, drive.run(1)[0])
    ego, *others = shown(array, "vehicles")
    assert len(others) == 2
    assert (ego.pose.position.x, ego.pose.position.y) == pytest.approx(
        (505.4, 2.5 * drive.number), abs=0.1
    )
    assert ego.pose.orientation.z == pytest.approx(math.sin(math.pi / 4))


def test_the_frame_that_rviz_follows_moves_with_the_ego(graph):
    tf2 = pytest.importorskip("tf2_msgs.msg", reason="not built: run `make test`")
    transforms = graph.collect_messages(tf2.TFMessage, "/tf")
    _, drive = watch(graph, MarkerArray, topics.MARKERS)
    graph.wait(lambda: drive.run(1) and transforms)
    drive.run(5)
    expected = pytest.approx(2.5 * drive.number, abs=0.1)
    graph.wait(lambda: transforms[-1].transforms[0].transform.translation.x == expected)
    (view,) = transforms[-1].transforms
    rviz = (CONFIG / "drivestyle.rviz").read_text()
    assert f"Fixed Frame: {view.header.frame_id}\n" in rviz
    assert f"Target Frame: {view.child_frame_id}\n" in rviz


def test_silence_replaces_the_advice_on_the_screen(graph):
    timing = {**PATIENT, "planner:silence_timeout": 0.3}
    messages, _ = watch(graph, MarkerArray, topics.MARKERS, timing)
    graph.wait(lambda: EXPLANATIONS["input_silent"] in shown(messages[-1], "advice")[0].text)


def test_styles_have_their_colours_and_the_bar_is_as_long_as_the_required_gap():
    traffic, styles, *_, decision = scripted_frame(0.0, refused=True)
    array = Scene().draw(traffic, styles, decision)
    labels = [marker.text for marker in shown(array, "labels")]
    assert labels == ["ego ordinary", f"{REFUSED_FOR} aggressive", "3 conservative"]
    _, aggressive, conservative = (marker.color for marker in shown(array, "vehicles"))
    assert aggressive.r > aggressive.b
    assert conservative.r < conservative.b
    (bar,) = shown(array, "gaps")
    assert [(point.x, point.y) for point in bar.points] == [(-2.5, -1.8), (-27.0, -1.8)]


@pytest.mark.parametrize(
    ("s", "drawn"), [([np.nan, 0, 5], 2), ([0, np.inf, 5], 2), ([np.nan] * 3, 0)]
)
def test_vehicles_without_a_position_are_left_out(s, drawn):
    traffic, *_, decision = scripted_frame(0.0, refused=True)
    traffic.s[:] = s
    array = Scene().draw(traffic, None, decision)
    assert len(shown(array, "vehicles")) == drawn
    assert not re.search(r"\b(nan|inf)\b", repr(array))
