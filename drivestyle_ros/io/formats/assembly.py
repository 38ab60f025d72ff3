"""The way of every table of tracks: map, order, check, and split into recordings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats import directions, lanes, physics
from drivestyle_ros.io.formats.mapping import CENTRE_AHEAD, ONCE, ColumnMapping, coded, labels
from drivestyle_ros.io.formats.physics import STAMP, STEP
from drivestyle_ros.io.ids import vehicle_id, vehicle_names
from drivestyle_ros.io.recording import MEASURES, Recording
from drivestyle_ros.io.roads import road_from
from drivestyle_ros.traffic.frames import MAX_VEHICLES, NO_VEHICLE, SECOND
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import USUAL_SIZE

if TYPE_CHECKING:
    from drivestyle_ros.traffic.reference_line import ReferenceLine

MAX_RECORDINGS = 10_000
UNTIMED = "no time or no id"
_LAST_STAMP = 2**31 * SECOND  # ROS keeps seconds in 32 bits
_LENGTH = pl.col("length").fill_null(pl.lit(pl.Series(USUAL_SIZE[:, 0])).gather(pl.col("kind")))


@dataclass(frozen=True)
class Assembler:
    """`road` and `line` are the user's."""

    account: Account
    road: Road | None
    line: ReferenceLine | None

    def recordings(
        self,
        name: str,
        rows: pl.DataFrame,
        mapping: ColumnMapping,
        find_road: Callable[[pl.DataFrame], lanes.Fit] = lanes.fitted_road,
        feet_assumed: bool = False,
    ) -> Iterator[Recording]:
        """`rows` have the mapping's quantities. `find_road` serves where no road is given."""
        account, names = self.account, {}
        if rows.schema["vehicle_id"] == pl.String:
            texts = labels(rows["vehicle_id"])
            names = vehicle_names(texts)
            rows = rows.with_columns(
                coded("vehicle_id", {text: vehicle_id(text) for text in texts})
            )
        only_lanes = "d" not in rows and "y" not in rows
        rows = mapping.apply(rows, self.line, account).rename({"vehicle_id": "id"})
        rows = account.keep(rows, (STAMP + pl.col("id")).is_not_null(), UNTIMED)
        for (label,), part in groups(rows, account.file, recording=""):
            once = _given_once(part, account.file)
            ego = vehicle_id(once.pop("ego_id")) if "ego_id" in once else NO_VEHICLE
            road = self.road or (road_from(once, account.file) if "boundaries" in once else None)
            if only_lanes:
                part = lanes.at_centres(part, road, account)
            part = self._checked(part.drop(ONCE, strict=False), mapping, feet_assumed)
            account.used += len(part)
            ways = list(directions.carriageways(part, road, account))
            for sign, way in ways:
                if road and sign > 0:
                    fit = lanes.Fit(road, way)
                else:
                    fit = lanes.mirrored(road, way) or find_road(way)
                line = self.line.reversed() if self.line and sign < 0 else self.line
                suffix = ("forward" if sign > 0 else "backward") if len(ways) > 1 else ""
                title = "_".join(filter(None, (name, label, suffix)))
                yield self._recording(title, fit, ego_id=ego, names=names, reference_line=line)

    def _checked(self, rows: pl.DataFrame, mapping: ColumnMapping, feet: bool) -> pl.DataFrame:
        rows = _one_state_each(rows, self.account)
        rows = rows.with_columns(STAMP - STAMP.min().clip(upper_bound=0))
        if rows.select(STAMP.max()).item() >= _LAST_STAMP:
            raise InputError(
                f"{self.account.file}: a time lies after the year 2037; check its unit"
            )
        pieces = physics.stretches(rows)
        rows = _in_shared_frames(directions.with_ways(rows, pieces), self.account)
        facing = pl.when(directions.WAY < 0).then(-1).otherwise(1)
        rows = rows.with_columns(pl.col("s") + facing * _LENGTH * CENTRE_AHEAD[mapping.position])
        physics.check(rows, pieces, feet, self.account)
        if "leader" in rows:  # a spacing stands in only for a leader that the table leaves out
            own, led = (STAMP.hash(1) ^ pl.col(key).hash(2) for key in ("id", "leader"))
            rows = rows.with_columns(spacing=pl.when(~led.is_in(own.implode())).then("spacing"))
        return rows.select("stamp", "id", "kind", "lane", "way", *MEASURES)

    def _recording(self, name: str, fit: lanes.Fit, **others: Any) -> Recording:
        rows = fit.rows.select("stamp", "id", "kind", *MEASURES).sort("stamp", maintain_order=True)
        columns: list[Any] = [column.to_numpy(writable=True) for column in rows]
        made = Recording(name, fit.road, *columns, **others)
        if (crowd := np.diff(made.frame_bounds()).max()) > MAX_VEHICLES:
            file = self.account.file
            raise InputError(f"{file}: {crowd} vehicles in a frame, the limit is {MAX_VEHICLES}")
        if count := np.count_nonzero(~(np.isfinite(made.s) & np.isfinite(made.d))):
            self.account.note(f"{name}: {count} rows have no position; their vehicles block gaps")
        return replace(made, notes=(fit.note,)) if fit.note else made


def groups(rows: pl.DataFrame, file: str, **keys: Any) -> Iterator[tuple[Any, pl.DataFrame]]:
    """One at a time, in order of these columns. Each has a value for where it is absent."""
    values = {n: pl.col(n).fill_null(v) if n in rows else pl.lit(v) for n, v in keys.items()}
    index = rows.select(pl.int_range(pl.len(), dtype=pl.UInt32).alias("row"), **values)
    index = index.group_by(*keys).agg("row").sort(*keys)
    if len(index) > MAX_RECORDINGS:
        raise InputError(f"{file}: more than {MAX_RECORDINGS} recordings, the limit")
    rows = rows.drop(*keys, strict=False)
    for key, members in zip(index.drop("row").iter_rows(), index["row"], strict=True):
        yield key, rows[members] if len(index) > 1 else rows


def _given_once(rows: pl.DataFrame, file: str) -> dict[str, str]:
    once = {}
    for key in (key for key in ONCE if key in rows):
        values = labels(rows[key])
        if len(values) > 1 and (key in ("ego_id", "boundaries") or "boundaries" in once):
            raise InputError(f"{file}: {key} is both {values[0]} and {values[1]}")
        if values:
            once[key] = values[0].replace(",", ".") if key == "speed_limit" else values[0]
    return once


def _one_state_each(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """In track order. Which of two rival rows stays does not depend on the order of the file."""
    if rows.select(((pl.col("id").diff() > 0) | (STEP > 0).fill_null(False)).slice(1).all()).item():
        return rows
    rows, repeats = rows.sort("id", "stamp"), STEP.eq_missing(0)
    places = rows.select((repeats | repeats.shift(-1)).arg_true()).to_series()
    rivals = rows[places].with_columns(place=places)
    rivals = rivals.sort("id", "stamp", *MEASURES, "kind", nulls_last=True)
    differs = pl.any_horizontal(pl.col(MEASURES).ne_missing(pl.col(MEASURES).shift()))
    surplus, clashes = rivals.filter(repeats)["place"], rivals.filter(repeats & differs)
    if len(clashes) > max(20, len(rows) // 20):
        raise InputError(
            f"{account.file}: {len(clashes)} rows put a vehicle (first {clashes['id'][0]}) in two "
            "states at once; the times are rounded, or several recordings are mixed"
        )
    account.duplicate += len(surplus) - len(clashes)
    account.drop(len(clashes), "contradicts another row of the same vehicle and time")
    return rows.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(surplus.implode()))


def _in_shared_frames(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Where vehicles have their own stamps, each sample is carried to the next shared instant."""
    early = rows.select("stamp", "id").filter(STAMP.le(STAMP.bottom_k(physics.SAMPLE_ROWS).max()))
    steps = early.select(
        step=STEP, skips=STAMP.rank("dense").cast(pl.Int64).diff() > 1
    ).drop_nulls()
    usual = steps.select(pl.col("step").median()).item()
    regular = steps.filter(pl.col("step") < 1.5 * (usual or 0))
    if regular["skips"].sum() <= 0.05 * len(regular):
        return rows
    period = round(SECOND / float(f"{SECOND / usual:.2g}"))
    account.note(f"vehicles have their own stamps; carried forward to {SECOND / period:.3g} Hz")
    # Jittered stamps would fall now before and now after an instant in their midst.
    wait = (STAMP.min() + (regular["step"].n_unique() > 1) * period // 2 - STAMP) % period
    rate = pl.when(STEP.lt(1.5 * period)).then(pl.col("s").diff() / STEP * SECOND)
    s = pl.col("s") + pl.coalesce("speed", rate, 0.0) * wait / SECOND
    rows = rows.with_columns(s=s, stamp=STAMP + wait)
    return account.keep(rows, STEP.shift(-1).ne_missing(0), "superseded in its frame")
