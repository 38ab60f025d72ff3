"""Any input, opened: a data set, a table of tracks, a bag or a CAN log."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.datasets import Dataset, read_dataset, tables_in
from drivestyle_ros.io.formats.can_logs import is_can_log, read_can_log
from drivestyle_ros.io.formats.highd import tracks_of
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.source import CanFilter, CountedStream, Input, Source
from drivestyle_ros.pipeline_inputs import Message
from drivestyle_ros.traffic.frames import NO_VEHICLE

__all__ = ["Input", "Source", "as_input", "expand_inputs", "open_input"]

_BAG_FILES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_BAG_INDEX = "metadata.yaml"
_TABLE_FRAME = "map"  # a table's x and y name no frame


def open_input(
    path: Path | str, options: InputOptions | None = None, wants: CanFilter = None
) -> Input:
    """`wants` saves time: CAN frames of the other ids are passed over."""
    path, options = Path(path), options or InputOptions()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.suffix == ".bag" and path.is_file():
        raise InputError(f"{path}: a ROS 1 bag; rosbags-convert turns it into a ROS 2 one")
    if path.name == _BAG_INDEX:
        path = path.parent
    if is_bag(path):
        from drivestyle_ros.io.ros.bag_reader import open_bag

        name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".zstd")).stem
        return open_bag(path, name, options, wants)
    if path.is_file() and is_can_log(path):
        return _open_can_log(path, options, wants)
    return as_input(read_dataset(path, options))


def as_input(dataset: Dataset) -> Input:
    sources = []
    for item in dataset.recordings:
        if line := item.reference_line:
            line.frame_id = _TABLE_FRAME
        count = len(item.frame_bounds()) - 1
        scene = item.ego_id, item.road, item.notes, line, item.names
        sources.append(Source(item.name, item.frames, count, *scene))
    return Input(sources, lambda: dataset.account)


def expand_inputs(*paths: Path) -> list[Path]:
    """Inputs to open one by one: a folder's are listed, and highD's three files count as one."""
    return list(dict.fromkeys(file for path in paths for file in _inputs_at(path)))


def _inputs_at(path: Path) -> list[Path]:
    if not path.is_dir() or is_bag(path):
        return [tracks_of(path)]
    others = (item for item in path.iterdir() if is_bag(item) or is_can_log(item))
    return sorted({*tables_in(path), *others}) or [path]


def is_bag(path: Path) -> bool:
    """A killed recorder leaves a folder of files and no index."""
    if path.is_dir():
        return (path / _BAG_INDEX).exists() or any(
            file.name.endswith(_BAG_FILES) and file.name.startswith(path.resolve().name)
            for file in path.iterdir()
        )
    return path.name.endswith(_BAG_FILES)


def is_bag_part(path: Path) -> bool:
    """Whether a file is read with the bag that is its folder."""
    index = path.with_name(_BAG_INDEX)
    listed = not index.exists() or path.name.encode() in index.read_bytes()
    return path.is_file() and is_bag(path) and listed


def _open_can_log(path: Path, options: InputOptions, wants: CanFilter) -> Input:
    if options.ego != NO_VEHICLE:
        raise InputError(f"{path}: a CAN log has no vehicle {options.ego} to be the ego")
    stream = CountedStream(partial(_can_frames, path, next(read_can_log(path)), wants))

    def settle() -> dict[str, Any]:
        return {**stream.account().as_dict(), "file": str(path), "format": "CAN log"}

    return Input([Source(Path(path.name.removesuffix(".gz")).stem, stream.messages)], settle)


def _can_frames(
    path: Path, first: CanFrame, wants: CanFilter, account: Account
) -> Iterator[Message]:
    if wants:
        account.note("frames of CAN ids that are not needed are neither read nor counted")
    if wants and not wants(first.id):
        yield first  # times count from it
    for frame in read_can_log(path, wants, account):
        account.used += 1
        yield frame
    account.rows = account.used + account.dropped.total()
