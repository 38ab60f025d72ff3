"""The generated messages against the stages' results, and bags against rclpy's deserialiser."""

import sqlite3
from contextlib import closing
from dataclasses import astuple

import numpy as np
import pytest
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message, serialize_message

from drivestyle_ros.cli.main import main
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.ros import codec
from drivestyle_ros.nodes.messages import message_class, to_message
from drivestyle_ros.nodes.warm_up import warm_up_frames
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.planning.trajectory import trajectory
from drivestyle_ros.traffic.frames import Tracks


def test_every_result_survives_serialisation_and_fills_its_whole_message():
    pipeline = Pipeline()
    for tracks in warm_up_frames():
        step = pipeline.step(tracks)
    results = (step.traffic, step.styles, step.tendencies, step.braking, step.mode)
    for value in (tracks, *results, step.plan.decision, trajectory(step.plan)):
        message = to_message(value)
        received = deserialize_message(serialize_message(message), type(message))
        np.testing.assert_equal(astuple(codec.decode(type(value), received)), astuple(value))
        named = len(astuple(value)) - hasattr(value, "frame_id")  # which shares the header
        assert len(message.get_fields_and_field_types()) == named


def mcap_records(bag):
    with next(bag.glob("*.mcap")).open("rb") as file:
        return [(kind.name, record.data) for kind, _, record in make_reader(file).iter_messages()]


def sqlite_records(bag):
    query = "SELECT type, data FROM messages JOIN topics ON topic_id = topics.id ORDER BY timestamp"
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize(
    ("storage", "records"), [("mcap", mcap_records), ("sqlite3", sqlite_records)]
)
def test_rclpy_reads_a_converted_scene_back(data, tmp_path, storage, records):
    scene, bag = data / "ngsim/scenes/us101_22.txt", tmp_path / "bag"
    assert main(["convert", str(scene), "--out", str(bag), "--storage", storage]) == 0
    read = [
        codec.decode(Tracks, deserialize_message(payload, message_class(kind)))
        for kind, payload in records(bag)
    ]
    original = read_dataset(scene).recordings[0].frames()
    np.testing.assert_equal(list(map(astuple, read)), list(map(astuple, original)))
    assert all(tracks.ego_id >= 0 and tracks.road.lanes >= 5 for tracks in read)
