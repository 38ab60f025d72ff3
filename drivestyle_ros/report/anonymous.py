"""Results get passed on, so they name the user's files without the folders above them."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def without_folders(summary: dict[str, Any], names: Mapping[Path, str]) -> dict[str, Any]:
    """`names` has what to call each file that the summary may mention."""
    paths = sorted((path for path in names if path.is_absolute()), key=lambda path: -len(str(path)))

    def shortened(value: Any) -> Any:
        if isinstance(value, dict):
            return {shortened(key): shortened(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [shortened(item) for item in value]
        if isinstance(value, str) and os.sep in value:
            for path in paths:
                value = value.replace(str(path), names[path])
        return value

    parameters = {
        stage: {name: _setting(value) for name, value in values.items()}
        for stage, values in summary["parameters"].items()
    }
    return dict(shortened(summary | {"parameters": parameters}))


def _setting(value: Any) -> Any:
    """Two models may have one name, so a checksum takes the folder's place."""
    if not (isinstance(value, str) and os.path.isabs(value)):
        return value
    file = Path(value)
    if not file.is_file():
        return file.name
    return f"{file.name} (SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()[:8]})"
