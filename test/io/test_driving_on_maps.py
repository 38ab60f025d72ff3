"""The whole stack in closed loop, on roads that a map changes as the ego drives."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from io_maps import Sketch, centre, lines
from planning.closed_loop import drive

from drivestyle_ros.io.maps.follower import MapFollower
from drivestyle_ros.io.maps.osm import read_map
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother

SPEED = 25.0
SEEN = {"sensor_range_behind": 300.0, "desired_speed": SPEED}


def driven(sketch, folder, lane, **options):
    follower = MapFollower(read_map(sketch.save(folder / "map.osm")))

    def road(s, d, speed):
        """In the sketch's s and d."""
        x, y, heading = sketch.place(s, d)
        follower.follow(x, y, heading, speed)
        along, across = (value.item() for value in follower.line.to_road(x, y)[:2])
        found = follower.road
        edges = tuple((found.edges + round(d - across, 2)).tolist())
        ends = tuple(end + s - along for end in found.lane_ends)
        return replace(found, boundaries=edges, lane_ends=ends)

    result = drive([], SPEED, d=centre(lane), road=road, **SEEN, **options)
    return result, [action for action, _ in groupby(result.column("action"))]


@pytest.mark.parametrize("at", [5, 30, 60, 90])
@pytest.mark.parametrize(("before", "after"), [(0, 1), (1, 0)])
def test_a_lane_that_begins_or_ends_on_the_left_leaves_a_change_alone(tmp_path, at, before, after):
    sketch = Sketch().section(-400, at, lines(2 + before, -before))
    sketch.section(at, 900, lines(2 + after, -after))
    result, actions = driven(sketch, tmp_path, 2, request="left", seconds=7)
    assert actions == ["keep", "change_left", "keep"]
    assert result.end[1] == pytest.approx(centre(1), abs=0.3)
    assert result.decisions[-1].target_lane == 1 + after


def test_a_new_number_is_not_the_change_that_was_asked_for(tmp_path):
    sketch = Sketch().section(-400, 30, lines(2), ["solid"])
    sketch.section(30, 60, lines(3, -1), ["dashed", "solid"]).section(60, 900, lines(3, -1))
    result, actions = driven(sketch, tmp_path, 1, request="right", seconds=9)
    assert actions == ["keep", "change_right", "keep"]
    start = result.states[list(result.column("action")).index("change_right")][0]
    assert 60 < start < 100, "after the solid line, and with no cooldown"


@pytest.mark.parametrize("solid_from", range(60, 200, 20))
def test_a_change_is_whole_before_a_solid_line_or_does_not_start(tmp_path, solid_from):
    sketch = Sketch().section(-400, solid_from, lines(2))
    sketch.section(solid_from, 900, lines(2), ["solid"])
    result, actions = driven(sketch, tmp_path, 2, request="left", seconds=8)
    assert actions in (["keep"], ["keep", "change_left", "keep"])
    assert ("change_left" in actions) == (solid_from > 150) or solid_from == 140
    s, d, _ = np.array(result.states).T
    assert (np.abs(d[s > solid_from] + 3.5) > 0.9).all()


def test_the_ego_leaves_a_left_lane_that_ends(tmp_path):
    sketch = Sketch().section(-400, 130, lines(2)).section(130, 900, lines(1, 1))
    result, actions = driven(sketch, tmp_path, 1, seconds=9)
    assert actions == ["keep", "change_right", "keep"]
    assert result.end[0] > 140
    assert result.end[1] == pytest.approx(centre(2), abs=0.3)


def test_a_car_that_rides_the_line_stays_in_its_lane_when_the_numbers_shift():
    smoother, found = Smoother(), []
    roads = [Road((0.0, -3.5, -7.0), (1, 1))] * 3 + [Road((3.5, 0.0, -3.5, -7.0), (1, 1, 1))] * 3
    for k, road in enumerate(roads):
        values = np.array([[2.0 * k], [-3.7], [4.5], [1.8], [20.0], [math.nan]])
        tracks = Tracks(k * SECOND // 10, 1, road, np.array([1]), np.ones(1, np.uint8), *values)
        found.append(smoother.step(tracks).lane.item())
    assert found == [2, 2, 2, 3, 3, 3]
