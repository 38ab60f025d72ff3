"""A veto, an override and the road's condition across a node's restart."""

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.event_handler import PublisherEventCallbacks
from ros.graph import DEEP, PATIENT
from ros.scenes import Drive

from drivestyle_ros.io.ros import topics
from drivestyle_ros.mode.commands import ModeOverride, RoadCondition
from drivestyle_ros.nodes.messages import LATCHED, to_message
from drivestyle_ros.planning.result import LaneRequest

VETO, RELEASE = LaneRequest(0, "veto"), LaneRequest(0, "release")


def say_once(graph, topic, command):
    """As a program with a default publisher, which then ends. Returns its QoS warnings."""
    message, warnings = to_message(command), []
    events = PublisherEventCallbacks(incompatible_qos=warnings.append)
    publisher = graph.node.create_publisher(type(message), topic, DEEP, event_callbacks=events)
    graph.wait(publisher.get_subscription_count)
    graph.spin(0.3)
    publisher.publish(message)
    graph.spin(0.3)
    graph.node.destroy_publisher(publisher)
    return warnings


def kill(graph, stack):
    stack.kill()
    graph.wait_for_exit(stack)


def test_commands_from_publishers_that_have_gone_hold_from_the_first_frame(graph):
    stack, drive = graph.start_stack(), Drive(graph)
    commands = {
        topics.LANE_REQUEST: VETO,
        topics.MODE_OVERRIDE: ModeOverride("aggressive"),
        topics.ROAD_CONDITION: RoadCondition("icy"),
    }
    assert not any(say_once(graph, topic, command) for topic, command in commands.items())
    drive.until(lambda decision: (decision.mode, decision.left_reason) == ("aggressive", "vetoed"))
    kill(graph, stack)

    stack = graph.start_stack()
    assert {(d.mode, d.left_reason) for d in drive.run(20)[1:]} == {("aggressive", "vetoed")}
    assert graph.status("planner")[1][topics.LANE_REQUEST] == "veto"
    say_once(graph, topics.LANE_REQUEST, RELEASE)
    say_once(graph, topics.MODE_OVERRIDE, ModeOverride(""))
    drive.until(lambda decision: decision.left_permitted and decision.mode == "defensive")
    assert graph.interrupt(stack) == 0

    graph.start_stack()
    decision = drive.settle()
    assert (decision.mode, decision.left_permitted) == ("defensive", True)


def test_a_latched_command_counts_unless_a_later_one_replaced_it(graph):
    drive = Drive(graph)
    for topic, command in {
        topics.LANE_REQUEST: VETO,
        topics.ROAD_CONDITION: RoadCondition(),
    }.items():
        message = to_message(command)
        graph.node.create_publisher(type(message), topic, LATCHED).publish(message)
    stack = graph.start_stack()
    drive.until(lambda decision: decision.left_reason == "vetoed")
    say_once(graph, topics.ROAD_CONDITION, RoadCondition("icy"))
    drive.until(lambda decision: decision.mode == "defensive")
    kill(graph, stack)
    graph.start_stack()
    graph.spin(1.5)
    assert drive.settle().mode == "defensive"


@pytest.mark.parametrize(
    ("role", "topic", "command"),
    [("planner", topics.LANE_REQUEST, RELEASE), ("mode", topics.ROAD_CONDITION, RoadCondition())],
)
def test_a_command_that_cannot_be_recovered_permits_nothing_until_it_is_sent_again(
    graph, role, topic, command
):
    hasty = PATIENT | {"planner:join_wait": 0.01}
    stack, drive = graph.start_stack(hasty), Drive(graph)
    say_once(graph, topic, command)
    (file,) = graph.wait(lambda: list((graph.folder / "ros/drivestyle").iterdir()))
    kill(graph, stack)
    file.write_bytes(b"")  # as a full disk leaves it
    graph.start_stack(hasty)
    assert not any(decision.left_permitted for decision in drive.run(40))
    status, _ = graph.status(role)
    assert status.level == DiagnosticStatus.ERROR
    assert f"{topic} cannot be recovered" in status.message
    say_once(graph, topic, command)
    drive.until(lambda decision: decision.left_permitted)
    assert graph.status(role)[0].level != DiagnosticStatus.ERROR
