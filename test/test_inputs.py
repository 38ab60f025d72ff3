"""However often a command line names a recording, it counts once."""

import json
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest

from drivestyle_ros.cli.batch import replay_files
from drivestyle_ros.cli.main import main
from drivestyle_ros.io.formats import highd
from drivestyle_ros.io.inputs import distinct_recordings, distinct_tables, named
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.training.braking.simulation import phone_trips


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


def spellings(file):
    Path("link.csv").symlink_to(file)
    return [file, file, str(Path(file).resolve()), f"data/../{file}", "link.csv"]


def write_highd():
    rows = "".join(f"{k},1,{50 + k + k % 3 / 50},21.5,4,2,25\n" for k in range(1, 200))
    Path("data/01_tracks.csv").write_text("frame,id,x,y,width,height,xVelocity\n" + rows)
    Path("data/01_tracksMeta.csv").write_text("id,class\n1,Car\n")
    Path("data/01_recordingMeta.csv").write_text(
        "id,frameRate,speedLimit,upperLaneMarkings,lowerLaneMarkings\n1,25,-1,8;12,21;24.5\n"
    )
    return [*map(str, sorted(Path("data").iterdir())), "data", *spellings("data/01_tracks.csv")]


def test_smoothing_gives_one_result_however_a_recording_is_named(capsys):
    def tables(*inputs):
        assert main(["evaluate", "smoothing", *inputs, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        return result["tracks"], result["tables"]

    inputs = write_highd()
    assert tables(*inputs) == tables(*inputs[:3]) == tables("data/01_tracks.csv")


@pytest.mark.parametrize(
    "command",
    [
        "train style --rounds 0",
        "evaluate style --rounds 0",
        "train tendency",
        "evaluate tendency",
        "evaluate planner",
    ],
)
def test_tracks_are_read_once(command, monkeypatch):
    reader = Mock(wraps=highd.read_highd)
    monkeypatch.setattr(highd, "read_highd", reader)
    verb, method, *options = command.split()
    # One short track is too little for any of them, which they find after reading everything.
    assert main([verb, method, *write_highd(), *options, "--out", "out"]) == 2
    assert reader.call_count == 1


def write_runs():
    assert main(["aeb", "simulate", "--runs", "40", "--out", "data/a.csv"]) == 0


def write_trips():
    pl.concat(
        pl.DataFrame(
            {"driver": trip.driver, "trip": trip.name, "style": trip.style}
            | {"time": trip.stamps / 1e9, "brake": trip.brake}
        )
        for trip in phone_trips(seed=1, drivers=2)
    ).write_csv("data/a.csv")


@pytest.mark.parametrize(
    ("command", "write"),
    [("train aeb", write_runs), ("train braking", write_trips), ("calibrate", write_trips)],
)
def test_a_table_named_again_changes_nothing(command, write, capsys):
    def result(*inputs):
        capsys.readouterr()
        assert main([*command.split(), *inputs, "--out", "out"]) == 0
        written = Path("out").read_bytes()
        Path("out").unlink()
        return written, capsys.readouterr().out

    write()
    assert result(*spellings("data/a.csv")) == result("data/a.csv")


def test_a_bag_stands_for_its_files_and_is_no_table():
    bag, table = Path("data/drive"), Path("data/scene.csv")
    table.write_bytes(DEMO_SCENE.read_bytes())
    assert main(["convert", str(table), "--out", str(bag)]) == 0
    parts = sorted(bag.iterdir())
    assert distinct_recordings(parts) == [bag]
    assert distinct_recordings([Path("data"), *parts]) == [bag, table]
    stranger = bag / "other.mcap"
    stranger.touch()
    assert distinct_recordings([bag, stranger]) == [bag, stranger]
    assert distinct_recordings(parts[:1]) == parts[:1]
    assert distinct_tables([Path("data")]) == [table]
    assert len(replay_files(parts, Path("out"))["recordings"]) == 1


def test_a_copy_cannot_be_on_both_sides_of_a_split(caplog):
    files = [Path(f"data/{name}.csv") for name in "abc"]
    for file, text in zip(files, "121", strict=True):
        file.write_text(text)
    assert distinct_tables([Path("data")]) == files[:2]
    assert "c.csv is a copy" in caplog.text
    assert distinct_recordings(files, copies=True) == files


def test_names_leave_out_the_folders_and_stay_short(tmp_path):
    assert named([Path("."), Path("data/a.csv")]) == f"{tmp_path.name}, a.csv"
    assert named([Path(name) for name in "abcd"]) == "a, b, c, d"
    assert named([Path(name) for name in "abcdef"]) == "a, b, c, d and 2 more"
