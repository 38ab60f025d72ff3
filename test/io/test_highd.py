import numpy as np
import polars as pl
import pytest
from io_scenes import assert_balanced

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.sources import expand_inputs
from drivestyle_ros.traffic.frames import Kind


def write_highd(folder, prefix="07", rate=25):
    """A truck in the upper carriageway's outer lane, and a car in the lower one's inner lane."""
    time = np.arange(1, 21) / rate
    shared = {"frame": np.arange(1, 21), "height": 2.0}
    truck = {"id": 1, "x": 300 - 20 * time, "y": 9.0, "width": 12.0, "xVelocity": -20.0}
    car = {"id": 2, "x": 50 + 30 * time, "y": 21.5, "width": 4.0, "xVelocity": 30.0}
    tracks = pl.concat(pl.DataFrame(shared | vehicle) for vehicle in (truck, car))
    tracks.write_csv(folder / f"{prefix}_tracks.csv")
    (folder / f"{prefix}_tracksMeta.csv").write_text("id,class\n1,Truck\n2,Car\n")
    (folder / f"{prefix}_recordingMeta.csv").write_text(
        "id,frameRate,speedLimit,upperLaneMarkings,lowerLaneMarkings\n"
        f"7,{rate},33.33,8.5;12.5;16.0,21.0;24.5;28.5\n"
    )


@pytest.mark.parametrize("rate", [10, 25, 30])
def test_both_carriageways(tmp_path, rate):
    write_highd(tmp_path, rate=rate)
    dataset = read_dataset(tmp_path / "07_tracks.csv")
    upper, lower = dataset.recordings
    assert_balanced(dataset.account, 40)
    assert upper.road.boundaries == lower.road.boundaries == (0, -3.5, -7.5)
    assert upper.road.speed_limit == 33.33
    assert (upper.kind[0], upper.d[0], upper.speed[0], upper.length[0]) == (Kind.TRUCK, -6, 20, 12)
    assert (lower.kind[0], lower.d[0], lower.s[0]) == (Kind.CAR, -1.5, 52 + 30 / rate)
    np.testing.assert_allclose(np.diff(upper.s) / np.diff(upper.stamps) * 1e9, 20, rtol=1e-4)


def test_any_of_the_files_or_their_folder_names_the_recording(tmp_path):
    write_highd(tmp_path, "07")
    write_highd(tmp_path, "08")
    assert read_dataset(tmp_path / "08_recordingMeta.csv").recordings[0].name == "08_tracks_upper"
    assert [path.name for path in expand_inputs(tmp_path)] == ["07_tracks.csv", "08_tracks.csv"]
    assert expand_inputs(*sorted(tmp_path.iterdir())) == expand_inputs(tmp_path)
    egos = [item.ego_id for item in read_dataset(tmp_path, InputOptions(ego=2)).recordings]
    assert egos == [-1, 2, -1, 2]


def test_vehicles_with_no_known_class_are_counted(tmp_path):
    write_highd(tmp_path)
    (tmp_path / "07_tracksMeta.csv").write_text("id,class\n1,Truk\n")
    upper, lower = read_dataset(tmp_path).account["notes"]
    assert upper == "20 rows have a vehicle class that is not known: 'truk'"
    assert "not in 07_tracksmeta.csv" in lower


def test_a_missing_meta_file_is_named(tmp_path):
    write_highd(tmp_path)
    (tmp_path / "07_recordingMeta.csv").unlink()
    with pytest.raises(InputError, match=r"07_recordingMeta\.csv"):
        read_dataset(tmp_path / "07_tracks.csv")


def test_real_carriageways_agree(data):
    upper, lower = read_dataset(data / "highd_layout").recordings
    np.testing.assert_array_equal(upper.ids, lower.ids + 10_000)
    np.testing.assert_array_equal(upper.stamps, lower.stamps)
    assert upper.ego_id == lower.ego_id + 10_000
    assert np.ptp(upper.s - lower.s) < 0.005
    np.testing.assert_allclose([upper.d, upper.speed], [lower.d, lower.speed], atol=0.005)
    np.testing.assert_allclose(upper.road.edges, lower.road.edges, atol=0.011)
