"""Writing report.html for a long recording, beside reading the table that it is made from."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.synthetic import write_ngsim
from benchmarks.timing import best_us
from drivestyle_ros.cli.batch import replay_files
from drivestyle_ros.report.page import PAGE, write_page

ROWS = 1_200_000


def run() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        tracks, folder = Path(scratch) / "tracks.txt", Path(scratch) / "results"
        write_ngsim(tracks, ROWS, seed=0)
        replay_files([tracks], folder)
        return [
            {
                "path": "report.html",
                "reference": "polars.read_csv of vehicles.csv",
                "size": ROWS,
                "ours_us": best_us(partial(write_page, folder), repeats=2),
                "reference_us": best_us(partial(pl.read_csv, folder / "vehicles.csv"), repeats=2),
                "page_mb": (folder / PAGE).stat().st_size / 1e6,
            }
        ]
