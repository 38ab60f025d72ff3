"""Reference lines from tables."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import SceneParameters

if TYPE_CHECKING:
    from drivestyle_ros.traffic.reference_line import ReferenceLine


def given_line(options: SceneParameters) -> ReferenceLine | None:
    """Imports on demand: a live adapter may need no Polars, and a conversion no Numba."""
    if not options.reference_line:
        return None
    from drivestyle_ros.io.tables.reader import Column, read_table
    from drivestyle_ros.traffic.reference_line import ReferenceLine

    path = Path(options.reference_line)
    columns = [Column("x", ("x_m", "east")), Column("y", ("y_m", "north"))]
    table = read_table(path, columns, {2: ("x", "y"), 3: ("x", "y", "z")})
    if table.losses.notes:
        raise InputError(table.losses.notes[0])
    try:
        return ReferenceLine(table.rows.select("x", "y").to_numpy())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
