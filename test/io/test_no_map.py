"""Objects in the vehicle's own frame. The truth is a scene in the road frame, laid on a bend."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from io_messages import build, header, record, seen_from_the_vehicle

from benchmarks.no_map import (
    REAR_AXLE,
    Ground,
    compared,
    egos,
    original,
    sensed,
    with_noise,
    without_map,
)
from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.parameters import (
    OBJECT_ARRAY,
    ODOMETRY,
    TRACKED_OBJECTS,
    TWISTS,
    InputOptions,
    SceneParameters,
)
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.ros.vehicle_adapter import NO_WAY, VehicleAdapter
from drivestyle_ros.io.sensors import lanes
from drivestyle_ros.io.sensors.objects import LaneLine, SensedObject
from drivestyle_ros.io.sensors.vehicle_frame import VehicleFrame
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((0.0, -3.5, -7.0, -10.5), (LaneType.DRIVING,) * 3)
CHANGING = "bend that begins and ends"
THREE_LANES = {"lane_widths": "3.5,3.5,3.5", "ego_lane": 2}


def made_up(seconds, *cars, change_at=math.inf):
    """The ego, id 0, drives at 25 m/s in lane 2. `cars` holds (s, d, speed)."""
    time = np.arange(seconds * 10)[:, None] / 10
    s, d, speed = np.array([(0, -5.25, 25), *cars]).T
    s, d = s + speed * time, d + 0 * time
    d[:, :1] += 1.75 * (1 - np.cos(np.pi * np.clip((time - change_at) / 4, 0, 1)))
    ids, stamps, speed = np.broadcast_arrays(np.arange(len(speed)), (100 + time) * SECOND, speed)
    ones = np.ones(s.size)
    who = stamps.round().astype(np.int64).ravel(), ids.ravel(), ones.astype(np.uint8)
    what = s.ravel(), d.ravel(), 4.6 * ones, 1.8 * ones, speed.ravel(), np.nan * ones
    return Recording("made up", ROAD, *who, *what, ego_id=0)


def permitted(frames, **given):
    """The last decision's left and right, and the warning."""
    frame, pipeline = VehicleFrame(SceneParameters(**given)), Pipeline()
    decision = [pipeline.step(frame.step(*seen)) for seen in frames][-1].plan.decision
    return decision.left_permitted, decision.right_permitted, frame.warning


def repainted(frames, paint):
    return [(*seen[:4], paint(number, seen[4])) for number, seen in enumerate(frames)]


def test_a_real_scene_gives_the_original_s_decisions_and_nothing_that_it_refused(data):
    (scene,) = read_dataset(data / "ngsim/scenes/us101_02.txt").recordings
    painted, unpainted = Counter(), Counter()
    for drive, road in zip(egos(scene, 3), (CHANGING, "bend", "straight"), strict=True):
        theirs, noisy = original(drive), with_noise(drive)
        painted += compared(without_map(drive, road, camera=True, relative=True), theirs)
        painted += compared(without_map(noisy, road, camera=True, noisy=True), original(noisy))
        unpainted += compared(without_map(drive, road, camera=False), theirs)
    assert painted["same"] >= 0.95 * painted["frames"]
    assert painted["kept"] > 20
    assert painted["unsafe"] == unpainted["unsafe"] == 0


@pytest.mark.parametrize(("camera", "tolerance"), [(True, 0.3), (False, 1.0)])
def test_cars_keep_their_places_through_a_bend_a_lane_change_and_a_biased_gyro(camera, tolerance):
    cars = (50, -5.25, 24), (-45, -1.75, 26), (20, -8.75, 22), (-25, -8.75, 25), (35, -1.75, 27)
    scene = made_up(11, *cars, change_at=5)
    frame = VehicleFrame(SceneParameters(**THREE_LANES, object_velocity="relative"))
    frames = sensed(scene, CHANGING, camera, noisy=True, relative=True)
    for number, (seen, true) in enumerate(zip(frames, scene.frames(), strict=True)):
        tracks = frame.step(*seen)
        if number >= 20:
            near = np.abs(true.s - true.s[0]) < 50
            places = tracks.d - tracks.road.boundaries[0]
            np.testing.assert_allclose(places[near], true.d[near], atol=tolerance)
            np.testing.assert_allclose(tracks.s - tracks.s[0], true.s - true.s[0], atol=0.5)
            np.testing.assert_allclose(tracks.speed, true.speed, atol=0.5)


def test_only_a_lane_that_is_seen_beyond_dashes_may_be_entered():
    frames = list(sensed(made_up(2), "bend", camera=True))

    def narrowing(line):
        return line._replace(points=[(x, y - x / 40) for x, y in line.points])

    def doubled(line):
        return LaneLine([(x, y + 0.3) for x, y in line.points], dashed=False)

    assert permitted(frames) == (True, True, "")
    for paint in (
        lambda _, lines: lines[1:],
        lambda _, lines: [lines[0], lines[1]._replace(dashed=False), *lines[2:]],
        lambda _, lines: [*lines, doubled(lines[1])],
        lambda _, lines: [narrowing(lines[0]), *lines[1:]],
    ):
        assert permitted(repainted(frames, paint)) == (False, True, "")
    solid = repainted(frames, lambda _, lines: [line._replace(dashed=False) for line in lines])
    assert permitted(solid) == (False, False, lanes.NO_DASHES)


def test_with_no_lines_a_lane_must_be_both_given_and_driven_in():
    frames = list(sensed(made_up(3, (40, -1.75, 28)), "bend", camera=False))
    assert permitted(frames, **THREE_LANES) == (True, False, "")
    assert permitted(frames, lane_widths="3.5,3.5", ego_lane=1) == (False, False, "")
    assert permitted(frames, lane_widths="3.5,3.5,3.5") == (False, False, lanes.NO_LANES)


def test_with_no_lines_a_car_two_lanes_away_counts_if_it_is_wide_or_drifts_nearer():
    scene, four = made_up(3, (35, -8.75, 28), (2, -12.45, 25)), {"lane_widths": "3.5,3.5,3.5,3.5"}
    beyond, time = scene.ids == 2, (scene.stamps - scene.stamps[0]) / SECOND
    wide = replace(scene, width=np.where(beyond, 2.55, scene.width))
    drifting = replace(scene, d=scene.d + beyond * 0.6 * np.maximum(time - 2.2, 0))
    found = [
        permitted(sensed(each, "straight", camera=False), **four, ego_lane=2)[1]
        for each in (scene, wide, drifting)
    ]
    assert found == [True, False, False]


def test_with_no_lines_a_slow_ego_relies_on_no_follower_that_may_be_in_another_lane():
    def left(d):
        scene = made_up(3, (-40, d, 25), (30, -1.75, 25), (50, -5.25, 25), (15, -8.75, 25))
        slow = replace(
            scene, s=scene.s - 17 * (scene.stamps / SECOND - 100), speed=scene.speed - 17
        )
        return permitted(sensed(slow, "straight", camera=False), **THREE_LANES)[0]

    assert (left(-1.75), left(-2.85)) == (True, False)


def test_with_no_lines_nothing_is_permitted_while_the_ego_s_own_lane_is_in_doubt():
    def left(*across):
        cars = [(30 + 6 * k, d, 27) for k, d in enumerate(across)]
        return permitted(sensed(made_up(3, *cars), "straight", camera=False), **THREE_LANES)[0]

    assert left(-1.75, -5.25, -8.75)
    assert not left(-1.75, -3.5, -7.0, -7.0), "the traffic does not agree where the lanes are"
    assert not left(*[-0.55, -4.05, -7.55] * 2), "the ego is near a line"


def test_a_camera_that_goes_blind_permits_nothing_even_where_traffic_drives():
    frames = sensed(made_up(3, (40, -1.75, 28)), "straight", camera=True)
    blinded = repainted(frames, lambda number, lines: lines * (number < 20))
    assert permitted(blinded, **THREE_LANES) == (False, False, lanes.LINES_LOST)


def test_a_lane_stays_closed_after_oncoming_traffic_has_passed_in_it():
    frames = sensed(made_up(4, (60, -1.75, -25)), "straight", camera=True)
    assert permitted(frames) == (False, True, "")


def test_a_fast_follower_that_cannot_be_placed_closes_the_lanes_it_may_be_in():
    slow, fast = (made_up(1, (-95, -5.25, speed)) for speed in (25, 42))
    assert permitted(sensed(slow, "straight", camera=True))[:2] == (True, True)
    assert permitted(sensed(fast, "straight", camera=True))[:2] == (False, False)


@pytest.mark.parametrize(("sent", "said"), [(True, "absolute"), (False, "relative")])
def test_velocities_of_the_other_kind_permit_nothing_and_are_named(sent, said):
    scene = made_up(2, (80, -5.25, 27), (-50, -1.75, 23))
    frame, pipeline = VehicleFrame(SceneParameters(object_velocity=said)), Pipeline()
    for seen in sensed(scene, "straight", camera=True, relative=sent):
        decision = pipeline.step(frame.step(*seen)).plan.decision
        assert (decision.left_permitted, decision.right_permitted) == (False, False)
    assert "object_velocity" in pipeline.smoothing.warning


def test_any_input_gives_finite_tracks_or_is_refused_and_the_next_drive_is_unharmed():
    random, frame, stamp = np.random.default_rng(0), VehicleFrame(), 10**12
    egos_seen = []

    def odd(size):
        usual = random.normal(0, 30, size)
        strange = random.choice([np.nan, np.inf, 0, 1e300, -1e7], size)
        return np.where(random.random(size) < 0.1, strange, usual).tolist()

    for _ in range(150):
        stamp += int(random.choice([0, -2, 0.01, 0.1, 0.1, 0.1, 1.4, 1e4]) * SECOND)
        objects = [
            SensedObject(k % 4, *odd(7), k % 5, outline=np.reshape(odd(2 * (k // 2)), (-1, 2)))
            for k in random.integers(8, size=5).tolist()
        ]
        lines = [LaneLine(np.reshape(odd(2 * k), (-1, 2)), True) for k in range(4)]
        with suppress(InputError):
            tracks = frame.step(stamp, objects, odd(1)[0], odd(1)[0] / 50, lines)
            egos_seen.append([tracks.s[0], tracks.d[0], tracks.speed[0]])
    assert len(egos_seen) > 80
    assert np.isfinite(egos_seen).all()
    scene = made_up(1, (30, -1.75, 20))
    tracks = [frame.step(*seen) for seen in sensed(scene, "bend", camera=True)][-1]
    assert tracks.d[1] - tracks.d[0] == pytest.approx(3.5, abs=0.05)


@pytest.mark.parametrize(
    ("object_type", "motion_type"),
    [(TRACKED_OBJECTS, ODOMETRY), (TRACKED_OBJECTS, TWISTS[1]), (OBJECT_ARRAY, TWISTS[0])],
)
def test_a_bag_gives_the_library_s_tracks(tmp_path, object_type, motion_type):
    frames = list(sensed(made_up(2, (60, -5.25, 20), (-2, -8.75, 25)), "bend", True, relative=True))
    entries = [
        (seen[0] / SECOND + delay, topic, message)
        for seen in frames
        for delay, topic, message in zip(
            (0.0, 0.2, 0.05),
            ("/motion", "/lane_lines", "/objects"),
            seen_from_the_vehicle(*seen, object_type, motion_type),
            strict=True,
        )
    ]
    record(tmp_path / "bag", entries)
    options = InputOptions(object_velocity="relative")
    (source,), frame = open_input(tmp_path / "bag", options).sources, VehicleFrame(options)
    for ours, seen in zip(source.messages(), frames, strict=True):
        theirs = frame.step(*seen)
        assert (ours.ego_id, ours.road.lane_types) == (theirs.ego_id, ROAD.lane_types)
        for name in ("s", "d", "speed", "kind", "length"):
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-5)
    command = ["replay", str(tmp_path / "bag"), "--object-velocity", "relative"]
    assert main([*command, "--out", str(tmp_path / "out")]) == 0
    last = pl.read_csv(tmp_path / "out/decisions.csv").row(-1, named=True)
    assert (last["left_permitted"], last["right_reason"]) == (True, "vehicle_alongside")

    record(tmp_path / "still", [entry for entry in entries if entry[1] != "/motion"])
    with pytest.raises(InputError, match="no odometry or twist"):
        open_input(tmp_path / "still")


@pytest.mark.parametrize("motion_type", [ODOMETRY, TWISTS[0]])
def test_the_line_puts_the_road_where_it_is_although_lines_and_odometry_are_older(motion_type):
    scene, ground = made_up(2), Ground("bend", 0)
    adapter = VehicleAdapter(SceneParameters(), OBJECT_ARRAY)
    for number, seen in enumerate(sensed(scene, "bend", camera=True)):
        centre, facing, _ = ground.at(scene.s[number], -5.25)
        origin = centre - REAR_AXLE * facing
        motion, lines, objects = seen_from_the_vehicle(
            *seen, OBJECT_ARRAY, motion_type, (origin, np.angle(facing))
        )
        if number % 3 == 2:
            tracks = adapter.on_objects(objects)
            line, true = adapter.local_line(), ground.at(scene.s[number] + 50, -5.25)[0]
            x, y, _ = line.to_map(tracks.s[0] + 50 * (1 + 5.25 / 500), tracks.d[0])
            if motion_type != ODOMETRY:
                true = (true - origin) / facing
            assert line.frame_id == ("odom" if motion_type == ODOMETRY else "base_link")
            assert abs(complex(x[0], y[0]) - true) < 0.15
        elif number % 3 == 0:
            adapter.on_odometry(motion)
            adapter.on_lane_lines(lines)


def test_there_is_no_line_to_steer_by_once_nothing_shows_the_road():
    adapter, frames = VehicleAdapter(SceneParameters(), OBJECT_ARRAY), []
    for number, seen in enumerate(sensed(made_up(4), "bend", camera=True)):
        motion, lines, objects = seen_from_the_vehicle(*seen, OBJECT_ARRAY, TWISTS[0])
        adapter.on_odometry(motion)
        if number < 5:
            adapter.on_lane_lines(lines)
        adapter.on_objects(objects)
        frames.append(adapter.local_line().frame_id)
    assert (frames[0], frames[10], frames[-1]) == ("base_link", "base_link", "road")
    assert np.ravel(adapter.local_line().to_map(120.0, -2.0)) == pytest.approx([120, -2, 0])
    assert NO_WAY in adapter.warning


def test_what_is_missing_or_in_another_frame_is_named():
    adapter = VehicleAdapter(SceneParameters(), OBJECT_ARRAY)
    nothing = adapter.on_objects(build(OBJECT_ARRAY, {"header": header(1, "base_link")}))
    assert (nothing.ego_id, Pipeline().step(nothing).plan.decision.reason) == (NO_VEHICLE, "no_ego")
    assert "no odometry" in adapter.why_no_ego
    with pytest.raises(InputError, match=r"'radar', but .* vehicle_frame, 'base_link'"):
        adapter.on_objects(build(OBJECT_ARRAY, {"header": header(1, "radar")}))
    with pytest.raises(InputError, match="ego_lane is 3, but 2 lanes"):
        VehicleFrame(SceneParameters(lane_widths="3.5,3.5", ego_lane=3))


def test_what_stands_by_the_road_is_an_obstacle_although_it_moves_past_the_ego():
    scene = made_up(3, (90, -12, 0))
    frame = VehicleFrame(SceneParameters(object_velocity="relative"))
    frames = sensed(scene, "bend", camera=True, relative=True)
    assert [frame.step(*seen) for seen in frames][-1].kind.tolist() == [Kind.CAR, Kind.OBSTACLE]
