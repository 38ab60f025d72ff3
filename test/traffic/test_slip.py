"""Positions or speeds that are relative to the ego, sent as if they were not."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from drivestyle_ros.cli.main import main
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.ros.bag_writer import write_bag
from drivestyle_ros.io.source import Source
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import LaneType, Road
from drivestyle_ros.traffic.slip import RELATIVE_MOTION, RELATIVE_POSITIONS, SlipCheck

ROAD = Road((0.0, -3.5, -7.0), (LaneType.DRIVING,) * 2)


def drive(speed, rate=10, cars=3, seconds=3):
    """In the right lane, with the left one empty."""
    ids, ones = np.arange(cars), np.ones(cars)
    for stamp in range(0, seconds * SECOND, SECOND // rate):
        s = 100.0 * ids + speed * stamp / SECOND
        rest = -5.25 * ones, 4.5 * ones, 1.8 * ones, speed * ones, np.nan * ones
        yield Tracks(stamp, 0, ROAD, ids, ones.astype(np.uint8), s, *rest)


def relative(tracks):
    return replace(tracks, s=tracks.s - tracks.s[tracks.ids == tracks.ego_id])


def run(frames):
    warnings = []
    batches = Pipeline().run(frames, warnings.append)
    decisions = [decision for batch in batches for decision in batch.decisions]
    return [decision.left_permitted for decision in decisions], set(warnings)


@pytest.mark.parametrize(
    ("speed", "rate", "cars"),
    [(25, 10, 3), (25, 50, 1), (25, 25, 1), (30, 2, 3), (25, 1, 3), (2, 10, 3)],
)
def test_relative_positions_are_named_and_permit_nothing(speed, rate, cars):
    permitted, warnings = run(map(relative, drive(speed, rate, cars)))
    assert (any(permitted), warnings) == (False, {RELATIVE_POSITIONS})


def test_so_are_they_if_the_ego_has_no_speed_and_once_mended_changes_are_permitted():
    frames = [
        replace(tracks, speed=tracks.speed * (np.nan, 1, 1)) for tracks in drive(25, 10, 3, 7)
    ]
    permitted, warnings = run([*map(relative, frames[:20]), *frames[20:]])
    assert (any(permitted[:20]), permitted[-1], warnings) == (False, True, {RELATIVE_MOTION})


@pytest.mark.parametrize("speed", [0.0, 1.0, 25.0])
@pytest.mark.parametrize("cars", [2, 4, 30])
def test_noise_a_jump_a_late_start_and_unfilled_speeds_raise_no_alarm(speed, cars):
    random = np.random.default_rng(0)
    for spoil in (
        lambda tracks: replace(tracks, s=tracks.s + random.normal(0, 1, cars)),
        lambda tracks: replace(tracks, s=tracks.s + 40 * (tracks.stamp > SECOND)),
        lambda tracks: replace(tracks, s=np.maximum(tracks.s, [0.2 * speed] + [0] * (cars - 1))),
        lambda tracks: replace(tracks, speed=0 * tracks.speed),
    ):
        assert not any(map(SlipCheck(0.3).warning, map(spoil, drive(speed, 10, cars, 30))))


def test_real_scenes_raise_the_alarm_only_when_made_relative(data):
    for file in sorted((data / "ngsim/scenes").iterdir())[::3]:
        (scene,) = read_dataset(file).recordings
        frames = [tracks for tracks in scene.frames() if tracks.ego_id in tracks.ids]
        assert not any(map(SlipCheck(0.3).warning, frames))
        assert all(list(map(SlipCheck(0.3).warning, map(relative, frames)))[3:20])


def test_replay_names_them_in_a_bag_and_refuses_them_in_a_table(tmp_path, capsys):
    frames = list(map(relative, drive(25)))
    write_bag([Source("relative", lambda: iter(frames))], tmp_path / "bag")
    assert main(["replay", str(tmp_path / "bag"), "--out", str(tmp_path / "out")]) == 0
    assert "relative to the ego" in (tmp_path / "out/summary.json").read_text()
    assert not pl.read_csv(tmp_path / "out/decisions.csv")["left_permitted"].any()
    rows = [(t.stamp / SECOND, k, t.s[k], -5.25, 25.0) for t in frames for k in range(3)]
    pl.DataFrame(rows, ["time", "id", "s", "d", "speed"], orient="row").write_csv(
        tmp_path / "t.csv"
    )
    assert main(["replay", str(tmp_path / "t.csv"), "--out", str(tmp_path / "other")]) == 2
    assert "relative to a moving ego" in capsys.readouterr().err
