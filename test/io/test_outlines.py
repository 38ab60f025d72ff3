"""Polygons on a 500 m bend, whose pose has the ego's yaw as Autoware gives it."""

import numpy as np
import pytest
from io_messages import build, header

from drivestyle_ros.io.parameters import (
    OBJECT_ARRAY,
    OBJECT_TYPES,
    ODOMETRY,
    TRACKED_OBJECTS,
    SceneParameters,
)
from drivestyle_ros.io.ros.adapters import ObjectAdapter
from drivestyle_ros.io.ros.bag_types import PATH
from drivestyle_ros.io.sensors.objects import LaneLine, SensedObject
from drivestyle_ros.io.sensors.outlines import boxes
from drivestyle_ros.io.sensors.vehicle_frame import VehicleFrame
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.reference_line import ReferenceLine

RADIUS = 500


def at(s, d):
    return 1j * RADIUS - 1j * (RADIUS - np.asarray(d)) * np.exp(1j * np.asarray(s) / RADIUS)


def pairs(points):
    return np.column_stack([points.real, points.imag])


def pose(place, yaw):
    turn = {"z": np.sin(yaw / 2), "w": np.cos(yaw / 2)}
    return {"position": {"x": place.real, "y": place.imag}, "orientation": turn}


def rail(start, end, first_d, last_d):
    s, d = np.linspace(start, end, 11), np.linspace(first_d, last_d, 11)
    return np.concatenate([at(s, d + 0.15), at(s, d - 0.15)[::-1]])


def steps_past(kind, corners):
    """The ego is in the right of two lanes, whose left edge is at d = 0."""
    adapter, pipeline = ObjectAdapter(SceneParameters(lane_widths="3.5,3.5"), kind), Pipeline()
    poses = [{"pose": pose(at(s, 0), 0)} for s in range(-100, 400, 10)]
    adapter.on_path(build(PATH, {"header": header(1), "poses": poses}))
    for number in range(15):
        stamped, s = {"header": header(1 + number / 10)}, 2.0 * number
        moving = {"twist": {"twist": {"linear": {"x": 20.2}}}}
        ego = {"pose": {"pose": pose(at(s, -5.25), s / RADIUS)}}
        adapter.on_odometry(build(ODOMETRY, stamped | moving | ego))
        own = (corners - corners.mean()) * np.exp(-1j * s / RADIUS)
        polygon = {"points": [{"x": x, "y": y} for x, y in pairs(own)]}
        placed = pose(corners.mean(), s / RADIUS)
        item = {
            TRACKED_OBJECTS: {
                "kinematics": {"pose_with_covariance": {"pose": placed}},
                "shape": {"type": 2, "footprint": polygon},
            },
            OBJECT_ARRAY: {"pose": placed, "shape": {"type": 5, "polygon": polygon}},
        }[kind]
        yield pipeline.step(adapter.on_objects(build(kind, stamped | {"objects": [item]})))


@pytest.mark.parametrize("kind", OBJECT_TYPES)
def test_a_guardrail_on_a_bend_keeps_its_width_and_blocks_no_lane(kind):
    *_, last = steps_past(kind, rail(30, 90, 0.65, 0.65))
    found = last.traffic.s[1], last.traffic.d[1], last.traffic.length[1], last.traffic.width[1]
    assert found == pytest.approx((100 + 60, 0.65, 60, 0.3), abs=0.03)
    assert last.plan.decision.left_permitted


@pytest.mark.parametrize("corners", [rail(50, 52, -1.75, -1.75), rail(0, 70, 0.65, -2)])
def test_a_polygon_that_reaches_into_the_lane_blocks_it(corners):
    steps = list(steps_past(TRACKED_OBJECTS, corners))
    assert not any(step.plan.decision.left_permitted for step in steps)
    assert steps[-1].plan.decision.left_reason == "obstacle"
    assert len({tuple(step.traffic.ids) for step in steps}) == 1


def test_a_barrier_that_closes_the_lane_far_ahead_leaves_it_open_here():
    *_, last = steps_past(TRACKED_OBJECTS, rail(0, 300, 2.5, -1.5))
    assert last.plan.decision.left_permitted


def test_with_no_map_a_guardrail_blocks_no_lane_either():
    frame, pipeline = VehicleFrame(), Pipeline()
    lines = [
        LaneLine(pairs(at(np.arange(0, 70, 10), d)), dashed=d == 1.75) for d in (5.25, 1.75, -1.75)
    ]
    for number in range(15):
        corners = rail(30 - 2 * number, 90 - 2 * number, 5.9, 5.9)
        centre, outline = corners.mean(), pairs(corners - corners.mean())
        item = SensedObject(
            1, centre.real, centre.imag, 0, 0, 0, 0, 0, Kind.UNKNOWN, False, outline
        )
        step = pipeline.step(frame.step(number * SECOND // 10, [item], 20, 20 / RADIUS, lines))
    assert step.traffic.width[1] < 0.5
    assert step.plan.decision.left_permitted


def test_the_boxes_cover_any_outline_and_no_piece_is_empty():
    random = np.random.default_rng(0)
    line = ReferenceLine(pairs(at(np.arange(-400, 400, 10), 0)))
    for _ in range(40):
        corners = random.normal(0, random.uniform(1, 60), 5) + 1j * random.normal(0, 4, 5)
        yaw, centre = random.uniform(-0.3, 0.3), at(random.uniform(-50, 50), 3)
        item = SensedObject(1, centre.real, centre.imag, yaw, 0, 0, 0, 0, outline=pairs(corners))
        ids, *measures = zip(*boxes(item, line, 0, stands=True), strict=True)
        s, d, length, width = np.array(measures)[:, :, None]
        edges = corners + np.linspace(0, 1, 300)[:, None] * (np.roll(corners, 1) - corners)
        around = (centre + edges.ravel() * np.exp(1j * yaw) - 1j * RADIUS) * 1j
        inside = np.abs(400 + np.angle(around) * RADIUS - s) < length / 2 + 0.02
        inside &= np.abs(RADIUS - np.abs(around) - d) < width / 2 + 0.02
        assert inside.any(axis=0).all()
        assert inside.any(axis=1).all()
        assert len(set(ids)) == len(ids)
