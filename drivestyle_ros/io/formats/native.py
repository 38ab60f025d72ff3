"""Tables of tracks: this package's own, and any other through a `ColumnMapping`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io import assembly, motion
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.mapping import CENTRE_AHEAD, DATE, ROAD_COLUMNS, ColumnMapping
from drivestyle_ros.io.groups import SAMPLE_ROWS, Groups
from drivestyle_ros.io.ids import vehicle_id
from drivestyle_ros.io.ordering import MEASURES, Columns, as_table
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.io.roads import fit_boundaries, road_from, road_values
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind
from drivestyle_ros.traffic.road import LaneType, Road

if TYPE_CHECKING:
    from drivestyle_ros.traffic.reference_line import ReferenceLine

_ONCE = ("ego_id", *ROAD_COLUMNS)  # columns that need a value in one row only
_DECIMALS = 3


def write_tracks(recording: Recording, path: Path) -> None:
    """To the millimetre. The ego and the road are in the first row."""
    once = road_values(recording.road)
    if recording.ego_id != NO_VEHICLE:
        once = {"ego_id": str(recording.ego_id), **once}
    measures = {name: getattr(recording, name).round(_DECIMALS) for name in MEASURES}
    rows = pl.DataFrame(
        {"time": recording.stamps / SECOND, "vehicle_id": recording.ids, "kind": recording.kind}
        | measures,
        nan_to_null=True,
    )
    rows.with_columns(
        pl.col("kind").replace_strict({int(kind): kind.name.lower() for kind in Kind}),
        **{key: pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(once[key])) for key in once},
    ).write_csv(path)


def read_mapped(
    chunks: Iterable[pl.DataFrame],
    name: str,
    mapping: ColumnMapping,
    line: ReferenceLine | None,
    account: Account,
) -> Iterator[Recording]:
    """`chunks` have the columns of `mapping.table_columns`. A recording for each `recording`."""
    unknown: Counter[str] = Counter()
    groups = Groups(account.file)
    for chunk in chunks:
        rows = _in_si_units(chunk, mapping, account)
        rows = rows.with_columns(assembly.kinds(rows["kind"], mapping.kind_codes(), unknown))
        groups.add(_in_road_frame(rows, mapping, line, account), {"recording": ""})
    assembly.note_unknown_kinds(unknown, account)
    for (label,) in sorted(groups.sizes):
        rows = pl.concat(groups.take((label,)))
        once = _given_once(rows, account)
        if columns := assembly.in_frames(rows.drop(_ONCE, strict=False), account):
            if not line:
                motion.check_straight(as_table(columns, slice(SAMPLE_ROWS)), account.file)
            yield _recording(f"{name}_{label}" if label else name, columns, once, account)


def _recording(name: str, columns: Columns, once: dict[str, str], account: Account) -> Recording:
    ego = vehicle_id(once.pop("ego_id")) if "ego_id" in once else NO_VEHICLE
    given = "boundaries" in once
    road, note = (road_from(once, account.file), "") if given else _fitted_road(columns)
    made = assembly.recording(name, columns, road, account)
    return replace(made, ego_id=ego, notes=(note,) if note else ())


def _in_si_units(rows: pl.DataFrame, mapping: ColumnMapping, account: Account) -> pl.DataFrame:
    if mapping.units.get("time") == DATE and "time" in rows:
        try:
            rows = rows.with_columns(pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("us"))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{account.file}: a time is not like 2024-05-01T08:00:00.1") from error
    if "frame" in rows and mapping.frame_rate:
        stamp = assembly.stamps(pl.col("frame"), 1 / mapping.frame_rate)
    elif "time" in rows:
        stamp = assembly.stamps(pl.col("time"), mapping.scale("time"))
    else:
        raise InputError(
            f"{account.file}: no column time, nor frame with a frame_rate; see --columns"
        )
    ids = {text: vehicle_id(text) for text in rows["vehicle_id"].drop_nulls().unique().sort()}
    renamed = [text for text, number in ids.items() if not text.startswith(str(number))]
    if renamed and not any(note.startswith("ids") for note in account.notes):
        account.note(f"ids that are text become numbers: {renamed[0]} is {ids[renamed[0]]}")
    if "lane" in rows:  # the number at its end, as in SUMO's E0_1
        number = pl.col("lane").str.extract(r"(^-\d+|\d+)(?:[.,]0*)?$")
        rows = rows.with_columns(number.cast(pl.Int32, strict=False))
    return rows.with_columns(
        stamp,
        pl.col("^recording$").fill_null(""),
        *(
            pl.col(name) * mapping.scale(name)
            for name in mapping.units
            if name in rows and name != "time"
        ),
        id=pl.col("vehicle_id").replace_strict(ids, default=None, return_dtype=pl.Int64),
        kind=pl.col("kind").str.to_lowercase() if "kind" in rows else pl.lit(None, pl.String),
    )


def _in_road_frame(
    rows: pl.DataFrame, mapping: ColumnMapping, line: ReferenceLine | None, account: Account
) -> pl.DataFrame:
    left = 1.0 if mapping.lateral == "left" else -1.0
    if "s" in rows and "d" in rows and not (line and "x" in rows):
        rows = rows.with_columns(pl.col("d") * left, heading=0.0, stretch=1.0)
    elif "x" not in rows or "y" not in rows:
        raise InputError(f"{account.file}: no columns s and d, nor x and y; see --columns")
    elif line:
        placed = line.to_road(rows["x"].to_numpy(), rows["y"].to_numpy())
        names = ("s", "d", "heading", "stretch")
        rows = rows.with_columns(
            pl.Series(name, values, nan_to_null=True)
            for name, values in zip(names, placed, strict=True)
        )
    else:
        account.note("no reference line: the road is taken to run straight along x")
        rows = rows.with_columns(s="x", d=pl.col("y") * left, heading=0.0, stretch=1.0)
    heading, stretch = pl.col("heading"), pl.col("stretch")
    if "vx" in rows and "vy" in rows:
        along = pl.col("vx") * heading.cos() + pl.col("vy") * heading.sin()
        rows = rows.with_columns(speed=along * stretch)
    elif "speed" in rows:
        rows = rows.with_columns(pl.col("speed") * stretch)
    if "length" in rows:
        ahead = pl.col("length").fill_null(0) * CENTRE_AHEAD[mapping.position]
        rows = rows.with_columns(pl.col("s") + ahead)
    kept = ("recording", "stamp", "id", "kind", "lane", *MEASURES, *_ONCE)
    return rows.select(name for name in kept if name in rows)


def _given_once(rows: pl.DataFrame, account: Account) -> dict[str, str]:
    once = {}
    for key in (key for key in _ONCE if key in rows):
        values = rows[key].drop_nulls().unique().sort()
        if len(values) > 1 and (key == "ego_id" or "boundaries" in once or key == "boundaries"):
            raise InputError(f"{account.file}: {key} is both {values[0]} and {values[1]}")
        if len(values):
            once[key] = values[0].replace(",", ".") if key == "speed_limit" else values[0]
    return once


def _fitted_road(columns: Columns) -> tuple[Road, str]:
    """Lanes may be numbered from either side, and from any number."""
    rows = as_table({name: columns[name] for name in ("lane", "d") if name in columns})
    if "lane" in rows and len(rows := rows.drop_nulls()):
        lane = pl.col("lane")
        centres = rows.group_by(lane).agg(pl.col("d").median()).sort("d", descending=True)["lane"]
        numbers = rows.select((lane - centres[0]).abs() + 1).to_series()
        lanes, seen = int(abs(centres[-1] - centres[0])) + 1, set(numbers.unique())
        in_order = centres.is_sorted() or centres.is_sorted(descending=True)
        if in_order and (edges := fit_boundaries(rows["d"].to_numpy(), numbers.to_numpy(), lanes)):
            types = (LaneType.DRIVING if k + 1 in seen else LaneType.UNKNOWN for k in range(lanes))
            return Road(tuple(edges), tuple(types)), "lane boundaries are fitted to the lane column"
    return Road(), "no road is known, so no change is permitted; give a road file or lane widths"
