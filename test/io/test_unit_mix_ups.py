"""Columns in another unit than their neighbours are never read silently."""

import numpy as np
import polars as pl
import pytest
from io_scenes import FOOT, assert_same_recording, ngsim_table, read_saved

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import recording_from_table
from drivestyle_ros.io.formats.ngsim import HEADERLESS
from drivestyle_ros.io.parameters import InputOptions

ALONG = pl.col("Local_Y", "v_Vel", "Space_Headway")
ON_MAP = ("Global_X", "Global_Y")
PER_METRE_A_SECOND = {"km/h": 3.6, "mph": 3600 / 1609.344, "ft/s": 1 / FOOT, "m/s": 1.0}


def real_scenes(data):
    return [
        pl.read_csv(path, has_header=False, new_columns=HEADERLESS[18], separator=" ")
        for path in sorted((data / "ngsim/scenes").iterdir())
    ]


def test_the_map_shows_that_local_y_is_in_metres(tmp_path):
    y = pl.col("Local_Y")
    table = ngsim_table().with_columns(Global_X=6451100 + 0.8 * y, Global_Y=1873350 - 0.6 * y)
    with pytest.raises(InputError, match=r"0\.3 times as far as Global_X"):
        read_saved(table.with_columns(ALONG * FOOT), tmp_path)


def test_a_vehicle_that_crosses_the_street_is_no_sign_of_metres(tmp_path):
    frame = pl.col("Frame_ID")
    crossing = ngsim_table().with_columns(Local_X=6 + 1.9 * frame, Local_Y=900 + 0.6 * frame)
    crossing = crossing.with_columns(Global_X="Local_X", Global_Y="Local_Y", Direction=1, v_Vel=20)
    along = ngsim_table(vehicles=2).with_columns(
        pl.col("Vehicle_ID") + 10, ALONG * 0.4, Direction=2
    )
    table = pl.concat([crossing, along], how="vertical_relaxed")
    assert read_saved(table, tmp_path).account["used"] == len(along)


@pytest.mark.parametrize("on_map", [pl.col("Local_Y") * 0.5**0.5, pl.lit(0), pl.lit("#REF!")])
def test_slow_traffic_in_feet_is_read_whatever_the_map_columns_hold(tmp_path, on_map):
    slow = ngsim_table(vehicles=4).with_columns(ALONG * 0.4)
    (clean,) = read_saved(slow.drop(ON_MAP), tmp_path).recordings
    (read,) = read_saved(slow.with_columns(Global_X=on_map, Global_Y=on_map), tmp_path).recordings
    assert_same_recording(read, clean)


@pytest.mark.parametrize("without", [ON_MAP, (*ON_MAP, "Space_Headway", "Preceding", "Lane_ID")])
def test_real_scenes_have_no_room_if_metres_are_read_as_feet(data, without):
    for scene in real_scenes(data):
        assert len(recording_from_table(scene.drop(without)).ids) == len(scene)
        mixed = scene.with_columns(ALONG * FOOT).drop(without)
        with pytest.raises(InputError, match="Local_Y or Space_Headway is in metres"):
            recording_from_table(mixed)
    assert len(recording_from_table(mixed, InputOptions(units="feet")).ids) == len(scene)


@pytest.mark.parametrize("converted", [ALONG, pl.col("Space_Headway")])
def test_real_lane_changers_show_metres_in_their_spacing(data, tmp_path, converted):
    table = pl.read_csv(data / "ngsim/us101_lane_changers.csv", n_rows=20_000)
    with pytest.raises(InputError, match="Local_Y or Space_Headway is in metres"):
        read_saved(table.with_columns(converted * FOOT), tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_light_traffic_with_metres_only_along_the_road_is_refused(seed):
    rng = np.random.default_rng(seed)
    number, frame = pl.col("Vehicle_ID"), pl.col("Frame_ID")
    speed = rng.uniform(70, 95) + number  # ft/s
    light = ngsim_table(vehicles=7).with_columns(
        Local_Y=number * rng.uniform(100, 250) + speed * frame / 10, v_Vel=speed
    )
    assert not any("feet" in note for note in recording_from_table(light).notes)
    with pytest.raises(InputError, match="crawls along an open motorway"):
        recording_from_table(light.with_columns(ALONG * FOOT))
    lone = recording_from_table(light.filter(number == 1).with_columns(ALONG * FOOT))
    assert any("nothing in the table confirms" in note for note in lone.notes)


def test_real_speeds_in_km_h_beside_feet(data):
    for scene in real_scenes(data)[::4]:
        with pytest.raises(InputError, match="speeds in km/h are taken for ft/s"):
            recording_from_table(scene.with_columns(pl.col("v_Vel") * FOOT * 3.6))


def test_a_few_noisy_real_tracks_are_no_mix_up(data):
    table = pl.read_csv(data / "ngsim/layouts/peachtree_portal_25col.csv", infer_schema_length=None)
    few = table.filter(pl.col("Direction") == 2, pl.col("Global_Time") // 10000 == 116346)
    assert len(recording_from_table(few).ids) == len(few) > 50


def plain_table(noise, vehicles, seed=0):
    rng = np.random.default_rng(seed)
    car, step = (grid.ravel() for grid in np.mgrid[:vehicles, :50])
    speed = 10.0 + car % 10
    s = 100 * car + speed * step / 10 + rng.normal(0, noise, len(car))
    return pl.DataFrame({"time": step / 10, "id": car, "s": s, "d": 0.0, "speed": speed})


@pytest.mark.parametrize(("noise", "vehicles"), [(0.0, 1), (0.5, 20)])
@pytest.mark.parametrize(("unit", "taken_for"), [("km/h", "m/s"), ("mph", "m/s"), ("mph", "ft/s")])
def test_speeds_in_a_road_unit_are_named(noise, vehicles, unit, taken_for):
    table = plain_table(noise, vehicles).with_columns(
        pl.col("s") * PER_METRE_A_SECOND[taken_for], pl.col("speed") * PER_METRE_A_SECOND[unit]
    )
    with pytest.raises(InputError, match=f"speeds in {unit} are taken for {taken_for}"):
        recording_from_table(table)


def test_noise_or_a_biased_sensor_is_no_mix_up():
    tables = [plain_table(1.0, 2, seed) for seed in range(30)]
    tables += [plain_table(0.1, 5).with_columns(pl.col("speed") * bias) for bias in (0.91, 1.1)]
    for table in tables:
        assert len(recording_from_table(table).ids) == len(table)
