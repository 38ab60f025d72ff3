"""Whether a table that does not end with a line break was cut inside its last cell."""

import re
from collections.abc import Sequence

from drivestyle_ros.io.account import Account
from drivestyle_ros.io.tables.header import Layout, split_line

_ENOUGH = 10  # cells, to show how a column is written
_FINE = 3  # decimals; to lose later ones is no more than rounding
_NUMBER = re.compile(r"[-+]?([\d.,' ]*?)([.,]\d*)?")


def ends_in_cut_cell(tail: bytes, layout: Layout, line: int, losses: Account) -> bool:
    """Whether the last row has all its fields, but must be dropped for what the last one lacks."""
    if tail.endswith(b"\n") or tail[tail.rfind(b"\n") + 1 :].count(b'"') % 2 or tail[-1:] == b'"':
        return False
    rows = [
        split_line(text, layout.separator) for text in tail.decode(errors="replace").split("\n")
    ]
    fields = len(layout.header)
    if len(rows[-1]) != fields or not any(rows[-1]):
        return False
    *above, cell = (cells[-1] for cells in rows if len(cells) == fields and any(cells))
    used = fields - 1 in layout.positions.values()
    place = f"{losses.file}, line {line}"
    if _is_cut(cell, above):
        if used:
            return True
        losses.note(f"{place}: the file is truncated in {layout.header[-1]}, which is not used")
    elif used and _may_be_cut(cell, above):
        losses.doubts.append(
            f"{place}: has no line end, so if the file is truncated, "
            f"{layout.header[-1]} may be more than {cell[:40]!r}"
        )
    return False


def _is_cut(cell: str, above: Sequence[str]) -> bool:
    """Whether the writer of the cells `above` would not have written this one."""
    if len(above) < _ENOUGH or not cell or cell in above:
        return False
    numbers = [match for other in above if other and (match := _NUMBER.fullmatch(other))]
    own = _NUMBER.fullmatch(cell)
    if not own or not numbers:
        few_words = len(set(above)) * _ENOUGH <= len(above) + _ENOUGH
        return few_words and any(other.startswith(cell) for other in above)
    if cell in ("-", "+"):  # alone, a dash may also mark an empty cell
        return any(other.startswith(cell) for other in above)
    # A zero at the end shows that the decimals are padded, and not long by chance.
    fractions = [match[2] or "" for match in numbers]
    padded = any(fraction.endswith("0") for fraction in fractions)
    shortest = min(map(len, fractions))
    typed = not own[2] and shortest <= len(".0")  # people write 0 after 0.5
    return padded and not typed and len(own[2] or "") < shortest


def _may_be_cut(cell: str, above: Sequence[str]) -> bool:
    """Whether it could be the beginning of a cell like those `above`."""
    if above and cell == above[-1]:
        return False
    own = _shape(cell)
    return any(other != own and other.startswith(own) for other in map(_shape, above))


def _shape(cell: str) -> str:
    rounded = re.sub(rf"([.,]\d{{{_FINE}}})\d+$", r"\1", cell.lstrip("+-"))
    return re.sub(r"\d", "0", rounded)
