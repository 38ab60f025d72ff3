"""CAN logs: candump, ASC, BLF and SavvyCAN's CSV, plain or gzipped."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.source import CanFilter
from drivestyle_ros.io.tables.header import Column, find_columns, find_header
from drivestyle_ros.io.tables.text import lines_of, open_text

_NO_FRAME = "not candump's `(time) bus id#data`"
_MAX_TITLE_LINES = 100  # with no frame; more are another kind of file
_SAVVYCAN = (
    Column("Time Stamp", kind=int),  # microseconds
    Column("ID", kind=str),
    Column("Extended", kind=str),
    Column("Bus", kind=str, required=False),
    Column("LEN", kind=int),
    *(Column(f"D{k}", kind=str, required=k == 1) for k in range(1, 65)),
)


def is_can_log(path: Path) -> bool:
    if _suffix(path) != ".csv":
        return _suffix(path) in (".log", ".asc", ".blf")
    try:
        return bool(find_columns(path, find_header(path, _SAVVYCAN, {}).names, _SAVVYCAN))
    except InputError:
        return False


def read_can_log(
    path: Path, wants: CanFilter = None, losses: Account | None = None
) -> Iterator[CanFrame]:
    """Frames in file order. A damaged log yields what it can, and `losses` says what is lost.

    With `wants`, only the frames of the ids that it accepts, and it is an error to find none.
    """
    count, losses = 0, losses or Account(str(path))
    read = {".csv": _savvycan, ".log": _candump}.get(_suffix(path), _vector)
    try:
        for frame in read(path, wants, losses):
            if wants is None or wants(frame.id):
                count += 1
                yield frame
    except InputError:
        raise
    except Exception as error:  # python-can's parsers raise whatever the damage leads to
        if not count:
            raise InputError(f"{path}: unreadable as a CAN log: {error}") from error
        losses.note(f"{path}: truncated or damaged after {count} CAN frames: {error}")
    if not count:
        what = "frame of the brake message; is it this vehicle and bus?" if wants else "CAN frames"
        cause = f" ({losses.notes[-1]})" if losses.notes else ""
        raise InputError(f"{path}: no {what}{cause}")


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _frame(message: Any, bus: object) -> CanFrame:
    """Logs hold microseconds, and a float has no finer digits at today's dates."""
    flags = message.is_extended_id, message.is_remote_frame, message.is_error_frame
    stamp = round(message.timestamp * 1e6) * 1000
    return CanFrame(stamp, message.arbitration_id, *flags, bytes(message.data), str(bus))


def _vector(path: Path, wants: CanFilter, losses: Account) -> Iterator[CanFrame]:
    import can

    with can.LogReader(path) as reader:
        for message in reader:  # Vector counts channels from 1, and python-can from 0
            yield _frame(message, cast(int, message.channel or 0) + 1)
    # python-can stops without a word where a file was cut.
    size = path.stat().st_size
    if isinstance(reader, can.BLFReader) and path.suffix != ".gz" and reader.file_size > size:
        raise ValueError(f"the file is truncated by {reader.file_size - size} bytes")
    if path.suffix.lower() == ".asc":
        with path.open("rb") as file:
            file.seek(max(size - 1, 0))
            _note_cut(path, file.read().decode(errors="replace"), losses)


def _note_cut(path: Path, last: str, losses: Account) -> None:
    """A payload that is cut looks like a shorter one, but loggers end every line."""
    if last and not last.endswith(("\n", "\r")):
        losses.note(f"{path}: the last line has no end, so the log is probably truncated")


def _candump(path: Path, wants: CanFilter, losses: Account) -> Iterator[CanFrame]:
    """Parsing is most of the cost, so python-can sees no line of an id already found unwanted."""
    from can import CanutilsLogReader

    unwanted, strays, line = set(), 0, ""
    with open_text(path) as file:
        for number, line in enumerate(lines_of(file), 1):
            if (id_text := line.partition("#")[0].rpartition(" ")[2]) in unwanted:
                continue
            try:
                messages = list(CanutilsLogReader(io.StringIO(line)))
            except (ValueError, IndexError) as error:  # a title, or candump's own DROPCOUNT line
                fault, strays = f"line {number} is {line.strip()[:60]!r}, {_NO_FRAME}", strays + 1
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
                    yield _frame(message, message.channel)
                else:
                    losses.drop(1, "half a byte of data")
    _note_cut(path, line, losses)


def _savvycan(path: Path, wants: CanFilter, losses: Account) -> Iterator[CanFrame]:
    from drivestyle_ros.io.tables.reader import read_chunks

    for chunk in read_chunks(path, _SAVVYCAN, losses, ragged=True):
        for line, micros, id_text, extended, bus, size, *cells in chunk.iter_rows():
            try:
                data = bytes(int(cells[k], 16) for k in range(size))
                is_extended = {"true": True, "1": True, "false": False, "0": False}[
                    extended.lower()
                ]
                flags = is_extended, False, False
                yield CanFrame(micros * 1000, int(id_text, 16), *flags, data, bus or "")
            except (ValueError, TypeError, LookupError, AttributeError):
                losses.drop(1, "not a whole CAN frame in hexadecimal", f"{path}, line {line}")
