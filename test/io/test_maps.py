"""Lanelet2 maps, against the s and d from which each was drawn."""

import math

import numpy as np
import pytest
from io_maps import WIDTH, Sketch, centre, lines, utm_to_degrees
from io_messages import object_list, odometry, record

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.maps.follower import MapFollower
from drivestyle_ros.io.parameters import TRACKED_OBJECTS, InputOptions
from drivestyle_ros.io.roads import given_map
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.traffic.road import LaneType, RoadType

DRIVING, CLOSING, BARRED = LaneType.DRIVING, LaneType.AUXILIARY, LaneType.UNKNOWN


@pytest.fixture
def follow(tmp_path):
    """Drives over a sketch, and gives the follower at each s."""

    def drive(sketch, stations, d, speed=20.0, origin="", **saving):
        path = sketch.save(tmp_path / "map.osm", **saving)
        follower = MapFollower(given_map(InputOptions(road=str(path), map_origin=origin)))
        for s in stations:
            x, y, heading = sketch.place(s, d(s) if callable(d) else d)
            follower.follow(x, y, heading + math.pi * (speed < 0), abs(speed))
            yield s, follower

    return drive


def on_line(follower, sketch, s, d):
    return [value.item() for value in follower.line.to_road(*sketch.place(s, d)[:2])[:2]]


def lane_of(follower, sketch, s, d):
    return int(np.searchsorted(-follower.road.edges, -on_line(follower, sketch, s, d)[1]))


def test_widths_and_limits_follow_the_ego(follow):
    sketch = Sketch().section(0, 200, lines(2), speed_limit=120)
    sketch.section(200, 300, [0, (-3.5, -3), (-7, -6)], speed_limit="50 mph")
    sketch.section(300, 500, [0, -3, -6], subtype="road", location="nonurban")
    roads = {s: follower.road for s, follower in follow(sketch, range(10, 500, 10), -5)}
    for s, width, limit, kind in (
        (100, 3.5, 120 / 3.6, RoadType.MOTORWAY),
        (250, 3.25, 22.352, RoadType.MOTORWAY),
        (400, 3.0, 0, RoadType.RURAL),
    ):
        assert -np.diff(roads[s].edges) == pytest.approx([width] * 2, abs=0.2)
        assert (roads[s].speed_limit, roads[s].road_type) == (pytest.approx(limit), kind)
    assert not any(road.lane_ends for road in roads.values()), "the map's edge is no end"


@pytest.mark.parametrize(
    ("sign", "limit"), [("80kmh", 22.22), ("de274-60", 16.67), ("15mph", 6.71)]
)
def test_a_sign_outranks_the_tag(follow, sign, limit):
    ((_, follower),) = follow(Sketch().section(0, 99, lines(1), speed_limit=9), [9], -2, sign=sign)
    assert follower.road.speed_limit == pytest.approx(limit, abs=0.01)


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("mark", "to_left", "to_right"),
    [("dashed", 1, 1), ("solid", 0, 0), ("dashed_solid", 0, 1), ("solid_dashed", 1, 0)],
)
def test_a_line_is_crossed_only_from_its_dashed_side(follow, mark, to_left, to_right, flipped):
    sketch = Sketch().section(0, 300, lines(2), [mark])
    for lane, expected in (2, to_left), (1, to_right):
        ((_, follower),) = follow(sketch, [50], centre(lane), flipped=flipped)
        assert follower.road.may_enter(3 - lane) == expected
        assert follower.road.may_enter(lane)


def test_a_solid_line_counts_from_a_change_before_it_and_bars_all_lanes_beyond(follow):
    sketch = Sketch().section(0, 300, lines(3)).section(300, 400, lines(3), ["dashed", "solid"])
    sketch.section(400, 600, lines(3))
    types = {s: item.road.lane_types for s, item in follow(sketch, range(0, 500, 10), centre(3))}
    for s, kind in (190, DRIVING), (210, CLOSING), (270, BARRED), (390, BARRED), (410, DRIVING):
        assert types[s] == (kind, kind, DRIVING), s


@pytest.mark.parametrize("ending", ["cut", "taper", "merge"])
@pytest.mark.parametrize("lane", [1, 2])
def test_a_lane_ends_where_no_car_fits_and_does_not_bend_the_line(follow, ending, lane):
    sketch = Sketch().section(0, 400, lines(2))
    if ending == "taper":
        sketch.section(400, 500, [(0, -WIDTH), *lines(1, 1)])
    else:
        sketch.section(400, 500, lines(1, 1))
    if ending == "merge":
        sketch.section(400, 500, [(0, -WIDTH), (-WIDTH, -2 * WIDTH)])
    sketch.section(500, 900, lines(1, 1))
    for s, follower in follow(sketch, range(100, 400, 50), centre(lane)):
        end = on_line(follower, sketch, 437 if ending == "taper" else 400, centre(1))[0]
        assert follower.road.lane_ends == pytest.approx((end, math.inf), abs=1.5)
        assert follower.road.lane_types == (DRIVING, DRIVING)
        assert lane_of(follower, sketch, s + 200, centre(2)) == 2


def motorway_with_ramps():
    """An on-ramp's lane from 300 to 500 m; an exit's from 900 m, which leaves at 1200 m."""
    sketch = Sketch().section(0, 300, lines(2)).section(300, 500, lines(3))
    sketch.section(100, 300, [(-37, -7), (-40.5, -10.5)])
    sketch.section(500, 850, lines(2)).section(850, 900, [*lines(2), (-7, -10.5)])
    sketch.section(900, 1200, lines(3)).section(1200, 2600, lines(2))
    return sketch.section(1200, 1500, [(-7, -60), (-10.5, -63.5)])


def test_ramps_are_not_for_overtaking(follow):
    sketch = motorway_with_ramps()
    roads = {}
    for s, follower in follow(sketch, range(5, 2300, 15), centre(2)):
        roads[s], (along, d) = follower.road, on_line(follower, sketch, s, centre(2))
        assert (along, d) == pytest.approx(((s - 5) * (1 + 5.25 / 800), 0), abs=0.3)
        assert lane_of(follower, sketch, s + 250, centre(1)) == 1
    assert [roads[s].lanes for s in (200, 410, 605, 1010, 1310)] == [2, 3, 2, 3, 2]
    assert roads[410].lane_ends[2] == pytest.approx(498, abs=2)
    assert roads[1010].lane_types == (DRIVING, DRIVING, LaneType.RAMP)
    assert not roads[1010].lane_ends


def test_from_on_ramp_to_exit_s_and_d_never_jump_and_the_main_road_stays_in_place(follow):
    sketch = motorway_with_ramps()

    def route(s):
        bends = (100, 300, 380, 460, 950, 1030, 1200, 1500)
        return np.interp(s, bends, [-38.75, -8.75, -8.75, -5.25, -5.25, -8.75, -8.75, -61.75])

    line = None
    for s, follower in follow(sketch, range(110, 1490, 4), route):
        point = sketch.place(s, route(s))[:2]
        if line:
            before, now = (np.ravel(item.to_road(*point)[:2]) for item in (line, follower.line))
            assert now == pytest.approx(before, abs=0.05)
        line = follower.line
        assert 1 <= lane_of(follower, sketch, s, route(s)) <= follower.road.lanes
        if 330 < s < 1190:
            assert [lane_of(follower, sketch, s - 120, centre(k)) for k in (1, 2)] == [1, 2], s
        if 1040 < s < 1090:
            assert follower.road.lane_types == (DRIVING,) * 3, "the exit may still be left"


def test_each_direction_has_its_own_lanes(follow):
    sketch = Sketch().section(0, 300, lines(2)).section(300, 0, [0, 3, 6, 9])
    for d, speed, lanes in (-2, 20, 2), (2, -20, 3), (2, 20, 0), (-12, 20, 0):
        ((_, follower),) = follow(sketch, [100], d, speed)
        assert follower.road.lanes == lanes


def test_a_circuit_is_followed_for_lap_after_lap(follow):
    sketch, quarter = Sketch(radius=120), 60 * math.pi
    for k in range(4):
        sketch.section(k * quarter, (k + 1) * quarter, lines(2))
    for s, follower in follow(sketch, range(0, 1600, 8), centre(1)):
        ahead = on_line(follower, sketch, s + 60, centre(1))
        assert ahead == pytest.approx([(s + 60) * 121.75 / 120, 0], abs=1.0)
        assert follower.road.lane_types == (DRIVING, DRIVING)


@pytest.mark.parametrize(
    ("corner", "zero", "meridian", "given"),
    [
        ((81234.5, 4321.0), (300_000, 3_900_000), 141, False),  # MGRS square 54SUE
        ((1000.0, 1000.0), (166_021.443, 0), 3, False),  # INTERACTION's 0, 0
        ((-50.0, 20.0), (457_000, 5_428_000), 9, True),
    ],
)
def test_latitudes_and_longitudes_become_the_tracks_x_and_y(follow, corner, zero, meridian, given):
    sketch = Sketch(200, (corner[0], corner[1] + 200)).section(0, 100, lines(2))
    ((_, follower),) = follow(
        sketch,
        [50],
        centre(2),
        origin="{},{}".format(*utm_to_degrees(*zero, meridian)) * given,
        degrees=lambda x, y: utm_to_degrees(x + zero[0], y + zero[1], meridian),
    )
    d = on_line(follower, sketch, 50, centre(2))[1]
    assert follower.road.edges - d == pytest.approx([5.25, 1.75, -1.75], abs=0.1)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda text: text[:900], {}, "map.osm: cannot be read"),
        (lambda text: "", {}, "map.osm: cannot be read"),
        (lambda text: text.replace("highway", "walkway"), {}, "no lanelet that a vehicle"),
        (lambda text: text.replace('local_y" v="', 'local_y" v="a', 1), {}, "cannot be read"),
        (str, {"map_origin": "49"}, "not like 49.0,8.4"),
        (str, {"reference_line": "line.csv"}, "not both"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, change, options, cause):
    path = Sketch().section(0, 100, lines(2)).save(tmp_path / "map.osm")
    path.write_text(change(path.read_text()))
    with pytest.raises(InputError, match=cause):
        given_map(InputOptions(road=str(path), **options))


def test_a_lanelet_with_a_missing_bound_is_named(tmp_path):
    sketch = Sketch().section(0, 100, lines(2))
    del sketch.ways[1]
    network = given_map(InputOptions(road=str(sketch.save(tmp_path / "map.osm"))))
    assert len(network.lanelets) == 1
    assert "lanes may be missing" in network.warning


def test_a_bag_of_objects_needs_only_a_map(tmp_path):
    sketch = Sketch(300, (81234.5, -4321.0)).section(0, 200, lines(2))
    sketch.section(200, 1300, lines(3, -1), ["solid", "dashed"])
    entries = []
    for k in range(90):
        time, s = 1 + k / 2, 10 + 12.5 * k
        others = [(1, "car", s + 30, centre(1), 25)]
        entries += [(time, "/odometry", odometry(time, s, centre(2), 25))]
        entries += [(time, "/objects", object_list(TRACKED_OBJECTS, time, others))]
    record(tmp_path / "bag", entries)
    options = InputOptions(road=str(sketch.save(tmp_path / "map.osm")), ego_wheelbase=0)
    (source,) = open_input(tmp_path / "bag", options).sources
    frames = list(source.messages())
    assert frames[0].road.lane_types == (DRIVING, DRIVING)
    assert frames[-1].road.lane_types == (BARRED, DRIVING, DRIVING)
    for k, frame in enumerate(frames):
        assert frame.d[1] == pytest.approx(frame.road.centre(frame.road.lanes - 1), abs=0.2)
        placed = np.ravel(source.reference_line.to_map(frame.s[:1], frame.d[:1])[:2])
        assert placed == pytest.approx(sketch.place(10 + 12.5 * k, centre(2))[:2], abs=0.3)


def test_a_lane_that_oncoming_traffic_may_use_is_not_entered(follow):
    sketch = Sketch().section(0, 900, lines(2), subtype="road")
    sketch.lanelets[0][2]["one_way"] = "no"
    ((_, follower),) = follow(sketch, [100], centre(2))
    assert follower.road.lane_types == (BARRED, DRIVING)
