from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from io_scenes import bend, read_saved

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.roads import road_values
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.traffic.reference_line import ReferenceLine


def circle(stations, radius=300.0, turn=0.7):
    return np.column_stack(bend(stations, 0, radius, turn)[:2])


@given(st.floats(100, 5000), st.sampled_from([-1, 1]), st.floats(-7, 7), st.floats(0.2, 20))
def test_matches_a_circle_in_closed_form(size, side, turn, spacing):
    radius = size * side
    line = ReferenceLine(circle(np.arange(0, 500, spacing), radius, turn))
    s, d = np.linspace(5, 470, 60), np.linspace(-20, 10, 60)
    x, y, heading = bend(s, d, radius, turn)
    found_s, found_d, found_heading, stretch = line.to_road(x, y)
    np.testing.assert_allclose([found_s, found_d], [s, d], atol=0.02)
    np.testing.assert_allclose(np.sin(found_heading - heading), 0, atol=1e-3)
    np.testing.assert_allclose(stretch, radius / (radius - d), rtol=0.005)
    np.testing.assert_allclose(line.to_map(found_s, found_d)[:2], [x, y], atol=1e-5)


def test_a_winding_road_against_brute_force():
    east = np.linspace(0, 900, 90_001)
    dense = np.column_stack([east, 150 * np.sin(east / 40)])
    points = np.random.default_rng(0).uniform([50, -170], [850, 170], (60, 2))
    nearest = [np.hypot(*(dense - point).T).min() for point in points]
    d = ReferenceLine(dense[::50]).to_road(*points.T)[1]
    np.testing.assert_allclose(np.abs(d), nearest, atol=0.1)


def test_ends_straights_and_bad_points():
    line = ReferenceLine([(0, 0), (0, 10)])
    s, d, _, _ = line.to_road([1, -2, np.nan, np.inf], [-5, 30, 0, 0])
    np.testing.assert_allclose([s, d], [[-5, 30, np.nan, np.nan], [-1, 2, np.nan, np.nan]])
    arc = circle(np.arange(0, 200, 5), turn=0)
    approach = ReferenceLine([arc[0] - (500, 0), *arc])
    np.testing.assert_allclose(
        approach.to_map(np.arange(500), np.zeros(500))[1], arc[0, 1], atol=0.01
    )


def test_a_rolling_line_keeps_s():
    line = ReferenceLine(circle(np.arange(0, 200.0)))
    for start in range(30, 900, 30):
        line = line.continued_by(circle(np.arange(start, start + 200.0)), "")
    assert line.to_road(*bend(950, -5)[:2])[0] == pytest.approx(950, abs=0.01)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "two points"),
        ([(11.57, 48.13), (11.58, 48.14)], "in metres"),
        ([(0, 0), (np.nan, 1)], "not finite"),
        ([(0, 0), (50, 0), (20, 0), (90, 0)], "doubles back"),
        ([(0, 0), (1e12, 0)], "the limit"),
    ],
)
def test_refusals(points, message):
    with pytest.raises(InputError, match=message):
        ReferenceLine(points)


def assert_bending_changes_no_decision(straight, folder):
    x, y, heading = bend(straight.s, straight.d)
    speed = straight.speed * (1 - straight.d / 300)
    table = pl.DataFrame(
        {"time": straight.stamps / 1e9, "id": straight.ids, "x": x, "y": y}
        | {"vx": speed * np.cos(heading), "vy": speed * np.sin(heading)}
        | {"length": straight.length, "width": straight.width}
        | {"kind": [["unknown", "car", "truck", "motorcycle"][kind] for kind in straight.kind]}
    )
    stations = np.arange(straight.s.min() - 20, straight.s.max() + 20, 10)
    np.savetxt(folder / "line.csv", circle(stations), "%.3f", ",", header="x,y", comments="")
    # The line's s starts at 0, and a lane's end moves with it.
    ends = tuple(float(end - stations[0]) for end in straight.road.lane_ends)
    road = road_values(replace(straight.road, lane_ends=ends))
    (folder / "road.yaml").write_text(yaml.safe_dump(road))
    files = {"reference_line": str(folder / "line.csv"), "road": str(folder / "road.yaml")}
    (bent,) = read_saved(table, folder, ego=straight.ego_id, **files).recordings

    def decisions(recording):
        pipeline = Pipeline()
        made = (pipeline.step(frame).plan.decision for frame in recording.frames())
        return [(item.action, item.reason, item.vehicle_id) for item in made]

    expected = decisions(straight)
    assert len(set(expected)) > 1
    # Rounding may move a choice between two nearly equal costs by a frame.
    assert sum(a != b for a, b in zip(decisions(bent), expected, strict=True)) <= 1


def test_the_bent_demo_scene_gives_the_same_decisions(tmp_path):
    assert_bending_changes_no_decision(read_dataset(DEMO_SCENE).recordings[0], tmp_path)


@pytest.mark.parametrize("scene", ["13", "22", "23"])
def test_a_bent_real_scene_gives_the_same_decisions(data, tmp_path, scene):
    (straight,) = read_dataset(data / f"ngsim/scenes/us101_{scene}.txt").recordings
    assert_bending_changes_no_decision(straight, tmp_path)
