"""Where a table's header is, which field is which, and how its numbers are written."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.blocks import read_blocks

SPACES = " "  # as a separator: any run of blanks
_SEPARATORS = (",", ";", "\t", "|", SPACES)
_HEADER_WITHIN = 100  # lines
_SAMPLE_BYTES = 1 << 17
_SAMPLE_LINES = 300

_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}

Headerless = Mapping[int, Sequence[str]]


@dataclass(frozen=True)
class Column:
    """Names match whatever their case, spaces and punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    kind: type = float  # float, int or str
    required: bool = True
    header: str = ""  # what the file calls it, in place of the name and aliases

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.header,) if self.header else (self.name, *self.aliases)


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal: str
    skip: int  # lines before the data
    header: list[str]
    usual_fields: int
    positions: dict[Column, int]


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def match_columns(header: Sequence[str], columns: Sequence[Column]) -> dict[Column, int]:
    """A column's own name outranks its aliases, and an exact spelling outranks the others."""
    exact, plain = list(header), [plain_name(name) for name in header]
    positions = {}
    for column in columns:
        for name in column.spellings:
            if name in exact or (plain_name(name) and plain_name(name) in plain):
                found = exact.index(name) if name in exact else plain.index(plain_name(name))
                positions[column] = found
                break
    return positions


def require_columns(
    source: object, header: Sequence[str], columns: Sequence[Column]
) -> dict[Column, int]:
    positions = match_columns(header, columns)
    missing = [item for item in columns if item.required and item not in positions]
    if missing:
        names = ", ".join(" or ".join(item.spellings[:2]) for item in missing)
        raise InputError(f"{source}: no column {names}; found {', '.join(header)[:300]!r}")
    for position in positions.values():
        if header.count(header[position]) > 1:
            raise InputError(f"{source}: column {header[position]} appears twice")
    return positions


def sample_lines(path: Path) -> list[str]:
    block = next(filter(None, read_blocks(path, _SAMPLE_BYTES)), b"")
    if b"\0" in block or block.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise InputError(f"{path}: not UTF-8 text; save it as CSV (UTF-8), plain, .gz or .zip")
    text = block.decode("utf-8-sig", "replace")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    return text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]


def find_header(
    lines: list[str], columns: Sequence[Column], headerless: Headerless
) -> tuple[int, str, list[str]]:
    """Lines before the data, separator and names: those of the line that names most columns."""
    wanted = {plain_name(name) for item in columns for name in item.spellings}
    best, found = (0, 0), (1, ",", split_line(lines[0], ","))
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            cells = split_line(line, separator)
            # pandas numbers the columns of a table that had no header, after its nameless index.
            index = cells[:1] if cells[:1] == [""] else []
            names = headerless.get(len(cells) - len(index))
            if names and cells == [*index, *map(str, range(len(names)))]:
                return number + 1, separator, [*index, *names]
            if cells and all(map(_NUMBER.fullmatch, cells[:3])) and not best[0]:
                while cells and not cells[-1] and len(cells) not in headerless:
                    cells.pop()
                if len(cells) in headerless:
                    return number, separator, list(headerless[len(cells)])
            named = len(wanted.intersection(map(plain_name, cells)))
            # Of two lines that name as many, the later: the earlier one is a title.
            score = (named, number if separator != SPACES else -1)
            if named and score > best:
                best, found = score, (number + 1, separator, cells)
        if best[0] >= len(columns) or (best[0] and number > best[1] + 10):
            break
    return found


def find_layout(path: Path, columns: Sequence[Column], headerless: Headerless) -> Layout:
    lines = sample_lines(path)
    skip, separator, header = find_header(lines, columns, headerless)
    positions = require_columns(f"{path}, line {max(skip, 1)}", header, columns)
    rows = [cells for line in lines[skip:] if any(cells := split_line(line, separator))]
    used = [position for column, position in positions.items() if column.kind is not str]
    numbers = [cells[k] for cells in rows for k in used if k < len(cells)]
    usual = median_low(map(len, rows)) if len(rows) > 2 else len(header)
    return Layout(separator, _decimal(path, numbers, separator), skip, header, usual, positions)


def split_line(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [cell.strip('"') for cell in line.split()]
    if separator not in line:
        return [line.strip().strip('"')]
    cells = next(csv.reader([line[:50_000].replace("\r", "")], delimiter=separator), [])
    return [cell.strip().strip('"') for cell in cells]


def _decimal(path: Path, cells: list[str], separator: str) -> str:
    """1,234 alone could be either; 1,23, 0,234, 1,234.5 and 1,234,567 settle it."""
    unsure, evidence = "", {}
    for cell in filter(_NUMBER.fullmatch, dict.fromkeys(cells)):
        mark = max(".,", key=cell.rfind)
        if cell.count(mark) > 1:
            evidence["," if mark == "." else "."] = cell
        elif mark in cell and not _GROUPED[mark].fullmatch(cell):
            evidence[mark] = cell
        elif "," in cell:
            unsure = cell
    if len(evidence) == 2:
        both = " and ".join(evidence.values())
        raise InputError(f"{path}: {both} have different decimal marks; use one throughout")
    if evidence:
        return next(iter(evidence))
    if unsure and separator != ";":
        raise InputError(
            f"{path}: {unsure} could have a decimal comma or a thousands separator; "
            "save the numbers without thousands separators and with decimal points"
        )
    return "," if unsure else "."
