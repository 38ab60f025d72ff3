import math
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from io_scenes import assert_same_recording, ngsim_table, read_saved

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset, recording_from_table
from drivestyle_ros.io.formats.native import write_tracks
from drivestyle_ros.io.ids import vehicle_id
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.roads import given_road
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

MAPPING = """
columns: {time: t, vehicle_id: Name, s: along, d: across, speed: v, length: size, kind: type}
units: {time: ms, s: ft, speed: km/h}
kinds: {LKW: truck}
position: front
lateral: right
"""


def foreign_table():
    k = np.arange(20)
    lorry = {"Name": "veh.1", "across": 5.25, "size": 10.0, "type": "lkw", "lane": 0}
    car = {"Name": "7", "across": 1.75, "size": 4.0, "type": "Car", "lane": 1}
    motion = {"t": 100 * k, "along": 2 * k / 0.3048, "v": 72.0}
    return pl.concat(pl.DataFrame(motion | vehicle) for vehicle in (lorry, car))


def mapped(tmp_path, table, mapping=MAPPING):
    (tmp_path / "columns.yaml").write_text(mapping)
    return read_saved(table, tmp_path, columns=str(tmp_path / "columns.yaml"))


def test_own_table_carries_the_ego_and_the_road(tmp_path):
    road = Road((0.0, -3.5, -7.25), (1, 3), (math.inf, 400.0), 27.5, RoadType.RURAL)
    recording = replace(read_saved(ngsim_table(), tmp_path, ego=2).recordings[0], road=road)
    write_tracks(recording, tmp_path / "own.csv")
    assert_same_recording(read_dataset(tmp_path / "own.csv").recordings[0], recording, atol=6e-4)
    for table in (pd.read_csv(tmp_path / "own.csv"), pl.read_csv(tmp_path / "own.csv").reverse()):
        assert_same_recording(recording_from_table(table), recording, atol=6e-4)


def test_columns_and_units_are_mapped(tmp_path):
    (recording,) = mapped(tmp_path, foreign_table()).recordings
    last = list(recording.frames())[-1]
    assert last.stamp == 19 * SECOND // 10
    assert last.ids.tolist() == [7, vehicle_id("veh.1")]
    assert last.kind.tolist() == [Kind.CAR, Kind.TRUCK]
    np.testing.assert_allclose([last.s, last.d, last.speed], [[36, 33], [-1.75, -5.25], [20, 20]])
    np.testing.assert_allclose(last.road.edges, [0, -3.5, -7], atol=0.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", speed: km/h", "", "as fast as the speeds say"),
        ("time: ms, ", "", "units of time"),
        ("km/h", "knots", "unit of speed 'knots' is not one of"),
        ("speed: v", "speed: velocity", "no column velocity"),
        ("lateral", "sideways", "key 'sideways'"),
        ("kind: type", "colour: type", "quantity 'colour'"),
    ],
)
def test_a_wrong_mapping_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        mapped(tmp_path, foreign_table(), MAPPING.replace(old, new))


def test_an_unknown_table_points_to_the_mapping(tmp_path):
    with pytest.raises(InputError, match="--columns"):
        read_saved(foreign_table(), tmp_path)


def test_frames_dates_and_several_recordings(tmp_path):
    rows = pl.DataFrame(
        {"frame": [0, 1, 0, 1], "id": 1, "x": 0.0, "y": 0.0, "recording": list("aabb")}
    )
    first, second = mapped(tmp_path, rows, "frame_rate: 25").recordings
    assert (first.name, second.name, first.stamps[1]) == ("scene_a", "scene_b", SECOND // 25)
    dated = rows.head(2).with_columns(
        time=pl.Series(["1970-01-02T00:00:00.0", "1970-01-02T00:00:00.5"])
    )
    expected = [86400 * SECOND, 86400 * SECOND + SECOND // 2]
    assert mapped(tmp_path, dated, "units: {time: date}").recordings[0].stamps.tolist() == expected
    for texts in (["1970-01-02T00:00:00", "noon"], ["noon", "noon"]):
        with pytest.raises(InputError, match="time 'noon' is not like"):
            mapped(tmp_path, dated.with_columns(time=pl.Series(texts)), "units: {time: date}")
    table = pd.DataFrame({"time": pd.to_datetime(dated["time"].to_list()), "id": 1, "s": 0, "d": 0})
    assert recording_from_table(table).stamps.tolist() == expected
    zoned = table.assign(time=table["time"].dt.tz_localize("UTC"))
    assert recording_from_table(zoned).stamps.tolist() == expected


def test_a_missing_position_keeps_its_vehicle_and_no_road_permits_nothing():
    table = pd.DataFrame({"time": [0, 0.1], "vehicle_id": 3, "s": [0, None], "d": 0})
    recording = recording_from_table(table)
    np.testing.assert_array_equal(recording.s, [0, np.nan])
    assert recording.road.lanes == 0
    assert any("no position" in note for note in recording.notes)


def test_road_files(tmp_path):
    assert given_road(InputOptions(lane_widths="3,4", reference_lane=2)).boundaries == (5, 2, -2)
    path = tmp_path / "road.yaml"
    path.write_text("lane_widths: [3.5, 3]\nlane_types: [driving, Ramp]\nlane_ends: [null, 250]\n")
    expected = Road((0, -3.5, -6.5), (LaneType.DRIVING, LaneType.RAMP), (math.inf, 250))
    assert read_saved(ngsim_table(), tmp_path, road=str(path)).recordings[0].road == expected
    refused = {
        "lane_widths: [12, 12]": "from 1.5 to 8.0 m",
        "lane_widths: [3,5, 3,5]\nlane_types: [driving, driving]": "2 lane types for 5",
        "boundaries: [0, 3.5]": "fall from left to right",
        "boundaries: [0, -3.5]\nspeed_limit: 120": "in m/s",
        "boundaries: [0, -3.5]\nlane_types: [bus]": "bus is not one of",
        "lanes: 3": "unknown key lanes",
    }
    for text, message in refused.items():
        path.write_text(text)
        with pytest.raises(InputError, match=rf"road\.yaml.*{message}"):
            given_road(InputOptions(road=str(path)))


def noisy_jam(rate, jitter=0.0):
    """Thirty cars, a third of them standing, with 0.3 m of noise."""
    rng = np.random.default_rng(5)
    car, step = (grid.ravel() for grid in np.mgrid[:30, : 8 * rate])
    time, speed = 1 + step / rate + rng.uniform(-jitter, jitter, len(car)), 3.0 * (car % 3)
    s = 20 * car + speed * time + rng.normal(0, 0.3, len(car))
    return pl.DataFrame({"time": time, "id": car, "s": s, "d": 0.0, "speed": speed})


@pytest.mark.parametrize("rate", [10, 25])
@pytest.mark.parametrize("jitter", [0, 0.004])
def test_noise_and_jitter_lose_no_vehicle(rate, jitter):
    recording = recording_from_table(noisy_jam(rate, jitter))
    assert [len(frame.ids) for frame in recording.frames()] == [30] * 8 * rate


def test_lane_names_and_columns_to_ignore(tmp_path):
    table = foreign_table().with_columns(lane=pl.format("E0_{}", "lane"), width=6.0)
    with pytest.raises(InputError, match=r"width is 6\.0 m"):
        mapped(tmp_path, table)
    (recording,) = mapped(tmp_path, table, MAPPING.replace("type}", "type, width: }")).recordings
    assert recording.road.lanes == 2


@pytest.mark.parametrize("angle", [0.4, math.pi / 2])
def test_s_and_d_must_run_along_the_road(angle):
    s = pl.col("s")
    table = noisy_jam(10).select("time", "id", s=s * math.cos(angle), d=s * math.sin(angle))
    with pytest.raises(InputError, match="give a reference line"):
        recording_from_table(table)


def test_a_misspelt_class_is_counted(tmp_path):
    account = mapped(tmp_path, foreign_table(), MAPPING.replace("LKW", "LKV")).account
    assert "20 rows have a vehicle class that is not known: 'lkw'" in account["notes"]
    assert not any("class" in note for note in mapped(tmp_path, foreign_table()).account["notes"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"speed": -20.0}, "speeds are negative"), ({"length": 460.0}, "length is 460")],
)
def test_a_wrong_sign_of_speed_or_unit_of_length_is_refused(change, cause):
    time = np.arange(80) / 10
    with pytest.raises(InputError, match=cause):
        recording_from_table(pl.DataFrame({"time": time, "id": 1, "s": 20 * time, "d": 0} | change))


def test_long_ids_stay_apart_when_one_is_missing():
    ids = [2**60, 2**60 + 1, None]
    table = {"time": [0.0] * 3, "s": [0.0, 20, 40], "d": [0.0] * 3}
    for frame in (
        pl.DataFrame(table | {"id": ids}),
        pd.DataFrame(table | {"id": pd.array(ids, "Int64")}),
    ):
        assert recording_from_table(frame).ids.tolist() == ids[:2]
