"""What an earlier release stored still opens, whole."""

import json
import shutil

import polars as pl
import pytest

from drivestyle_ros.aeb.model import GapModel
from drivestyle_ros.cli.main import main
from drivestyle_ros.resources import DEMO_SCENE


@pytest.fixture
def stored(data):
    return data / "stored/024deef"


def replay(source, out, **nodes):
    sections = {f"drivestyle_{role}": {"ros__parameters": given} for role, given in nodes.items()}
    options = []
    if sections:
        out.with_suffix(".yaml").write_text(json.dumps(sections))
        options = ["--params", str(out.with_suffix(".yaml"))]
    assert main(["replay", str(source), "--out", str(out), *options]) == 0
    names = ("vehicles.csv", "decisions.csv")
    return [pl.read_csv(out / name, infer_schema_length=None) for name in names]


@pytest.mark.parametrize("bag", ["bag_mcap", "bag_sqlite3"])
def test_a_bag_gives_the_vehicles_of_the_results_folder(stored, bag, tmp_path, capsys):
    vehicles, decisions = replay(stored / bag, tmp_path / "now")
    then = pl.read_csv(stored / "results/vehicles.csv")
    assert vehicles["vehicle_id"].equals(then["vehicle_id"])
    assert vehicles["s"].to_numpy() == pytest.approx(then["s"].to_numpy(), abs=0.01)
    capsys.readouterr()
    assert main(["diff", str(stored / "results"), str(tmp_path / "now"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["frames"] == len(decisions) == 81


def test_the_models_and_the_driver_database_steer_a_replay(stored, tmp_path):
    database = shutil.copyfile(stored / "drivers.db", tmp_path / "drivers.db")
    stages = ("style", "tendency", "braking")
    models = {stage: {"model": str(stored / f"models/{stage}.json")} for stage in stages}
    mode = {"database": str(database), "driver": "calm"}
    vehicles, decisions = replay(DEMO_SCENE, tmp_path / "now", mode=mode, **models)
    assert set(decisions["mode"]) == {"defensive"}
    assert {"aggressive", "ordinary"} < set(vehicles["style"])
    assert vehicles["rear_tendency"].std() > 0


def test_the_emergency_braking_model_predicts(stored):
    predicted = GapModel.load(stored / "models/aeb.json").predict([[20.0, 5.1, 5.9, 7.0]])
    assert 0 < predicted.low[0] < predicted.gap[0] < predicted.high[0] < 5
