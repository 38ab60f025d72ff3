"""Nothing on a carriageway is dropped, and the other direction is a recording of its own."""

import numpy as np
import polars as pl
import pytest
from io_scenes import assert_balanced, assert_same_rows, bend, read_saved

from drivestyle_ros.io.datasets import recording_from_table
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.traffic.sizes import CAR_LENGTH

TIME = np.arange(60) / 10
ROAD = {"lane_widths": "3.5,3.5"}


def traffic(*cars):
    """Each car is its first s, its d and its speed, and they are numbered from 1."""
    return pl.concat(
        pl.DataFrame({"time": TIME, "id": k, "s": s + speed * TIME, "d": d, "speed": 1.0 * speed})
        for k, (s, d, speed) in enumerate(cars, 1)
    )


@pytest.mark.parametrize("speed", [-25, -4, -1])
@pytest.mark.parametrize("signed", [True, False])
def test_a_car_against_the_traffic_stays_on_the_carriageway(tmp_path, speed, signed):
    table = traffic((0, -5.25, 20), (300, -1.75, speed))
    table = table if signed or speed == -1 else table.with_columns(pl.col("speed").abs())
    dataset = read_saved(table, tmp_path, **ROAD)
    (recording,) = dataset.recordings
    assert (recording.ego_id, dataset.account["used"]) == (1, 120)
    assert set(recording.speed[recording.ids == 2]) == {speed}


@pytest.mark.parametrize("road", [ROAD, {}])
def test_each_direction_is_the_mirror_image_of_the_other(tmp_path, road):
    cars = [(0, -1.75, 25), (40, -5.25, 20), (200, -5.25, 0)]
    dataset = read_saved(traffic(*cars, *(-np.array(cars))), tmp_path, **road)
    forward, backward = dataset.recordings
    assert (forward.name, backward.name) == ("scene_forward", "scene_backward")
    assert set(backward.ids) == {4, 5, 6}
    np.testing.assert_allclose([forward.s, forward.d], [backward.s, backward.d])
    np.testing.assert_allclose(forward.speed, backward.speed)
    assert forward.road == backward.road
    assert_balanced(dataset.account, 360)


def test_a_car_that_overtakes_on_the_other_side_is_in_both_recordings(tmp_path):
    table = traffic((0, -1.75, 20), (400, 1.75, -20), (440, 1.75, -28))
    out = (pl.col("id") == 3) & (pl.col("time") > 4)
    table = table.with_columns(d=pl.when(out).then(-1.75).otherwise("d"))
    dataset = read_saved(table, tmp_path, lane_widths="3.5")
    assert [set(item.ids) for item in dataset.recordings] == [{1, 3}, {2, 3}]
    assert_balanced(dataset.account, 180)
    assert recording_from_table(table, InputOptions(ego=2, lane_widths="3.5")).speed[0] == 20


def test_neither_a_glimpse_nor_a_stray_joins_the_two_directions(tmp_path):
    oncoming = [(500 + 40 * k, 1.75, -20) for k in range(7)]
    table = traffic((0, -1.75, 20), (0, 1.75, 20), *oncoming)
    table = table.filter((pl.col("id") < 9) | pl.col("time").is_in([1.0, 1.2]))
    forward, backward = read_saved(table, tmp_path).recordings
    assert (set(forward.ids), set(backward.ids)) == ({1, 2}, set(range(2, 10)))


def test_the_given_road_is_not_lent_to_traffic_that_is_off_it(tmp_path):
    _, backward = read_saved(traffic((0, -1.75, 20), (0, 12.0, -20)), tmp_path, **ROAD).recordings
    assert backward.road.lanes == 0


def test_the_centre_is_behind_the_front_in_both_directions():
    table, mapping = traffic((100, -1.75, 20), (500, -5.25, -20)), {"position": "front"}
    recording = recording_from_table(table, InputOptions(**ROAD), mapping)
    assert recording.s[:2].tolist() == [100 - CAR_LENGTH / 2, 500 + CAR_LENGTH / 2]
    assert np.isnan(recording.length).all()


def on_circle(table, folder, stations, radius, **options):
    line = np.column_stack(bend(stations, 0, radius)[:2])
    np.savetxt(folder / "line.csv", line, "%.4f", ",", header="x,y", comments="")
    x, y, _ = bend(table["s"].to_numpy(), table["d"].to_numpy(), radius)
    on_map = table.select("time", "id", x=x, y=y)
    return read_saved(on_map, folder, reference_line=str(folder / "line.csv"), **ROAD, **options)


@pytest.mark.parametrize("ego", [1, 2, 3])
def test_neighbours_see_each_other_across_the_start_of_a_circuit(tmp_path, ego):
    lap = 2 * np.pi * 100
    table = traffic((lap - 50, -5.25, 20), (lap - 58, -1.75, 20), (lap + 10, -5.25, 18))
    (recording,) = on_circle(table, tmp_path, np.arange(0, lap, 5), 100, ego=ego).recordings
    laps_off = recording.s - table.sort("time", "id")["s"].to_numpy()
    assert np.ptp(laps_off) < 0.1


def test_the_opposite_direction_of_a_curved_road_has_its_own_line(tmp_path):
    table = traffic((50, -1.75, 20), (400, 1.75, -20))
    _, backward = on_circle(table, tmp_path, np.arange(0, 500, 5), 300).recordings
    placed = backward.reference_line.to_map(backward.s, backward.d)[:2]
    np.testing.assert_allclose(placed, bend(400 - 20 * TIME, 1.75)[:2], atol=0.02)


def test_the_order_of_rows_changes_nothing(tmp_path):
    table = traffic((0, -1.75, 25), (300, -5.25, -10), (90, 1.75, -20))
    shuffled = pl.concat([table, table.head(9)]).sample(fraction=1, shuffle=True, seed=1)
    one, other = (read_saved(rows, tmp_path, **ROAD).recordings for rows in (table, shuffled))
    for pair in zip(one, other, strict=True):
        assert_same_rows(*pair, atol=0)
