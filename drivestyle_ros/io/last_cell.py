"""Whether a table that does not end with a line break was cut inside its last cell."""

import re
from collections.abc import Sequence

_ENOUGH = 10  # cells, to show how a column is written
_FINE = 3  # decimals; to lose later ones is no more than rounding
_NUMBER = re.compile(r"[-+]?([\d.,' ]*?)([.,]\d*)?")


def is_cut(cell: str, above: Sequence[str]) -> bool:
    """Whether the writer of the cells `above` would not have written this one."""
    if len(above) < _ENOUGH or not cell or cell in above:
        return False
    numbers = [match for other in above if other and (match := _NUMBER.fullmatch(other))]
    own = _NUMBER.fullmatch(cell)
    if not own or not numbers:
        few_words = len(set(above)) * _ENOUGH <= len(above) + _ENOUGH
        return few_words and any(other.startswith(cell) for other in above)
    if cell in ("-", "+"):
        return True
    # A zero at the end shows that the decimals are padded, and not long by chance.
    fractions = [match[2] or "" for match in numbers]
    padded = any(fraction.endswith("0") for fraction in fractions)
    return padded and len(own[2] or "") < min(map(len, fractions))


def may_be_cut(cell: str, above: Sequence[str]) -> bool:
    """Whether it could be the beginning of a cell like those `above`."""
    if above and cell == above[-1]:
        return False
    own = _shape(cell)
    return any(other != own and other.startswith(own) for other in map(_shape, above))


def _shape(cell: str) -> str:
    rounded = re.sub(rf"([.,]\d{{{_FINE}}})\d+$", r"\1", cell.lstrip("+-"))
    return re.sub(r"\d", "0", rounded)
