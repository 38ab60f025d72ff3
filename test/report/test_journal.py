"""A results folder written during a drive, and `drivestyle report`."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report.scripted import braking, drive, write_results

from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.report import journal as journal_module
from drivestyle_ros.report.folder import read_summary
from drivestyle_ros.report.journal import Journal
from drivestyle_ros.report.tables import TABLES


def test_saving_often_writes_what_one_go_writes(tmp_path):
    frames, events = drive(2), [braking(0.2), braking(0.9)]
    whole = write_results(tmp_path / "whole", {"live": [*frames, *events], "live 2": frames})
    with Journal(tmp_path / "live", "live") as journal:
        for number, frame in enumerate(frames * 2):
            journal.add(*frame)
            if number in (5, 12):
                journal.add_event(events[number > 5])
            if number % 3 == 0:
                journal.save()
    for table in TABLES:
        assert (journal.folder / f"{table}.csv").read_text() == (whole / f"{table}.csv").read_text()
    live, expected = (read_summary(folder)["recordings"] for folder in (journal.folder, whole))
    assert [entry["digest"] for entry in live] == [entry["digest"] for entry in expected]


@settings(max_examples=10)
@given(st.tuples(*[st.floats(0, 1)] * len(TABLES)))
def test_tables_that_are_cut_anywhere_give_a_page_and_stay_as_they_are(tmp_path_factory, shares):
    folder = write_results(tmp_path_factory.mktemp("cut"), {"live": [*drive(1), braking(0.2)]})
    cut = {}
    for table, share in zip(TABLES, shares, strict=True):
        file = folder / f"{table}.csv"
        header, _, rows = file.read_bytes().partition(b"\n")
        cut[file] = header + b"\n" + rows[: round(share * len(rows))]
        file.write_bytes(cut[file])
    assert main(["report", str(folder)]) == 0
    assert (folder / "report.html").is_file()
    assert {file: file.read_bytes() for file in cut} == cut


def test_a_folder_that_takes_its_place_is_left_alone(tmp_path):
    out, moved = tmp_path / "out", tmp_path / "moved"
    with Journal(out, "live") as journal:
        out.rename(moved)
        out.mkdir()
        (out / "summary.json").write_text("the user's own")
        journal.add(*drive(1)[0])
        with pytest.raises(OSError, match="moved"):
            journal.save()
    assert [file.read_text() for file in out.iterdir()] == ["the user's own"]
    assert (moved / "vehicles.csv").read_text().count("\n") == 4
    assert main(["report", str(moved)]) == 0


def test_what_waits_for_the_disk_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "MAX_UNSAVED", 100)
    with Journal(tmp_path, "live") as journal:
        frames = drive(1)
        for frame in (*frames, frames[0]):  # the second lap ends a recording, which then waits
            journal.add(*frame)
        with pytest.raises(InputError, match="lost"):
            journal.add(*frames[1])


@pytest.mark.parametrize("name", ["summary.json", "decisions.csv", "vehicles.csv"])
@pytest.mark.parametrize("text", [None, "", json.dumps({"format_version": 1}), "a,b\n1,x\n"])
def test_a_folder_that_holds_no_results_is_refused(tmp_path, capsys, name, text):
    file = write_results(tmp_path, {"live": drive(1)}) / name
    file.unlink() if text is None else file.write_text(text)
    assert main(["report", str(tmp_path)]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path) in message


def test_an_earlier_release_s_folder_gets_a_page_elsewhere(data, tmp_path):
    folder = shutil.copytree(data / "stored/024deef/results", tmp_path / "results")
    command = ["report", str(folder), "--out", str(tmp_path / "page.html")]
    assert main(command) == 0
    assert "us101" in (tmp_path / "page.html").read_text().lower()
    assert main(command) == 2
