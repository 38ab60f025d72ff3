"""Tables of x and y: on a map, or with the road's course fitted."""

import math
import pickle

import numpy as np
import polars as pl
import pytest
from io_maps import Sketch, centre, lines, utm_to_degrees
from io_scenes import assert_balanced, bend, ngsim_table, read_saved

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import dataset_from_table, read_dataset, recording_from_table
from drivestyle_ros.io.parameters import InputOptions

ONWARD = [(1, 150, centre(2), 25), (2, 190, centre(2), 20), (3, 100, centre(1), 28)]


def two_way(sketch):
    sketch.section(0, 250, lines(2)).section(250, 600, lines(3, -1), ["solid", "dashed"])
    return sketch.section(600, 0, [7, 10.5, 14])


def lanes_of(frame):
    return dict(zip(frame.ids.tolist(), np.searchsorted(-frame.road.edges, -frame.d), strict=True))


def test_each_carriageway_is_a_recording_whose_road_follows_its_ego(tmp_path):
    sketch = two_way(Sketch())
    others = [(4, 400, 8.75, -25), (5, 300, 12.25, -22), (6, 230, centre(1), -9), (7, 9, 90, 0)]
    table, road = sketch.table([*ONWARD, *others]), str(sketch.save(tmp_path / "map.osm"))
    dataset = read_saved(table, tmp_path, road=road, ego=1)
    onward, back = pickle.loads(pickle.dumps(dataset.recordings))
    first, *_, last = onward.frames()
    assert lanes_of(first) == {1: 2, 2: 2, 3: 1, 6: 1}
    assert lanes_of(last) == {1: 3, 2: 3, 3: 2, 6: 2}
    assert not last.road.may_enter(1)
    assert first.speed == pytest.approx([25, 20, 28, -9], abs=0.2)
    assert lanes_of(next(back.frames())) == {4: 1, 5: 2, 6: 0}
    assert (onward.ego_id, back.ego_id) == (1, -1)
    placed = onward.reference_line.to_map(first.s[:1], first.d[:1])[:2]
    assert np.ravel(placed) == pytest.approx(sketch.place(150, centre(2))[:2], abs=0.05)
    assert_balanced(dataset.account, len(table))
    assert sum(dataset.account["dropped"].values()) == 60


def test_tracks_that_miss_the_map_or_have_no_x_and_y_are_refused(tmp_path):
    sketch = two_way(Sketch())
    road = str(sketch.save(tmp_path / "map.osm"))
    with pytest.raises(InputError, match=r"nobody drives in a lane of the map.*map_origin"):
        read_saved(sketch.table(ONWARD).with_columns(pl.col("x") + 900), tmp_path, road=road)
    with pytest.raises(InputError, match="a map needs x and y"):
        read_saved(ngsim_table(), tmp_path, road=road)


def test_exid_is_read_as_it_ships(tmp_path):
    sketch, (east, north) = two_way(Sketch(origin=(-500, 600))), (352146.6, 5651141.9)
    road = sketch.save(tmp_path / "0.osm", lambda x, y: utm_to_degrees(x + east, y + north, 9))
    names = {"id": "trackId", "x": "xCenter", "y": "yCenter", "vx": "xVelocity", "vy": "yVelocity"}
    table = sketch.table(ONWARD).rename(names)
    table = table.with_columns(frame=(pl.col("time") * 10).round(), laneletId=pl.lit("17;18"))
    table.drop("time").write_csv(tmp_path / "07_tracks.csv")
    (tmp_path / "07_tracksMeta.csv").write_text("trackId,class\n1,car\n2,truck\n3,van\n")
    (tmp_path / "07_recordingMeta.csv").write_text(
        f"frameRate,latLocation,lonLocation,xUtmOrigin,yUtmOrigin\n10,50.99,6.9,{east},{north}\n"
    )
    (recording,) = read_dataset(tmp_path, InputOptions(road=str(road), ego=1)).recordings
    frame = next(recording.frames())
    assert frame.kind.tolist() == [1, 2, 1]
    assert frame.d - frame.road.edges[0] == pytest.approx([-5.25, -5.25, -1.75], abs=0.1)


def test_interaction_is_read_with_its_pedestrians(tmp_path):
    sketch = two_way(Sketch(origin=(500, 1600)))
    road = sketch.save(tmp_path / "0.osm", lambda x, y: utm_to_degrees(x + 166021.443, y, 3))
    for name, rows, prefix, kind in (
        ("vehicle", ONWARD, "", "car"),
        ("pedestrian", [(1, 200, centre(1), 1)], "P", "pedestrian/bicycle"),
    ):
        sketch.table(rows).select(
            *("x", "y", "vx", "vy"),
            track_id=prefix + pl.col("id").cast(pl.String),
            timestamp_ms=(pl.col("time") * 1000).round(),
            agent_type=pl.lit(kind),
        ).write_csv(tmp_path / f"{name}_tracks_000.csv")
    dataset = read_dataset(tmp_path, InputOptions(road=str(road), ego=1))
    (recording,) = dataset.recordings
    frame = next(recording.frames())
    assert (frame.kind.tolist(), list(lanes_of(frame).values())) == ([1, 1, 1, 4], [2, 2, 1, 1])
    assert_balanced(dataset.account, 240)


def traffic(random, length, count, seconds, sign=1):
    """On three lanes, of which a vehicle in five changes one."""
    for number in range(count):
        lane, change = number % 3 + 1, (number % 5 == 0) * (-1 if number % 3 == 2 else 1)
        middle = random.uniform(0, seconds)

        def d(time, lane=lane, change=change, middle=middle):
            moved = change * (1 + np.tanh(time - middle)) / 2
            return sign * (centre(lane + moved) - 2) + random.normal(0, 0.05, len(time))

        yield sign * number + 1000 - (sign < 0), length * number / count, d, sign * (28 - 3 * lane)


@pytest.mark.parametrize(
    ("radius", "length"), [(1e6, 400), (-600, 400), (150, 450), (200, 400 * math.pi)]
)
def test_the_course_of_a_two_way_road_or_a_circuit_is_fitted(radius, length):
    random, sketch = np.random.default_rng(1), Sketch(radius)
    vehicles = [*traffic(random, length, 30, 8), *traffic(random, length, 21, 8, -1)]
    options = InputOptions(lane_widths="3.5,3.5,3.5")
    recordings = dataset_from_table(sketch.table(vehicles, 8), options, None).recordings
    assert [len(set(item.ids)) for item in recordings] == [30, 21]
    for item in recordings:
        assert item.road.lane_types == (1, 1, 1)
        x, y, _ = item.reference_line.to_map(item.s, item.d)
        true_d = radius - np.sign(radius) * np.hypot(x - sketch.origin[0], y - sketch.origin[1])
        assert item.d - item.road.edges[0] == pytest.approx(2 - np.abs(true_d), abs=0.5)
        assert (item.speed > 15).all()


def test_the_fit_crosses_road_where_nobody_drove_and_opens_no_lane_that_nobody_used():
    vehicles = [(k, s + 15 * k, centre(2 + k % 2), 20) for k, s in enumerate([0] * 4 + [400] * 4)]
    found = recording_from_table(Sketch().table(vehicles), InputOptions(lane_widths="3.5,3.5,3.5"))
    assert found.road.lane_types == (1, 1, 0)
    assert max(np.ptp(found.d[found.ids == k]) for k in range(8)) < 0.3
    assert np.ptp(found.s) == pytest.approx(505 + 118, rel=0.02)


def test_a_road_along_x_keeps_its_y_though_all_change_lane():
    time = np.arange(0, 8, 0.1)
    y = centre(2) + 3.5 * (1 + np.tanh(time - 4)) / 2
    table = pl.DataFrame({"time": time, "id": 1, "x": 25 * time, "y": y})
    crowd = pl.concat(table.with_columns(id=k, time=time + k) for k in range(9))
    for rows, options in (table, InputOptions()), (crowd, InputOptions(lane_widths="3.5,3.5")):
        found = recording_from_table(rows, options)
        assert found.d[found.ids == 1] == pytest.approx(y)


@pytest.mark.parametrize("radius", [1e6, 400])
def test_a_real_scene_that_is_bent_and_turned_keeps_its_lanes(data, radius):
    (real,) = read_dataset(data / "ngsim/scenes/us101_22.txt").recordings
    x, y, _ = bend(real.s, real.d, radius, turn=2.2)
    table = pl.DataFrame({"time": real.stamps / 1e9, "id": real.ids, "x": x, "y": y})
    found = recording_from_table(table, InputOptions(lane_widths=",".join(["3.5"] * 5)))
    lanes = [np.searchsorted(-item.road.edges[:6], -item.d) for item in (real, found)]
    assert np.mean(lanes[0] == lanes[1]) > 0.95
