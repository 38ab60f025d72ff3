"""lane_changes.csv and drivers.csv on a scene whose truth is known."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from drivestyle_ros.cli.main import main
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.report.journal import Journal
from drivestyle_ros.report.tables import SUMMED_UP, Tabulator
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

TWO_LANES = Road((0.0, -3.6, -7.2), (LaneType.DRIVING,) * 2)
THREE_LANES = Road((3.6, 0.0, -3.6, -7.2), (LaneType.DRIVING,) * 3)
CHANGER, FOLLOWER, LEADER = 7, 8, 9


def cut_in(road=lambda time: TWO_LANES, seconds=36, unseen=(0, 0)):
    """The changer moves left from 20 to 24 s. The follower brakes at 2 m/s2 from 22 to 24.5 s."""
    pipeline, frames = Pipeline(), []
    for time in np.arange(10 * seconds) / 10:
        if unseen[0] <= time < unseen[1]:
            continue
        braked = np.clip(time - 22, 0, 2.5)
        lost = braked**2 + 5 * max(time - 24.5, 0)
        across = 1.8 * (1 - np.cos(np.pi * np.clip((time - 20) / 4, 0, 1)))
        tracks = Tracks(
            stamp=round(time * SECOND),
            ego_id=NO_VEHICLE,
            road=road(time),
            ids=np.array([CHANGER, FOLLOWER, LEADER]),
            kind=np.full(3, Kind.CAR, np.uint8),
            s=20 * time + np.array([0, -13 - lost, 45]),
            d=np.array([-5.4 + across, -1.8, -1.8]),
            length=np.full(3, 5.0),
            width=np.full(3, 1.8),
            speed=np.array([20, 20 - 2 * braked, 20]),
            spacing=np.full(3, np.nan),
        )
        step = pipeline.step(tracks)
        frames.append((step.traffic, step.styles, step.tendencies, step.predictions, None))
    return frames


def tabulated(frames, flushes=()):
    tables = {}
    tabulator = Tabulator("scene", tables.__setitem__)
    for number, frame in enumerate(frames):
        tabulator.add(*frame)
        if number in flushes:
            tabulator.flush()
    tabulator.flush()
    return tables


@pytest.fixture(scope="module")
def frames():
    return cut_in()


def test_a_cut_in_is_described_as_it_happened(frames):
    (change,) = tabulated(frames)["lane_changes"].to_dicts()
    ids = [change[f"{role}_id"] for role in ("vehicle", "follower", "leader", "guard_vehicle")]
    assert ids == [CHANGER, FOLLOWER, LEADER, FOLLOWER]
    assert (change["side"], change["from_lane"], change["to_lane"]) == ("left", 2, 1)
    expected = {"time": 22.3, "start_time": 20.2, "end_time": 24.0, "duration": 3.7}
    expected |= {"leader_gap": 40, "leader_time_gap": 2, "follower_gap": 8.1, "guard_gap": 8}
    expected |= {"follower_braking": 2, "follower_speed_change": -5}
    assert {name: change[name] for name in expected} == pytest.approx(expected, abs=0.4)
    assert (change["guard_permitted"], change["guard_reason"]) == (False, "follower_too_close")


def test_the_follower_s_style_is_from_before_the_change(frames):
    def restyled(traffic, styles, *others):
        style = np.full(3, 1 if traffic.stamp > 21 * SECOND else 3, np.uint8)
        return traffic, replace(styles, style=style), *others

    changes = tabulated([restyled(*frame) for frame in frames])["lane_changes"]
    assert changes["follower_style"].to_list() == ["conservative"]


@pytest.mark.parametrize(("begins", "ends"), [(5, 10), (21, 23), (22.3, 30), (0, 22.3)])
def test_a_lane_that_begins_or_ends_on_the_left_changes_nobody_s_lane(begins, ends):
    frames = cut_in(lambda time: THREE_LANES if begins <= time < ends else TWO_LANES, seconds=31)
    changes = tabulated(frames)["lane_changes"]
    assert changes.select("time", "vehicle_id", "side").rows() == [(22.3, CHANGER, "left")]


def test_a_change_that_is_made_during_a_hole_in_the_data_counts():
    changes = tabulated(cut_in(seconds=25, unseen=(21.5, 23)))["lane_changes"].fill_nan(None)
    assert changes.select("time", "vehicle_id", "duration").rows() == [(23, CHANGER, None)]


@settings(max_examples=8)
@given(st.sets(st.integers(0, 359), max_size=12))
def test_it_does_not_matter_where_the_chunks_end(frames, flushes):
    whole, chunked = tabulated(frames), tabulated(frames, flushes)
    for name in SUMMED_UP:
        assert_frame_equal(whole[name], chunked[name], check_exact=True)


def test_a_bag_that_starts_again_has_each_lap_s_change(frames):
    tables = tabulated(frames[:260] * 2)
    assert tables["lane_changes"]["time"].to_list() == [22.3, 22.3]
    assert tables["drivers"]["time_tracked"].to_list() == pytest.approx([2 * 25.9] * 3)


def test_a_recorder_that_is_killed_during_a_change_leaves_it_in_the_tables(frames, tmp_path):
    with Journal(tmp_path, "live") as journal:
        for traffic, *_ in frames[:226]:  # and no other result ever arrived
            journal.add(traffic, None, None, None, None)
        journal.save()
    assert main(["report", str(tmp_path)]) == 0
    (change,) = pl.read_csv(tmp_path / "lane_changes.csv").to_dicts()
    assert (change["time"], change["end_time"], change["follower_braking"]) == (22.3, None, None)
    drivers = pl.read_csv(tmp_path / "drivers.csv")
    assert drivers.select("style", "lane_changes").rows() == [("unknown", k) for k in (1, 0, 0)]
