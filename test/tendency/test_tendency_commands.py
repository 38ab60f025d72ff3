import json
from functools import reduce

import numpy as np
import pytest

from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.evaluation.tendency import boundaries, run
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.tendency.model import SHIPPED, TendencyModel
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.training.tendency.fit import observe


def write_tracks(path, seconds):
    """Ten cars in a row that sway along and across the road."""
    random = np.random.default_rng(0)
    t, car = (grid.ravel() for grid in np.meshgrid(np.arange(seconds * 10) / 10, np.arange(10)))
    along, across = np.sin(random.uniform(0.3, 1.2, (2, 10))[:, car] * t + car)
    table = np.column_stack([t, car, 30 * car + 20 * t + 3 * along, -1.8 + 0.4 * across])
    np.savetxt(
        path, table, ["%.1f", "%d", "%.3f", "%.3f"], ",", header="time,vehicle_id,s,d", comments=""
    )
    return str(path)


@pytest.fixture
def tracks(tmp_path):
    return write_tracks(tmp_path / "tracks.csv", 20)


@pytest.mark.parametrize("features", ["relative", "paper"])
def test_training_repeats_exactly_and_the_stage_runs_its_model(tmp_path, tracks, features):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    for out in (first, second):
        assert main(["train", "tendency", tracks, "--features", features, "--out", str(out)]) == 0
    assert first.read_bytes() == second.read_bytes()
    assert "10 tracks" in json.loads(first.read_text())["training_data"]
    scored = observe(read_dataset(tracks).recordings, TendencyParameters(model=str(first)))
    # Cuts at the data's own percentiles put the mean scores near 4.1 and 3.9.
    mean = np.mean([track.scores[-1] for track in scored], axis=0)
    np.testing.assert_allclose(mean, [4.1, 3.9], atol=0.6)


def test_a_model_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.json").write_text(SHIPPED.read_text().replace('"tendency"', '"style"'))
    with pytest.raises(InputError, match="it is a style model"):
        TendencyScorer(TendencyParameters(model="~/mine.json"))


def test_too_little_data_is_refused_and_nothing_is_written(tmp_path, capsys):
    short, out = write_tracks(tmp_path / "short.csv", 4), tmp_path / "out"
    for command in (["train", "tendency", short], ["evaluate", "tendency", short]):
        assert main([*command, "--out", str(out)]) == 2
        assert "short.csv: " in capsys.readouterr().err
    assert main(["train", "tendency", "--out", str(out)]) == 2
    assert not out.exists()


def test_evaluation_repeats_exactly_and_needs_no_simulator(tmp_path, tracks, capsys, monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda name: None)
    monkeypatch.setattr(boundaries, "CONDITIONS", {"clear": boundaries.CONDITIONS["clear"]})
    monkeypatch.setattr(boundaries, "TRAINING", 6)
    command = ["evaluate", "tendency", tracks, "--json", "--repeats", "2", "--vehicle"]
    printed = []
    for name in ("one", "two"):
        assert main([*command, "3", "--out", str(tmp_path / name)]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    result = json.loads(printed[0])
    assert result["vehicle"]["id"] == 3
    assert result["boundary_error_s"] < 0.1
    assert len(list((tmp_path / "one").glob("*.png"))) == 5
    assert main([*command, "99", "--out", str(tmp_path / "three")]) == 2
    assert "--vehicle 99" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("kind", "style", "it is a style model"),
        ("features time_gap", "m", "it takes"),
        ("content step", 0.1, "its step"),
        ("content feature_set", "other", "feature set"),
        ("content front thresholds", [[1, 0, 2, 3]] * 3, "rising"),
        ("content rear primitives means", [[0, 0, 0]], "means does not have the shape"),
        ("content rear primitives hazard", [[0.5]] * 2, "ages"),
        ("content rear primitives sample_weight", 0, "sample weight"),
        ("content rear primitives hazard", lambda old: np.add(old, 1), "hazards"),
        ("content rear primitives transition", lambda old: np.eye(len(old)), "zero diagonal"),
        ("content rear primitives covariances", np.negative, "positive definite"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_by_name(tmp_path, place, value, cause):
    document = json.loads(SHIPPED.read_text())
    *parents, key = place.split()
    parent = reduce(dict.get, parents, document)
    parent[key] = value(parent[key]).tolist() if callable(value) else value
    path = tmp_path / "edited.json"
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"edited.json.*{cause}"):
        TendencyModel.load(path)
