"""The paths on a command line: each counts once, and they are named in one way."""

import filecmp
import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

NAMED_INPUTS = 4


def named(paths: Sequence[Path]) -> str:
    """For messages and a model's record of its data, so without the folders above."""
    names = ", ".join(Path(os.path.abspath(path)).name for path in paths[:NAMED_INPUTS])
    return f"{names} and {len(paths) - NAMED_INPUTS} more" if paths[NAMED_INPUTS:] else names


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Each file under its first spelling. Read twice, it would be on both sides of a split."""
    first: dict[str, Path] = {}
    for path in paths:
        first.setdefault(os.path.realpath(path), path)
    return list(first.values())


def distinct_recordings(paths: Sequence[Path], copies: bool = False) -> list[Path]:
    """The files and bags at these paths. A bag stands for its index and the files in it."""
    from drivestyle_ros.io.sources import expand_inputs, is_bag, is_bag_part

    found = distinct(
        path.parent if path.suffix == ".yaml" and path.is_file() and is_bag(path.parent) else path
        for path in expand_inputs(*paths)
    )
    bags = {path.resolve() for path in found if path.is_dir() and is_bag(path)}
    found = [path for path in found if not (path.resolve().parent in bags and is_bag_part(path))]
    originals: list[Path] = []
    for path in found:
        if not copies and any(_same(path, other) for other in originals):
            logging.getLogger(__name__).warning("%s is a copy of another input: skipped", path)
        else:
            originals.append(path)
    return originals


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def distinct_tables(paths: Sequence[Path]) -> list[Path]:
    """For commands that read only tables: the bags and CAN logs in a folder are passed over."""
    from drivestyle_ros.io.datasets import tables_in

    listed = ((path.is_dir() and tables_in(path)) or [path] for path in paths)
    return distinct_recordings([table for tables in listed for table in tables])
