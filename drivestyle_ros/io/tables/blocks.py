"""A text file, plain or compressed, as blocks of whole lines."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from drivestyle_ros.errors import InputError

MAX_FILE_BYTES = 8 << 30  # four times NGSIM's whole portal table
MAX_LINE_BYTES = 1 << 20
BLOCK_BYTES = 16 << 20


class CutShortError(InputError):
    """A compressed file stops early; the blocks before were good."""


def read_blocks(path: Path, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Only the last block can lack its final newline."""
    pieces: list[bytes] = []
    held = total = 0
    try:
        for piece in _unpacked(path, size):
            if not total:
                old_mac = b"\n" not in piece and b"\r" in piece[:-1]
            pieces.append(piece.replace(b"\r", b"\n") if old_mac else piece)
            held, total = held + len(piece), total + len(piece)
            _check_size(path, total)
            if held >= size:
                lines, rest = _whole_lines(pieces)
                if len(rest) > MAX_LINE_BYTES:
                    raise InputError(f"{path}: a line is over 1 MB long; this is not a table")
                pieces, held = [rest], len(rest)
                yield lines
    except EOFError as error:
        yield _whole_lines(pieces)[0]
        raise CutShortError(f"{path}: truncated: the compressed data stops early") from error
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{path}: damaged, truncated or locked archive: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    yield b"".join(pieces)


def _whole_lines(pieces: list[bytes]) -> tuple[bytes, bytes]:
    text = b"".join(filter(None, pieces))  # a lone piece of whole lines is not copied
    end = text.rfind(b"\n") + 1
    return text[:end], text[end:]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES >> 30} GB, the limit for a table")


def _unpacked(path: Path, size: int) -> Iterator[bytes]:
    """Raises EOFError after the last piece of an archive that is cut short."""
    _check_size(path, path.stat().st_size)
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as packed:
            yield from _pieces(packed, size)
    elif path.suffix.lower() != ".zip":
        yield from _plain_pieces(path, size)
    else:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_content(member.filename)]
            if len(members) != 1:
                raise InputError(f"{path}: holds {len(members)} files, not one; unpack it")
            _check_size(path, members[0].file_size)
            with archive.open(members[0]) as member:
                yield from _pieces(member, size)


def _plain_pieces(path: Path, size: int) -> Iterator[bytes]:
    """Each runs on to the end of a line, which a second handle finds ahead of the first."""
    with path.open("rb") as file, path.open("rb") as scout:
        while True:
            scout.seek(file.tell() + size)
            if not (piece := file.read(size + len(scout.readline(MAX_LINE_BYTES)))):
                return
            yield piece


def _pieces(file: Any, size: int) -> Iterator[bytes]:
    # read1, because read discards what it has unpacked when it meets a premature end.
    return iter(partial(file.read1, size), b"")


def _is_content(name: str) -> bool:
    return not name.endswith("/") and not name.startswith("__MACOSX/")
