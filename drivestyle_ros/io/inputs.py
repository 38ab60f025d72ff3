"""The paths on a command line: each counts once, and they are named in one way."""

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


def distinct_recordings(paths: Sequence[Path]) -> list[Path]:
    """The files and bags at these paths. A bag stands for its index and the files in it."""
    from drivestyle_ros.io.sources import expand_inputs, is_bag, is_bag_part

    found = distinct(
        path.parent if path.suffix == ".yaml" and path.is_file() and is_bag(path.parent) else path
        for path in expand_inputs(*paths)
    )
    bags = {path.resolve() for path in found if path.is_dir() and is_bag(path)}
    return [path for path in found if not (path.resolve().parent in bags and is_bag_part(path))]


def distinct_tables(paths: Sequence[Path]) -> list[Path]:
    """For commands that read only tables: the bags and CAN logs in a folder are passed over."""
    from drivestyle_ros.io.datasets import tables_in

    listed = ((path.is_dir() and tables_in(path)) or [path] for path in paths)
    return distinct_recordings([table for tables in listed for table in tables])
