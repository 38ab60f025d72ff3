"""Old stamps, slow sources and bursts, under the default settings."""

import signal
import time
from dataclasses import replace

from ros.graph import PATIENT
from ros.scenes import Drive, frame

from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.messages import to_message
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.traffic.frames import SECOND, Traffic


def live(graph, behind, frames, send=None):
    """The answers to a 10 Hz drive whose stamps are `behind` seconds behind the clock."""
    send = send or (lambda tracks: graph.publish(topics.TRACKS, tracks))
    began, seen = time.time_ns() - round(behind * SECOND), len(graph.decisions)
    for number in range(frames):
        graph.spin(behind + (began + number * SECOND // 10 - time.time_ns()) / SECOND)
        send(replace(frame(number), stamp=began + number * SECOND // 10))
    graph.spin(0.2)
    return [decision for decision in graph.decisions[seen:] if decision.reason != "input_silent"]


def test_old_tracks_permit_nothing_unless_a_bag_plays_them(graph):
    graph.start_stack({})
    tracks_type = type(to_message(frame(0)))
    player = graph.other_node("rosbag2_player")
    bag = player.create_publisher(tracks_type, topics.TRACKS, 100)
    graph.wait(bag.get_subscription_count)
    assert live(graph, 60, 25, lambda tracks: bag.publish(to_message(tracks)))[-1].left_permitted
    player.destroy_publisher(bag)

    graph.publisher(tracks_type, topics.TRACKS)
    assert live(graph, 0.05, 25)[-1].left_permitted
    graph.publish(topics.LANE_REQUEST, LaneRequest(0, "left"))
    old = live(graph, 5, 20)
    assert {(d.action, d.reason, d.left_permitted) for d in old} == {("keep", "old_input", False)}
    assert "max_age" in graph.status("planner")[0].message


def test_a_steady_source_at_2_hz_gets_steady_advice_and_its_end_is_noticed(graph):
    graph.start_stack({})
    graph.publisher(type(to_message(frame(0))), topics.TRACKS)
    for number in range(12):
        if number == 6:
            graph.decisions.clear()
        graph.publish(topics.TRACKS, frame(5 * number))
        graph.spin(0.5)
    assert [decision.left_permitted for decision in graph.decisions] == [True] * 6
    graph.spin(0.7)
    assert graph.decisions[-1].reason == "input_silent"


def test_every_frame_of_a_burst_is_decided_or_counted(graph):
    stack, drive = graph.start_stack(PATIENT), Drive(graph)
    drive.run(1)
    before = int(graph.status("smoothing")[1]["drops"])
    graph.decisions.clear()
    stack.send_signal(signal.SIGSTOP)
    for _ in range(500):
        graph.publish(topics.TRACKS, drive.next())
    stack.send_signal(signal.SIGCONT)
    graph.wait(lambda: graph.decisions)
    graph.spin(1)
    drive.run(1)
    drops = int(graph.status("smoothing")[1]["drops"]) - before
    assert drops > 0
    assert drops + len(graph.decisions) == 501


def test_one_process_publishes_its_results_and_does_not_subscribe_to_them(graph):
    traffic = graph.collect(Traffic, topics.TRAFFIC)
    graph.start_stack()
    (decision,) = Drive(graph).run(1)
    assert graph.wait(lambda: traffic)[0].stamp == decision.stamp
    readers = graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/{topics.TRAFFIC}")
    assert [reader.node_name for reader in readers] == ["probe"]
