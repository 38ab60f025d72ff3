"""Bags of this package's messages, or of Autoware's, CARLA's and SocketCAN's."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from drivestyle_ros.braking.result import BrakeSignal, CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.ego import no_such_ego
from drivestyle_ros.io.parameters import (
    OBJECT_TYPES,
    ODOMETRY,
    TWISTS,
    AdapterParameters,
    InputOptions,
)
from drivestyle_ros.io.roads import given_line, given_road, has_map
from drivestyle_ros.io.ros import adapters, codec, topics
from drivestyle_ros.io.ros.bag_files import BagFile
from drivestyle_ros.io.ros.bag_types import CAN_FRAME, MARKERS, PATH, recorded_types
from drivestyle_ros.io.ros.objects import frame_of
from drivestyle_ros.io.ros.vehicle_adapter import VehicleAdapter
from drivestyle_ros.io.source import CanFilter, CountedStream, Input, Source
from drivestyle_ros.pipeline_inputs import Message
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine

REORDER_WINDOW = SECOND // 2  # how much later than a newer message an older one may be recorded

_OWN = {codec.type_name(kind): kind for kind in (Tracks, CanFrame, BrakeSignal)}
_TRACKS, _CAN, _SIGNAL = _OWN
_OUTPUTS = (topics.PATH, topics.LOCAL_LINE)
_UNWANTED = "a CAN id that is not needed"
_USUAL = AdapterParameters()
_USUAL_ENDINGS = (_USUAL.objects_topic, _USUAL.odometry_topic, "/carla/objects", "/from_can_bus")


def open_bag(path: Path, name: str, options: InputOptions, wants: CanFilter) -> Input:
    """A source for each topic of `Tracks`, or one for an object list. The first has the brakes."""
    bag = BagFile(path)
    brakes = [
        *_pick(bag, (_CAN, CAN_FRAME), options.can_topic, "can_topic"),
        *_pick(bag, (_SIGNAL,)),
    ]
    scenes = _topics_of(bag, (_TRACKS,))
    if options.objects_topic or not scenes:
        scenes = _pick(bag, (_TRACKS, *OBJECT_TYPES), options.objects_topic, "objects_topic")
    if not scenes and not brakes:
        held = ", ".join(f"{key} ({topic.type})" for key, topic in bag.topics.items())[:500]
        raise InputError(
            f"{path}: no tracks, object list or CAN frames; it holds {held or 'nothing'}"
        )
    scenes.sort(key=lambda scene: scene != f"/{topics.TRACKS}")
    sources, streams, read = [], [], set()
    for number, scene in enumerate(scenes or [""]):
        reading = _Reading(bag, options, wants, scene, [] if number else brakes)
        prefix = scene.removesuffix(topics.TRACKS).strip("/").replace("/", "_")
        source, stream = reading.opened(f"{name}_{prefix}" if number else name)
        sources.append(source)
        streams.append(stream)
        read |= set(reading.names)
    if options.ego != NO_VEHICLE and all(source.ego_id == NO_VEHICLE for source in sources):
        frames = (item for item in sources[0].messages() if isinstance(item, Tracks))
        raise no_such_ego(path, options.ego, next((item.ids.tolist() for item in frames), []))

    def settle() -> dict[str, Any]:
        others = sum(topic.count for key, topic in bag.topics.items() if key not in read)
        total = Account(str(path), "rosbag2", rows=others)
        total.drop(others, "on a topic that is not read")
        for stream in streams:
            total.add(stream.account())
        for damage in bag.damage:
            total.note(f"{damage}; {total.rows:,} messages could be read")
        return total.as_dict()

    return Input(sources, settle)


def _topics_of(bag: BagFile, types: Collection[str]) -> list[str]:
    return [name for name, topic in bag.topics.items() if topic.type in types and topic.count]


def _pick(bag: BagFile, types: Collection[str], wanted: str = "", option: str = "") -> list[str]:
    """The wanted topic of these types, else the only one, else the usual one; or none."""
    found = [name for name in _topics_of(bag, types) if not name.endswith(_OUTPUTS)]
    if wanted:
        if (name := f"/{wanted.lstrip('/')}") not in found:
            raise InputError(f"{bag.path}: no {' or '.join(types)} on {name}; found on: {found}")
        return [name]
    usual = [name for name in found if name.endswith(_USUAL_ENDINGS)]
    if len(found) > 1 and len(usual) != 1:
        advice = f"; choose with --{option.replace('_', '-')}" * bool(option)
        raise InputError(f"{bag.path}: {' and '.join(found)} are of the same kind{advice}")
    return usual or found


def _context(bag: BagFile, scene: str, options: InputOptions) -> list[str]:
    """The topics of the reference line and the odometry that go with `scene`."""
    if not scene:
        return []
    if bag.topics[scene].type == _TRACKS:
        if has_map(options):
            raise InputError(f"{bag.path}: {scene} is measured along its road, and takes no map")
        line = scene.removesuffix(topics.TRACKS) + topics.REFERENCE_LINE
        return [line] * (line in _topics_of(bag, (PATH,)))
    odometry = _pick(bag, (ODOMETRY,), options.odometry_topic, "odometry_topic")
    if has_map(options) or (options.reference_line and not options.reference_line_topic):
        return odometry
    if paths := _pick(bag, (PATH,), options.reference_line_topic, "reference_line_topic"):
        return [*paths, *odometry]
    raise InputError(
        f"{bag.path}: {scene} is in map coordinates and the bag has no nav_msgs/Path; "
        "give the road's course with --reference-line, or a map with --road. "
        "If its frame is the vehicle's own, name that with --vehicle-frame"
    )


def _vehicle_context(bag: BagFile, scene: str, options: InputOptions) -> list[str]:
    """The topics of the lane lines and the ego's motion, for objects in the vehicle's frame."""
    wanted = options.odometry_topic
    motion = [] if wanted else _pick(bag, (ODOMETRY,), "", "odometry_topic")
    motion = motion or _pick(bag, (ODOMETRY, *TWISTS), wanted, "odometry_topic")
    if not motion:
        raise InputError(
            f"{bag.path}: {scene} is in the vehicle's frame, and the bag has no odometry or twist"
        )
    if options.lane_lines_topic:
        return [*_pick(bag, (MARKERS,), options.lane_lines_topic), *motion]
    # Most markers are drawings for a viewer, so being the only ones does not make them lines.
    usual = [name for name in _topics_of(bag, (MARKERS,)) if name.endswith(_USUAL.lane_lines_topic)]
    if len(usual) > 1:
        raise InputError(f"{bag.path}: choose one of {usual} with --lane-lines-topic")
    return [*usual, *motion]


@dataclass
class _Reading:
    bag: BagFile
    options: InputOptions
    wants: CanFilter
    scene: str
    brakes: list[str]
    line: ReferenceLine | None = None  # the latest that reading has met
    adapter: adapters.ObjectAdapter | None = None

    def __post_init__(self) -> None:
        self.has_map = not self._in_vehicle_frame()
        find = _context if self.has_map else _vehicle_context
        self.context = find(self.bag, self.scene, self.options)

    def _in_vehicle_frame(self) -> bool:
        given = self.options.reference_line or self.options.reference_line_topic
        if (
            given
            or has_map(self.options)
            or not self.scene
            or self.bag.topics[self.scene].type == _TRACKS
        ):
            return False
        first = next(self._decoded(Account(""), [self.scene]), None)
        return bool(first and frame_of(first[2]) == self.options.vehicle_frame.lstrip("/"))

    @property
    def names(self) -> list[str]:
        """Of messages with equal stamps, the frame comes last, since it uses the others."""
        return [*self.context, *self.brakes, *filter(None, [self.scene])]

    def opened(self, name: str) -> tuple[Source, CountedStream]:
        count = sum(self.bag.topics[topic].count for topic in (*self.brakes, self.scene) if topic)
        if not self.scene:
            stream = CountedStream(partial(self._messages, None))
            return Source(name, stream.messages, count), stream
        first, ego, note = self._find_ego()
        note = note.replace(f"ego {ego},", f"ego {self.bag.names.get(ego, ego)},")
        imposed = ego if first.ego_id == NO_VEHICLE else None
        imposed = imposed if self.options.ego == NO_VEHICLE else ego
        stream = CountedStream(partial(self._messages, imposed))
        notes = [note, f"topics: {', '.join(self.names)}"]
        if self.has_map and not first.road.lanes:
            notes.append("no road is known, so no change is permitted; give a road or lane widths")
        line = self.line or given_line(self.options)
        paths = [name for name in self.context if self.bag.topics[name].type == PATH]
        if line and paths and self.bag.topics[paths[0]].count > 1:
            line = adapters.joined_line(
                (item[2] for item in self._decoded(Account(""), paths)), line
            )
        if self.adapter and has_map(self.options):
            notes += filter(None, [self.adapter.map_warning])
            odometry = (item[2] for item in self._decoded(Account(""), self.context))
            line = self.adapter.line_along(m for m in odometry if codec.stamp_of(m) > first.stamp)
        scene = ego, first.road, tuple(notes), line, self.bag.names
        return Source(name, stream.messages, count, *scene), stream

    def _find_ego(self) -> tuple[Tracks, int, str]:
        """Reads no further than the ego's first frame."""
        wanted, account, frame = self.options.ego, Account(""), None
        seen: Counter[int] = Counter()
        for message in self._messages(None, account):
            if isinstance(message, Tracks):
                frame = message
                if wanted == NO_VEHICLE and frame.ego_id != NO_VEHICLE:
                    return frame, frame.ego_id, f"ego {frame.ego_id}, as the bag says"
                if wanted != NO_VEHICLE and wanted in frame.ids:
                    return frame, wanted, f"ego {wanted}, as asked"
                if len(frame.ids) == len(frame.kind):
                    seen.update(frame.ids[frame.kind != Kind.OBSTACLE].tolist())
        if frame is None:
            causes = "; ".join((*account.dropped, *self.bag.damage))
            raise InputError(f"{self.bag.path}: no message of {self.scene} can be used: {causes}")
        if wanted != NO_VEHICLE:
            return frame, NO_VEHICLE, f"no ego: vehicle {wanted} is not in this recording"
        if not seen or any(
            self.bag.topics[name].type in (ODOMETRY, *TWISTS) for name in self.context
        ):
            return frame, NO_VEHICLE, "no ego in any frame"
        ego = max(sorted(seen), key=seen.__getitem__)
        return frame, ego, f"ego {ego}, chosen as the vehicle that is seen longest"

    def _messages(self, ego: int | None, account: Account) -> Iterator[Message]:
        """`ego` replaces each frame's own."""
        road = given_road(self.options) if self.has_map else None
        handlers = self._handlers(account)
        for name, message in _in_stamp_order(self._decoded(account, self.names), self.names):
            try:
                result = handlers[self.bag.topics[name].type](message)
            except (InputError, AttributeError) as error:  # or a definition that lacks a field
                account.drop(1, f"{name}: {error}" if len(account.dropped) < 20 else "other causes")
                continue
            if isinstance(result, CanFrame) and self.wants and not self.wants(result.id):
                account.drop(1, _UNWANTED)  # the first message, which only starts the clock
            else:
                account.used += 1
            if isinstance(result, Tracks) and (road or ego is not None):
                chosen = result.ego_id if ego is None else ego
                result = replace(result, ego_id=chosen, road=road or result.road)
            if result:
                yield result

    def _handlers(self, account: Account) -> dict[str, Callable[[Any], Message | None]]:
        def on_line(message: Any) -> None:
            self.line = adapters.reference_line(message)

        own = {name: partial(codec.decode, kind) for name, kind in _OWN.items()}
        handlers: dict[str, Any] = {**own, CAN_FRAME: adapters.can_frame, PATH: on_line}
        if not self.scene or (kind := self.bag.topics[self.scene].type) == _TRACKS:
            return handlers
        adapter: adapters.ObjectAdapter | VehicleAdapter
        if self.has_map:
            adapter = self.adapter = adapters.ObjectAdapter(self.options, kind)
            handlers[PATH] = adapter.on_path
        else:
            adapter = VehicleAdapter(self.options, kind)
            handlers[MARKERS] = adapter.on_lane_lines

        def on_objects(message: Any) -> Tracks:
            tracks = adapter.on_objects(message)
            if isinstance(adapter, adapters.ObjectAdapter):
                self.line = adapter.line
            elif adapter.warning:
                account.note(f"in some frames {adapter.warning}")
            if adapter.why_no_ego:
                account.note(f"some frames have no ego from odometry: {adapter.why_no_ego}")
            return tracks

        return (
            handlers | {kind: on_objects} | dict.fromkeys((ODOMETRY, *TWISTS), adapter.on_odometry)
        )

    def _decoded(self, account: Account, names: list[str]) -> Iterator[tuple[str, int, Any]]:
        for name, time, data in self.bag.read(names):
            account.rows += 1
            topic = self.bag.topics[name]
            # Times count from the first message, so it stays.
            is_can = topic.type in (_CAN, CAN_FRAME) and account.rows > 1
            if is_can and self.wants and not self.wants(_can_id(data, topic.type)):
                account.drop(1, _UNWANTED)
                continue
            try:
                types = recorded_types(topic.type, topic.definition)
                yield name, time, types.deserialize_cdr(data, topic.type)
            except (SerdeError, AssertionError, IndexError, KeyError):
                account.drop(1, f"{name}: not a valid {topic.type}")
            except TypesysError as error:
                raise InputError(f"{self.bag.path}: {topic.type} is badly defined") from error


def _can_id(data: bytes, type_name: str) -> int:
    """The field after the header, read straight from the CDR to spare decoding the rest."""
    order: Literal["little", "big"] = "little" if data[1:2] == b"\1" else "big"
    size = 8 if type_name == _CAN else 4
    header = 12 + int.from_bytes(data[12:16], order)  # a stamp, then the frame id and its length
    start = 4 + header + -header % size
    return int.from_bytes(data[start : start + size], order)


def _stamp(message: Any, newest: int) -> int:
    """A latched path can bear any stamp, and applies from when it was recorded."""
    if hasattr(message, "markers"):
        return max(map(codec.stamp_of, message.markers), default=0) or newest
    return newest if hasattr(message, "poses") else codec.stamp_of(message)


def _in_stamp_order(
    messages: Iterable[tuple[str, int, Any]], names: list[str]
) -> Iterator[tuple[str, Any]]:
    """Undoes the delays between stamping and recording, but not a loop or a seek."""
    waiting: list[tuple[int, int, int, int, Any]] = []
    newest = 0
    for number, (name, time, message) in enumerate(messages):
        stamp = _stamp(message, newest)
        jumped = stamp < newest - SECOND
        while waiting and (jumped or waiting[0][3] < time - REORDER_WINDOW):
            _, rank, _, _, ready = heapq.heappop(waiting)
            yield names[rank], ready
        newest = stamp if jumped else max(newest, stamp)
        heapq.heappush(waiting, (stamp, names.index(name), number, time, message))
    for _, rank, _, _, ready in sorted(waiting):
        yield names[rank], ready
