import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mcap.reader import make_reader

from drivestyle_ros.io.ros import codec
from drivestyle_ros.io.ros.bag_types import BagFactory, known_types
from drivestyle_ros.io.ros.bag_writer import write_bag
from drivestyle_ros.io.ros.tracks_cdr import tracks_cdr
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import LaneType, Road, RoadType


@st.composite
def frames(draw):
    lanes, count = draw(st.integers(0, 9)), draw(st.integers(0, 17))
    road = Road(
        tuple(-3.5 * k for k in range(lanes + bool(lanes))),
        tuple(draw(st.sampled_from(LaneType)) for _ in range(lanes)),
        tuple(100.0 + k for k in range(lanes * draw(st.booleans()))),
        draw(st.floats(0, 45)),
        draw(st.sampled_from(RoadType)),
    )
    stamp, ego = draw(st.integers(0, 2**31 * SECOND - 1)), draw(st.integers(-1, 2**63 - 1))
    columns = [draw(arrays(dtype, count)) for dtype in (np.int64, np.uint8, *[np.float64] * 6)]
    return Tracks(stamp, ego, road, *columns)


def by_rosbags(tracks):
    message = codec.encode(tracks, BagFactory())
    return bytes(known_types().serialize_cdr(message, codec.type_name(Tracks), little_endian=True))


def ours(tracks):
    (data,) = tracks_cdr(tracks, [tracks.stamp], [0, len(tracks.ids)])
    return data


@given(frames())
def test_the_bytes_are_those_of_rosbags(tracks):
    assert ours(tracks) == by_rosbags(tracks)


def test_arrays_of_other_types_and_strides():
    ids, values = np.arange(3, dtype=np.int32), np.arange(6, dtype=np.float32)[::2]
    tracks = Tracks(5, 1, Road(), ids, ids, *[values] * 6)
    assert ours(tracks) == by_rosbags(tracks)


def test_a_table_and_its_bag_are_written_as_rosbags_would(tmp_path):
    (source,) = open_input(DEMO_SCENE).sources
    expected = [by_rosbags(frame) for frame in source.messages()]
    for name in ("from_table", "from_bag"):
        write_bag([source], tmp_path / name)
        with (tmp_path / name / f"{name}.mcap").open("rb") as file:
            assert [item.data for *_, item in make_reader(file).iter_messages()] == expected
        (source,) = open_input(tmp_path / name).sources
