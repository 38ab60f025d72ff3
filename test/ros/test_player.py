"""The player, and the graph against offline replay."""

import subprocess
from dataclasses import astuple

import pytest
from nav_msgs.msg import Path
from ros.graph import EXECUTABLES, PATIENT
from rosgraph_msgs.msg import Clock

from drivestyle_ros.cli.main import main
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.style.result import Styles
from drivestyle_ros.traffic.frames import Tracks

LOCKSTEP = {"player:rate": 0.0, "player:wait_for": ",".join(STAGES)}


@pytest.fixture(params=["simulated", "real"])
def scene(request):
    if request.param == "simulated":
        return DEMO_SCENE
    return request.getfixturevalue("data") / "ngsim/scenes/us101_22.txt"


def test_the_demo_over_dds_writes_what_replay_writes(scene, tmp_path):
    demo = subprocess.run(
        [EXECUTABLES / "demo", scene, "--out", tmp_path / "graph"],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert demo.returncode == 0, demo.stderr
    for word in ("styles", "rear tendency", "mode", "required"):
        assert word in demo.stdout
    assert main(["replay", str(scene), "--out", str(tmp_path / "offline")]) == 0
    for table in ("vehicles.csv", "decisions.csv", "drivers.csv", "lane_changes.csv"):
        live, offline = ((tmp_path / run / table).read_text() for run in ("graph", "offline"))
        assert len(live.splitlines()) > (70 if table in ("vehicles.csv", "decisions.csv") else 1)
        assert live.splitlines() == offline.splitlines()


def test_the_second_lap_of_a_bag_equals_the_first_with_a_process_for_each_stage(graph, data):
    scene, bag = data / "ngsim/scenes/us101_22.txt", graph.folder / "bag"
    assert main(["convert", str(scene), "--out", str(bag)]) == 0
    frames = len(list(read_dataset(scene).recordings[0].frames()))
    styles = graph.collect(Styles, topics.STYLES)
    paths = graph.collect_messages(Path, topics.PATH)
    for role in STAGES:
        graph.start(role, parameters=PATIENT)
    graph.start("player", parameters={"player:input": bag, "player:loop": True, **LOCKSTEP})
    graph.wait(lambda: min(map(len, (graph.decisions, styles, paths))) >= 2 * frames)
    for values in (graph.decisions, styles):
        rows = [[getattr(x, "tobytes", x.__repr__)() for x in astuple(value)] for value in values]
        assert rows[:frames] == rows[frames : 2 * frames]
    assert len({decision.stamp for decision in graph.decisions}) == frames
    assert paths[:frames] == paths[frames : 2 * frames]
    assert paths[0].header.frame_id == "road"
    assert len(paths[frames // 2].poses) > 2


def test_the_player_waits_for_a_subscriber_and_publishes_every_frame_with_the_clock(graph):
    expected = [tracks.stamp for tracks in read_dataset(DEMO_SCENE).recordings[0].frames()]
    clock = graph.collect_messages(Clock, topics.CLOCK)
    player = graph.start("player", parameters={"player:input": DEMO_SCENE, "player:rate": 20.0})
    graph.status("player")
    graph.spin(0.5)
    assert not clock
    tracks = graph.collect(Tracks, topics.TRACKS)
    assert graph.wait_for_exit(player) == 0
    graph.wait(lambda: len(tracks) == len(clock) == len(expected))
    assert [frame.stamp for frame in tracks] == expected
    assert [codec.nanoseconds(tick.clock) for tick in clock] == expected
