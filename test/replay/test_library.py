"""One call for notebooks, and several processes that give what one gives."""

import json
import os
import shutil
import time

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from drivestyle_ros import replay as module
from drivestyle_ros.cli.main import main
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.errors import InputError
from drivestyle_ros.replay import replay, replay_table
from drivestyle_ros.report.tables import TABLES
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.style.model import SHIPPED


@pytest.fixture(scope="module")
def tracks():
    """Three recordings, with ids that a float cannot hold."""
    scene = pd.read_csv(DEMO_SCENE).query("time < 6")
    scene = scene.assign(vehicle_id=scene["vehicle_id"] + 2**60)
    return pd.concat(scene.assign(recording=name) for name in "abc")


@pytest.fixture(scope="module")
def results(tracks):
    return replay(tracks)


def test_a_frame_a_file_and_the_command_give_the_same_tables(tracks, results, tmp_path):
    tracks.to_csv(file := tmp_path / "table.csv", index=False)
    assert main(["replay", str(file), "--out", str(tmp_path / "out")]) == 0
    assert results.drivers["recording"].n_unique() == 3
    others = replay(str(file)), replay([file, file]), replay_table(pl.read_csv(file))
    for name in TABLES:
        table = getattr(results, name)
        for other in others:
            assert_frame_equal(getattr(other, name), table)
        written = pl.read_csv(tmp_path / f"out/{name}.csv", schema=table.schema)
        assert_frame_equal(written, table, abs_tol=1e-4)


def test_what_is_neither_a_frame_nor_paths_is_refused(tracks):
    for source in (None, [], [tracks, tracks], {"s": [0.0]}, pl.LazyFrame()):
        with pytest.raises(InputError):
            replay(source)


def test_pandas_and_parquet_keep_every_value(results, tmp_path):
    results.write_parquet(tmp_path)
    converted = results.to_pandas()
    for name in TABLES:
        table = getattr(results, name)
        assert_frame_equal(pl.read_parquet(tmp_path / f"{name}.parquet"), table)
        frame = getattr(converted, name).astype(object)
        assert frame.where(frame.notna(), None).to_dict("list") == table.to_dict(as_series=False)
    with pytest.raises(InputError, match="already exists"):
        results.write_parquet(tmp_path)


def test_figures_can_be_pdf_or_svg(results, tmp_path):
    results.figure().savefig(tmp_path / "first.pdf")
    assert (tmp_path / "first.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="no recording 'z'"):
        results.figure("z")
    pd.read_csv(DEMO_SCENE).query("vehicle_id < 4").to_csv(few := tmp_path / "few.csv", index=False)
    command = ["evaluate", "smoothing", str(few), "--figures", "svg"]
    assert main([*command, "--out", str(tmp_path / "out")]) == 0
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".svg", ".csv", ".json"}


def test_two_processes_write_what_one_writes(tracks, tmp_path, monkeypatch):
    tracks.to_csv(file := tmp_path / "table.csv", index=False)
    assert main(["replay", str(file), "--out", str(tmp_path / "one"), "--jobs", "1"]) == 0

    def after_the_other(*arguments, real=module._tabulate):
        deadline = time.monotonic() + 240  # it may have to compile
        while not list(tmp_path.glob("two/.parts/*/*/2/lane_changes.csv")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return real(*arguments)

    monkeypatch.setattr(module, "RUN_FRAMES", 1)
    monkeypatch.setattr(module, "_tabulate", after_the_other)
    assert main(["replay", str(file), "--out", str(tmp_path / "two"), "--jobs", "2"]) == 0
    for one in (tmp_path / "one").iterdir():
        assert one.read_bytes() == (tmp_path / "two" / one.name).read_bytes()


@pytest.mark.parametrize(
    ("job", "error", "message"),
    [("1 / 0", ZeroDivisionError, "zero"), ("__import__('os')._exit(9)", OSError, "status 9")],
)
def test_what_goes_wrong_in_another_process_is_raised_here(job, error, message):
    here = f"__import__('os').getpid() == {os.getpid()}"
    jobs = [f"__import__('time').sleep(0.05) if {here} else {job}"] * 400
    with pytest.raises(error, match=message):
        Workers(2).map(eval, jobs, "jobs")


def test_results_name_no_folder_of_the_user_s(tmp_path, capsys):
    (home := tmp_path / "jane doe").mkdir()
    (home / "good.csv").write_bytes(DEMO_SCENE.read_bytes()[:20_020])
    (home / "bad.csv").write_text("not,tracks\n1,2\n")
    style = {"ros__parameters": {"model": str(shutil.copy(SHIPPED, home))}}
    (home / "own.yaml").write_text(json.dumps({"drivestyle_style": style}))
    out = tmp_path / "out"
    assert main(["replay", str(home), "--params", str(home / "own.yaml"), "--out", str(out)]) == 2
    assert str(home / "bad.csv") in capsys.readouterr().err
    summary = json.loads((out / "summary.json").read_text())
    assert [entry["path"] for entry in summary["inputs"]] == ["good.csv", "bad.csv"]
    assert summary["recordings"][0]["input"] == "good.csv"
    for name in ("summary.json", "report.html"):
        assert "jane doe" not in (out / name).read_text()
