"""The way of every table of tracks: map, order, check, and split into recordings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats import directions, lanes, physics
from drivestyle_ros.io.formats.mapping import (
    CENTRE_AHEAD,
    ONCE,
    ColumnMapping,
    coded,
    in_plane,
    labels,
)
from drivestyle_ros.io.formats.physics import STAMP, STEP
from drivestyle_ros.io.formats.plane import projected
from drivestyle_ros.io.ids import vehicle_id, vehicle_names
from drivestyle_ros.io.recording import MEASURES, Recording
from drivestyle_ros.io.roads import road_from
from drivestyle_ros.traffic.frames import MAX_VEHICLES, NO_VEHICLE, SECOND
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import USUAL_SIZE

if TYPE_CHECKING:
    from drivestyle_ros.io.maps.network import Network
    from drivestyle_ros.traffic.reference_line import ReferenceLine

MAX_RECORDINGS = 10_000
UNTIMED = "no time or no id"
_LAST_STAMP = 2**31 * SECOND  # ROS keeps seconds in 32 bits
_KEPT = ("stamp", "id", "kind", "lane", "way", "row", "outside", *MEASURES)
_LENGTH = pl.col("length").fill_null(pl.lit(pl.Series(USUAL_SIZE[:, 0])).gather(pl.col("kind")))

type _Carriageway = tuple[str, lanes.Fit, dict[str, Any]]  # name's end; more of its `Recording`


@dataclass(frozen=True)
class Assembler:
    """All but the account are the user's."""

    account: Account
    road: Road | None
    line: ReferenceLine | None
    network: Network | None = None
    ego: int = NO_VEHICLE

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
        only_lanes, has_course = (
            "d" not in rows and "y" not in rows,
            bool(self.line or self.network),
        )
        planar = in_plane(rows, has_course)
        if self.network and not planar:
            raise InputError(f"{account.file}: a map needs x and y; name them with --columns")
        rows = mapping.apply(rows, has_course, account).rename({"vehicle_id": "id"})
        rows = account.keep(rows, (STAMP + pl.col("id")).is_not_null(), UNTIMED)
        for (label,), part in groups(rows, account.file, recording=""):
            once = _given_once(part, account.file)
            ego = vehicle_id(once.pop("ego_id")) if "ego_id" in once else NO_VEHICLE
            road = self.road or (road_from(once, account.file) if "boundaries" in once else None)
            if only_lanes:
                part = lanes.at_centres(part, road, account)
            part = _in_order(part.drop(ONCE, strict=False), account)
            if self.network:
                found = self._on_map(part, mapping, self.network, ego)
            else:
                found = self._along_line(part, mapping, road, planar, find_road, feet_assumed)
            for suffix, fit, others in found:
                title = "_".join(filter(None, (name, label, suffix)))
                yield self._recording(title, fit, **{"ego_id": ego, "names": names, **others})

    def _along_line(
        self,
        rows: pl.DataFrame,
        mapping: ColumnMapping,
        road: Road | None,
        planar: bool,
        find_road: Callable[[pl.DataFrame], lanes.Fit],
        feet_assumed: bool,
    ) -> Iterator[_Carriageway]:
        account, line = self.account, self.line
        if planar and not line:
            from drivestyle_ros.io.formats.fitted_line import fitted_line

            line = fitted_line(rows, road)
            course = "fitted to the tracks" if line else "taken to run straight along x"
            account.note(f"no reference line or map: the road is {course}")
        fitted = line is not self.line
        placed = (
            line.to_road(rows["s"].to_numpy(), rows["d"].to_numpy()) if line and planar else None
        )
        rows = _checked(projected(rows, placed), mapping, feet_assumed, account)
        account.used += len(rows)
        if fitted and mapping.lateral == "right":
            line = None  # it lies in the mirror image of the table's plane
        ways = list(directions.carriageways(rows, None if fitted else road, account))
        for sign, way in ways:
            if road and fitted:
                fit = lanes.laid_on_traffic(road, way, sign)
            elif road and sign > 0:
                fit = lanes.Fit(road, way)
            else:
                fit = (road and lanes.mirrored(road, way)) or find_road(way)
            suffix = ("forward" if sign > 0 else "backward") if len(ways) > 1 else ""
            yield suffix, fit, {"reference_line": line.reversed() if line and sign < 0 else line}

    def _on_map(
        self, rows: pl.DataFrame, mapping: ColumnMapping, network: Network, own_ego: int
    ) -> Iterator[_Carriageway]:
        from drivestyle_ros.io.formats import on_map

        account, wanted = self.account, own_ego if self.ego == NO_VEHICLE else self.ego
        # Cars turn off on a map, as in NGSIM's streets.
        rows = rows.with_row_index("row").with_columns(street=True)
        used, scratch = np.zeros(len(rows), np.bool_), Account(account.file)
        check = partial(_checked, mapping=mapping, feet=False, account=scratch)
        drives = list(on_map.carriageways(rows, network, wanted, check, account.file))
        for number, (ego, drive) in enumerate(drives, 1):
            used[drive.rows["row"]] = True
            others = {"ego_id": ego, "roads": drive.roads, "reference_line": drive.line}
            if ego != own_ego:
                others["why_ego"] = "chosen as the car that drives furthest beside other lanes"
            yield f"road_{number}" * (len(drives) > 1), lanes.Fit(drive.road, drive.rows), others
        account.used += int(used.sum())
        account.drop(int((~used).sum()), "away from the map's roads, or superseded in its frame")
        for text in filter(None, (network.warning, *scratch.notes)):
            account.note(text)

    def _recording(self, name: str, fit: lanes.Fit, **others: Any) -> Recording:
        order = fit.rows["stamp"].to_numpy().argsort(kind="stable")
        keys = ("stamp", "id", "kind", *MEASURES)
        columns: list[Any] = [column.to_numpy(writable=True) for column in fit.rows[keys][order]]
        made = Recording(name, fit.road, *columns, **others)
        if (crowd := np.diff(made.frame_bounds()).max()) > MAX_VEHICLES:
            file = self.account.file
            raise InputError(f"{file}: {crowd} vehicles in a frame, the limit is {MAX_VEHICLES}")
        if count := np.count_nonzero(~(np.isfinite(made.s) & np.isfinite(made.d))):
            self.account.note(f"{name}: {count} rows have no position; their vehicles block gaps")
        return replace(made, notes=(fit.note,)) if fit.note else made


def _in_order(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    rows = _one_state_each(rows, account)
    if (first := rows["stamp"].to_numpy().min()) < 0:
        rows = rows.with_columns(STAMP - first)
    if rows["stamp"].to_numpy().max() >= _LAST_STAMP:
        raise InputError(f"{account.file}: a time lies after the year 2037; check its unit")
    return rows


def _checked(
    rows: pl.DataFrame, mapping: ColumnMapping, feet: bool, account: Account
) -> pl.DataFrame:
    pieces = physics.stretches(rows)
    rows = _in_shared_frames(directions.with_ways(rows, pieces), account)
    if ahead := CENTRE_AHEAD[mapping.position]:
        facing = pl.when(directions.WAY < 0).then(-1).otherwise(1)
        rows = rows.with_columns(pl.col("s") + facing * _LENGTH * ahead)
    physics.check(rows, pieces, feet, account)
    if "leader" in rows:  # a spacing stands in only for a leader that the table leaves out
        own, led = (STAMP.hash(1) ^ pl.col(key).hash(2) for key in ("id", "leader"))
        rows = rows.with_columns(spacing=pl.when(~led.is_in(own.implode())).then("spacing"))
    return rows[[name for name in rows.columns if name in _KEPT]]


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
    to_next, step = (np.diff(rows[name].to_numpy()) for name in ("id", "stamp"))
    if ((to_next > 0) | ((to_next == 0) & (step > 0))).all():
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
    stamps, ids = rows["stamp"].to_numpy(), rows["id"].to_numpy()
    k = min(physics.SAMPLE_ROWS, len(stamps)) - 1
    early = stamps <= np.partition(stamps, k)[k]
    same, frames = np.diff(ids[early]) == 0, np.unique(stamps[early], return_inverse=True)[1]
    steps, skips = np.diff(stamps[early])[same], np.diff(frames)[same] > 1
    usual = np.median(steps) if len(steps) else 0
    regular = steps < 1.5 * usual
    if skips[regular].sum() <= 0.05 * regular.sum():
        return rows
    period = round(SECOND / float(f"{SECOND / usual:.2g}"))
    account.note(f"vehicles have their own stamps; carried forward to {SECOND / period:.3g} Hz")
    # Jittered stamps would fall now before and now after an instant in their midst.
    wait = (STAMP.min() + bool(np.ptp(steps[regular])) * period // 2 - STAMP) % period
    rate = pl.when(STEP.lt(1.5 * period)).then(pl.col("s").diff() / STEP * SECOND)
    s = pl.col("s") + pl.coalesce("speed", rate, 0.0) * wait / SECOND
    rows = rows.with_columns(s=s, stamp=STAMP + wait)
    return account.keep(rows, STEP.shift(-1).ne_missing(0), "superseded in its frame")
