"""What must hold of any replay, on real files."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from drivestyle_ros.cli.main import main
from drivestyle_ros.mode.result import MODES
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.style.result import STYLE_NAMES

ROAD = "boundaries: [0, -3.5, -7, -10.4, -13.9, -17.4]\n"


def replay(out, *arguments):
    assert main(["replay", *map(str, arguments), "--out", str(out)]) == 0
    names = ("vehicles.csv", "decisions.csv")
    return [pl.read_csv(out / name, infer_schema_length=None) for name in names]


def test_every_scene_gives_styles_tendencies_a_mode_and_explained_decisions(data, tmp_path):
    scenes = sorted((data / "ngsim/scenes").glob("*.txt"))
    vehicles, decisions = replay(tmp_path / "out", *scenes)
    assert vehicles.height == sum(len(scene.read_text().splitlines()) for scene in scenes)
    assert decisions["recording"].n_unique() == len(scenes)
    seen_for = pl.col("time") - pl.col("time").min().over("recording", "vehicle_id")
    settled = vehicles.filter(seen_for > 3)
    assert set(settled["style"]) == set(STYLE_NAMES) - {"unknown"}
    assert settled["front_tendency"].is_between(1, 7).all(ignore_nulls=False)
    assert settled["rear_tendency"].is_between(1, 8).all(ignore_nulls=False)
    assert settled["aggressiveness"].is_between(0, 1).all(ignore_nulls=False)
    total = vehicles["p_aggressive"] + vehicles["p_ordinary"] + vehicles["p_conservative"]
    assert ((total - 1).abs() < 1e-3).all()
    assert set(decisions["mode"]) <= set(MODES)
    assert set(decisions["reason"]) <= set(EXPLANATIONS)
    assert (decisions["gap"] < decisions["required_gap"]).any()


@pytest.mark.parametrize("kept_frames", [7, 45])
def test_cutting_off_the_end_of_a_file_changes_no_earlier_row(data, tmp_path, kept_frames):
    scene = data / "ngsim/scenes/us101_22.txt"
    rows = [(line, int(line.split()[1])) for line in scene.read_text().splitlines()]
    first, ego = min(frame for _, frame in rows), 680
    cut, road = tmp_path / scene.name, tmp_path / "road.yaml"
    cut.write_text("".join(f"{line}\n" for line, frame in rows if frame < first + kept_frames))
    road.write_text(ROAD)
    whole = replay(tmp_path / "whole", scene, "--ego", ego, "--road", road)
    start = replay(tmp_path / "start", cut, "--ego", ego, "--road", road)
    for long, short in zip(whole, start, strict=True):
        assert 0 < short.height < long.height
        assert short.rows() == long.head(short.height).rows()


def test_the_two_carriageways_agree(data, tmp_path):
    (tracks,) = (data / "highd_layout").glob("*_tracks.csv")
    vehicles, decisions = replay(tmp_path / "out", tracks)
    same_id = pl.col("^.*_id$").cast(pl.Int64) % 10_000

    def sides(table):
        return table.with_columns(same_id).partition_by("recording", include_key=False)

    first, second = (
        side.sort("time", "vehicle_id").with_columns(pl.col("s", "s_in_5s") - pl.col("s").min())
        for side in sides(vehicles)
    )
    # The time to collision has no bound as speeds become equal, but its inverse does.
    inverse = (1 / pl.col("time_to_collision")).fill_null(0).alias("time_to_collision")
    first, second = first.with_columns(inverse), second.with_columns(inverse)
    assert first.height > 1000
    # The files are rounded to the millimetre, which moves scores near a threshold and flips ties.
    scores = ["front_tendency", "rear_tendency", "s_in_5s"]
    ties = ["front_primitive", "rear_primitive"]
    assert_frame_equal(first.drop(*scores, *ties), second.drop(*scores, *ties), abs_tol=0.02)
    assert_frame_equal(first[scores], second[scores], abs_tol=0.1)
    assert_frame_equal(*sides(decisions), abs_tol=0.05)
