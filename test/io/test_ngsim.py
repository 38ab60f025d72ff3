from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from io_scenes import (
    FOOT,
    IN_FEET,
    START,
    assert_balanced,
    assert_same_recording,
    assert_same_rows,
    ngsim_table,
    read_saved,
)

from benchmarks.synthetic import write_ngsim
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset, recording_from_table
from drivestyle_ros.io.formats.ngsim import HEADERLESS
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.tables import reader as tables
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.road import LaneType

VEHICLE, FRAME, TIME = pl.col("Vehicle_ID"), pl.col("Frame_ID"), pl.col("Global_Time")


def test_feet_and_front_become_metres_and_centre(tmp_path):
    (recording,) = read_saved(ngsim_table(), tmp_path).recordings
    first = next(recording.frames())
    assert first.stamp == (START + 100) * 1_000_000
    assert (first.ids[0], first.kind[0]) == (1, Kind.CAR)
    found = [first.s[0], first.d[0], first.speed[0], first.length[0], first.width[0]]
    assert found == pytest.approx(np.array([1094.1 - 15.5 / 2, -18.25, 41, 15.5, 6.5]) * FOOT)
    assert [first.road.may_enter(lane) for lane in range(1, 8)] == [True] * 3 + [False] * 4


def test_every_row_is_accounted_for_in_any_order(tmp_path):
    table = ngsim_table()
    (clean,) = read_saved(table, tmp_path).recordings
    clash = table.head(1).with_columns(pl.col("Local_Y") + 1)
    nameless = table.head(2).with_columns(Vehicle_ID=None)
    untidy = pl.concat([table, table.tail(7), clash, nameless])
    for seed in range(3):
        dataset = read_saved(untidy.sample(fraction=1, shuffle=True, seed=seed), tmp_path)
        assert_same_recording(dataset.recordings[0], clean)
        assert_balanced(dataset.account, 190)
        assert dataset.account["duplicate"] == 7
        assert sorted(dataset.account["dropped"].values()) == [1, 2]


def test_periods_that_overlap_and_reuse_ids_are_separated(tmp_path):
    table = ngsim_table()
    later = table.with_columns(TIME + 1000, pl.col("Local_Y") + 7)
    first, second = read_saved(pl.concat([later, table]), tmp_path).recordings
    assert (first.name, second.name) == ("scene_period1", "scene_period2")
    np.testing.assert_allclose(second.s - first.s, 7 * FOOT)
    with pytest.raises(InputError, match="several recordings are mixed"):
        read_saved(pl.concat([later, table]).drop("Global_Time"), tmp_path)


@pytest.mark.parametrize("without", [(), ("v_Length", "v_Width"), ("Lane_ID",)])
def test_metres_under_the_usual_names_are_recognised(tmp_path, without):
    table = ngsim_table().with_columns(pl.col("Local_Y") - 1000)
    feet = read_saved(table.drop(without), tmp_path)
    metres = read_saved(table.with_columns(pl.col(IN_FEET) * FOOT).drop(without), tmp_path)
    assert_same_recording(metres.recordings[0], feet.recordings[0])
    assert "metres" in metres.account["notes"][0]


def test_units_that_cannot_be_told_or_are_mixed_are_refused(tmp_path):
    bare = ngsim_table().with_columns(pl.col(IN_FEET) * FOOT).drop("v_Length", "v_Width", "Lane_ID")
    with pytest.raises(InputError, match="--units metres"):
        read_saved(bare, tmp_path)
    assert read_saved(bare, tmp_path, units="metres").recordings[0].speed[0] == 41 * FOOT
    table = ngsim_table().with_columns(Preceding=VEHICLE + 3, Space_Headway=270.0)
    for converted, message in (
        (("Local_X", "Local_Y", "v_Vel"), "lanes are 1.1 m apart"),
        (("v_Length",), "length is 1.4 m"),
        (("v_Width",), "length is 15.5 m"),
        (("Space_Headway",), "3.3 times as far ahead"),
        (("Local_Y", "v_Vel"), "0.3.? times as far ahead"),
        (("Local_Y",), "as fast as the speeds say"),
        (("v_Vel",), "as fast as the speeds say"),
    ):
        with pytest.raises(InputError, match=message):
            read_saved(table.with_columns(pl.col(converted) * FOOT), tmp_path)
    with pytest.raises(InputError, match="units of time"):
        read_saved(table.with_columns(TIME / 1000).drop("Frame_ID"), tmp_path)
    with pytest.raises(InputError, match=r"1\.47 times as fast"):
        read_saved(table.with_columns(pl.col("v_Vel") * 3600 / 5280), tmp_path)


@pytest.mark.parametrize("index", [False, True])
def test_column_numbers_written_by_pandas_are_no_row(tmp_path, index):
    (clean,) = read_saved(ngsim_table(), tmp_path).recordings
    numbered = pd.read_csv(tmp_path / "scene.csv", header=None, skiprows=1)
    numbered.to_csv(tmp_path / "scene.csv", index=index)
    (recording,) = read_dataset(tmp_path / "scene.csv").recordings
    assert_same_recording(recording, clean)


def test_times_in_seconds_and_data_frames_give_the_files_recording(tmp_path):
    table = ngsim_table()
    (clean,) = read_saved(table, tmp_path).recordings
    assert_same_recording(recording_from_table(table), clean)
    assert_same_recording(recording_from_table(pd.read_csv(tmp_path / "scene.csv")), clean)
    (in_seconds,) = read_saved(table.with_columns(TIME / 1000), tmp_path).recordings
    assert_same_recording(in_seconds, clean)


@pytest.mark.parametrize("in_metres", [(), IN_FEET])
def test_spacing_is_kept_only_where_the_leader_is_missing(tmp_path, in_metres):
    table = ngsim_table().with_columns(Preceding=VEHICLE + 3, Space_Headway=270.0)
    table = table.with_columns(pl.col(name) * FOOT for name in in_metres)
    (recording,) = read_saved(table, tmp_path).recordings
    np.testing.assert_allclose(recording.spacing, np.where(recording.ids > 3, 270 * FOOT, np.nan))


def test_a_row_with_no_time_is_no_site(tmp_path):
    head, body = ngsim_table().with_columns(Direction=2).write_csv().split("\n", 1)
    (tmp_path / "scene.csv").write_text(f"{head}\n7,{'-,' * 17}-\n{body}")
    account = read_dataset(tmp_path / "scene.csv").account
    assert (account["used"], account["dropped"]) == (180, {"no time or no id": 1})


def test_directions_of_a_street(tmp_path):
    north = ngsim_table().with_columns(Direction=2)
    south = north.with_columns(VEHICLE + 10, -pl.col("Local_X"), -pl.col("Local_Y"), Direction=4)
    across = north.head(5).with_columns(VEHICLE + 20, Direction=1)
    dataset = read_saved(pl.concat([north, south, across]), tmp_path)
    up, down = dataset.recordings
    np.testing.assert_array_equal([up.s, up.d], [down.s, down.d])
    assert dataset.account["dropped"] == {"on a cross street": 5}
    unmarked = read_saved(pl.concat([north, south]).drop("Direction"), tmp_path)
    assert [item.name for item in unmarked.recordings] == ["scene_forward", "scene_backward"]
    assert_same_rows(unmarked.recordings[1], down)


def test_unaligned_samples_are_carried_to_shared_frames(tmp_path):
    table = ngsim_table(frames=60).filter((FRAME - VEHICLE) % 5 == 0)
    (recording,) = read_saved(table.with_columns(FRAME // 5), tmp_path).recordings
    assert set(np.diff(np.unique(recording.stamps))) == {SECOND // 2}
    seconds = (recording.stamps - START * 1_000_000) / SECOND
    truth = 1000 + 90 * recording.ids + (40 + recording.ids) * seconds - 15.5 / 2
    np.testing.assert_allclose(recording.s, truth * FOOT)


def test_the_ego(tmp_path):
    table = ngsim_table().with_columns(v_Class=pl.when(VEHICLE == 1).then(3).otherwise(2))
    (recording,) = read_saved(table, tmp_path).recordings
    assert recording.ego_id == 4  # the only car in the middle lane
    assert "ego 4, chosen" in recording.notes[0]
    assert read_saved(table, tmp_path, ego=1).recordings[0].ego_id == 1
    with pytest.raises(InputError, match="no vehicle 99"):
        read_saved(table, tmp_path, ego=99)


def test_too_many_vehicles_in_a_frame(tmp_path):
    with pytest.raises(InputError, match="4097 vehicles in a frame, the limit is 4096"):
        read_saved(ngsim_table(vehicles=4097, frames=1), tmp_path)


def test_a_shuffled_portal_table_in_many_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_KB", 1000)
    write_ngsim(tmp_path / "portal.csv", 80_000, seed=3, portal=True)
    dataset = read_dataset(tmp_path / "portal.csv")
    expected = pd.read_csv(tmp_path / "portal.csv").drop_duplicates().groupby("Location")
    assert_balanced(dataset.account, 80_000)
    for recording, (site, rows) in zip(dataset.recordings, expected, strict=True):
        rows = rows.sort_values(["Global_Time", "Vehicle_ID"])
        assert recording.name == f"portal_{site}"
        np.testing.assert_array_equal(recording.ids, rows["Vehicle_ID"])
        np.testing.assert_allclose(recording.d, -rows["Local_X"] * FOOT)


@pytest.mark.parametrize(
    ("file", "rows", "recordings"),
    [
        ("us101_lane_changers.csv", 162_951, 3),
        ("layouts/i80_18col_2hz.csv", 4259, 1),
        ("layouts/lankershim_24col_spreadsheet.csv", 1037, 1),
        ("layouts/peachtree_portal_25col.csv", 5000, 4),
        ("scenes", 43_386, 18),
    ],
)
def test_real_layouts(data, file, rows, recordings):
    dataset = read_dataset(data / "ngsim" / file)
    assert (dataset.account["used"], len(dataset.recordings)) == (rows, recordings)
    assert_balanced(dataset.account, rows)


def test_real_destroyed_time_is_refused(data):
    with pytest.raises(InputError, match="Global_Time is destroyed"):
        read_dataset(data / "ngsim/layouts/us101_time_destroyed.csv")


def test_real_lanes_agree_with_lane_id(data):
    path = data / "ngsim/scenes/us101_22.txt"
    (recording,) = read_dataset(path).recordings
    table = pd.read_csv(path, sep=" ", names=HEADERLESS[18]).sort_values(["Frame_ID", "Vehicle_ID"])
    lanes = np.searchsorted(-recording.road.edges, -recording.d)
    assert (lanes == table["Lane_ID"])[table["Lane_ID"] <= 6].mean() > 0.99
    assert recording.road.lane_types[5:] == (LaneType.AUXILIARY, LaneType.RAMP)


def test_real_lane_changers_in_metres_are_not_read_as_feet(data, tmp_path):
    table = pl.read_csv(data / "ngsim/us101_lane_changers.csv", n_rows=20_000)
    with pytest.raises(InputError, match="may be metres"):
        read_saved(table.with_columns(pl.col("Local_X", "Local_Y", "v_Vel") * FOOT), tmp_path)


@pytest.mark.parametrize("file", ["scenes/us101_22.txt", "layouts/i80_18col_2hz.csv"])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_real_cut_changes_no_earlier_frame(data, tmp_path, file, share):
    path = data / "ngsim" / file
    table = pl.read_csv(
        path, has_header=False, new_columns=HEADERLESS[18], separator=" " if ".txt" in file else ","
    )
    ego = table.sort("Global_Time")["Vehicle_ID"][0]
    fixed = {"ego": ego, "lane_widths": "3.5,3.5,3.5"}
    end = table["Global_Time"].quantile(share)
    (whole,) = read_dataset(path, InputOptions(**fixed)).recordings
    (cut,) = read_saved(table.filter(TIME.le(end)), tmp_path, **fixed).recordings
    earlier = [frame for frame in cut.frames() if frame.stamp <= int(end) * 1_000_000]
    assert len(earlier) > 3
    for one, other in zip(earlier, whole.frames(), strict=False):
        assert (one.stamp, one.ego_id, one.road) == (other.stamp, other.ego_id, other.road)
        assert_same_rows(one, other, atol=0)


def test_real_scene_with_rounded_or_no_global_time(data, tmp_path):
    path = data / "ngsim/scenes/us101_22.txt"
    (clean,) = read_dataset(path).recordings
    table = pl.read_csv(path, has_header=False, new_columns=HEADERLESS[18], separator=" ")
    rounded = table.with_columns(Global_Time=pl.lit("1.11885E+12"))
    (saved,) = read_saved(rounded, tmp_path).recordings
    assert_same_recording(replace(saved, stamps=saved.stamps + clean.stamps[0] - 10**8), clean)
    (undated,) = read_saved(table.drop("Global_Time"), tmp_path).recordings
    np.testing.assert_allclose(undated.road.edges[:6], clean.road.edges[:6], atol=0.3)
