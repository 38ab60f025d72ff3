"""CAN logs: candump, ASC and BLF, plain or gzipped."""

from collections.abc import Iterator
from pathlib import Path

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.errors import InputError

_SUFFIXES = (".log", ".asc", ".blf")


def is_can_log(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def read_can_log(path: Path) -> Iterator[CanFrame]:
    """Frames in file order. A damaged log yields what it can, then raises InputError."""
    import can

    count = 0
    try:
        with can.LogReader(path) as reader:
            for count, message in enumerate(reader, 1):  # noqa: B007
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
    if not count:
        raise InputError(f"{path}: no CAN frames; expected a candump, ASC or BLF log")
