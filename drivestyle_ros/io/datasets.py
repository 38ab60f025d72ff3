"""Any table of tracks, as recordings."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.core.yaml_files import read_yaml
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account, remarks_on
from drivestyle_ros.io.ego import with_egos
from drivestyle_ros.io.formats import drone_sets, fcd, highd, ngsim
from drivestyle_ros.io.formats.assembly import Assembler
from drivestyle_ros.io.formats.can_logs import is_can_log
from drivestyle_ros.io.formats.mapping import ColumnMapping
from drivestyle_ros.io.parameters import InputOptions
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import given_line, given_map, given_road
from drivestyle_ros.io.tables.cells import frame_rows
from drivestyle_ros.io.tables.header import Column, find_header, plain_name
from drivestyle_ros.io.tables.reader import read_chunks, read_parquet

_TABLE = re.compile(r"(\.(csv|tsv|txt|dat|parquet|xml))?(\.gz|\.zip)?$", re.IGNORECASE)

type _Opened = tuple[Sequence[str], Callable[[Sequence[Column]], pl.DataFrame]]  # header, reader


@dataclass(frozen=True)
class Dataset:
    recordings: list[Recording]
    account: dict[str, Any]


def read_dataset(path: Path | str, options: InputOptions | None = None) -> Dataset:
    """A known data set, this package's own table or a mapped one; or a folder of them."""
    path, options = Path(path), options or InputOptions()
    total, recordings = Account(str(path)), []
    if not (files := tables_in(path) if path.is_dir() else [highd.tracks_of(path)]):
        raise InputError(f"{path}: no table of tracks and no bag in this folder")
    for file in files:
        account, mapping = Account(str(file)), _mapping(options)
        if _is_xml(file):
            account.format = "SUMO FCD"
            mapping = replace(fcd.MAPPING, kinds={**fcd.MAPPING.kinds, **mapping.kinds})
            opened = _open_frame(fcd.fcd_table(file, account), account)
        else:
            opened = _open_file(file, mapping, account)
        recordings += _recordings(opened, _TABLE.sub("", file.name), mapping, options, account)
        total.add(account)
        total.format = account.format
    return Dataset(list(with_egos(recordings, options.ego, path)), total.as_dict())


def recording_from_table(
    table: Any,
    options: InputOptions | None = None,
    mapping: Mapping[str, Any] | None = None,
    name: str = "table",
) -> Recording:
    """From a pandas or Polars DataFrame. `mapping` has the keys of a column mapping file."""
    dataset = dataset_from_table(table, options or InputOptions(), mapping, name)
    found = [item for item in dataset.recordings if item.ego_id in item.ids] or dataset.recordings
    if len(found) > 1:
        raise InputError(f"{name}: holds {len(found)} recordings; pass one, or name its ego")
    return replace(found[0], notes=(*found[0].notes, *remarks_on(dataset.account)))


def dataset_from_table(
    table: Any, options: InputOptions, mapping: Mapping[str, Any] | None, name: str = "table"
) -> Dataset:
    account = Account(name)
    given = _mapping(options) if mapping is None else ColumnMapping.checked(mapping, "mapping")
    found = _recordings(_open_frame(table, account), name, given, options, account)
    return Dataset(list(with_egos(found, options.ego, name)), account.as_dict())


def tables_in(folder: Path) -> list[Path]:
    """Companions are read with their tracks, and SUMO's other files are passed over."""
    files = sorted(folder.iterdir())
    pedestrians = {other for file in files for other in drone_sets.pedestrians_of(file)}
    return [
        file
        for file in files
        if file.is_file()
        and file not in pedestrians
        and _TABLE.sub("", file.name) != file.name
        and not file.name.lower().startswith((".", "readme", "license"))
        and not highd.part_of(file)[1].endswith("meta")
        and not is_can_log(file)
        and (not _is_xml(file) or "fcd" in file.name.lower())
    ]


def companions(path: Path) -> list[Path]:
    """The other files that are read with these tracks."""
    return [*highd.companions(path), *drone_sets.pedestrians_of(path)]


def _is_xml(path: Path) -> bool:
    return ".xml" in map(str.lower, path.suffixes[-2:])


def _open_frame(table: Any, account: Account) -> _Opened:
    account.rows = len(table)
    return list(map(str, table.columns)), lambda columns: frame_rows(table, columns, account.file)


def _open_file(path: Path, mapping: ColumnMapping, account: Account) -> _Opened:
    if path.suffix.lower() == ".parquet":
        return _open_frame(read_parquet(path), account)
    known = [*ngsim.COLUMNS, *highd.COLUMNS, *mapping.table_columns()]
    known += [*drone_sets.INTERACTION_COLUMNS, *drone_sets.EXID.table_columns()]
    header = find_header(path, known, ngsim.HEADERLESS)
    return header.names, lambda columns: pl.concat(
        read_chunks(path, columns, account, ngsim.HEADERLESS)
    )


def _recordings(
    opened: _Opened, name: str, mapping: ColumnMapping, options: InputOptions, account: Account
) -> list[Recording]:
    (header, read), road, origin = opened, given_road(options), None
    names, mapped = set(map(plain_name, header)), mapping != ColumnMapping() or options.columns
    rows = None
    if not mapped and names >= {"trackid", "xcenter"}:
        account.format, rows = "exiD", read(drone_sets.EXID.table_columns())
        rows, rate, origin = drone_sets.with_exid_meta(rows, Path(account.file), account)
        mapping = replace(drone_sets.EXID, frame_rate=rate)
    elif not mapped and names >= {"trackid", "timestampms", "agenttype"}:
        account.format, mapping = "INTERACTION", drone_sets.INTERACTION
        rows = drone_sets.with_pedestrians(read(drone_sets.INTERACTION_COLUMNS), account)
    into = Assembler(account, road, given_line(options), given_map(options, origin), options.ego)
    found: Iterator[Recording]
    if rows is not None:
        found = into.recordings(name, rows, mapping)
    elif not mapped and names & {"localx", "localy", "globaltime"} and "s" not in names:
        account.format = "NGSIM"
        found = ngsim.read_ngsim(read(ngsim.COLUMNS), name, options.units, into)
    elif not mapped and names >= {"xvelocity", "height"}:
        account.format = "highD"
        found = highd.read_highd(read(highd.COLUMNS), Path(account.file), name, into)
    elif mapped or names & {"vehicleid", "id", "trackid"}:
        found = into.recordings(name, read(mapping.table_columns()), mapping)
    else:
        raise InputError(
            f"{account.file}: not NGSIM, highD or a table of time, vehicle_id, s and d; name its "
            f"columns with --columns. It begins {', '.join(header)[:200]!r}"
        )
    if into.line and account.format in ("NGSIM", "highD"):
        raise InputError(
            f"{account.file}: is already measured along its road; to use a reference line, "
            "name its x and y with --columns"
        )
    if not (recordings := list(found)):
        reasons = ", ".join(account.dropped) or "it has none"
        raise InputError(f"{account.file}: no usable row ({reasons})")
    return recordings


def _mapping(options: InputOptions) -> ColumnMapping:
    values = read_yaml(Path(options.columns)) if options.columns else {}
    return ColumnMapping.checked(values, options.columns)
