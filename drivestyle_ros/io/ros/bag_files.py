"""A rosbag2's topics and raw messages, or what is left of them when it was cut short."""

import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag2 import Reader
from rosbags.rosbag2.storage_mcap import decompress, read_string

from drivestyle_ros.errors import InputError

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6  # MCAP's record codes
_MAX_RECORD = 1 << 30  # bytes

Raw = tuple[str, int, bytes]  # topic, time of recording, data


@dataclass
class Topic:
    type: str
    definition: str
    count: int = 0


class BagFile:
    """`damage` says what is wrong with it, once that has been met."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, Topic] = {}
        self.damage = ""
        self._intact = True
        try:
            with Reader(path) as reader:
                for found in reader.connections:
                    topic = Topic(found.msgtype, found.msgdef.data)
                    self.topics.setdefault(found.topic, topic).count += found.msgcount
        except Exception as error:  # rosbags raises whatever the damage leads to
            self._intact = False
            self.damage = f"truncated or not closed ({error})"
            for name, _, _ in self._salvage():
                self.topics[name].count += 1
            if not any(topic.count for topic in self.topics.values()):
                raise InputError(f"{path}: {self.damage}; no message could be read") from error

    def read(self, names: Collection[str]) -> Iterator[Raw]:
        """In the order of recording."""
        if not self._intact:
            yield from (raw for raw in self._salvage() if raw[0] in names)
            return
        try:
            with Reader(self.path) as reader:
                wanted = [found for found in reader.connections if found.topic in names]
                for found, time, data in reader.messages(wanted):
                    yield found.topic, time, data
        except Exception as error:
            self.damage = f"damaged ({error})"

    def _salvage(self) -> Iterator[Raw]:
        """rosbags needs the index at the end of a file, which a killed recorder never wrote."""
        files = self.path.iterdir() if self.path.is_dir() else [self.path]
        for file in sorted(files, key=lambda file: (len(file.name), file.name)):
            with suppress(Exception):  # the end of what can be read
                if file.suffix == ".mcap":
                    yield from _salvage_mcap(file, self.topics)
                elif file.suffix == ".db3":
                    yield from _salvage_sqlite(file, self.topics)


def _salvage_mcap(path: Path, topics: dict[str, Topic]) -> Iterator[Raw]:
    schemas: dict[int, tuple[str, str]] = {0: ("", "")}
    channels: dict[int, str] = {}
    with path.open("rb") as file:
        if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            return
        for code, record in _records(file):
            if code == _SCHEMA:
                (key,) = struct.unpack("<H", record.read(2))
                name, _, definition = (read_string(record) for _ in range(3))
                schemas[key] = name, definition
            elif code == _CHANNEL:
                key, schema = struct.unpack("<HH", record.read(4))
                channels[key] = read_string(record)
                topics.setdefault(channels[key], Topic(*schemas[schema]))
            elif code == _MESSAGE:
                key, _, time, _ = struct.unpack("<HIQQ", record.read(22))
                yield channels[key], time, record.read()


def _records(file: BinaryIO) -> Iterator[tuple[int, BytesIO]]:
    """Whole records, also those inside a last chunk that is cut but not compressed."""
    while len(head := file.read(9)) == 9 and head[0] != _FOOTER:
        code, size = struct.unpack("<BQ", head)
        content = file.read(min(size, _MAX_RECORD))
        record = BytesIO(content)
        if code == _CHUNK:
            _, _, full_size, checksum = struct.unpack("<QQQI", record.read(28))
            compression = read_string(record)
            inner = record.read()[8:]
            if compression:
                inner = decompress(inner, compression, full_size, checksum)
            yield from _records(BytesIO(inner))
        elif len(content) == size:
            yield code, record


def _salvage_sqlite(path: Path, topics: dict[str, Topic]) -> Iterator[Raw]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets a file shorter than it claims open
        definitions = {}
        with suppress(sqlite3.OperationalError):  # Humble has no such table
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        names = {}
        for key, name, kind in database.execute("SELECT id, name, type FROM topics"):
            names[key] = name
            topics.setdefault(name, Topic(kind, definitions.get(kind, "")))
        for key, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield names[key], time, data
