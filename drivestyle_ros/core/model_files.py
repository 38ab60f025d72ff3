"""Models as plain JSON that says what it is, so that one that does not fit is refused by name."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from drivestyle_ros.core.outputs import staged
from drivestyle_ros.errors import InputError

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20


def save_model(
    path: Path,
    kind: str,
    *,
    features: Mapping[str, str],
    seed: int,
    training_data: str,
    content: Mapping[str, Any],
) -> None:
    """`features` maps each name to its unit. `content` may hold NumPy values."""
    document = {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "features": dict(features),
        "seed": seed,
        "training_data": training_data,
        "content": content,
    }
    text = json.dumps(document, default=lambda value: value.tolist(), allow_nan=False)
    with staged(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def load_model[Model](path: Path, kind: str, build: Callable[[dict[str, Any]], Model]) -> Model:
    """`build` turns the document into a model, raising ValueError where it does not fit."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES // 2**20} MiB")
        return cast(Model, deepcopy(_built(path.read_bytes(), kind, build)))
    except KeyError as error:
        raise InputError(f"{path}: not a usable {kind} model: {error} is missing") from error
    except (OSError, ValueError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{path}: not a usable {kind} model: {error}") from error


@lru_cache(maxsize=8)
def _built(text: bytes, kind: str, build: Callable[[dict[str, Any]], Any]) -> Any:
    """Each recording loads the models anew, and checking one takes longer than copying it."""
    document = json.loads(text, parse_constant=_refuse_constant)
    if document["kind"] != kind:
        raise ValueError(f"it is a {document['kind']} model")
    if document["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"format version {document['format_version']}, this release reads {FORMAT_VERSION}"
        )
    return build(document)


def require_features(document: Mapping[str, Any], expected: Mapping[str, str]) -> None:
    if list(document["features"].items()) != list(expected.items()):
        raise ValueError(f"it takes {document['features']}, the stage computes {dict(expected)}")


def _refuse_constant(name: str) -> float:
    raise ValueError(f"it contains {name}")
