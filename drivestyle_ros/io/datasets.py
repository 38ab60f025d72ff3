"""Any table of tracks, as recordings."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.core.yaml_files import read_yaml
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.assembly import ONCOMING
from drivestyle_ros.io.ego import with_egos
from drivestyle_ros.io.formats import highd, ngsim
from drivestyle_ros.io.formats.mapping import DATE, ColumnMapping
from drivestyle_ros.io.formats.native import read_mapped
from drivestyle_ros.io.line_files import given_line
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import given_road
from drivestyle_ros.io.tables.header import (
    Column,
    find_header,
    match_columns,
    require_columns,
    sample_lines,
)
from drivestyle_ros.io.tables.reader import read_chunks

_TABLE = re.compile(r"(\.(csv|tsv|txt|dat))?(\.gz|\.zip)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    recordings: list[Recording]
    account: dict[str, Any]


def read_dataset(path: Path | str, options: InputOptions | None = None) -> Dataset:
    """NGSIM, highD, this package's own table or a mapped one; or a folder of them."""
    path, options = Path(path), options or InputOptions()
    total = Account(str(path))
    files = tables_in(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: no table of tracks and no bag in this folder")
    road = given_road(options)
    recordings = []
    for file in files:
        account = Account(str(file))
        recordings += _not_empty(_read_file(file, options, account), account)
        total.add(account)
        total.format = account.format
    if road:
        recordings = [replace(recording, road=road, notes=()) for recording in recordings]
    return Dataset(with_egos(recordings, options.ego, path), total.as_dict())


def recording_from_table(
    table: Any,
    options: InputOptions | None = None,
    mapping: Mapping[str, Any] | None = None,
    name: str = "table",
) -> Recording:
    """From a pandas or Polars DataFrame, of NGSIM's columns, this package's or mapped ones.

    `mapping` has the keys of a column mapping file.
    """
    options = options or InputOptions()
    given = _mapping(options) if mapping is None else ColumnMapping.checked(mapping, "mapping")
    account = Account(name, rows=len(table))
    if given == ColumnMapping() and _is_ngsim([str(label) for label in table.columns]):
        _refuse_line(name, options)
        found = ngsim.read_ngsim(
            lambda columns, _: [_rows(table, columns, name)], name, options.units, account
        )
    else:
        rows = _rows(table, given.table_columns(), name)
        found = read_mapped([rows], name, given, given_line(options), account)
    recording, *others = _not_empty(found, account)
    if others:
        raise InputError(f"{name}: holds {len(others) + 1} recordings; pass one at a time")
    dropped = [f"{count} rows dropped: {reason}" for reason, count in account.dropped.items()]
    road = given_road(options)
    notes = (*(() if road else recording.notes), *account.notes, *dropped)
    recording = replace(recording, road=road or recording.road, notes=notes)
    return with_egos([recording], options.ego, name)[0]


def tables_in(folder: Path) -> list[Path]:
    """highD's meta files are read with their tracks."""
    return [
        file
        for file in sorted(folder.iterdir())
        if file.is_file()
        and _TABLE.sub("", file.name) != file.name
        and not file.name.lower().startswith((".", "readme", "license"))
        and not highd.part_of(file)[1].endswith("meta")
    ]


def _read_file(path: Path, options: InputOptions, account: Account) -> Iterator[Recording]:
    path = highd.tracks_of(path)
    name, mapping = _TABLE.sub("", path.name), _mapping(options)
    own = mapping.table_columns()
    if not options.columns:
        known = [*ngsim.COLUMNS, *highd.COLUMNS, *own]
        header = find_header(sample_lines(path), known, ngsim.HEADERLESS)[2]
        found = {column.name for column in match_columns(header, known)}
        if _is_ngsim(header):
            _refuse_line(path, options)
            read = partial(read_chunks, path, headerless=ngsim.HEADERLESS)
            return ngsim.read_ngsim(read, name, options.units, account)
        if found >= {"xVelocity", "height"}:
            _refuse_line(path, options)
            return highd.read_highd(path, name, account)
        if "vehicle_id" not in found:
            raise InputError(
                f"{path}: not NGSIM, highD or a table of time, vehicle_id, s and d; name its "
                f"columns with --columns. It begins {', '.join(header)[:200]!r}"
            )
    return read_mapped(read_chunks(path, own, account), name, mapping, given_line(options), account)


def _is_ngsim(header: Sequence[str]) -> bool:
    known = [*ngsim.COLUMNS, Column("s"), Column("d")]
    found = {column.name for column in match_columns(header, known)}
    return bool(found & {"Local_X", "Local_Y", "Global_Time"}) and not found >= {"s", "d"}


def _refuse_line(path: Path | str, options: InputOptions) -> None:
    if options.reference_line:
        raise InputError(
            f"{path}: is already measured along its road; to use a reference line, "
            "name its x and y with --columns"
        )


def _mapping(options: InputOptions) -> ColumnMapping:
    if not options.columns:
        return ColumnMapping()
    return ColumnMapping.checked(read_yaml(Path(options.columns)), options.columns)


def _not_empty(found: Iterable[Recording], account: Account) -> list[Recording]:
    recordings = list(found)
    if not recordings:
        hint = "; give a reference line in their direction" * (ONCOMING in account.dropped)
        reasons = ", ".join(account.dropped) or "it has none"
        raise InputError(f"{account.file}: no usable row ({reasons}){hint}")
    return recordings


def _rows(table: Any, columns: Sequence[Column], name: str) -> pl.DataFrame:
    labels = list(table.columns)
    positions = require_columns(name, [str(label) for label in labels], columns)
    return pl.DataFrame(
        [_series(table[labels[k]], item.name, item.kind) for item, k in positions.items()]
    )


def _series(column: Any, name: str, kind: type) -> pl.Series:
    """Through NumPy, because Polars needs pyarrow to take pandas' own types."""
    values = column.to_numpy("M8[us]") if getattr(column.dtype, "tz", None) else column.to_numpy()
    # Whole numbers with a gap would become floats, which merge long ids.
    if values.dtype.kind == "O" or (values.dtype.kind == "f" and "Int" in str(column.dtype)):
        present = column.is_not_null() if isinstance(column, pl.Series) else column.notna()
        cells = zip(column.to_list(), present, strict=True)
        values = [str(value).strip() if ok else None for value, ok in cells]
    series = pl.Series(name, values)
    if series.dtype.is_temporal() and kind is float:
        return series.dt.cast_time_unit("us").to_physical() / 1e6
    try:
        if series.dtype.is_float():
            series = series.fill_nan(None)
        if kind is str:
            return series.cast(pl.String)
        return series.cast(pl.Float64).fill_nan(None).cast(pl.Int64 if kind is int else pl.Float64)
    except pl.exceptions.PolarsError as error:
        advice = f"; for dates, give time the unit {DATE}" * (name == "time")
        raise InputError(f"column {column.name} does not hold numbers{advice}") from error
