"""Training, evaluation and the model's file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from prediction.lanes import Watched, queue

from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.prediction.model import SHIPPED, PredictionModel
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.training.prediction.fit import fit, watch


def evaluated(folder, *arguments):
    assert main(["evaluate", "prediction", *map(str, arguments), "--out", str(folder)]) == 0
    return json.loads((folder / "results.json").read_text())["tables"]


def test_unseen_real_drivers_are_forecast_as_well_as_by_ridge_regression(data, tmp_path):
    tables = evaluated(tmp_path / "out", data / "ngsim/scenes")
    assert [row["leader"] for row in tables["forecast"]] == ["given", "unknown"]
    assert all(row["ratio"] < 1.05 for row in tables["forecast"])
    assert 0.85 < tables["interval"][0]["held_5s"] < 0.95
    assert tables["interval"][0]["taken_for_idm"] < 0.05
    assert tables["cut_ins"][0]["mean_error"] < tables["cut_ins"][0]["idm_mean_error"]


def test_a_trained_model_can_be_checked_on_another_road(data, tmp_path):
    model = tmp_path / "model.json"
    assert main(["train", "prediction", str(data / "ngsim/scenes"), "--out", str(model)]) == 0
    tables = evaluated(tmp_path / "out", "--check", data / "highsim/i75.csv", "--model", model)
    assert all(row["ours"] < row["constant_speed"] for row in tables["forecast"])
    assert "lane_changes" not in tables  # it has no lateral positions


def test_the_shipped_model_matches_ridge_regression_on_a_road_it_was_not_fitted_to(data, tmp_path):
    tables = evaluated(tmp_path / "out", "--check", data / "highsim/i75.csv")
    assert [row["ratio"] < 1.05 for row in tables["forecast"] if row["speeds"] == "all"] == [
        True
    ] * 2
    assert 0.85 < tables["interval"][0]["held_5s"] < 0.95


def test_a_model_stored_before_the_urge_was_fitted_keeps_all_its_numbers():
    path = Path(__file__).with_name("first_model.json")
    stored, model = json.loads(path.read_text())["content"], PredictionModel.load(path)
    assert model.law.tolist() == list(stored["law"].values())
    assert model.spread.tolist() == [[*row, 0] for row in stored["spread"]]
    assert model.change.tolist() == stored["change"]
    cars = queue(np.random.default_rng(0), 13.0, 3)
    road = Watched(cars, parameters=PredictionParameters(model=str(path)))
    predictions = road.run(10)
    road.run(5)
    assert predictions.reach == stored["law"]["reach"]
    assert predictions.s_in_5s == pytest.approx([car.s for car in cars], abs=1.5)


def test_the_fit_sees_no_outcome_of_the_rows_left_out(data):
    samples = watch(read_dataset(data / "ngsim/scenes").recordings)
    kept = samples.recording % 2 == 0
    spoilt = replace(
        samples,
        travelled=np.where(kept[:, None], samples.travelled, 0.0),
        time_to_line=np.where(kept[:, None], samples.time_to_line, 1.0),
    )
    np.testing.assert_equal(vars(fit(samples, kept)), vars(fit(spoilt, kept)))


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_too_little_driving_is_refused(command, tmp_path, capsys):
    table = tmp_path / "short.csv"
    table.write_text("time,vehicle_id,s,d\n0,1,0,-2\n0.1,1,2,-2\n0.2,1,4,-2\n")
    assert main([command, "prediction", str(table), "--out", str(tmp_path / "out")]) == 2
    assert "short.csv: 0 vehicles follow" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("part", "value"),
    [("spread", [[0.0]]), ("urge", [0.0]), ("change", []), ("law", {"reach": -1.0}), ("law", {})],
)
def test_a_model_that_does_not_fit_is_refused(part, value, tmp_path):
    document = json.loads(SHIPPED.read_text())
    document["content"][part] = (
        document["content"][part] | value if value and part == "law" else value
    )
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="not a usable prediction model"):
        PredictionModel.load(tmp_path / "model.json")
