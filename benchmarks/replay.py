"""`drivestyle replay` as a whole process, beside `pandas.read_csv` as a whole process."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.synthetic import write_ngsim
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
    return rows


def commands_on(size: int, commands: list[str], portal: bool = False) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        table = Path(folder) / "tracks.csv"
        write_ngsim(table, size, seed=4242, portal=portal)
        reference = whole_process([*READ_CSV, table])
        rows = []
        for command in commands:
            with TemporaryDirectory() as out:
                ours = whole_process([*COMMAND, command, table, "--out", out])
            rows.append(
                {
                    "path": command,
                    "reference": "pandas.read_csv",
                    "size": f"{size:,} rows",
                    "ours_us": ours.pop("us"),
                    "reference_us": reference["us"],
                    **ours,
                }
            )
    return rows
