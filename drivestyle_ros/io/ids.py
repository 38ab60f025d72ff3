"""Vehicle ids for sources whose own are not whole numbers."""

import re
from collections.abc import Sequence
from hashlib import blake2b

_WHOLE = re.compile(r"(0|[1-9][0-9]{0,18})([.,]0+)?")


def hashed_id(name: bytes) -> int:
    """The same on every run, and of 15 digits at most, which a spreadsheet keeps."""
    return int.from_bytes(blake2b(name, digest_size=6).digest(), "big")


def vehicle_id(text: str) -> int:
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole and int(whole[1]) < 2**63 else hashed_id(text.encode())


def vehicle_names(texts: Sequence[str]) -> dict[int, str]:
    """How each id was written, unless all are whole numbers."""
    names = {vehicle_id(text): text for text in texts}
    return {} if all(text.startswith(str(key)) for key, text in names.items()) else names
