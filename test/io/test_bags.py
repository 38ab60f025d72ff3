import re
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
import yaml
from io_messages import FULL, build, header, object_list, odometry, path, record, reduced_types
from io_scenes import assert_balanced, assert_same_rows, bend, ngsim_table
from mcap.reader import make_reader
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.cli.main import main
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import OBJECT_ARRAY, OBJECT_TYPES, InputOptions
from drivestyle_ros.io.ros.bag_types import CAN_FRAME, known_types
from drivestyle_ros.io.sources import expand_inputs, open_input
from drivestyle_ros.traffic.frames import Tracks

either_storage = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
CAN_LOG = "(5.000000) can0 07D#0102\n(5.020000) can0 1FFFFFFF#R\n(5.040000) can0 07D#03\n"


def convert(source, bag, *options):
    assert main(["convert", str(source), "--out", str(bag), *options]) == 0
    return bag


def messages_of(source, **options):
    return list(open_input(source, InputOptions(**options)).sources[0].messages())


@pytest.fixture
def scene(tmp_path):
    ngsim_table(frames=200).write_csv(tmp_path / "scene.csv")
    return tmp_path / "scene.csv"


def independently_read(bag):
    """Topic, type, definition, time and bytes of each message, without rosbags."""
    if (bag / "bag_0.mcap").exists():
        with (bag / "bag_0.mcap").open("rb") as file:
            return [
                (channel.topic, schema.name, schema.data.decode(), item.log_time, item.data)
                for schema, channel, item in make_reader(file, validate_crcs=True).iter_messages()
            ]
    with closing(sqlite3.connect(bag / "bag_0.db3")) as database:
        return database.execute(
            "SELECT name, type, encoded_message_definition, timestamp, data FROM messages"
            " JOIN topics ON topics.id = topic_id JOIN message_definitions ON topic_type = type"
        ).fetchall()


@either_storage
def test_an_independent_reader_finds_the_ego_and_road_in_every_frame(scene, tmp_path, storage):
    bag = convert(scene, tmp_path / "bag", "--storage", storage, "--ego", "5")
    rows, frames = independently_read(bag), messages_of(scene)
    for (topic, kind, definition, time, data), frame in zip(rows, frames, strict=True):
        assert (topic, kind, time) == (
            "/drivestyle/tracks",
            "drivestyle_ros/msg/Tracks",
            frame.stamp,
        )
        assert "MSG: drivestyle_ros/Road" in definition
        # CDR: stamp, frame id "road", padding, ego, then the boundaries.
        sec, nanosec, ego, count, *edges = struct.unpack_from("<4xiI16xqI4x8d", data)
        assert (sec * 10**9 + nanosec, ego, count) == (frame.stamp, 5, 8)
        assert tuple(edges) == frame.road.boundaries
    index = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (index["storage_identifier"], index["message_count"]) == (storage, 200)
    assert (bag / index["relative_file_paths"][0]).exists()


@either_storage
def test_a_bag_gives_the_frames_of_its_table(scene, tmp_path, storage):
    bag = convert(scene, tmp_path / "bag", "--storage", storage)
    for given in (bag, next(bag.glob("bag_0.*")), bag / "metadata.yaml"):
        for one, other in zip(messages_of(given), messages_of(scene), strict=True):
            assert (one.stamp, one.ego_id, one.road) == (other.stamp, other.ego_id, other.road)
            assert_same_rows(one, other, atol=0)
    assert_balanced(open_input(bag).account, 200)
    overridden = messages_of(bag, ego=2, lane_widths="4")
    assert {(item.ego_id, item.road.lanes) for item in overridden} == {(2, 1)}
    with pytest.raises(InputError, match="no vehicle 99"):
        messages_of(bag, ego=99)
    assert expand_inputs(tmp_path) == [bag, scene]


@either_storage
@pytest.mark.parametrize("indexed", [True, False])
def test_a_truncated_bag_gives_what_is_left_and_says_so(scene, tmp_path, storage, indexed):
    bag = convert(scene, tmp_path / "bag", "--storage", storage)
    file = next(bag.glob("bag_0.*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    if not indexed:
        (bag / "metadata.yaml").unlink()
    stamps = [item.stamp for item in messages_of(bag)]
    assert 80 < len(stamps) < 150
    assert stamps == [item.stamp for item in messages_of(scene)][: len(stamps)]
    assert re.search(rf"truncated.*{len(stamps)} messages", open_input(bag).account["notes"][0])
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(InputError, match="no message could be read"):
        open_input(bag)


def test_several_recordings_share_a_bag(tmp_path):
    table = ngsim_table()
    later = table.with_columns(table["Global_Time"] + 900_000, table["Vehicle_ID"] + 10)
    table.vstack(later).write_csv(tmp_path / "2 periods.csv")
    bag = convert(tmp_path / "2 periods.csv", tmp_path / "bag", "--ego", "12")
    topics = {row[0] for row in independently_read(bag)}
    assert topics == {"/drivestyle/tracks", "/r2_2_periods_period1/drivestyle/tracks"}
    assert [(item.ego_id, item.frame_count) for item in open_input(bag).sources] == [
        (12, 30),
        (1, 30),
    ]
    one = convert(tmp_path / "2 periods.csv", tmp_path / "one", "--recording", "2 periods_period1")
    assert len(open_input(one).sources) == 1


def test_can_logs(tmp_path):
    log = tmp_path / "drive.log"
    log.write_text(CAN_LOG)
    frames = messages_of(log)
    assert frames[0] == CanFrame(5 * 10**9, 0x7D, False, False, False, b"\1\2", "can0")
    assert messages_of(convert(log, tmp_path / "bag")) == frames
    log.write_text(CAN_LOG + "(5.06")
    account = open_input(log).account
    assert account["used"] == 3
    assert "truncated" in account["notes"][-1]


def test_bad_input_leaves_nothing_and_nothing_is_overwritten(scene, tmp_path, capsys):
    assert main(["convert", str(scene), "--out", str(tmp_path / "bag"), "--ego", "99"]) == 2
    assert main(["convert", str(scene), "--out", str(scene)]) == 2
    assert main(["convert", str(tmp_path / "absent.csv"), "--out", str(tmp_path / "bag")]) == 2
    assert list(tmp_path.iterdir()) == [scene]
    assert len(capsys.readouterr().err.splitlines()) == 3


def drive(kind, store=FULL, laps=1, frame="map"):
    """Objects are recorded 0.15 s after their stamp, as a tracker's are."""
    entries = [(0.9, "/route", path(store=store, time=0))]
    for step in range(20 * laps):
        time, recorded = 1 + step % 20 / 10, 1 + step / 10
        objects = object_list(kind, time, [(1, "car", 60 + 22 * time, -2, 22)], frame, store)
        can = build(CAN_FRAME, {"header": header(time), "id": 125, "dlc": 8}, store)
        entries += [
            (recorded + 0.15, "/objects", objects),
            (recorded, "/odom", odometry(time, 20 * time, -5, 20, store=store)),
            (recorded, "/from_can_bus", can),
            (recorded, "/to_can_bus", can),
        ]
    return entries


@pytest.mark.parametrize("kind", OBJECT_TYPES)
@pytest.mark.parametrize("release", ["full", "reduced", "undefined"])
def test_foreign_bags(tmp_path, kind, release):
    bag, store = tmp_path / "bag", reduced_types() if release == "reduced" else FULL
    record(bag, drive(kind, store), "sqlite3" if release == "undefined" else "mcap", store)
    if release == "undefined":
        with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
            database.execute("DELETE FROM message_definitions")
    opened = open_input(bag, InputOptions(lane_widths="3.5,3.5"))
    (source,) = opened.sources
    messages = list(source.messages())
    assert [type(item) for item in messages] == [CanFrame, Tracks] * 20
    assert all(item.ego_id == source.ego_id == item.ids[0] for item in messages[1::2])
    ahead = [item.s[1] for item in messages[1::2]]
    np.testing.assert_allclose(ahead, 82 + 2.2 * np.arange(20), atol=0.01)
    assert_balanced(opened.account, 81)
    assert opened.account["dropped"] == {"on a topic that is not read": 20}
    converted = open_input(convert(bag, tmp_path / "own")).sources[0]
    assert converted.reference_line.frame_id == "map"
    np.testing.assert_array_equal(converted.reference_line.points, source.reference_line.points)


def test_a_rolling_path_gives_one_line_for_the_whole_drive(tmp_path):
    rolling = [(1 + k / 2, "/route", path(start=300 * k)) for k in (1, 2, 3)]
    record(tmp_path / "bag", [*drive(OBJECT_ARRAY), *rolling])
    (source,) = open_input(tmp_path / "bag").sources
    s = np.arange(0.0, 1250, 50)
    np.testing.assert_allclose(source.reference_line.to_map(s, 0 * s)[:2], bend(s, 0)[:2], atol=0.1)


def test_a_recorded_loop_stays_two_laps(tmp_path):
    entries = drive(OBJECT_ARRAY, laps=2)
    late = [
        (time + (time > 2.99 + 0.15 * (name == "/objects")), name, item)
        for time, name, item in entries
    ]
    record(tmp_path / "bag", late)
    stamps = [item.stamp for item in messages_of(tmp_path / "bag") if isinstance(item, Tracks)]
    assert stamps == sorted(set(stamps)) * 2


def test_foreign_bags_that_cannot_be_used_say_why(tmp_path):
    entries = drive(OBJECT_ARRAY)
    cases = {
        "'lidar' but the reference line is in 'map'": drive(OBJECT_ARRAY, frame="lidar"),
        "--reference-line": entries[1:],
        "choose with --odometry-topic": [*entries, (1, "/gnss", odometry(1, 0, 0, 0))],
        "no tracks, object list or CAN frames; it holds /route": entries[:1],
    }
    for number, (message, recorded) in enumerate(cases.items()):
        record(tmp_path / str(number), recorded)
        with pytest.raises(InputError, match=message):
            open_input(tmp_path / str(number))
    assert messages_of(tmp_path / "2", odometry_topic="odom")[-1].ego_id == 2**32


def test_real_can_log_survives_conversion(data, tmp_path):
    log = data / "can/ford_cruise_braking.log"
    frames = messages_of(convert(log, tmp_path / "bag"))
    assert len(frames) == len(log.read_text().splitlines())
    assert frames == sorted(messages_of(log), key=lambda frame: frame.stamp)


@pytest.mark.parametrize("frame_id", ["", "can", "can0", "vehicle_bus"])
def test_unwanted_can_ids_are_passed_over_but_for_the_first_frame(tmp_path, frame_id):
    ids = [9, 9, 125, 0x1FFFFFFF, 125]
    values = [{"header": header(k, frame_id), "id": number} for k, number in enumerate(ids)]
    record(tmp_path / "bag", [(k, "/can", build(CAN_FRAME, item)) for k, item in enumerate(values)])
    log = tmp_path / "drive.log"
    log.write_text("".join(f"({k}.0) can0 {number:03X}#00\n" for k, number in enumerate(ids)))
    for given in (tmp_path / "bag", log, convert(log, tmp_path / "own")):
        opened = open_input(given, wants=lambda number: number == 125)
        assert [item.stamp // 10**9 for item in opened.sources[0].messages()] == [0, 2, 4]
    assert_balanced(opened.account, 5)


def test_a_truncated_bag_of_compressed_chunks(scene, tmp_path):
    rows = independently_read(convert(scene, tmp_path / "bag"))
    file = tmp_path / "packed.mcap"
    with file.open("wb") as stream:
        writer = McapWriter(stream, chunk_size=4096)
        writer.start(profile="ros2")
        schema = writer.register_schema(rows[0][1], "ros2msg", rows[0][2].encode())
        channel = writer.register_channel("/car/drivestyle/tracks", "cdr", schema)
        for *_, time, data in rows:
            writer.add_message(channel, time, data, time)
        writer.finish()
    assert len(messages_of(file)) == 200
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert 50 < len(messages_of(file)) < 150


def edit_index(bag, change):
    index = yaml.safe_load((bag / "metadata.yaml").read_text())
    change(index["rosbag2_bagfile_information"])
    (bag / "metadata.yaml").write_text(yaml.safe_dump(index))


@either_storage
def test_an_index_that_differs_from_the_storage_loses_nothing(scene, tmp_path, storage):
    bag = convert(scene, tmp_path / "bag", "--storage", storage)
    policy = {"history": 1, "depth": 7, "reliability": 1, "durability": 2, "liveliness": 1}
    times = {"sec": 0, "nsec": 0}
    policy |= dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), times)
    qos = {"offered_qos_profiles": yaml.safe_dump([policy])}
    edit_index(bag, lambda it: it["topics_with_message_count"][0]["topic_metadata"].update(qos))
    assert len(messages_of(bag)) == 200
    assert not open_input(bag).account["notes"]


@either_storage
def test_split_files_are_read_in_order_and_a_missing_one_is_reported(scene, tmp_path, storage):
    bag = convert(scene, tmp_path / "bag", "--storage", storage, "--ego", "1")
    for part, ego in ((10, "3"), (2, "2")):
        other = convert(scene, tmp_path / ego, "--storage", storage, "--ego", ego)
        file = next(other.glob("*_0.*"))
        file.rename(bag / f"bag_{part}{file.suffix}")
    edit_index(bag, lambda index: index["topics_with_message_count"][0].update(message_count=600))
    assert [item.ego_id for item in messages_of(bag)] == [1] * 200 + [2] * 200 + [3] * 200
    next(bag.glob("bag_2.*")).unlink()
    assert "400 of the 600 messages" in open_input(bag).account["notes"][0]


@either_storage
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_zstd_bag_is_read_whole_alone_or_without_its_index(scene, tmp_path, storage, mode):
    rows = independently_read(convert(scene, tmp_path / "bag"))
    writer = Writer(
        bag := tmp_path / "packed", version=9, storage_plugin=StoragePlugin[storage.upper()]
    )
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection(*rows[0][:2], typestore=known_types())
        for *_, time, data in rows:
            writer.write(connection, time, data)
    assert len(messages_of(bag)) == len(messages_of(next(bag.glob("packed.*")))) == 200
    (bag / "metadata.yaml").unlink()
    assert_balanced(account := open_input(bag).account, 200)
    assert (account["used"], account["notes"]) == (200, [])


def test_an_unknown_encoding_is_no_damage_and_a_write_ahead_log_is_read(scene, tmp_path):
    bag = convert(scene, tmp_path / "bag", "--storage", "sqlite3")
    with closing(sqlite3.connect(bag / "bag_0.db3", isolation_level=None)) as recorder:
        recorder.executescript(
            "UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = '';"
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data)"
            " SELECT topic_id, timestamp + 100e9, data FROM messages"
        )
        account = open_input(bag).account
    assert (account["used"], account["notes"]) == (400, [])


def test_a_damaged_chunk_is_reported(scene, tmp_path):
    file = convert(scene, tmp_path / "bag") / "bag_0.mcap"
    file.write_bytes(file.read_bytes()[:60] + bytes(200) + file.read_bytes()[260:])
    with pytest.raises(InputError, match="damaged"):
        open_input(file)
