"""What an unfinished replay was asked and has written, so that a rerun replaces nothing else."""

import json
from collections.abc import Set
from pathlib import Path

from drivestyle_ros.core.outputs import require_unused, rewrite
from drivestyle_ros.errors import InputError

PARTS = ".parts"  # each finished input's results, kept until all inputs are finished


class Claim:
    """`asked` has a key for each input with its settings, which is also the stem of its part."""

    def __init__(self, out: Path, asked: Set[str]) -> None:
        self._out = out
        self.file = out / PARTS / ".claim.json"
        if not self.file.exists():
            require_unused(out)
            self._record: dict[str, list[str]] = {"asked": sorted(asked), "written": []}
            self.file.parent.mkdir(parents=True)
            self._save()
            return
        try:
            self._record = json.loads(self.file.read_bytes())
            before = set(self._record["asked"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.file}: it is damaged; choose another --out") from error
        # An input that failed may be left out of the rerun.
        finished = {part.stem for part in self.file.parent.glob("[!.]*")}
        if not finished <= asked <= before:
            raise InputError(
                f"{out}: holds an unfinished replay of other inputs or settings;"
                " choose another --out or remove it"
            )

    def require_own(self, names: Set[str]) -> None:
        for target in (self._out / name for name in sorted(names)):
            if (
                target.exists(follow_symlinks=False)
                and _mark(target) not in self._record["written"]
            ):
                raise InputError(
                    f"{target}: this replay did not write it, or it has changed since;"
                    " move it away and run the same command again"
                )

    def publish(self, draft: Path) -> None:
        files = list(draft.iterdir())
        self.require_own({file.name for file in files})
        self._record["written"] += map(_mark, files)
        self._save()
        for file in files:
            file.replace(self._out / file.name)

    def _save(self) -> None:
        rewrite(self.file, json.dumps(self._record))


def _mark(file: Path) -> str:
    status = file.lstat()
    return f"{file.name} {status.st_size} {status.st_mtime_ns}"
