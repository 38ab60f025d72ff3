import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.result import BrakeSignal
from drivestyle_ros.cli.main import main
from drivestyle_ros.core.workers import Workers
from drivestyle_ros.evaluation.braking.unseen_drivers import leave_drivers_out
from drivestyle_ros.training.braking.simulation import phone_trips
from drivestyle_ros.training.braking.trip_files import read_trips

HEADER = "driver,trip,style,time,brake\n"


@pytest.fixture(scope="module")
def trips():
    return [trip for trip in phone_trips(seed=1, drivers=3) if trip.name in ("trip 4", "trip 5")]


@pytest.fixture(scope="module")
def table(trips, tmp_path_factory):
    """Shuffled, with `Normal` for ordinary and dates for times."""
    path = tmp_path_factory.mktemp("trips") / "trips.csv"
    parts = [
        pl.DataFrame(
            {
                "driver": trip.driver,
                "trip": trip.name,
                "style": trip.style.replace("ordinary", "Normal"),
                "time": 1.7e9 + trip.stamps / 1e9,
                "brake": trip.brake,
            }
        )
        for trip in trips
    ]
    pl.concat(parts).sample(fraction=1, shuffle=True, seed=0).write_csv(path)
    return path


def test_a_table_gives_back_its_trips(trips, table):
    for got, expected in zip(read_trips([table]), trips, strict=True):
        assert (got.driver, got.style) == (expected.driver, expected.style)
        np.testing.assert_array_equal(got.stamps, expected.stamps)
        np.testing.assert_array_equal(got.brake, expected.brake)


def test_rows_at_a_standstill_are_left_out(tmp_path):
    (tmp_path / "a.csv").write_text("time,brake,speed\n0,1,5\n1,2,0\n2,3,\n3,4,2\n")
    assert read_trips([tmp_path / "a.csv"], labelled=False)[0].brake.tolist() == [1, 3, 4]


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_trained_model_runs_live_in_its_own_unit_with_its_two_styles(
    trips, table, tmp_path, method
):
    model = str(tmp_path / "model.json")
    assert (
        main(["train", "braking", str(table), "--unit=g", "--method", method, "--out", model]) == 0
    )
    classifier = BrakingClassifier(BrakingParameters(model=model))
    samples = map(BrakeSignal, trips[0].stamps.tolist(), trips[0].brake.tolist())
    events = [event for sample in samples for event in classifier.on_signal(sample)]
    assert {event.unit for event in events} == {"g"}
    style = classifier.style(0)
    assert style.p_aggressive + style.p_ordinary == pytest.approx(1)
    assert style.style in ("aggressive", "ordinary")


def test_the_evaluation_repeats_and_writes_its_figures(table, tmp_path, capsys):
    printed = []
    for folder in ("a", "b"):
        assert (
            main(["evaluate", "braking", str(table), "--json", f"--out={tmp_path / folder}"]) == 0
        )
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    result = json.loads(printed[0])
    rows = result["tables"]["default_confusion"]
    recalls = [row[row["true_style"]] / (row["aggressive"] + row["ordinary"]) for row in rows]
    assert result["balanced_accuracy"] == pytest.approx(np.mean(recalls))
    assert {path.stem for path in (tmp_path / "a").glob("*.png")} == {
        "unseen_drivers",
        "training_curves",
    }


def test_a_left_out_drivers_labels_and_signal_do_not_reach_the_training(trips):
    def first_verdict(change):
        changed = [change(trip) if trip.driver == "driver 1" else trip for trip in trips]
        return leave_drivers_out(changed, 0, Workers())[0]

    other = {"aggressive": "ordinary", "ordinary": "aggressive"}
    relabelled = first_verdict(lambda trip: replace(trip, style=other[trip.style]))
    plain = first_verdict(lambda trip: trip)
    np.testing.assert_array_equal(relabelled.sequences[:, [1, 0, 2]], plain.sequences)
    harder = first_verdict(lambda trip: replace(trip, brake=1.5 * trip.brake))
    assert harder.thresholds == plain.thresholds


@pytest.mark.parametrize("verb", ["train", "evaluate"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("driver,trip,style,time\na,1,normal,0\n", "brake"),
        (HEADER + "a,1,normal,0,0\na,1,drowsy,1,0\n", "line 3: style 'drowsy'"),
        (HEADER + ",1,normal,0,0\n", "line 2: driver is empty"),
        (HEADER + "a,1,normal,0,0\na,1,normal,100,0\n", "must be in seconds"),
        (HEADER + "a,1,normal,1.7E+09,0\n" * 9, "times repeat"),
        (HEADER + "a,1,normal,0,\n", "no row has both"),
        (HEADER + "a,1,normal,0,0\nb,1,normal,0,0\n", "never rises"),
    ],
)
def test_bad_trips_are_refused_with_file_and_cause(tmp_path, capsys, verb, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    assert main([verb, "braking", str(tmp_path / "bad.csv"), "--out", str(tmp_path / "out")]) == 2
    message = capsys.readouterr().err
    assert "bad.csv" in message
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_trips_with_no_braking_are_counted(table, tmp_path, capsys):
    (tmp_path / "idle.csv").write_text(HEADER + "driver 1,idle,normal,0,0\n")
    given = [str(table), str(tmp_path / "idle.csv"), f"--out={tmp_path / 'out'}"]
    assert main(["evaluate", "braking", *given]) == 0
    assert "1 of them have no braking" in capsys.readouterr().out
