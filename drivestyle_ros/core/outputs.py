"""Outputs appear whole or not at all, and never replace anything."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from drivestyle_ros.errors import InputError


def require_unused(target: Path) -> None:
    """An empty folder holds nothing to lose, so it counts as unused."""
    if target.is_symlink() or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
        raise InputError(f"{target}: already exists; choose another --out or remove it")


def first_unused(stem: str, suffix: str = "") -> Path:
    """`stem-1`, or the first later number that does not exist."""
    paths = (Path(f"{stem}-{number}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())


def rewrite(file: Path, text: str) -> None:
    """For a file of our own that changes: whatever happens, it holds the old text or the new."""
    draft = file.with_name(f".{file.name}.draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a path that does not exist yet; on success it becomes `target`."""
    require_unused(target)
    final = target.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    # An empty folder is filled rather than replaced: it may be a mount, or somebody's shell's.
    beside = final if final.is_dir() else final.parent
    with tempfile.TemporaryDirectory(dir=beside, prefix=".drivestyle-") as scratch:
        draft = Path(scratch) / final.name
        yield draft
        filling = beside == final and draft.is_dir()
        for source in sorted(draft.iterdir()) if filling else [draft]:
            destination = final / source.name if filling else final
            require_unused(destination)
            source.replace(destination)
