"""A text file: plain, gzipped or the only one in a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from drivestyle_ros.errors import InputError

MAX_FILE_BYTES = 8 << 30  # four times NGSIM's whole portal table
MAX_LINE = 1 << 20  # characters


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Reading raises EOFError where a gzip file is cut short."""
    try:
        with ExitStack() as stack:
            check_size(path, path.stat().st_size)
            file: Any
            if path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                file = archive.open(_only_member(path, archive))
            else:
                file = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
            yield stack.enter_context(io.TextIOWrapper(file, "utf-8-sig", "replace"))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{path}: damaged, truncated or locked archive: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def lines_of(file: TextIO) -> Iterator[str]:
    return iter(partial(file.readline, MAX_LINE), "")


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES >> 30} GB, the limit for a table")


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [item for item in archive.infolist() if not item.is_dir()]
    files = [item for item in files if not item.filename.startswith("__MACOSX/")]
    if len(files) != 1:
        raise InputError(f"{path}: holds {len(files)} files, not one; unpack it")
    check_size(path, files[0].file_size)
    return files[0]
