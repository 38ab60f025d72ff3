"""`drivestyle replay` as a whole process, beside `pandas.read_csv` as a whole process."""

import math
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.synthetic import write_ngsim, write_pairs
from benchmarks.timing import whole_process
from drivestyle_ros.nodes.warm_up import warm_up_pipeline

COMMAND = [sys.executable, "-m", "drivestyle_ros"]
READ_CSV = [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])"]


def run() -> list[dict[str, Any]]:
    warm_up_pipeline()
    answer = min((whole_process([*COMMAND, "--help"]) for _ in range(5)), key=lambda use: use["us"])
    rows = [{"path": "--help", "ours_us": answer["us"]}]
    for size in (10_000, 1_200_000):
        rows += commands_on(size, ["replay"])
    return rows + sparse()


def sparse() -> list[dict[str, Any]]:
    """Two vehicles a frame, where the cost of a frame counts and not that of a row."""
    real = Path(os.environ.get("DRIVESTYLE_DATA", ""), "ngsim/i80_following.csv.gz")
    if real.exists():
        return _timed(real, ["replay"], "254 real pairs")
    with TemporaryDirectory() as folder:
        write_pairs(table := Path(folder) / "pairs.csv.gz", pairs=254, frames=675, seed=4242)
        return _timed(table, ["replay"], "254 simulated pairs")


def commands_on(size: int, commands: list[str], portal: bool = False) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        table = Path(folder) / "tracks.csv"
        write_ngsim(table, size, seed=4242, portal=portal)
        return _timed(table, commands, f"{size:,} rows")


def _timed(table: Path, commands: list[str], size: str) -> list[dict[str, Any]]:
    """The quickest of three for both, taken in turn, as a shared machine's speed drifts."""
    rows = []
    for command in commands:
        reference, runs = math.inf, []
        for _ in range(3):
            reference = min(reference, whole_process([*READ_CSV, table])["us"])
            with TemporaryDirectory() as out:
                runs.append(whole_process([*COMMAND, command, table, "--out", out]))
        ours = min(runs, key=lambda use: use["us"])
        row = {"path": command, "reference": "pandas.read_csv", "size": size}
        rows.append({**row, "ours_us": ours.pop("us"), "reference_us": reference, **ours})
    return rows
