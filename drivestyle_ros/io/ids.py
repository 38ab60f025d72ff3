"""Vehicle ids for sources whose own are not whole numbers."""

from hashlib import blake2b


def hashed_id(name: bytes) -> int:
    """The same on every run, and of 15 digits at most, which a spreadsheet keeps."""
    return int.from_bytes(blake2b(name, digest_size=6).digest(), "big")


def vehicle_id(text: str) -> int:
    digits = text.removesuffix(".0")
    if digits.isascii() and digits.isdigit() and int(digits) < 2**63:
        return int(digits)
    return hashed_id(text.encode())
