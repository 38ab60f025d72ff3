import json

import numpy as np
import pytest

from drivestyle_ros.cli.main import main


def evaluated(path, out, capsys):
    assert main(["evaluate", "smoothing", str(path), "--json", "--out", str(out)]) == 0
    rows = json.loads(capsys.readouterr().out)["tables"]["as_recorded"]
    return {(row["signal"], row["method"]): row for row in rows}


def write_wave(path, seconds):
    time = np.arange(25 * seconds) / 25
    table = np.c_[time, np.ones_like(time), 20 * time - 10 * np.cos(time / 5), np.sin(time / 5)]
    np.savetxt(path, table, "%.6f", ",", header="time,vehicle_id,s,d", comments="")
    return path


def test_a_known_lag_is_measured(tmp_path, capsys):
    rows = evaluated(write_wave(tmp_path / "wave.csv", 120), tmp_path / "out", capsys)
    # On a slow wave, a first-order filter lags by its time constant.
    assert rows["speed", "one-sided average"]["lag_s"] == pytest.approx(1.0, abs=0.06)
    assert rows["d", "one-sided average"]["lag_s"] == pytest.approx(0.5, abs=0.06)
    assert rows["speed", "unsmoothed"]["lag_s"] == 0


def test_tracks_too_short_to_judge_are_refused(tmp_path, capsys):
    path = write_wave(tmp_path / "short.csv", 3)
    assert main(["evaluate", "smoothing", str(path), "--out", str(tmp_path / "out")]) == 2
    assert "short.csv: no track lasts more than 4 s" in capsys.readouterr().err


def test_on_real_tracks_the_filter_is_quick_and_calms_acceleration(data, tmp_path, capsys):
    rows = evaluated(data / "ngsim/us101_lane_changers.csv", tmp_path / "out", capsys)
    assert rows["speed", "filter"]["lag_s"] <= 0.1
    assert rows["s", "filter"]["rms_error"] < 0.2
    assert (
        rows["acceleration", "filter"]["rms_error"]
        < rows["acceleration", "unsmoothed"]["rms_error"] / 2
    )
