import json

import numpy as np
import pytest

from drivestyle_ros.aeb.run_files import read_runs
from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError


def command(capsys, *words):
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("speed_kmh,warning_s,partial_braking_s,full_braking_s,gap_m\n72,5.1,5.9,7,1.5", None),
        ("Gap (cm);v [m/s];t1 [ms];t2 [ms];t3 [ms]\r\n150;20,0;5100;5900;7000\r\n", None),
        (
            "Rig 2\n\nrun,Speed (km/h),t_warning,t_partial,t_full,final gap\nA,72,5.1,5.9,7,1.5",
            "mph",
        ),
        ("v,t1,t2,t3,d\n72,5.1,5.9,7,1.5", "km/h"),
    ],
)
def test_units_and_spellings_give_the_same_run(tmp_path, text, unit):
    (tmp_path / "runs.csv").write_text(text)
    runs = read_runs([tmp_path / "runs.csv"], unit)
    np.testing.assert_allclose([*runs.inputs[0], *runs.gap], [20, 5.1, 5.9, 7, 1.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("speed,t1,t2,t3,gap\n72,5,6,7,1", "speed has no unit"),
        ("speed_knots,t1,t2,t3,gap\n72,5,6,7,1", "no column speed"),
        ("speed_kmh,t1,t2,t3,gap,d_m\n72,5,6,7,1,150", "could be the gap"),
        ("speed_kmh,t1,t2,t3\n72,5,6,7", "no column gap"),
        ("speed_kmh,t1,t2,t3,gap\n72,5,6,7,crash", "line 2: gap is 'crash'"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "runs.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_runs([tmp_path / "runs.csv"])


def test_simulate_train_and_predict(tmp_path, capsys):
    runs, model = tmp_path / "runs.csv", tmp_path / "aeb.json"
    command(capsys, "aeb", "simulate", "--runs", 80, "--out", runs)
    clean = runs.read_text()
    runs.write_text(clean + "72,5.1,5.9,7.0,150\n72,5.1,5.9,,2\n")
    status, out, _ = command(capsys, "train", "aeb", runs, "--out", model)
    assert status == 0
    assert "line 82: outlier: gap 150 m" in out
    assert "line 83: a speed or time is missing" in out

    predict = ("aeb", "predict", "--model", model, "--json")
    status, _, error = command(capsys, *predict, runs)
    assert (status, "line 83" in error) == (2, True)
    runs.write_text(clean)
    gaps = [row["gap_m"] for row in json.loads(command(capsys, *predict, runs)[1])]
    assert abs(gaps - read_runs([runs]).gap).mean() < 0.3

    single = (*predict, "--run", 72, 5.1, 5.9, 7, "--speed-unit", "km/h", "--required-gap")
    verdicts = [json.loads(command(capsys, *single, gap)[1])[0]["verdict"] for gap in (1, 3)]
    assert verdicts == ["pass", "fail"]


def test_too_few_runs_write_nothing(tmp_path, capsys):
    command(capsys, "aeb", "simulate", "--runs", 10, "--out", tmp_path / "few.csv")
    for action in ("train", "evaluate"):
        status, _, error = command(
            capsys, action, "aeb", tmp_path / "few.csv", "--out", tmp_path / "x"
        )
        assert (status, "few.csv: 10 usable runs" in error) == (2, True)
        assert not (tmp_path / "x").exists()


def test_the_evaluation_repeats_exactly_and_halves_plain_bps_error(tmp_path, capsys):
    first, second = (
        command(capsys, "evaluate", "aeb", "--repeats", 2, "--json", "--out", tmp_path / name)[1]
        for name in "ab"
    )
    assert first == second
    result = json.loads(first)
    plain, *_, floor = result["tables"]["errors"]
    assert (plain["method"], floor["recipe"]) == ("BP", "noise floor")
    assert 0.9 * floor["rmse"] < result["rmse"] < plain["rmse"] / 2
    assert "simulated" in result["data"]
    assert len(list((tmp_path / "a").glob("*.png"))) == 3
