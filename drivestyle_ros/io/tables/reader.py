"""The one reader of tables."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.tables.cells import LINE, converted
from drivestyle_ros.io.tables.header import (
    SPACES,
    Column,
    Header,
    Headerless,
    decimal_mark,
    find_columns,
    find_header,
)
from drivestyle_ros.io.tables.text import MAX_LINE, check_size, lines_of, open_text

__all__ = ["LINE", "Column", "Table", "read_chunks", "read_table"]

MAX_ROWS = 50_000_000
CHUNK_KB = 8 << 10

# Added as a last cell to each line, since Polars reads an absent cell as it does an empty one.
_END = "\f"


@dataclass(frozen=True)
class Table:
    """`rows` has each column found, under its own name, and `line`. Empty cells are null."""

    rows: pl.DataFrame
    losses: Account


def read_table(
    path: Path, columns: Sequence[Column], headerless: Headerless | None = None
) -> Table:
    losses = Account(str(path))
    return Table(pl.concat(read_chunks(path, columns, losses, headerless)), losses)


def read_chunks(
    path: Path,
    columns: Sequence[Column],
    losses: Account,
    headerless: Headerless | None = None,
    ragged: bool = False,
) -> Iterator[pl.DataFrame]:
    """The rows of `read_table`, some megabytes at a time. `ragged` ones may end anywhere."""
    header = find_header(path, columns, headerless or {})
    positions = find_columns(f"{path}, line {max(header.skip, 1)}", header.names, columns)
    numeric = [k for item, k in positions.items() if item.kind is not str and not item.lenient]
    decimal, rows = decimal_mark(path, header, numeric), 0
    widths = [len(row) for row in header.sample] or [0]
    width = len(header.names)
    least = 1 if ragged else min(median_low(widths) if widths[2:] else width, width)
    fields = sorted({0, *positions.values(), *range(least, max(width, *widths) + 2)})
    cuts = Account(str(path))  # the other thread's, so that the order of the notes is fixed

    def split() -> Iterator[pl.DataFrame]:
        first = header.skip + 1
        for text in _blocks(path, header.skip, cuts):
            cells, first = _cells(path, text, first, header.separator, fields)
            yield cells

    for cells in _ahead(split()):
        cells = _whole_rows(path, cells, header, least, losses)
        losses.rows += len(cells)
        place = partial(_place, path, cells[LINE])
        named = ((cells[str(k)].alias(header.names[k]), item) for item, k in positions.items())
        chunk = pl.DataFrame([cells[LINE], *(converted(*pair, decimal, place) for pair in named)])
        chunk = losses.keep(chunk, pl.any_horizontal(pl.exclude(LINE).is_not_null()), "no values")
        check_rows(path, rows := rows + len(chunk))
        if len(chunk):
            yield chunk
    losses.add(cuts)
    if not rows:
        raise InputError(f"{path}: no complete row of data")


def read_parquet(path: Path) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(path, glob=False)
        check_rows(path, scan.select(pl.len()).collect().item())
        return scan.collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: damaged, truncated or not Parquet: {cause}") from error


def check_rows(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path}: more than {MAX_ROWS:,} rows, the limit; split the file")


def _ahead(chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Each is made in another thread while the one before is used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = thread.submit(next, chunks, None)
            yield chunk


def _place(path: Path, lines: pl.Series, row: int) -> str:
    return f"{path}, line {lines[row]}"


def _blocks(path: Path, skip: int, losses: Account) -> Iterator[str]:
    """Whole lines. gzip is read in small pieces, because a cut loses the piece that it is in."""
    size, count = 0, CHUNK_KB if path.suffix.lower() == ".gz" else 1
    with open_text(path) as file:
        pieces: list[str] = []
        try:
            list(islice(lines_of(file), skip))
            while True:
                pieces.extend(islice(iter(partial(file.read, CHUNK_KB // count << 10), ""), count))
                text, pieces = "".join([*pieces, file.readline(MAX_LINE)]), []
                if not text:
                    return
                check_size(path, size := size + len(text))
                if len(last := text[text.rfind("\n") + 1 :]) >= MAX_LINE:
                    raise InputError(f"{path}: a line is over 1 MB long; this is not a table")
                if last:
                    losses.doubts.append(f"{path}: the last line has no end, and may be truncated")
                    # A quoted cell that was cut is taken off, which leaves its row short.
                    text = (text.rpartition('"')[0][:-1] if last.count('"') % 2 else text) + "\n"
                yield text
        except EOFError:
            losses.note(f"{path}: truncated, and read up to there")
            yield "".join(pieces).rpartition("\n")[0] + "\n"


def _cells(
    path: Path, text: str, first: int, separator: str, fields: list[int]
) -> tuple[pl.DataFrame, int]:
    """These fields as text, with `_END` after a line's last; and the next line's number."""
    numbers = np.arange(first, after := first + text.count("\n"), dtype=np.uint32)
    if '"' in text:  # a line break between quotes is part of a cell
        lines = text.split("\n")[:-1]
        inside = np.cumsum([line.count('"') for line in lines]) % 2 == 1
        numbers = numbers[np.append(True, ~inside[:-1])]
        if inside[-1]:
            raise InputError(f"{path}, line {numbers[-1]}: a quotation mark is never closed")
        text = "".join(map(str.__add__, lines, np.where(inside, " ", "\n").tolist()))
    data = _single_spaced(text.encode()) if separator == SPACES else text.encode()
    head = separator.join(map(str, range(fields[-1] + 1))).encode()
    data = head + b"\n" + data.replace(b"\n", f"{separator}{_END}\n".encode())
    try:
        cells = pl.read_csv(
            data,
            columns=fields,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        return cells.hstack([pl.Series(LINE, numbers)]), after
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}, after line {first}: a quotation mark is misplaced") from error


def _single_spaced(data: bytes) -> bytes:
    """One space between fields, and none at either end of a line."""
    text = np.frombuffer(b"\n" + data.replace(b"\t", b" ") + b"\n", np.uint8)
    needless = (text[:-1] == ord(" ")) & (text[1:] <= ord(" "))
    return text[:-1][~needless].tobytes().replace(b"\n ", b"\n")[1:]


def _whole_rows(
    path: Path, cells: pl.DataFrame, header: Header, least: int, losses: Account
) -> pl.DataFrame:
    """Without blank rows, comments, repeated headers and rows of fewer than `least` fields."""
    fields, width = {int(name): pl.col(name) for name in cells.columns[:-1]}, len(header.names)
    filled = {k: cell.str.contains(r"[^\s\x1a]").fill_null(False) for k, cell in fields.items()}
    whole = pl.any_horizontal(cell.eq_missing(_END) for k, cell in fields.items() if k >= least)
    comment = fields[0].str.starts_with("#").fill_null(False) & fields[width].ne_missing(_END)
    names = {k: name for k, name in enumerate(header.names) if name and k in fields}
    again = pl.all_horizontal(fields[k].eq_missing(names[k]) for k in list(names)[:2])
    some = list(filled.values())[: 1 if cells.select(filled[0].all()).item() else None]
    is_row, short, long = cells.select(
        is_row=pl.any_horizontal(some) & ~comment & ~again,
        short=~whole,
        long=pl.any_horizontal(filled[k] for k in fields if k >= width),
    )
    if len(found := cells[LINE].filter(is_row & long)):
        raise InputError(
            f"{path}, line {found[0]}: more fields than the header's {width}; "
            f"a cell that holds {header.separator!r} needs quotes"
        )
    if len(found := cells[LINE].filter(is_row & short)):
        losses.rows += len(found)
        losses.drop(len(found), "truncated, or too few fields", f"{path}, line {found[0]}")
    return cells if (kept := is_row & ~short).all() else cells.filter(kept)
