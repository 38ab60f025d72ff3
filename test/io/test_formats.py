"""Lane-only tables, Parquet, SUMO's FCD, SavvyCAN and ids that are text."""

import gzip
import json

import numpy as np
import polars as pl
import pytest
from io_scenes import FOOT, assert_balanced, assert_same_recording, ngsim_table, read_saved

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset, recording_from_table
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.sources import expand_inputs, open_input
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.sizes import CAR_LENGTH

TIME = np.arange(40) / 10


def in_lanes(**lanes):
    return pl.concat(
        pl.DataFrame({"time": TIME, "id": name, "s": 30 * k + 20 * TIME, "lane": lane})
        for k, (name, lane) in enumerate(lanes.items())
    )


def lanes_of(recording):
    return np.searchsorted(-recording.road.edges, -recording.d)


def test_with_only_lanes_vehicles_are_at_their_centres(tmp_path):
    dataset = read_saved(in_lanes(a=1, b=2), tmp_path, lane_widths="3,4")
    assert set(dataset.recordings[0].d) == {-1.5, -5}
    assert "lanes' centres" in dataset.account["notes"][0]
    recording = recording_from_table(in_lanes(a=2, b=3))
    assert set(lanes_of(recording)) == {2, 3}
    assert [recording.road.may_enter(lane) for lane in (1, 2, 3, 4)] == [False, True, True, False]
    with pytest.raises(InputError, match="count from 1 at the left"):
        recording_from_table(in_lanes(a=0, b=1))


def test_reconstructed_ngsim_has_metres_and_only_lanes():
    full = recording_from_table(table := ngsim_table())
    metres = {"LocalY": "Local_Y", "Mean_Speed": "v_Vel", "Vehicle_Length": "v_Length"}
    table = table.select(
        "Vehicle_ID", "Frame_ID", "Lane_ID", **{a: pl.col(b) * FOOT for a, b in metres.items()}
    )
    recording = recording_from_table(table)
    np.testing.assert_allclose([recording.s, lanes_of(recording)], [full.s, lanes_of(full)])


def test_a_street_that_wanders_keeps_each_car_in_its_lane():
    table = ngsim_table(vehicles=3, frames=200).filter(pl.col("Lane_ID") > 1)
    wander = 14 * (pl.col("Local_Y") / 120).sin()
    recording = recording_from_table(table.with_columns(pl.col("Local_X") + wander, Direction=2))
    np.testing.assert_array_equal(lanes_of(recording), 1 + recording.ids)
    assert not recording.road.may_enter(1)


@pytest.mark.parametrize(
    ("file", "lanes"),
    [("one_lane_ngsim", {2}), ("lankershim_slice", {2, 3}), ("peachtree_slice", {1, 2})],
)
def test_real_slices_of_streets_are_read_in_feet(data, file, lanes):
    dataset = read_dataset(data / f"faults/{file}.csv")
    assert dataset.account["used"] == 200
    assert set(lanes_of(dataset.recordings[0])) == lanes
    assert 4 < np.median(dataset.recordings[0].length) < 5


def test_real_high_sim(data):
    table = pl.read_csv(data / "highsim/i75.csv").sort("time", "vehicle_id")
    (recording,) = read_dataset(data / "highsim/i75.csv").recordings
    np.testing.assert_array_equal(
        [recording.s, lanes_of(recording)], table["s", "lane"].to_numpy().T
    )


@pytest.mark.parametrize("table", [ngsim_table(), in_lanes(a=1, b=2)])
def test_parquet_gives_what_csv_does(tmp_path, table):
    table.write_parquet(path := tmp_path / "scene.parquet")
    (expected,) = read_saved(table, tmp_path).recordings
    assert_same_recording(read_dataset(path).recordings[0], expected)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"scene\.parquet: damaged"):
        read_dataset(path)


def test_a_long_barrier_keeps_its_size():
    table = in_lanes(car=1, wall=2).with_columns(kind="id", length=4.0)
    wall = pl.col("id") == "wall"
    table = table.with_columns(
        length=pl.when(wall).then(400.0), s=pl.when(wall).then(0).otherwise("s")
    )
    for mapping in ({"kinds": {"wall": "obstacle"}}, {}):
        recording = recording_from_table(table, mapping=mapping)
        np.testing.assert_array_equal(np.sort(recording.length[:2]), [400, np.nan])


def fcd_text():
    steps = (
        f'<timestep time="{t:.2f}">\n'
        f'<vehicle id="f.0" x="{20 * t}" y="-4.8" type="DEFAULT_VEHTYPE" speed="20" lane="e_0"/>\n'
        f'<vehicle id="007" x="{9 + 25 * t}" y="-1.6" type="truck" speed="25" lane="e_1"/>\n'
        f'<vehicle id="west" x="{500 - 20 * t}" y="1.6" type="car" speed="20" lane="-e_0"/>\n'
        "</timestep>\n"
        for t in TIME
    )
    return f'<?xml version="1.0"?>\n<!-- made up -->\n<fcd-export>\n{"".join(steps)}</fcd-export>\n'


def test_floating_car_data(tmp_path):
    (path := tmp_path / "FCD.XML.gz").write_bytes(gzip.compress(fcd_text().encode()))
    (tmp_path / "road.net.xml").write_text("<net/>")
    dataset = read_dataset(tmp_path)
    east, west = dataset.recordings
    assert_balanced(dataset.account, 120)
    first = next(east.frames())
    rows = {east.names[key]: row for row, key in enumerate(first.ids)}
    assert (first.s[rows["f.0"]], first.kind[rows["007"]]) == (-CAR_LENGTH / 2, Kind.TRUCK)
    np.testing.assert_allclose(east.road.edges, [0, -3.2, -6.4], atol=0.3)
    assert (west.names[west.ego_id], west.speed[0], west.d[0]) == ("west", 20, -1.6)
    (path := tmp_path / "cut.xml").write_text(fcd_text()[:5000])
    assert "truncated" in read_dataset(path).account["notes"][0]
    with pytest.raises(InputError, match="only SUMO's --fcd-output"):
        read_dataset(tmp_path / "road.net.xml")


def test_savvycan(tmp_path):
    (path := tmp_path / "drive.csv").write_text(
        "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8\n"
        + "1000,00000220,false,Rx,0,8,00,01,02,03,04,05,06,1E,\n" * 3
        + "2000,18FEF100,true,Rx,0,2,0A,FF,\n3000,00000220,false,Rx,0,8,00,01\n"
    )
    opened = open_input(path)
    assert list(opened.sources[0].messages())[2:] == [
        CanFrame(10**6, 0x220, False, False, False, bytes([0, 1, 2, 3, 4, 5, 6, 30]), "0"),
        CanFrame(2 * 10**6, 0x18FEF100, True, False, False, b"\n\xff", "0"),
    ]
    assert_balanced(opened.account, 5)
    assert "line 6" in opened.account["notes"][0]
    assert expand_inputs(tmp_path) == [path]


def test_the_frame_that_only_starts_the_clock_is_not_counted(tmp_path):
    (log := tmp_path / "a.log").write_text("(1.0) can0 123#00\n" + "(1.1) can0 220#00\n" * 5)
    account = open_input(log, wants=(0x220).__eq__).account
    assert (account["rows"], account["used"]) == (5, 5)


@pytest.mark.parametrize("through_bag", [False, True])
def test_text_ids_come_out_as_they_went_in(tmp_path, through_bag):
    lanes = {"007": 2, "7": 2, "1.0": 1, "Ölwagen, <b>": 1}
    in_lanes(**lanes).write_csv(given := tmp_path / "scene.csv")
    if through_bag:
        assert main(["convert", str(given), "--out", str(given := tmp_path / "bag")]) == 0
    out = tmp_path / "out"
    assert main(["replay", str(given), "--ego", "007", "--out", str(out)]) == 0
    assert set(pl.read_csv(out / "vehicles.csv", infer_schema=False)["vehicle_id"]) == set(lanes)
    decisions = pl.read_csv(out / "decisions.csv", infer_schema=False)
    assert set(decisions["ego_id"]) == {"007"}
    assert set(decisions["left_vehicle_id"].drop_nulls()) <= set(lanes)
    (recording,) = json.loads((out / "summary.json").read_text())["recordings"]
    assert (recording["ego_id"], recording["notes"][0]) == ("007", "ego 007, as asked")
    assert '"007"' in (out / "report.html").read_text()
    assert main(["diff", str(out), str(out)]) == 0


def test_an_ego_that_is_not_there_is_answered_with_the_names():
    with pytest.raises(InputError, match=r"its ids include (a, b|b, a)"):
        recording_from_table(in_lanes(a=1, b=2), InputOptions(ego=5))
