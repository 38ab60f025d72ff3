"""`python -m benchmarks [NAME...]` prints a table for each benchmark."""

import os
import platform
import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import polars as pl

import benchmarks
from drivestyle_ros.evaluation.outcome import table_text


def with_ratio(row: dict[str, Any]) -> dict[str, Any]:
    if row.get("reference_us"):
        return {**row, "ours / reference": row["ours_us"] / row["reference_us"]}
    return row


def show(name: str) -> None:
    if run := getattr(import_module(f"benchmarks.{name}"), "run", None):
        rows = pl.DataFrame([with_ratio(row) for row in run()], infer_schema_length=None)
        print(f"\n{name}\n{table_text(rows)}", flush=True)


def main(chosen: list[str]) -> None:
    if len(chosen) == 1:
        show(chosen[0])
        return
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    every = [module.name for module in iter_modules(benchmarks.__path__)]
    for name in chosen or [name for name in every if name != "__main__"]:
        # A process each, so that none inherits another's memory.
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
