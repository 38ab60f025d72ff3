import math

import numpy as np
import pytest
from io_messages import build, header, motion, object_list, odometry, path
from io_scenes import bend

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import (
    OBJECT_ARRAY,
    OBJECT_TYPES,
    TRACKED_OBJECTS,
    SceneParameters,
)
from drivestyle_ros.io.ros.adapters import ObjectAdapter, can_frame
from drivestyle_ros.io.ros.bag_types import CAN_FRAME, PATH
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind

either_list = pytest.mark.parametrize("kind", OBJECT_TYPES)


def adapter_for(kind):
    adapter = ObjectAdapter(SceneParameters(lane_widths="3.5,3.5,3.5"), kind)
    adapter.on_path(path())
    return adapter


@either_list
def test_objects_arrive_in_the_road_frame(kind):
    vehicles = [
        (1, "car", 120, -1.75, 25),
        (2, "truck", 260, -8.75, 20),
        (3, "pedestrian", 90, -11, -1.4),
    ]
    tracks = adapter_for(kind).on_objects(object_list(kind, 7.5, vehicles))
    assert (tracks.stamp, tracks.road.lanes) == (15 * SECOND // 2, 3)
    assert tracks.kind.tolist() == [Kind.CAR, Kind.TRUCK, Kind.OBSTACLE]
    found = np.column_stack([tracks.s, tracks.d, tracks.speed, tracks.length, tracks.width])
    np.testing.assert_allclose(found, [(*item[2:], 5, 2) for item in vehicles], atol=0.005)
    again = adapter_for(kind).on_objects(object_list(kind, 9, vehicles[::-1]))
    assert tracks.ids.tolist() == again.ids[::-1].tolist()
    assert len({*tracks.ids[tracks.ids >= 0]}) == 3


def test_autoware_ego_is_moved_from_the_rear_axle_and_to_the_frame_stamp():
    adapter = adapter_for(TRACKED_OBJECTS)
    for time in (0.9, 1.0, 1.2):
        adapter.on_odometry(odometry(time, 100 + 20 * (time - 1), 0, 20))
    tracks = adapter.on_objects(object_list(TRACKED_OBJECTS, 1.05, []))
    assert (tracks.ego_id, tracks.ids.tolist()) == (0, [0])
    assert (tracks.s[0], tracks.speed[0]) == pytest.approx((100 + 1.4 + 1, 20), abs=0.01)


def test_carla_lists_the_ego_only_once():
    adapter = adapter_for(OBJECT_ARRAY)
    adapter.on_odometry(odometry(1, 100, -5, 20))
    vehicles = [(0, "car", 100, -1.75, 20), (24, "car", 100, -5, 20)]
    tracks = adapter.on_objects(object_list(OBJECT_ARRAY, 1, vehicles))
    assert (tracks.ego_id, sorted(tracks.ids)) == (24, [0, 24])


@either_list
def test_stale_or_reversed_odometry_means_no_ego(kind):
    adapter = adapter_for(kind)
    adapter.on_odometry(odometry(1, 100, -5, 20))
    assert adapter.on_objects(object_list(kind, 1.4, [])).ego_id == NO_VEHICLE
    assert "stale" in adapter.why_no_ego
    adapter.on_odometry(odometry(1.5, 100, -5, -20))
    assert adapter.on_objects(object_list(kind, 1.5, [])).ego_id == NO_VEHICLE
    assert "against" in adapter.why_no_ego
    adapter.on_odometry(odometry(1.6, 100, -5, 20))
    assert adapter.on_objects(object_list(kind, 1.6, [])).ego_id != NO_VEHICLE


@either_list
def test_oncoming_traffic_is_left_out_unless_it_is_in_our_lanes(kind):
    vehicles = [(1, "car", 150, 1.75, -25), (2, "car", 200, -1.75, -25)]
    tracks = adapter_for(kind).on_objects(object_list(kind, 1, vehicles))
    assert (tracks.s.round().tolist(), tracks.kind.tolist()) == ([200], [Kind.OBSTACLE])
    on_the_line = adapter_for(kind).on_objects(object_list(kind, 1, [(1, "car", 9, 0.5, -25)]))
    assert on_the_line.kind.tolist() == [Kind.OBSTACLE]


@either_list
def test_what_never_moves_is_an_obstacle_but_a_car_in_a_jam_is_not(kind):
    adapter = adapter_for(kind)
    for step in range(50):
        vehicles = [
            (1, "car", 50, -2, 3.0 * (step < 3)),
            (2, "car", 80, -9, 0),
            (3, "unknown", 99, -5, 0),
        ]
        tracks = adapter.on_objects(object_list(kind, step / 10, vehicles))
    assert tracks.kind.tolist() == [Kind.CAR, Kind.OBSTACLE, Kind.OBSTACLE]


@either_list
def test_one_bad_object_spoils_no_other(kind):
    vehicles = [(1, "car", math.nan, -2, 9), (2, "car", 70, -2, math.inf), (3, "car", 50, -2, 9)]
    tracks = adapter_for(kind).on_objects(object_list(kind, 1, vehicles))
    np.testing.assert_allclose(tracks.s, [np.nan, 70, 50], atol=0.005)


@either_list
def test_mismatched_frames_are_refused_by_name(kind):
    adapter = adapter_for(kind)
    with pytest.raises(InputError, match="'base_link' but the reference line is in 'map'"):
        adapter.on_objects(object_list(kind, 1, [], "base_link"))
    adapter.on_odometry(odometry(1, 100, -5, 20, "odom"))
    with pytest.raises(InputError, match="'map' but the odometry is in 'odom'"):
        adapter.on_objects(object_list(kind, 1, []))
    with pytest.raises(InputError, match="no reference line"):
        ObjectAdapter(SceneParameters(), kind).on_objects(object_list(kind, 1, []))


def test_a_new_path_does_not_move_s():
    adapter = adapter_for(OBJECT_ARRAY)
    adapter.on_path(path(start=150))
    tracks = adapter.on_objects(object_list(OBJECT_ARRAY, 1, [(1, "car", 500, -2, 9)]))
    assert tracks.s[0] == pytest.approx(500, abs=0.01)


def test_can_frames_are_cut_to_their_length():
    values = {"header": header(2), "id": 0x7D, "dlc": 3, "is_extended": True, "data": range(8)}
    expected = CanFrame(2 * SECOND, 0x7D, True, False, False, b"\0\1\2", "map")
    assert can_frame(build(CAN_FRAME, values)) == expected


@either_list
def test_on_a_circuit_s_runs_on_and_neighbours_stay_together_across_the_start(kind):
    lap, adapter = 2 * math.pi * 300, ObjectAdapter(SceneParameters(ego_wheelbase=0), kind)
    poses = [{"pose": motion(s, 0, 0)[0]} for s in range(0, int(lap), 10)]
    adapter.on_path(build(PATH, {"header": header(5.0), "poses": poses}))
    for time, s in enumerate(np.arange(5, 2.2 * lap, lap / 7), start=10):
        adapter.on_odometry(odometry(time, s, -1.75, 25))
        tracks = adapter.on_objects(object_list(kind, time, [(1, "car", s - 20, -5.25, 25)]))
        np.testing.assert_allclose(tracks.s, [s, s - 20], atol=0.05)
        x, y, _ = adapter.line.to_map(tracks.s[0], -1.75)
        np.testing.assert_allclose([x[0], y[0]], bend(s, -1.75)[:2], atol=0.05)


def test_a_rolling_path_with_no_frame_id_does_not_move_s():
    adapter = adapter_for(OBJECT_ARRAY)
    adapter.on_path(path(frame="", start=100))
    tracks = adapter.on_objects(object_list(OBJECT_ARRAY, 7, [(1, "car", 250, -1.75, 25)]))
    assert tracks.s[0] == pytest.approx(250, abs=0.01)


def test_a_car_that_moves_with_its_twist_unfilled_is_no_obstacle():
    adapter = adapter_for(OBJECT_ARRAY)
    for time in range(7, 13):
        tracks = adapter.on_objects(object_list(OBJECT_ARRAY, time, [(1, "car", 9 * time, -2, 0)]))
    assert tracks.kind.tolist() == [Kind.CAR]
