import json
import sys

import numpy as np
import polars as pl
import pytest
from style.followers import follow, recognise, together, waves

from drivestyle_ros.cli.main import main
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.evaluation.style import folds, forecast, known_drivers
from drivestyle_ros.io.formats.native import write_tracks
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.style.result import Style
from drivestyle_ros.training.style import examples, histories
from drivestyle_ros.training.style import fit as training

HEADWAYS = np.geomspace(0.6, 2.6, 40)


@pytest.fixture(scope="module")
def drivers():
    return together([follow(waves, 44, rate=5, headway=headway) for headway in HEADWAYS])


@pytest.fixture(scope="module")
def tracks(drivers, tmp_path_factory):
    path = tmp_path_factory.mktemp("style") / "tracks.csv"
    write_tracks(drivers, path)
    return str(path)


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(training, "EPOCHS", 12)
    monkeypatch.setattr(training, "MAX_WINDOWS", 1000)


@pytest.fixture
def no_sumo(monkeypatch):
    monkeypatch.setitem(sys.modules, "libsumo", None)


def test_training_without_labels_repeats_and_names_its_clusters_by_their_physics(
    tracks, drivers, tmp_path, no_sumo, capsys
):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    for out in (first, second):
        assert main(["train", "style", tracks, "--out", str(out)]) == 0
    assert "INPUT alone, because simulated drivers need SUMO" in capsys.readouterr().err
    assert first.read_bytes() == second.read_bytes()
    assert "40 vehicles of tracks.csv" in json.loads(first.read_text())["training_data"]
    styles = recognise(drivers, StyleParameters(model=str(first)))[-1].style
    assert styles[[1, 20, 38]].tolist() == [Style.AGGRESSIVE, Style.ORDINARY, Style.CONSERVATIVE]


def test_evaluation_reports_what_it_can_and_says_what_it_skipped(tracks, tmp_path, no_sumo, capsys):
    assert main(["evaluate", "style", tracks, "--json", "--out", str(tmp_path / "out")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["halves_rank_correlation"] > 0.9
    assert "r2_gain" in result
    assert "balanced_accuracy" not in result
    skipped = {row["part"]: row["reason"] for row in result["tables"]["skipped"]}
    assert "SUMO" in skipped["simulated drivers"]
    assert "screening" in skipped["the paper's protocol"]
    assert (tmp_path / "out" / "quality_against_time.png").stat().st_size > 1000


def test_evaluation_with_no_input_simulates(tmp_path, monkeypatch, capsys):
    pytest.importorskip("libsumo")
    monkeypatch.setattr(examples, "CONDITIONS", (("IDM", 14),) * 5)
    monkeypatch.setattr(known_drivers, "UNSEEN", (("W99", 14, 10.0),))
    monkeypatch.setattr(known_drivers, "BOOSTING_ROUNDS", 15)
    arguments = ["--rounds", "1", "--json", "--out", str(tmp_path / "out")]
    assert main(["evaluate", "style", *arguments]) == 0
    result = json.loads(capsys.readouterr().out)
    assert "simulated" in result["data"]
    accuracy, calibration = result["tables"]["headlines"]
    assert accuracy["ours"] > accuracy["simple baseline"] - 0.03 > accuracy["paper's method"]
    assert calibration["ours"] < calibration["paper's method"]
    assert result["tables"]["skipped"][0] == {
        "part": "recorded drivers",
        "reason": "no INPUT was given",
    }


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_too_little_data_is_refused_with_its_cause(command, tmp_path, no_sumo, capsys):
    few, out = tmp_path / "few.csv", tmp_path / "out"
    write_tracks(together([follow(waves, 10)] * 3), few)
    assert main([command, "style", str(few), "--out", str(out)]) == 2
    assert "few.csv: 3 vehicles" in capsys.readouterr().err
    assert main([command, "style", "--out", str(out)]) == 2
    assert "no INPUT" in capsys.readouterr().err
    assert not out.exists()


def test_on_an_empty_road_the_fast_are_aggressive_and_there_is_no_gap_to_evaluate(
    tmp_path, no_sumo, capsys
):
    free = together([follow(lambda time: np.inf, 6, v, desired=v) for v in np.linspace(22, 40, 40)])
    halves = examples.track_halves([free], Workers())
    labels = examples.Clusters.fit(halves, 0).labelled(halves)["label"]
    assert (labels.first(), labels.last()) == (2, 0)
    write_tracks(free, tmp_path / "free.csv")
    assert (
        main(["evaluate", "style", str(tmp_path / "free.csv"), "--out", str(tmp_path / "o")]) == 2
    )
    assert "0 vehicles follow a leader" in capsys.readouterr().err


def test_a_halfs_label_comes_from_the_other_half(drivers):
    halves = examples.track_halves([drivers], Workers())
    clusters = examples.Clusters.fit(halves, 0)
    sign = pl.when(pl.col("id") == 1).then(-1).otherwise(1)
    changed = halves.with_columns(pl.col(histories.FEATURES[:5]) * sign)
    before, after = (histories.finals(clusters.labelled(table)) for table in (halves, changed))
    assert before["label"][:2].to_list() == [0, 0]
    assert after["label"][:2].to_list() == [2, 0]


def test_a_folds_network_does_not_depend_on_the_drivers_it_judges(drivers):
    halves = examples.track_halves([drivers], Workers())
    halves = halves.join(folds.random_folds(halves, 0), "group", maintain_order="left")
    spoiled = halves.with_columns(pl.col(histories.FEATURES) + (pl.col("fold") == 0))
    clean, other = (
        folds.FoldNetworks.train(None, table, 0, Workers()).networks for table in (halves, spoiled)
    )
    assert np.array_equal(clean[0].weights, other[0].weights)
    assert not np.array_equal(clean[1].weights, other[1].weights)


def test_the_forecast_gains_only_from_a_score_that_knows_the_driver():
    random, shape = np.random.default_rng(0), (60, 50)
    habit = random.normal(0, 0.3, (60, 1)) + np.zeros(shape)
    vehicle, age = np.indices(shape).reshape(2, -1)
    unrelated = ("speed", "lead_speed", "acceleration", *forecast.TRAITS)
    table = pl.DataFrame(
        {"id": vehicle, "age": age + 1.5, "fold": vehicle % 5}
        | {"spacing": 25 * np.exp(habit + random.normal(0, 0.3, shape)).ravel()}
        | {name: random.uniform(19, 21, len(age)) for name in unrelated}
    )
    knowing, guessing = (
        forecast.r2_gains(table.with_columns(aggressiveness=score), 0)[0]["value"]
        for score in (habit.ravel(), random.random(len(age)))
    )
    assert knowing > 0.3
    assert abs(guessing) < 0.02
