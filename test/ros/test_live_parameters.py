"""The parameter services, which `ros2 param` and rqt_reconfigure call."""

import math

import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from ros.scenes import Drive

from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.configuration import NODE_PARAMETERS, STAGES
from drivestyle_ros.planning.trajectory import Trajectory


@pytest.fixture(scope="module")
def drive(shared_graph):
    shared_graph.start_stack()
    return Drive(shared_graph)


def change(drive, role, **values):
    asked = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    service = ("set_parameters_atomically", SetParametersAtomically)
    return drive.graph.call(role, *service, parameters=asked).result


def read(drive, role, *names):
    values = drive.graph.call(role, "get_parameters", GetParameters, names=names).values
    return [parameter_value_to_python(value) for value in values]


def test_a_new_speed_and_surface_reach_the_decision_and_the_trajectory(drive):
    ways = drive.graph.collect(Trajectory, topics.TRAJECTORY)
    before = drive.settle()
    assert (before.mode, before.left_permitted) == ("normal", True)
    assert before.target_acceleration > 0
    assert change(drive, "planner", desired_speed=20, min_time_gap=3).successful
    assert list(map(repr, read(drive, "planner", "desired_speed"))) == ["20.0"]
    (after,) = drive.run(1)
    assert after.target_acceleration < 0
    drive.graph.wait(lambda: ways and ways[-1].stamp == after.stamp)
    assert 20 < ways[-1].speed[-1] < 22  # from 25, which it eases down
    assert change(drive, "mode", surface="Icy").successful
    assert read(drive, "mode", "surface") == ["icy"]
    drive.until(lambda decision: decision.mode == "defensive")


@pytest.mark.parametrize(
    ("role", "values", "reason"),
    [
        ("planner", {"look_ahead": 10.0, "desired_speed": 500}, "out of range"),
        ("planner", {"look_ahead": 10.0, "cooldown": 3.0}, "read-only"),
        ("planner", {"risk": 0.5000001}, "outside"),  # within rclpy's tolerance
        ("planner", {"risk": math.nan}, "out of range"),
        ("planner", {"risk": "low"}, "type"),
        ("planner", {"risk": True}, "type"),
        ("planner", {"risk": None}, "cannot be undeclared"),
        ("mode", {"surface": "muddy"}, "dry, wet, icy"),
    ],
)
def test_a_request_with_a_bad_part_is_refused_whole_with_the_reason(drive, role, values, reason):
    before = read(drive, role, *values)
    result = change(drive, role, **values)
    assert not result.successful
    assert reason in result.reason
    assert read(drive, role, *values) == before
    assert drive.run(1)


@pytest.mark.parametrize("role", STAGES)
def test_each_parameter_is_described_with_its_type_its_range_and_whether_it_may_change(drive, role):
    for group in NODE_PARAMETERS[role]:
        known = group.definitions()
        answer = drive.graph.call(role, "describe_parameters", DescribeParameters, names=[*known])
        for item, described in zip(known.values(), answer.descriptors, strict=True):
            assert described.type == Parameter.Type.from_parameter_value(item.default).value
            assert (described.read_only, described.dynamic_typing) == (not item.live, False)
            spans = [*described.floating_point_range, *described.integer_range]
            ends = [(span.from_value, span.to_value) for span in spans]
            assert ends == ([item.limits] if item.limits else [])
