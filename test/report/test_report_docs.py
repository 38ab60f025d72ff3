"""docs/tables.md against the tables."""

import re
from pathlib import Path

import pytest
from report.scripted import drive, write_results

from drivestyle_ros.report.tables import TABLES

DOC = Path(__file__).parents[2] / "docs" / "tables.md"


@pytest.mark.parametrize("table", TABLES)
def test_the_documented_columns_are_the_written_ones(tmp_path, table):
    header = (write_results(tmp_path, {"drive": drive(1)}) / f"{table}.csv").read_text().split()[0]
    section = DOC.read_text(encoding="utf-8").split(f"## {table}.csv")[1].split("##")[0]
    written = {re.sub("_(sd|evidence)$", "", name) for name in header.split(",")}
    assert set(re.findall(r"`(\w+)`", section)) == written
