"""Bad input on one running graph, which must outlive all of it."""

import time
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros.scenes import ALONGSIDE, COLUMNS, EGO, FOLLOWER, LEADER, Drive, frame, spoiled

from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.nodes.messages import SENSOR, message_class, to_message
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.traffic.frames import MAX_VEHICLES, Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Smoother

BLOCKED = (EGO, LEADER, FOLLOWER, ALONGSIDE)


@pytest.fixture(scope="module")
def running(shared_graph):
    styles = shared_graph.collect(Styles, topics.STYLES)
    return shared_graph.start_stack(), Drive(shared_graph), styles


@pytest.fixture
def drive(running):
    """Each test starts and ends with a graph that permits the free lane."""
    process, drive, _ = running
    if drive.number == 0:
        assert drive.settle().left_permitted
    yield drive
    assert drive.settle().left_permitted
    assert process.poll() is None
    assert "Traceback" not in drive.graph.output(process)


def drops(graph):
    return int(graph.status("smoothing")[1]["drops"])


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e300])
@pytest.mark.parametrize("columns", [("s",), ("d", "speed"), ("length", "width", "spacing")])
def test_a_vehicle_with_bad_numbers_blocks_its_gap_and_spoils_no_other(
    drive, running, columns, value
):
    assert not drive.run(10, BLOCKED)[-1].left_permitted
    for _ in range(15):
        tracks = spoiled(drive.next(BLOCKED), ALONGSIDE, **dict.fromkeys(columns, value))
        assert not drive.graph.decide(tracks).left_permitted
    styles = drive.graph.wait(lambda: [s for s in running[2][-3:] if s.stamp == tracks.stamp])[0]
    assert np.isfinite(styles.aggressiveness[:3]).all()
    assert (styles.style[:3] != Style.UNKNOWN).all()


def test_a_vehicle_that_never_had_a_position_permits_nothing(drive):
    tracks = spoiled(drive.next(BLOCKED), ALONGSIDE, s=np.nan, d=np.nan)
    assert not drive.graph.decide(tracks).left_permitted


def test_arrays_of_unequal_length_are_dropped_and_reported(drive):
    before = drops(drive.graph)
    tracks = drive.next()
    drive.graph.publish(topics.TRACKS, replace(tracks, s=tracks.s[:1]))
    drive.run(1)
    status, values = drive.graph.status("smoothing")
    assert int(values["drops"]) == before + 1
    assert status.level == DiagnosticStatus.WARN
    assert "unequal length" in status.message
    assert tracks.stamp not in [decision.stamp for decision in drive.graph.decisions[-5:]]


def test_a_frame_past_the_vehicle_limit_is_refused_by_name(drive):
    tracks = drive.next()
    crowd = {name: np.resize(getattr(tracks, name), MAX_VEHICLES + 1) for name in COLUMNS}
    drive.graph.publish(topics.TRACKS, replace(tracks, **crowd))
    drive.run(1)
    assert str(MAX_VEHICLES) in drive.graph.status("smoothing")[0].message


def test_tracks_in_another_frame_are_refused_by_name(drive):
    message = to_message(drive.next())
    message.header.frame_id = "base_link"
    drive.graph.publisher(type(message), topics.TRACKS).publish(message)
    drive.run(1)
    assert "'base_link'" in drive.graph.status("smoothing")[0].message


def test_positions_relative_to_the_ego_are_named_and_permit_nothing(drive):
    drive.number += 50  # as if it were the first that is heard of this tracker
    frames = [replace(drive.next(), s=frame(0).s) for _ in range(15)]
    assert not any(drive.graph.decide(tracks).left_permitted for tracks in frames)
    status, _ = drive.graph.status("smoothing")
    assert status.level == DiagnosticStatus.ERROR
    assert "relative to the ego" in status.message


def test_a_vehicle_whose_speed_was_left_at_zero_still_blocks_its_gap(drive):
    decisions = []
    for _ in range(30):
        tracks = drive.next(BLOCKED)
        decisions.append(
            drive.graph.decide(spoiled(tracks, ALONGSIDE, s=tracks.s[0] - 15, speed=0))
        )
    # Only its second position can show that it moves.
    assert not any(decision.left_permitted for decision in decisions[1:])
    assert decisions[-1].left_gap == pytest.approx(10.5, abs=0.5)


def test_a_road_that_cannot_be_is_refused(drive):
    message = deepcopy(to_message(drive.next()))  # messages share their road
    message.road.boundaries.reverse()
    drive.graph.publisher(type(message), topics.TRACKS).publish(message)
    drive.run(1)
    assert "boundaries" in drive.graph.status("smoothing")[0].message


@pytest.mark.parametrize("stolen", [LEADER, EGO])
def test_a_vehicle_with_a_duplicate_id_still_blocks_its_gap(drive, stolen):
    for _ in range(10):
        tracks = spoiled(drive.next(BLOCKED), ALONGSIDE, ids=stolen)
        assert not drive.graph.decide(tracks).left_permitted


def test_a_vehicle_whose_id_keeps_switching_still_blocks_its_gap(drive):
    for new_id in range(100, 120):
        tracks = spoiled(drive.next(BLOCKED), ALONGSIDE, ids=new_id)
        assert not drive.graph.decide(tracks).left_permitted


def test_a_reused_id_starts_as_an_unknown_driver(drive, running):
    tracks = spoiled(drive.next((EGO, LEADER, ALONGSIDE)), ALONGSIDE, ids=FOLLOWER)
    assert not drive.graph.decide(tracks).left_permitted
    styles = drive.graph.wait(lambda: [s for s in running[2][-3:] if s.stamp == tracks.stamp])[0]
    assert styles.style[2] == Style.UNKNOWN
    assert styles.style[1] != Style.UNKNOWN


def test_a_vehicle_that_drops_out_for_a_moment_still_blocks_its_gap(drive):
    drive.run(20, BLOCKED)
    decisions = drive.run(3) + drive.run(3, BLOCKED)
    assert not any(decision.left_permitted for decision in decisions)


def test_late_and_repeated_stamps_are_dropped(drive):
    before, answered = drops(drive.graph), len(drive.graph.decisions)
    for number in (drive.number, drive.number - 3):
        drive.graph.publish(topics.TRACKS, frame(number))
    assert drive.run(1)[0].left_permitted
    assert len(drive.graph.decisions) == answered + 1
    assert drops(drive.graph) == before + 2


@pytest.mark.parametrize("jump", [-50, 5000])
def test_a_seek_forgets_the_drivers(drive, running, jump):
    drive.number += jump
    stamp = drive.run(1)[0].stamp
    styles = drive.graph.wait(lambda: [s for s in running[2][-2:] if s.stamp == stamp])[0]
    assert (styles.style == Style.UNKNOWN).all()


@pytest.mark.parametrize("ids", [(LEADER, FOLLOWER), ()], ids=["no ego", "empty frame"])
def test_without_an_ego_nothing_is_permitted(drive, ids):
    for decision in drive.run(3, ids):
        assert decision.action == "keep"
        assert not decision.left_permitted


def test_traffic_from_a_faulty_publisher_is_refused(graph):
    graph.start("planner")
    graph.publish(
        topics.TRAFFIC, replace(Smoother().step(frame(0)), leader=np.array([10**9, -7, 3]))
    )
    graph.wait(lambda: "row" in graph.status("planner")[0].message)


def test_the_planner_says_within_half_a_second_that_its_input_is_lost(graph):
    graph.start_stack({})
    drive = Drive(graph)
    graph.wait(lambda: drive.run(1)[0].left_permitted)
    arrivals = []
    graph.node.create_subscription(
        message_class(codec.type_name(type(graph.decisions[0]))),
        topics.DECISION,
        lambda message: arrivals.append((time.monotonic(), message)),
        10,
    )

    def pause():
        """Seconds from the last frame's answer to the warning."""
        drive.run(3)
        graph.spin(0.8)
        answered = max(at for at, message in arrivals if message.reason != "input_silent")
        return min((at for at, _ in arrivals if at > answered), default=np.inf) - answered

    # The best of three, because a busy machine delays the probe as well.
    assert min(pause() for _ in range(3)) < 0.5
    graph.spin(0.8)
    silent = graph.decisions[-1]
    assert (silent.reason, silent.action) == ("input_silent", "keep")
    assert not silent.left_permitted
    assert "silent" in graph.status("planner")[0].message
    graph.wait(lambda: drive.run(1)[0].left_permitted)


@pytest.mark.parametrize("role", ["prediction", "braking"])
def test_a_killed_stage_stops_changes_until_it_is_back(graph, role):
    stage = graph.start(role)
    graph.start_stack({}, roles=[other for other in STAGES if other != role])
    drive = Drive(graph)
    graph.wait(lambda: drive.run(1)[0].left_permitted)
    stage.kill()
    graph.wait_for_exit(stage)
    for decision in drive.run(3):
        assert decision.reason == "stale_input"
        assert not decision.left_permitted
    assert "is stale" in graph.status("planner")[0].message
    graph.start(role)
    graph.wait(lambda: drive.run(1)[0].left_permitted)


def test_a_best_effort_publisher_on_an_internal_topic_is_named_as_a_mismatch(graph):
    graph.start("style")
    graph.node.create_publisher(message_class(codec.type_name(Traffic)), topics.TRAFFIC, SENSOR)
    graph.wait(lambda: "QoS mismatch" in graph.status("style")[0].message)
    status, _ = graph.status("style")
    assert status.level == DiagnosticStatus.ERROR
    assert "RELIABILITY" in status.message


def test_tracks_from_a_best_effort_publisher_are_accepted(graph):
    traffic = graph.collect(Traffic, topics.TRAFFIC)
    graph.start("smoothing")
    graph.publisher(message_class(codec.type_name(Tracks)), topics.TRACKS, SENSOR)
    graph.publish(topics.TRACKS, frame(0))
    assert graph.wait(lambda: traffic)[0].lane.tolist() == [2, 2, 2]
