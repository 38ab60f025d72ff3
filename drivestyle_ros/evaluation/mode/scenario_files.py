"""A user's own scenario, laid out like the paper's tables."""

from pathlib import Path

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.reader import LINE, Column, read_table
from drivestyle_ros.mode.context import CRITERIA, HIGHEST, LOWEST, Context
from drivestyle_ros.mode.result import MODES

MAX_STEP = 10_000
_LIMITS = {"weight": (0, 1), "step": (1, MAX_STEP)} | dict.fromkeys(MODES, (LOWEST, HIGHEST))
_COLUMNS = [
    Column("criterion", kind=str),
    *map(Column, ("weight", *MODES)),
    Column("step", kind=int, required=False),
]


def read_scenario(path: Path, tail: int) -> list[Context]:
    """A context a step, with `tail` steps from the last change. A row holds from its `step` on."""
    table = read_table(path, _COLUMNS)
    if table.losses.notes:
        raise InputError(table.losses.notes[0])
    changes: dict[int, dict[str, list[float]]] = {1: {}}
    for row in table.rows.iter_rows(named=True):
        place, name = f"{path}, line {row[LINE]}", "_".join(str(row["criterion"]).lower().split())
        row["step"] = 1 if row.get("step") is None else row["step"]
        for column, (low, high) in _LIMITS.items():
            if row[column] is None or not low <= row[column] <= high:
                raise InputError(f"{place}: {column} must be from {low:g} to {high:g}")
        if name not in CRITERIA or name in changes.setdefault(row["step"], {}):
            raise InputError(f"{place}: {name!r} is repeated, or not one of {', '.join(CRITERIA)}")
        changes[row["step"]][name] = [row[column] for column in ("weight", *MODES)]

    current = {name: [0.0] + [LOWEST] * len(MODES) for name in CRITERIA}
    contexts: list[Context] = []
    for step in sorted(changes):
        contexts += contexts[-1:] * (step - 1 - len(contexts))
        current |= changes[step]
        values = np.array(list(current.values())).T
        if not values[0].any():
            raise InputError(f"{path}: no criterion has a weight at step {step}")
        contexts.append(Context("", values[1:], values[0] / values[0].sum()))
    return contexts + contexts[-1:] * (tail - 1)
