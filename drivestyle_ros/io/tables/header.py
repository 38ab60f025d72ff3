"""Where a table's header is, which field is which, and how its numbers are written."""

import csv
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.text import lines_of, open_text

SPACES = " "  # as a separator: any run of blanks
_SEPARATORS = (",", ";", "\t", "|", SPACES)
_HEADER_WITHIN, _SAMPLE = 100, 300  # lines
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

type Headerless = Mapping[int, Sequence[str]]  # names for a file with no header, by its width


@dataclass(frozen=True)
class Column:
    """Names match whatever their case, spaces and punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    kind: type = float  # float, int or str
    required: bool = True
    renamed: bool = False  # the file knows it by its aliases alone
    lenient: bool = False  # a cell that is no number counts as empty

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.aliases if self.renamed else (self.name, *self.aliases)


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    skip: int  # lines before the data
    sample: list[list[str]]  # the first rows


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold() or name


def find_columns(place: object, names: list[str], columns: Sequence[Column]) -> dict[Column, int]:
    """A column's own name outranks its aliases, and an exact spelling outranks the others."""
    plain, positions = list(map(plain_name, names)), {}
    for column in columns:
        if name := next((name for name in column.spellings if plain_name(name) in plain), ""):
            positions[column] = (
                names.index(name) if name in names else plain.index(plain_name(name))
            )
            if names.count(names[positions[column]]) > 1:
                raise InputError(f"{place}: column {name} appears twice")
    if missing := [item for item in columns if item.required and item not in positions]:
        wanted = ", ".join(" or ".join(item.spellings[:2]) for item in missing)
        raise InputError(f"{place}: no column {wanted}; found {', '.join(names)[:300]!r}")
    return positions


def find_header(path: Path, columns: Sequence[Column], headerless: Headerless) -> Header:
    lines: list[str] = []
    with open_text(path) as file, suppress(EOFError):
        lines.extend(islice(lines_of(file), _SAMPLE))
    if any("\0" in line for line in lines):
        raise InputError(f"{path}: not UTF-8 text; save it as CSV (UTF-8), plain, .gz or .zip")
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: the file is empty, or truncated at its start")
    names, separator, skip = _best_line(lines, columns, headerless)
    sample = [cells for line in lines[skip:] if any(cells := _split(line, separator))]
    return Header(names, separator, skip, sample)


def _best_line(
    lines: list[str], columns: Sequence[Column], headerless: Headerless
) -> tuple[list[str], str, int]:
    """The line that names most columns; of two that name as many, the earlier is a title."""
    wanted = {plain_name(name) for item in columns for name in item.spellings}
    best, found = (0, 0), (_split(lines[0], ","), ",", 1)
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            cells = _split(line, separator)
            # pandas numbers the columns of a table that had no header, after its nameless index.
            index = cells[:1] if cells[:1] == [""] else []
            names = headerless.get(len(cells) - len(index))
            if names and cells == [*index, *map(str, range(len(names)))]:
                return [*index, *names], separator, number + 1
            if all(map(_NUMBER.fullmatch, cells[:3])) and not best[0]:
                while cells and not cells[-1] and len(cells) not in headerless:
                    cells.pop()
                if len(cells) in headerless:
                    return list(headerless[len(cells)]), separator, number
            named = len(wanted.intersection(map(plain_name, cells)))
            if named and (score := (named, number if separator != SPACES else -1)) > best:
                best, found = score, (cells, separator, number + 1)
        if best[0] >= len(columns) or (best[0] and number > best[1] + 10):
            break
    return found


def _split(line: str, separator: str) -> list[str]:
    line = line[:50_000].rstrip("\n")
    cells = line.split() if separator == SPACES else next(csv.reader([line], delimiter=separator))
    return [cell.strip().strip('"') for cell in cells]


def decimal_mark(path: Path, header: Header, fields: Sequence[int]) -> str:
    """1,234 alone could be either; 1,23, 0,234, 1,234.5 and 1,234,567 settle it."""
    unsure, evidence = "", {}
    cells = (row[k] for row in header.sample for k in fields if k < len(row))
    for cell in filter(_NUMBER.fullmatch, dict.fromkeys(cells)):
        mark = max(".,", key=cell.rfind)
        if cell.count(mark) > 1:
            evidence["," if mark == "." else "."] = cell
        elif mark in cell and not _GROUPED.fullmatch(cell):
            evidence[mark] = cell
        elif "," in cell:
            unsure = cell
    if len(evidence) == 2:
        both = " and ".join(evidence.values())
        raise InputError(f"{path}: {both} have different decimal marks; use one throughout")
    if unsure and not evidence and header.separator != ";":
        raise InputError(
            f"{path}: {unsure} could have a decimal comma or a thousands separator; "
            "save the numbers without thousands separators and with decimal points"
        )
    return next(iter(evidence), "," if unsure else ".")
