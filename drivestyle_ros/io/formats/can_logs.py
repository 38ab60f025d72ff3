"""CAN logs: candump, ASC and BLF, plain or gzipped."""

import gzip
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.source import CanFilter

_SUFFIXES = (".log", ".asc", ".blf")
_NO_FRAME = "not candump's `(time) bus id#data`"
_MAX_TITLE_LINES = 100  # with no frame; more are another kind of file


def is_can_log(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def read_can_log(
    path: Path, wants: CanFilter = None, losses: Account | None = None
) -> Iterator[CanFrame]:
    """Frames in file order. A damaged log yields what it can, and `losses` says what is lost.

    With `wants`, only the frames of the ids that it accepts, and it is an error to find none.
    """
    count, losses = 0, losses or Account(str(path))
    try:
        for message in _messages(path, wants, losses):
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
        if not count:
            raise InputError(f"{path}: unreadable as a CAN log: {error}") from error
        losses.note(f"{path}: truncated or damaged after {count} CAN frames: {error}")
    if not count and wants is not None:
        raise InputError(f"{path}: no frame of the brake message; is it this vehicle and bus?")
    if not count:
        raise InputError(f"{path}: no CAN frames; expected a log of candump -L, ASC or BLF")


def _messages(path: Path, wants: CanFilter, losses: Account) -> Iterator[Any]:
    import can

    name = path.name.lower()
    if name.removesuffix(".gz").endswith(".log"):
        opener = gzip.open if name.endswith(".gz") else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            yield from _candump(path, file, wants, losses)
    else:
        with can.LogReader(path) as reader:
            yield from reader
            # python-can stops without a word where a BLF file was cut.
            if isinstance(reader, can.BLFReader) and name.endswith(".blf"):
                missing = reader.file_size - path.stat().st_size
                if missing > 0:
                    raise ValueError(f"the file is truncated by {missing} bytes")
    if name.endswith((".log", ".asc")) and _ends_within_a_line(path):
        losses.note(f"{path}: the last line has no end, so the log is probably truncated")


def _ends_within_a_line(path: Path) -> bool:
    """A payload that is cut looks like a shorter one, but loggers end every line."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1, 0))
        return bool(file.read().strip(b"\r\n"))


def _candump(path: Path, lines: Iterable[str], wants: CanFilter, losses: Account) -> Iterator[Any]:
    """Parsing is most of the cost, so python-can sees no line of an id already found unwanted."""
    from can import CanutilsLogReader

    unwanted, strays = set(), 0
    for number, line in enumerate(lines, 1):
        id_text = line.partition("#")[0].rpartition(" ")[2]
        if id_text in unwanted:
            continue
        try:
            messages = list(CanutilsLogReader(io.StringIO(line)))
        except (ValueError, IndexError) as error:
            # Such as a title, or candump's own DROPCOUNT line.
            fault = f"line {number} is {line.strip()[:60]!r}, {_NO_FRAME}"
            strays += 1
            if strays == number > _MAX_TITLE_LINES:
                raise ValueError(fault) from error
            if strays == 1:
                losses.note(f"{path}: {fault}")
            losses.drop(1, _NO_FRAME)
            continue
        for message in messages:
            if wants is not None and not wants(message.arbitration_id):
                unwanted.add(id_text)
            # python-can takes half a byte, where a line was cut, for a whole one.
            if message.is_remote_frame or len(message.data) == message.dlc:
                yield message
            else:
                losses.drop(1, "half a byte of data")
