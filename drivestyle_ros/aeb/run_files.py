"""Tables of test runs, whose headers state the units: `speed_kmh`, `Gap (m)`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from drivestyle_ros.aeb.runs import Runs
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.core.outputs import staged
from drivestyle_ros.core.spreadsheet import write_csv
from drivestyle_ros.core.units import LENGTH_UNITS, SPEED_UNITS, TIME_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.reader import LINE, Column, read_table

MAX_RUNS = 100_000
SAME_VALUE = 0.1  # in SI; a quantity may be given twice, rounded in two units


def _time_names(*stages: str) -> tuple[str, ...]:
    forms = ("{}", "{}_time", "t_{}", "time_{}")
    return tuple(form.format(stage) for stage, form in product(stages, forms))


# Each quantity's names, the last being the paper's symbol, and its units.
QUANTITIES: tuple[tuple[tuple[str, ...], Mapping[str, float]], ...] = (
    (("speed", "initial_speed", "ego_speed", "velocity", "v"), SPEED_UNITS),
    ((*_time_names("warning", "warn", "alarm", "fcw"), "t1"), TIME_UNITS),
    ((*_time_names("partial_braking", "partial_brake", "partial"), "t2"), TIME_UNITS),
    ((*_time_names("full_braking", "full_brake", "full"), "t3"), TIME_UNITS),
    (("gap", "final_gap", "stopping_gap", "final_distance", "d"), LENGTH_UNITS),
)
_COLUMNS = [
    Column(f"{names[0]}_{unit}", tuple(f"{name}_{unit}" for name in names[1:]), required=False)
    for names, units in QUANTITIES
    for unit in ("", *units)
]


def read_runs(
    paths: Sequence[Path],
    speed_unit: str | None = None,
    *,
    with_gap: bool = True,
    warn: Callable[[str], None] = lambda note: None,
) -> Runs:
    """A header with no unit means seconds, metres, or `speed_unit`, which has no default."""
    parts, places = [], list[str]()
    for path in paths:
        table = read_table(path, _COLUMNS)
        if len(places) + len(table.rows) > MAX_RUNS:
            raise InputError(f"{path}: more than {MAX_RUNS:,} runs, the limit")
        for note in table.losses.remarks:
            warn(note)
        unstated = (speed_unit, "s", "s", "s", "m")[: 4 + with_gap]
        values = np.full((len(table.rows), len(QUANTITIES)), np.nan)
        for column, unit in enumerate(unstated):
            names, units = QUANTITIES[column]
            values[:, column] = _in_si(path, table.rows, names[0], units, unit)
        parts.append(values)
        places += [f"{path}, line {line}" for line in table.rows[LINE]]
    joined = np.concatenate(parts)
    return Runs(joined[:, :4], joined[:, 4], places)


def _in_si(
    path: Path, rows: pl.DataFrame, name: str, units: Mapping[str, float], unstated: str | None
) -> Floats:
    sizes = {**units, "": units[unstated]} if unstated else units
    found = [
        rows[key].to_numpy() * size
        for unit, size in sizes.items()
        if (key := f"{name}_{unit}") in rows
    ]
    if not found:
        cause = f"{name} has no unit" if f"{name}_" in rows else f"no column {name} in a known unit"
        raise InputError(
            f"{path}, header: {cause}; call it {name}_UNIT, with one of {', '.join(units)}"
        )
    if not np.allclose(found, found[0], atol=SAME_VALUE, equal_nan=True):
        raise InputError(f"{path}, header: two columns that differ could be the {name}; rename one")
    return found[0]


def write_runs(runs: Runs, path: Path) -> None:
    names = ["speed_kmh", "warning_s", "partial_braking_s", "full_braking_s", "gap_m"]
    values = np.column_stack([runs.inputs[:, 0] / SPEED_UNITS["kmh"], runs.inputs[:, 1:], runs.gap])
    with staged(path) as draft:
        write_csv(pl.DataFrame(values, names, orient="row"), draft, decimals=3)
