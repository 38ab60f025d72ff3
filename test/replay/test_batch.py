"""Many inputs: in parallel, past a bad one, resumed, and never over anything."""

import json
import shutil

import polars as pl
import pytest
from distributed import LocalCluster

from drivestyle_ros.braking.model import BrakingModel
from drivestyle_ros.cli import batch
from drivestyle_ros.cli.main import main
from drivestyle_ros.resources import DEMO_SCENE

OUTPUTS = {"vehicles.csv", "decisions.csv", "brake_events.csv", "drivers.csv", "lane_changes.csv"}
OUTPUTS |= {"summary.json", "report.html"}


@pytest.fixture
def inputs(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    for path in paths:
        shutil.copy(DEMO_SCENE, path)
    return paths


def replay(inputs, out, *options):
    return main(["replay", *map(str, inputs), "--out", str(out), *options])


def recordings(out):
    return pl.read_csv(out / "decisions.csv")["recording"].unique(maintain_order=True).to_list()


def test_local_workers_and_a_dask_cluster_write_what_one_process_writes(inputs, tmp_path):
    assert replay(inputs, tmp_path / "one") == 0
    assert replay(inputs, tmp_path / "jobs", "--jobs", "2") == 0
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert replay(inputs, tmp_path / "dask", "--scheduler", cluster.scheduler_address) == 0
    assert recordings(tmp_path / "one") == ["a", "b", "c"]
    for name in OUTPUTS:
        assert len({(tmp_path / run / name).read_bytes() for run in ("one", "jobs", "dask")}) == 1


def test_a_can_log_is_filtered_by_the_classifier_that_replays_it(data, tmp_path, monkeypatch):
    loads, load = [], BrakingModel.load
    monkeypatch.setattr(BrakingModel, "load", lambda path: loads.append(path) or load(path))
    log, dbc = data / "can/ford_driver_braking.log", data / "can/ford_lincoln_base_pt.dbc"
    assert replay([log], tmp_path / "out", "--vehicle", "ford", "--dbc", str(dbc)) == 0
    (entry,) = json.loads((tmp_path / "out/summary.json").read_text())["inputs"]
    assert 0 < entry["account"]["rows"] < len(log.read_text().splitlines()) / 2
    assert len(loads) == 1


def test_a_bad_file_loses_no_other_and_a_rerun_resumes(inputs, tmp_path, capsys):
    out = tmp_path / "out"
    inputs[1].write_text("not,tracks\n1,2\n")
    assert replay(inputs, out) == 2
    assert "b.csv" in capsys.readouterr().err
    assert recordings(out) == ["a", "c"]
    assert "error" in json.loads((out / "summary.json").read_text())["inputs"][-1]

    # A mark in the finished parts shows that they are reused.
    for part in (out / ".parts").glob("*/decisions.csv"):
        part.write_text(part.read_text().replace("\na,", "\nreused,"))
    shutil.copy(DEMO_SCENE, inputs[1])
    assert replay(inputs, out) == 0
    assert recordings(out) == ["reused", "b", "c"]
    assert {path.name for path in out.iterdir()} == OUTPUTS


def test_an_unfinished_replay_is_not_replaced_by_another(inputs, tmp_path, capsys):
    out = tmp_path / "out"
    assert replay([inputs[0], tmp_path / "missing.csv"], out) == 2
    for others in (inputs[1:], inputs):
        assert replay(others, out) == 2
        assert "unfinished replay of other inputs" in capsys.readouterr().err
    assert recordings(out) == ["a"]
    assert replay(inputs[:1], out) == 0  # without the input that failed


def test_a_folder_in_use_is_refused(inputs, tmp_path, capsys):
    assert replay(inputs[:1], tmp_path) == 2
    assert "already exists" in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == inputs


def test_bad_input_leaves_nothing_behind(tmp_path, capsys):
    assert replay([tmp_path / "missing.csv"], tmp_path / "out") == 2
    assert capsys.readouterr().err.count("missing.csv") == 1
    assert not list(tmp_path.iterdir())


def test_files_of_one_name_stay_apart_and_a_formula_in_a_name_stays_text(tmp_path):
    paths = [tmp_path / folder / "drive.csv" for folder in ("=1+1", "tuesday")]
    for path in paths:
        path.parent.mkdir()
        shutil.copy(DEMO_SCENE, path)
    assert replay(paths, tmp_path / "out") == 0
    assert recordings(tmp_path / "out") == ["'=1+1/drive.csv:drive", "tuesday/drive.csv:drive"]


def test_a_rerun_redoes_what_was_made_from_a_file_that_has_changed(inputs, tmp_path):
    road, out = tmp_path / "road.yaml", tmp_path / "out"
    road.write_text("lane_widths: [3.6]")
    inputs[1].unlink()
    assert replay(inputs[:2], out, "--road", str(road)) == 2
    road.write_text("lane_widths: [3.6, 3.6, 3.6]")
    shutil.copy(DEMO_SCENE, inputs[1])
    assert replay(inputs[:2], out, "--road", str(road)) == 0
    first, second = json.loads((out / "summary.json").read_text())["recordings"]
    assert first["road"] == second["road"]


def test_the_terminal_says_that_a_file_is_truncated(inputs, tmp_path, capsys):
    inputs[0].write_bytes(DEMO_SCENE.read_bytes()[:-20])
    assert replay(inputs[:1], tmp_path / "out") == 0
    assert "1 dropped (truncated" in capsys.readouterr().out


def test_an_unforeseen_fault_in_one_file_loses_no_other(inputs, tmp_path, monkeypatch, capsys):
    def faulty(path, *others, real=batch.replay_to_folder):
        return 1 / 0 if path == inputs[0] else real(path, *others)

    monkeypatch.setattr(batch, "replay_to_folder", faulty)
    assert replay(inputs[:2], tmp_path / "out") == 2
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert recordings(tmp_path / "out") == ["b"]


def test_ctrl_c_within_a_kernel_stops_the_batch(inputs, tmp_path, monkeypatch):
    def interrupted(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr(batch, "replay_to_folder", interrupted)
    assert replay(inputs, tmp_path / "out") == 130


@pytest.mark.parametrize("name", ["decisions.csv", "report.html"])
def test_a_rerun_does_not_replace_a_file_that_the_user_changed(inputs, tmp_path, capsys, name):
    out = tmp_path / "out"
    inputs[1].unlink()
    assert replay(inputs[:2], out) == 2
    (out / name).write_text("my notes")
    shutil.copy(DEMO_SCENE, inputs[1])
    assert replay(inputs[:2], out) == 2
    assert f"{name}: this replay did not write it" in capsys.readouterr().err
    (out / name).rename(out / "notes")
    assert replay(inputs[:2], out) == 0
    assert (out / "notes").read_text() == "my notes"


def test_a_file_that_appears_during_a_replay_is_not_replaced(inputs, tmp_path, monkeypatch):
    def meanwhile(*arguments, real=batch.replay_to_folder):
        (tmp_path / "out/summary.json").write_text("my notes")
        real(*arguments)

    monkeypatch.setattr(batch, "replay_to_folder", meanwhile)
    assert replay(inputs[:1], tmp_path / "out") == 2
    assert (tmp_path / "out/summary.json").read_text() == "my notes"


def test_a_folder_that_only_looks_unfinished_is_refused(inputs, tmp_path):
    (tmp_path / "out/.parts").mkdir(parents=True)
    (tmp_path / "out/vehicles.csv").write_text("my notes")
    assert replay(inputs[:1], tmp_path / "out") == 2
    assert (tmp_path / "out/vehicles.csv").read_text() == "my notes"
