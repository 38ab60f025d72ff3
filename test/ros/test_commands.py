"""What users tell the running graph."""

import pytest
from ros.graph import PATIENT
from ros.scenes import Drive

from drivestyle_ros.io.ros import topics
from drivestyle_ros.mode.commands import ModeOverride, ModeWeights, RideRating, RoadCondition
from drivestyle_ros.planning.result import LaneRequest


@pytest.fixture
def drive(graph):
    return Drive(graph)


def test_a_veto_a_request_an_override_and_ice_reach_the_decision(graph, drive):
    graph.start_stack()
    drive.until(lambda decision: decision.left_permitted and decision.mode == "normal")
    graph.publish(topics.LANE_REQUEST, LaneRequest(0, "veto"))
    drive.until(lambda decision: decision.left_reason == "vetoed")
    graph.publish(topics.LANE_REQUEST, LaneRequest(0, "left"))
    drive.until(lambda decision: (decision.action, decision.reason) == ("change_left", "requested"))
    graph.publish(topics.MODE_OVERRIDE, ModeOverride("aggressive"))
    drive.until(lambda decision: decision.mode == "aggressive")
    graph.publish(topics.MODE_OVERRIDE, ModeOverride(""))
    graph.publish(topics.ROAD_CONDITION, RoadCondition("icy"))
    drive.until(lambda decision: decision.mode == "defensive")
    graph.publish(topics.MODE_OVERRIDE, ModeOverride("ludicrous"))
    graph.wait(lambda: "ludicrous" in graph.status("mode")[0].message)


def test_weights_and_ratings_survive_a_kill(graph, drive):
    parameters = {**PATIENT, "mode:database": "drivers.sqlite"}
    stack = graph.start_stack(parameters)
    assert drive.settle().mode == "normal"
    graph.publish(topics.MODE_WEIGHTS, ModeWeights(0, 0, 1, 1, 1))
    for mode, rating in (("aggressive", 5), ("normal", 1), ("defensive", 1)):
        graph.publish(topics.RIDE_RATING, RideRating(mode, rating, rating, rating))
    drive.until(lambda decision: decision.mode == "aggressive")
    stack.kill()
    graph.wait_for_exit(stack)
    graph.start_stack(parameters)
    assert drive.settle().mode == "aggressive"
