"""The one reader of tables, as people and spreadsheets save them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.tables.blocks import CutShortError, read_blocks
from drivestyle_ros.io.tables.header import SPACES, Column, Headerless, Layout, find_layout
from drivestyle_ros.io.tables.last_cell import ends_in_cut_cell

__all__ = ["LINE", "Column", "Table", "read_chunks", "read_table"]

LINE = "line"
MAX_ROWS = 50_000_000

_DTYPES = {float: pl.Float64, int: pl.Int64, str: pl.String}
_MISSING = ["", "na", "n/a", "#n/a", "null", "none", "nan", "-", "--", "?", "\\n"]
_NEWLINE, _BLANK = b"\n "
_TAIL_BYTES = 1 << 15  # of the rows that the last one is compared with
_TRUNCATED = "the file is truncated in this row"


@dataclass(frozen=True)
class Table:
    """`rows` has each column found, under its own name, and `line`. Empty cells are null."""

    rows: pl.DataFrame
    losses: Account


def read_table(
    path: Path, columns: Sequence[Column], headerless: Headerless | None = None
) -> Table:
    """`headerless` gives the names for a file with no header, by its number of fields."""
    losses = Account(str(path))
    return Table(pl.concat(read_chunks(path, columns, losses, headerless)), losses)


def read_chunks(
    path: Path, columns: Sequence[Column], losses: Account, headerless: Headerless | None = None
) -> Iterator[pl.DataFrame]:
    """The rows of `read_table`, some megabytes at a time. `losses` is added to after the last."""
    own = Account(losses.file)
    yield from _chunks(path, find_layout(path, columns, headerless or {}), own)
    losses.add(own)


def _chunks(path: Path, layout: Layout, losses: Account) -> Iterator[pl.DataFrame]:
    line, rows, tail = 1, 0, b""
    try:
        for block in tqdm(
            read_blocks(path), path.name, unit="block", leave=False, disable=None, delay=2
        ):
            if line == 1:
                block = block.removeprefix(b"\xef\xbb\xbf")
            while block and line <= layout.skip:
                block, line = block.partition(b"\n")[2], line + 1
            ended = block[-1:].isspace() if layout.separator == SPACES else block.endswith(b"\r")
            if layout.separator == SPACES:
                block = _single_spaced(block)
            count = _count(block, _NEWLINE)
            tail = (tail + block[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            if block and not ended and ends_in_cut_cell(tail, layout, line + count, losses):
                _drop(losses, pl.Series([line + count]), _TRUNCATED)
                block = block[: block.rfind(b"\n") + 1]
            if not block:
                continue
            chunk = _read_clean(block, layout, line, count)
            if chunk is None:
                chunk = _read_untidy(path, block, layout, line, losses)
            line, rows = line + count, rows + len(chunk)
            losses.rows += len(chunk)
            if rows > MAX_ROWS:
                raise InputError(f"{path}: more than {MAX_ROWS:,} rows, the limit; split the file")
            if len(chunk):
                yield chunk
    except CutShortError as error:
        losses.note(f"{error}; read up to line {line - 1}")
    if not rows:
        raise InputError(f"{path}: no complete row of data")


def _drop(losses: Account, lines: pl.Series, reason: str) -> None:
    if len(lines) and reason not in losses.dropped:
        losses.note(f"{losses.file}, line {lines[0]}: {reason}")
    losses.rows += len(lines)
    losses.drop(len(lines), reason)


def _count(block: bytes, byte: int) -> int:
    """In slices that stay in the cache; ten times as quick as `bytes.count`."""
    slices = np.array_split(np.frombuffer(block, np.uint8), (len(block) >> 19) + 1)
    return sum(int(np.count_nonzero(part == byte)) for part in slices)


def _single_spaced(block: bytes) -> bytes:
    """One space between fields, and none at either end of a line."""
    text = np.frombuffer(b"\n" + block.replace(b"\t", b" ").replace(b"\r", b" ") + b"\n", np.uint8)
    needless = (text[:-1] == _BLANK) & (text[1:] <= _BLANK)
    return text[:-1][~needless].tobytes().replace(b"\n ", b"\n")[1:]


def _parse(text: bytes, layout: Layout, fields: int, typed: bool) -> pl.DataFrame:
    schema: dict[str, type[pl.DataType]] = {str(k): pl.String for k in range(fields)}
    if typed:
        schema |= {str(k): _DTYPES[column.kind] for column, k in layout.positions.items()}
    parsed = pl.read_csv(
        text,
        has_header=False,
        schema=schema,
        columns=sorted(set(layout.positions.values())),
        separator=layout.separator,
        decimal_comma=layout.decimal == "," and layout.separator != ",",
        encoding="utf8-lossy",
    ).rechunk()  # or each later step would align the columns' pieces anew
    return pl.DataFrame({item.name: parsed[str(k)] for item, k in layout.positions.items()})


def _read_clean(block: bytes, layout: Layout, line: int, count: int) -> pl.DataFrame | None:
    """The quick way, for a block in which every row is whole and every number plain."""
    fields = len(layout.header)
    count += not block.endswith(b"\n")
    if layout.decimal == "," and b"." in block:  # which would group thousands
        return None
    if _count(block, ord(layout.separator)) != count * (fields - 1):
        return None
    try:
        rows = _parse(block, layout, fields, typed=True)
    except pl.exceptions.PolarsError:
        return None
    gaps = all(column.has_nulls() for column in rows)
    blank = gaps and rows.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    if len(rows) != count or blank:
        return None
    tidied = [_text(item.name) for item in layout.positions if item.kind is str]
    numbers = [
        item.fill_nan(None) for item in rows if item.dtype.is_float() and item.is_nan().any()
    ]
    return rows.with_columns(*tidied, *numbers).with_row_index(LINE, line)


def _text(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars().replace("", None)


def _read_untidy(
    path: Path, block: bytes, layout: Layout, line: int, losses: Account
) -> pl.DataFrame:
    lines = _whole_rows(path, block, layout, line, losses)
    if lines.is_empty():
        return lines
    fields = len(layout.header)
    try:
        cells = _parse(lines["text"].str.join("\n").item().encode(), layout, fields, typed=False)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}, after line {line}: a quotation mark is misplaced") from error
    is_header = pl.all_horizontal(
        _text(item.name).eq_missing(layout.header[k]) for item, k in layout.positions.items()
    )
    cells = cells.with_columns(lines[LINE])
    if (cells.to_series() == layout.header[next(iter(layout.positions.values()))]).any():
        cells = cells.filter(~is_header)  # of files that were joined end to end
    return cells.select(LINE, *(_converted(path, cells, item, layout) for item in layout.positions))


def _converted(path: Path, cells: pl.DataFrame, column: Column, layout: Layout) -> pl.Series:
    name = column.name
    if column.kind is not str and layout.decimal == ".":
        plain = cells[name].cast(_DTYPES[column.kind], strict=False)
        if plain.null_count() == cells[name].null_count():
            return plain.fill_nan(None) if column.kind is float else plain
    cells = cells.select(LINE, _text(name).str.strip_chars('"'))
    if column.kind is str:
        return cells[name]
    numbers = cells.lazy().select(_number(column, layout.decimal)).collect().to_series()
    wrong = cells.filter(numbers.is_null()).filter(~pl.col(name).str.to_lowercase().is_in(_MISSING))
    if len(wrong):
        raise InputError(
            f"{path}, line {wrong[LINE][0]}: {layout.header[layout.positions[column]]} is "
            f"{wrong[name][0][:40]!r}, not a {'whole ' * (column.kind is int)}number"
        )
    return numbers


def _whole_rows(
    path: Path, block: bytes, layout: Layout, line: int, losses: Account
) -> pl.DataFrame:
    """The lines that hold a row, each with exactly the header's number of fields."""
    separator, fields = layout.separator, len(layout.header)
    text = pl.col("text")
    lines = pl.DataFrame({"text": block.decode(errors="replace").split("\n")})
    last = line + len(lines) - 1
    lines = lines.with_row_index(LINE, line).with_columns(text.str.strip_chars_end("\r"))
    # A line break between quotes is part of a cell.
    is_open = text.str.count_matches('"', literal=True).cum_sum() % 2 == 1
    if lines.select(is_open.any()).item():
        lines = (
            lines.group_by((~is_open).shift(fill_value=True).cum_sum().alias("row"))
            .agg(pl.col(LINE).first(), text.str.join(" "))
            .sort(LINE)
        )
        unclosed = lines.filter(text.str.count_matches('"', literal=True) % 2 == 1)[LINE]
        if len(unclosed) and unclosed[0] != last:
            raise InputError(f"{path}, line {unclosed[0]}: a quotation mark is never closed")
        _drop(losses, unclosed, _TRUNCATED)
        lines = lines.head(len(lines) - len(unclosed))
    lines = lines.filter(text.str.contains(r'[^\s",;|\x1a]'))
    bare = text.str.replace_all(r'"[^"]*"', "x")
    lines = lines.with_columns(bare=bare).with_columns(
        count=pl.col("bare").str.count_matches(separator, literal=True).cast(pl.Int64) + 1
    )
    count = pl.col("count")
    lines = lines.filter(~(text.str.starts_with("#") & (count != fields)))  # #N/A is no comment
    short = count < min(layout.usual_fields, fields)
    cut = pl.col(LINE) == last
    _drop(losses, lines.filter(short & cut)[LINE], _TRUNCATED)
    _drop(losses, lines.filter(short & ~cut)[LINE], "too few fields")
    lines = lines.filter(~short)
    if (lines["count"] == fields).all():
        return lines
    filled = pl.col("bare").str.strip_chars_end(separator + " ")
    long = lines.filter(filled.str.count_matches(separator, literal=True) >= fields)
    if len(long):
        raise InputError(
            f"{path}, line {long[LINE][0]}: {long['count'][0]} fields where the header has "
            f"{fields}; a cell that holds {separator!r} needs quotes"
        )
    padding = pl.lit(separator).repeat_by(
        fields - 1 - filled.str.count_matches(separator, literal=True)
    )
    return lines.with_columns(text.str.strip_chars_end(separator + " ") + padding.list.join(""))


def _number(column: Column, decimal: str) -> pl.Expr:
    """Null for a cell that is not a number of the column's kind."""
    cell = pl.col(column.name)
    groups = "[,' \u00a0\u202f]" if decimal == "." else "[.' \u00a0\u202f]"
    grouped = cell.str.contains(rf"^[-+]?\d{{1,3}}({groups}\d{{3}})+(\{decimal}\d*)?$")
    cell = pl.when(grouped).then(cell.str.replace_all(groups, "")).otherwise(cell)
    if decimal == ",":
        cell = cell.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    cell = cell.str.replace("\u2212", "-", literal=True)
    value = cell.cast(pl.Float64, strict=False).fill_nan(None)
    if column.kind is int:
        whole = pl.when(value == value.round()).then(value.cast(pl.Int64, strict=False))
        value = cell.cast(pl.Int64, strict=False).fill_null(whole)
    return value.alias(column.name)
