"""What thinning keeps, against the whole table."""

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from report.scripted import drive, frame, write_results

from drivestyle_ros.report import page_thinning
from drivestyle_ros.report.page_reading import read_results
from drivestyle_ros.report.page_thinning import take_snapshots, thin_decisions, with_changes
from drivestyle_ros.traffic.frames import NO_VEHICLE

LIMITS_ARE_SET_EACH_TIME = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def snapshots_of(folder):
    decisions = with_changes(read_results((folder / "decisions.csv").read_bytes()))
    return take_snapshots(folder / "vehicles.csv", decisions)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    recordings = {"a,b": drive(10, 4.1, 4.3), "watched": drive(10, ego_id=NO_VEHICLE)}
    return write_results(tmp_path_factory.mktemp("results"), recordings)


@LIMITS_ARE_SET_EACH_TIME
@given(limit=st.integers(30, 700), block=st.integers(2_000, 50_000))
def test_whole_frames_within_the_limit_with_every_change_and_both_ends(
    folder, monkeypatch, limit, block
):
    monkeypatch.setattr(page_thinning, "MAX_STEADY_ROWS", limit)
    monkeypatch.setattr(page_thinning, "BLOCK_BYTES", block)
    kept = snapshots_of(folder)
    whole = read_results((folder / "vehicles.csv").read_bytes())
    expected = whole.join(kept.frames, ["recording", "time"], how="semi", maintain_order="left")
    assert_frame_equal(kept.rows.drop("snapshot"), expected)
    assert kept.frames["time"].gather(kept.rows["snapshot"]).equals(kept.rows["time"])
    assert limit / 3 < len(kept.rows) <= limit + 6  # the two changes have a budget of their own
    assert kept.frame_counts == {"a,b": 100, "watched": 100}
    times = dict(kept.frames.group_by("recording").agg("time").iter_rows())
    assert {0.0, 4.1, 4.3, 9.9} <= set(times["a,b"])
    assert {0.0, 9.9} <= set(times["watched"])
    assert len(times["a,b"]) >= len(times["watched"])


def test_more_recordings_than_fit_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(page_thinning, "MAX_STEADY_ROWS", 30)
    monkeypatch.setattr(page_thinning, "MAX_CHANGE_ROWS", 10)
    kept = snapshots_of(write_results(tmp_path, {str(k): drive(1) for k in range(20)}))
    assert 0 < len(kept.rows) <= 40
    assert len(kept.frame_counts) == 20


def test_only_the_first_lap_of_a_loop_is_kept(tmp_path):
    write_results(tmp_path, {"looped": drive(1) + drive(1)})
    decisions = with_changes(read_results((tmp_path / "decisions.csv").read_bytes()))
    expected = [k / 10 for k in range(10)]
    assert (
        decisions["time"].to_list() == snapshots_of(tmp_path).frames["time"].to_list() == expected
    )


def test_thinned_decisions_give_the_same_verdict_at_every_time(tmp_path, monkeypatch):
    monkeypatch.setattr(page_thinning, "MAX_STEADY_DECISIONS", 10)
    frames = [frame(k / 10, refused=k % 37 == 5) for k in range(300)]
    whole = read_results(
        (write_results(tmp_path, {"drive": frames}) / "decisions.csv").read_bytes()
    )
    thinned = thin_decisions(with_changes(whole))
    assert len(thinned) < 50
    held = whole.select(pl.col("time").sort()).join_asof(thinned.sort("time"), on="time")
    assert held["left_reason"].equals(whole["left_reason"])
