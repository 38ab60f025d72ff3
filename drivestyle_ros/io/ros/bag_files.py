"""A rosbag2's topics and raw messages. Its storage files are the truth, and its index a check."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
import zstandard
from mcap.exceptions import EndOfFile
from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader

from drivestyle_ros.errors import InputError

NAMES_KEY = "drivestyle_vehicle_names"  # in the index's custom data: the ids that stand for text

_PART = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?")
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK, _CHUNK_HEAD = 6, 49  # in MCAP: a chunk's code, and its bytes before uncompressed records

type Raw = tuple[str, int, bytes]  # topic, time of recording, data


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
        self.damage: list[str] = []
        self.names: dict[int, str] = {}
        self._unpacked: TemporaryDirectory[str] | None = None
        self._files: list[tuple[Path, bool]] = []  # and whether each has its own index
        listed, promised = self._index() if (path / "metadata.yaml").is_file() else ([], {})
        for file in _parts(path, listed) if path.is_dir() else [path]:
            self._add(file)
        for name, count in promised.items():
            if (found := self.topics[name].count if name in self.topics else 0) < count:
                self.damage.append(f"{path}: {name} has {found} of the {count} messages it lists")
        if self.damage and not any(topic.count for topic in self.topics.values()):
            raise InputError(f"{self.damage[0]}; no message could be read")

    def __del__(self) -> None:
        if self._unpacked:
            self._unpacked.cleanup()

    def read(self, names: Collection[str]) -> Iterator[Raw]:
        """In the order of recording."""
        count, expected = 0, sum(self.topics[name].count for name in names)
        for file, indexed in self._files:
            with suppress(Exception):  # whatever damage leads to; the count shows it
                for name, time, data in _messages(file, indexed, names, {}):
                    if name not in names:
                        continue
                    if data.startswith(_ZSTD):
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    count += 1
                    yield name, time, data
        if count < expected:
            self.damage.append(f"{self.path}: damaged: {expected - count} messages are unreadable")

    def _index(self) -> tuple[list[str], dict[str, int]]:
        """The files and the message counts that it promises."""
        try:
            index = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            index = index["rosbag2_bagfile_information"]
            names = json.loads((index.get("custom_data") or {}).get(NAMES_KEY, "{}"))
            self.names = {int(key): str(name) for key, name in names.items()}
            topics = index["topics_with_message_count"] or []
            counts = {item["topic_metadata"]["name"]: int(item["message_count"]) for item in topics}
            return [Path(name).name for name in index["relative_file_paths"]], counts
        except (yaml.YAMLError, OSError, LookupError, TypeError, ValueError, AttributeError):
            self.damage.append(f"{self.path}: its metadata.yaml is damaged")
            return [], {}

    def _add(self, file: Path) -> None:
        place, indexed = file, True
        if file.suffix == ".zstd":
            self._unpacked = self._unpacked or TemporaryDirectory()
            file = Path(self._unpacked.name, file.stem)
            with place.open("rb") as packed, file.open("wb") as plain:  # noqa: SIM117
                with suppress(zstandard.ZstdError):  # what was unpacked then reads as truncated
                    zstandard.ZstdDecompressor().copy_stream(packed, plain)
        try:
            topics = _mcap_topics(file) if file.suffix == ".mcap" else _sqlite_topics(file)
        except Exception:  # as above; a killed recorder never wrote the index at the file's end
            topics, indexed = {}, False
            try:
                for name, _, _ in _messages(file, False, (), topics):
                    topics[name].count += 1
            except Exception as error:
                cause = str(error) or "it ends early"
                self.damage.append(f"{place}: truncated or not closed ({cause})")
        self._files.append((file, indexed))
        for name, topic in topics.items():
            self.topics.setdefault(name, Topic(topic.type, topic.definition)).count += topic.count


def _parts(folder: Path, listed: list[str]) -> list[Path]:
    """In order. A file that was being compressed is there twice, and the plain one is whole."""
    stems = {match[1] for match in map(_PART.fullmatch, listed) if match}
    found: dict[tuple[str, int], Path] = {}
    for file in sorted(folder.iterdir()):
        if (match := _PART.fullmatch(file.name)) and (match[1] in stems or not stems):
            found.setdefault((match[1], int(match[2] or -1)), file)
    return [found[key] for key in sorted(found)]


def _messages(
    file: Path, indexed: bool, names: Collection[str], topics: dict[str, Topic]
) -> Iterator[Raw]:
    """Of `names`. With no index, of all topics, and `topics` is filled in on the way."""
    if file.suffix == ".db3":
        with closing(_connect(file, indexed)) as database:
            known = _sqlite_channels(database, topics)
            keys = ",".join(str(int(key)) for key in known if known[key] in names)
            # With no filter, reading ends at the first row of a page that was cut.
            choice = f"WHERE topic_id IN ({keys}) ORDER BY timestamp" * indexed
            query = f"SELECT topic_id, timestamp, data FROM messages {choice}"
            yield from ((known[key], time, data) for key, time, data in database.execute(query))
    elif indexed:
        with file.open("rb") as stream:
            for _, channel, message in SeekingReader(stream, True).iter_messages(names):
                yield channel.topic, message.log_time, message.data
    else:
        schemas: dict[int, Schema] = {}
        channels = {}
        for record in _mcap_records(file):
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                channels[record.id] = record.topic
                topics.setdefault(record.topic, _topic(schemas.get(record.schema_id)))
            elif isinstance(record, Message):
                yield channels[record.channel_id], record.log_time, record.data


def _topic(schema: Schema | None) -> Topic:
    return Topic(schema.name, schema.data.decode(errors="replace")) if schema else Topic("", "")


def _mcap_topics(file: Path) -> dict[str, Topic]:
    with file.open("rb") as stream:
        summary: Any = SeekingReader(stream, record_size_limit=file.stat().st_size).get_summary()
    topics: dict[str, Topic] = {}
    for key, count in summary.statistics.channel_message_counts.items():
        channel = summary.channels[key]
        topic = topics.setdefault(channel.topic, _topic(summary.schemas.get(channel.schema_id)))
        topic.count += count
    return topics


def _mcap_records(file: Path) -> Iterator[Any]:
    """Also those inside a last chunk that is cut but not compressed."""
    with file.open("rb") as stream:
        whole = 0
        try:
            for record in StreamReader(stream).records:
                whole = stream.tell()
                yield record
        except EndOfFile:
            stream.seek(whole)
            if (head := stream.read(_CHUNK_HEAD))[:1] == bytes([_CHUNK]) and not any(head[37:41]):
                yield from StreamReader(stream, skip_magic=True).records
            raise


def _connect(file: Path, intact: bool) -> sqlite3.Connection:
    """A killed recorder's last messages may be in a write-ahead log, which `immutable` skips."""
    how = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{file.resolve().as_uri()}?{how}", uri=True)
    database.execute(f"PRAGMA writable_schema = {not intact}")  # opens one shorter than it claims
    return database


def _sqlite_channels(database: sqlite3.Connection, topics: dict[str, Topic]) -> dict[int, str]:
    definitions = {}
    with suppress(sqlite3.OperationalError):  # Humble has no such table
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(query))
    rows = database.execute("SELECT id, name, type FROM topics").fetchall()
    topics |= {name: Topic(kind, definitions.get(kind, "")) for _, name, kind in rows}
    return {key: name for key, name, _ in rows}


def _sqlite_topics(file: Path) -> dict[str, Topic]:
    topics: dict[str, Topic] = {}
    with closing(_connect(file, True)) as database:
        known = _sqlite_channels(database, topics)
        for key, count in database.execute("SELECT topic_id, count() FROM messages GROUP BY 1"):
            topics[known[key]].count += count
    return topics
