"""CAN logs: candump, ASC and BLF, plain or gzipped."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError

_SUFFIXES = (".log", ".asc", ".blf")


def is_can_log(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def read_can_log(path: Path, wants: Callable[[int], bool] | None = None) -> Iterator[CanFrame]:
    """Frames in file order. A damaged log yields what it can, then raises InputError.

    With `wants`, only the frames of the ids that it accepts, and it is an error to find none.
    """
    count = 0
    try:
        for message in _messages(path, wants):
            if wants is None or wants(message.arbitration_id):
                count += 1
                yield CanFrame(
                    # Logs hold microseconds, and a float has no finer digits at today's dates.
                    round(message.timestamp * 1e6) * 1000,
                    message.arbitration_id,
                    message.is_extended_id,
                    message.is_remote_frame,
                    message.is_error_frame,
                    bytes(message.data),
                )
    except Exception as error:  # python-can's parsers raise whatever the damage leads to
        raise InputError(f"{path}: unreadable after {count} CAN frames: {error}") from error
    if not count and wants is not None:
        raise InputError(f"{path}: no frame of the brake message; is it this vehicle and bus?")
    if not count:
        raise InputError(f"{path}: no CAN frames; expected a candump, ASC or BLF log")


def _messages(path: Path, wants: Callable[[int], bool] | None) -> Iterator[Any]:
    import can

    name = path.name.lower()
    if not name.removesuffix(".gz").endswith(".log"):
        with can.LogReader(path) as reader:
            yield from reader
            # python-can stops without a word where a BLF file was cut.
            if isinstance(reader, can.BLFReader) and name.endswith(".blf"):
                missing = reader.file_size - path.stat().st_size
                if missing > 0:
                    raise ValueError(f"the file is truncated by {missing} bytes")
        return
    opener = gzip.open if name.endswith(".gz") else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        yield from _candump(file, wants)


def _candump(lines: Iterable[str], wants: Callable[[int], bool] | None) -> Iterator[Any]:
    """Parsing is most of the cost, so python-can sees no line of an id already found unwanted."""
    from can import CanutilsLogReader

    unwanted = set()
    for number, line in enumerate(lines, 1):
        id_text = line.partition("#")[0].rpartition(" ")[2]
        if id_text in unwanted:
            continue
        try:
            messages = list(CanutilsLogReader(io.StringIO(line)))
        except (ValueError, IndexError) as error:
            raise ValueError(
                f"line {number} is {line.strip()[:60]!r}, not candump's `(time) bus id#data`"
            ) from error
        for message in messages:
            if wants is not None and not wants(message.arbitration_id):
                unwanted.add(id_text)
            yield message
