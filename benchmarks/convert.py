"""`convert` beside rosbags writing the same finished messages, and reading beside pandas."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas
from rosbags.rosbag2 import StoragePlugin, Writer

from benchmarks.synthetic import write_ngsim
from benchmarks.timing import best_us
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.bag_types import BagFactory, known_types
from drivestyle_ros.io.ros.bag_writer import METADATA_VERSION, write_bag
from drivestyle_ros.io.sources import open_input
from drivestyle_ros.traffic.frames import Tracks

ROWS = 1_200_000
REFERENCE = "rosbags writing the finished messages"


def run() -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        table, bag = Path(folder) / "tracks.csv", Path(folder) / "bag"
        write_ngsim(table, ROWS, seed=77)
        sources = open_input(table).sources
        factory = BagFactory()
        finished = [(item.stamp, codec.encode(item, factory)) for item in sources[0].messages()]

        def timed(call: Callable[..., object], *arguments: Any) -> float:
            def afresh() -> None:
                shutil.rmtree(bag, ignore_errors=True)
                call(*arguments)

            return best_us(afresh, repeats=3)

        def whole(storage: str) -> None:
            write_bag(open_input(table).sources, bag, storage)

        pandas_us = timed(pandas.read_csv, table)
        found = [("read an NGSIM table", "pandas.read_csv", timed(open_input, table), pandas_us)]
        for storage in ("mcap", "sqlite3"):
            plain_us = timed(_write_finished, finished, bag, storage)
            writing_us = timed(write_bag, sources, bag, storage)
            found += [
                (f"convert to {storage}, writing", REFERENCE, writing_us, plain_us),
                (f"convert to {storage}, reading too", REFERENCE, timed(whole, storage), plain_us),
            ]
    keys = ("path", "reference", "ours_us", "reference_us")
    return [{"size": f"{ROWS:,} rows", **dict(zip(keys, row, strict=True))} for row in found]


def _write_finished(messages: list[tuple[int, Any]], bag: Path, storage: str) -> None:
    types, kind = known_types(), codec.type_name(Tracks)
    plugin = StoragePlugin[storage.upper()]
    with Writer(bag, version=METADATA_VERSION, storage_plugin=plugin) as writer:
        connection = writer.add_connection(f"/{topics.TRACKS}", kind, typestore=types)
        for stamp, message in messages:
            writer.write(connection, stamp, types.serialize_cdr(message, kind))
