"""SUMO's floating car data, as `sumo --fcd-output` writes it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, XMLPullParser

import polars as pl

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.formats.mapping import ColumnMapping
from drivestyle_ros.io.tables.reader import check_rows
from drivestyle_ros.io.tables.text import lines_of, open_text

MAPPING = ColumnMapping(
    kinds={"DEFAULT_VEHTYPE": "car", "DEFAULT_BIKETYPE": "bicycle"}, position="front"
)
_FIELDS = ("id", "x", "y", "speed", "lane")


def fcd_table(path: Path, account: Account) -> pl.DataFrame:
    """As text, under this package's column names."""
    schema = dict.fromkeys(("time", "kind", *_FIELDS), pl.String)
    table = pl.DataFrame(_rows(path, account), schema, orient="row")
    if table.is_empty():
        raise InputError(f"{path}: no vehicle in it; of XML, only SUMO's --fcd-output is read")
    # A junction's own lanes begin with a colon, and their numbers say nothing of the road's.
    return table.with_columns(pl.when(~pl.col("lane").str.starts_with(":")).then("lane"))


def _rows(path: Path, account: Account) -> Iterator[tuple[str | None, ...]]:
    parser: Any = XMLPullParser()
    count = 0
    try:
        with open_text(path) as file:
            for line in lines_of(file):
                parser.feed(line)
                for step in (item for _, item in parser.read_events() if item.tag == "timestep"):
                    for body in step:
                        kind = body.get("type") if body.tag == "vehicle" else "pedestrian"
                        yield step.get("time"), kind, *map(body.get, _FIELDS)
                    check_rows(path, count := count + len(step))
                    step.clear()
        parser.close()
    except (ParseError, EOFError) as error:
        if not count:
            raise InputError(f"{path}: not well-formed XML: {error}") from error
        account.note(f"{path}: truncated or damaged, and read up to there: {error}")
