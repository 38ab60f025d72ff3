"""Sources as a rosbag2."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from tqdm import tqdm

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import codec, topics
from drivestyle_ros.io.ros.bag_files import NAMES_KEY
from drivestyle_ros.io.ros.bag_types import PATH, BagFactory, known_types
from drivestyle_ros.io.ros.codec import TOPIC_OF
from drivestyle_ros.io.source import Source
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND

METADATA_VERSION: Final = 8  # Jazzy writes 9 and reads 8, whose QoS older releases understand too

_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    QosLiveliness.AUTOMATIC,
    _UNSET,
    False,
)


def write_bag(sources: Sequence[Source], path: Path, storage: str = "mcap") -> dict[str, str]:
    """Returns each source's namespace: none for the first with an ego, else its name.

    All are recorded as starting together, since a player would wait out the days between them.
    """
    if storage == "sqlite3" and re.search("[?#%]", str(path)):  # rosbags opens it as a URI
        raise InputError(f"{path.name}: the path of a sqlite3 bag cannot hold ?, # or %")
    namespaces: dict[str, str] = {}
    start = None
    plugin = StoragePlugin[storage.upper()]
    # rosbags names the file after its folder, and `ros2 bag reindex` needs it to be NAME_0.
    inner = path / f"{path.name}_0"
    with Writer(inner, version=METADATA_VERSION, storage_plugin=plugin) as writer:
        if names := {key: name for source in sources for key, name in source.names.items()}:
            writer.set_custom_data(NAMES_KEY, json.dumps(names))
        for source in sorted(sources, key=lambda source: source.ego_id == NO_VEHICLE):
            namespace = _namespace(source.name, len(namespaces)) if namespaces else ""
            start = _write_source(writer, source, namespace, start)
            namespaces[source.name] = namespace
    for file in list(inner.iterdir()):
        file.rename(path / file.name)
    inner.rmdir()
    return namespaces


def _namespace(name: str, number: int) -> str:
    """ROS allows letters, digits and single underscores, and no digit first."""
    return "/" + "_".join([f"r{number + 1}", *re.findall("[A-Za-z0-9]+", name[-100:])])


def _write_source(writer: Writer, source: Source, namespace: str, start: int | None) -> int | None:
    types, factory = known_types(), BagFactory()
    connections: dict[type, Any] = {}
    shift = 0
    count = source.frame_count
    for message in tqdm(source.messages(), source.name, count, leave=False, disable=None, delay=1):
        kind, stamp = type(message), message.stamp
        if not connections:
            start = stamp if start is None else start
            shift = start - stamp
            if source.reference_line:
                topic = f"{namespace}/{topics.REFERENCE_LINE}"
                latched = writer.add_connection(
                    topic, PATH, typestore=types, offered_qos_profiles=[_LATCHED]
                )
                writer.write(latched, start, types.serialize_cdr(_path(source, factory), PATH))
        if kind not in connections:
            topic = f"{namespace}/{TOPIC_OF[kind]}"
            connections[kind] = writer.add_connection(topic, codec.type_name(kind), typestore=types)
        data = types.serialize_cdr(codec.encode(message, factory), codec.type_name(kind))
        writer.write(connections[kind], max(stamp + shift, 0), data)
    return start


def _path(source: Source, factory: BagFactory) -> Any:
    """The inverse of `adapters.reference_line`."""

    def geometry(name: str, **values: Any) -> Any:
        return factory.message(f"geometry_msgs/msg/{name}", values)

    line = source.reference_line
    assert line
    header = codec.header(round(line.start * SECOND), factory, line.frame_id)
    level = geometry("Quaternion", x=0.0, y=0.0, z=0.0, w=1.0)
    poses = [
        geometry(
            "PoseStamped",
            header=header,
            pose=geometry("Pose", position=geometry("Point", x=x, y=y, z=0.0), orientation=level),
        )
        for x, y in line.points.tolist()
    ]
    return factory.message(
        PATH, {"header": codec.header(0, factory, line.frame_id), "poses": poses}
    )
