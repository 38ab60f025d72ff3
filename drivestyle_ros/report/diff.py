"""Where two replays decided differently, and why."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.core.spreadsheet import as_text
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.account import Account
from drivestyle_ros.io.tables.reader import LINE, Column, read_chunks
from drivestyle_ros.report.folder import SUMMARY, read_summary

REPLAYS = ("first", "second")
TOLERANCE = 0.001  # above the tables' rounding

_FRAME = ("recording", "time", "lap")
_EVIDENCE = {
    "reason": str,
    "vehicle_id": str,
    "gap": float,
    "required_gap": float,
    "style_share": float,
}
# Each aspect of a decision: the column of its verdict, and the prefix of its evidence.
_ASPECTS = {
    "advice": ("action", ""),
    "left lane": ("left_permitted", "left_"),
    "right lane": ("right_permitted", "right_"),
    "mode": ("mode", None),
    "ego": ("ego_id", None),
}
_NUMBERS = ("required_gap", "left_required_gap", "right_required_gap", "target_speed")
_KEY_COLUMNS = [Column("recording", kind=str), Column("time")]
_DECISION_COLUMNS = [
    *_KEY_COLUMNS,
    Column("target_speed"),
    *(Column(name, kind=str) for name, _ in _ASPECTS.values()),
    *(
        Column(prefix + name, kind=kind)
        for prefix in ("", "left_", "right_")
        for name, kind in _EVIDENCE.items()
    ),
]


def compare(first: Path, second: Path) -> dict[str, Any]:
    """Plain data, which docs/report.md describes. Frames are paired by recording and time."""
    replays = [_Replay(folder) for folder in (first, second)]
    a, b = replays
    if len(a.names) == len(b.names) == 1:  # such as a data set and the bag made from it
        b.renamed = dict(zip(b.names, a.names, strict=True))
    names = [[replay.renamed.get(name, name) for name in replay.names] for replay in replays]
    shared = set(names[0]) & set(names[1])
    if not shared:
        raise InputError(f"{first} and {second} have no recording in common")
    both = a.decisions(shared).join(
        b.decisions(shared), _FRAME, how="full", coalesce=True, suffix="_second"
    )
    both = both.sort("recording", "lap", "time").with_row_index("frame")
    paired = both.filter(pl.col("action").is_not_null(), pl.col("action_second").is_not_null())
    spans = [span for name in _ASPECTS for span in _spans(both if name == "ego" else paired, name)]
    spans.sort(key=lambda span: (span["recording"], span["start"]))
    _add_styles(spans, replays)
    differing = pl.any_horizontal(_differs(name) for name in _ASPECTS)
    return {
        "folders": dict(zip(REPLAYS, map(str, (first, second)), strict=True)),
        "unpaired": {
            which: [name for name in own if name not in shared]
            for which, own in zip(REPLAYS, names, strict=True)
        },
        "parameters": list(_parameter_changes(a.parameters, b.parameters)),
        "frames": len(both),
        "differing_frames": len(both.filter(differing)),
        "spans": spans,
        "numbers": list(_number_changes(paired.filter(~differing))),
    }


class _Replay:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        summary = read_summary(folder)
        try:
            recordings = summary["recordings"]
            names = pl.Series([recording["name"] for recording in recordings], dtype=pl.String)
            self._decided = any(recording["digest"]["actions"] for recording in recordings)
            self.parameters = {
                f"{stage}.{name}": value
                for stage, values in summary["parameters"].items()
                for name, value in values.items()
            }
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder / SUMMARY}: not a replay's summary: {error!r}") from error
        in_tables = as_text(pl.lit(names)).str.strip_chars()
        self.names: list[str] = pl.select(in_tables).to_series().to_list()
        self.renamed: dict[str, str] = {}

    def decisions(self, recordings: set[str]) -> pl.DataFrame:
        """`lap` tells apart the frames of a looped recording that share their time."""
        if self._decided:
            table = pl.concat(self._chunks("decisions.csv", _DECISION_COLUMNS))
        else:
            table = pl.DataFrame(schema={item.name: item.kind for item in _DECISION_COLUMNS})
        verdicts = {"true": "permitted", "false": "refused"}
        return table.filter(pl.col("recording").is_in(recordings)).with_columns(
            pl.col("^.*_permitted$").str.to_lowercase().replace(verdicts),
            lap=pl.int_range(pl.len()).over("recording", "time"),
        )

    def styles(self, wanted: pl.DataFrame) -> dict[tuple[Any, ...], str]:
        columns = [*_KEY_COLUMNS, Column("vehicle_id", kind=str), Column("style", kind=str)]
        found = {}
        for chunk in self._chunks("vehicles.csv", columns) if self._decided else ():
            for *key, style in chunk.join(wanted, wanted.columns, how="semi").iter_rows():
                found[tuple(key)] = style
        return found

    def _chunks(self, name: str, columns: list[Column]) -> Iterator[pl.DataFrame]:
        path = self._folder / name
        losses = Account(str(path))
        for chunk in read_chunks(path, columns, losses):
            unplaced = chunk.filter(pl.col("recording").is_null() | pl.col("time").is_null())
            if len(unplaced):
                raise InputError(f"{path}, line {unplaced[LINE][0]}: no recording or no time")
            ordered = chunk.select(column.name for column in columns)
            yield ordered.with_columns(pl.col("recording").replace(self.renamed))
        if losses.notes:
            raise InputError(f"{losses.notes[0]}; replay it again")


def _verdict_columns(aspect: str) -> list[str]:
    """A lane that both replays refuse is no difference, whatever their reasons."""
    verdict = _ASPECTS[aspect][0]
    return [verdict, "reason", "vehicle_id"] if aspect == "advice" else [verdict]


def _differs(aspect: str) -> pl.Expr:
    return pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(f"{name}_second")) for name in _verdict_columns(aspect)
    )


def _spans(both: pl.DataFrame, aspect: str) -> Iterator[dict[str, Any]]:
    """Runs of frames with the same two verdicts, each with the evidence of its first frame."""
    verdict, prefix = _ASPECTS[aspect]
    suffixes = dict(zip(REPLAYS, ("", "_second"), strict=True))
    verdicts = [name + suffix for name in _verdict_columns(aspect) for suffix in suffixes.values()]
    unbroken = pl.col("frame") - pl.int_range(pl.len())
    runs = (
        both.filter(_differs(aspect))
        .group_by(run=pl.struct("recording", *verdicts, unbroken).rle_id(), maintain_order=True)
        .agg(pl.all().first(), end=pl.col("time").last(), frames=pl.len())
    )
    for run in runs.iter_rows(named=True):
        span = {"recording": run["recording"], "aspect": aspect, "start": run["time"]}
        span |= {"end": run["end"], "frames": run["frames"]}
        for which, suffix in suffixes.items():
            span[which] = {"verdict": run[verdict + suffix], "mode": run["mode" + suffix]}
            if prefix is not None:
                span[which] |= {name: run[prefix + name + suffix] for name in _EVIDENCE}
        yield span


def _add_styles(spans: list[dict[str, Any]], replays: list[_Replay]) -> None:
    """Each deciding vehicle's style in both replays, since a changed style is often the cause."""
    sides = [
        (span[which], (span["recording"], span["start"], span[which]["vehicle_id"]))
        for span in spans
        for which in REPLAYS
        if span[which].get("vehicle_id") is not None
    ]
    if not sides:
        return
    wanted = pl.DataFrame(
        [key for _, key in sides], ["recording", "time", "vehicle_id"], orient="row"
    )
    found = dict(zip(REPLAYS, (replay.styles(wanted) for replay in replays), strict=True))
    for side, key in sides:
        side["styles"] = {which: styles.get(key) for which, styles in found.items()}
        if re.fullmatch(r"0|[1-9][0-9]*", side["vehicle_id"]):
            side["vehicle_id"] = int(side["vehicle_id"])


def _parameter_changes(first: dict[str, Any], second: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The recorder node does not know the other nodes' parameters, and lists none."""
    for name, value in first.items():
        if second.get(name, value) != value:
            yield {"name": name, "first": value, "second": second[name]}


def _number_changes(alike: pl.DataFrame) -> Iterator[dict[str, Any]]:
    for name in _NUMBERS:
        change = (alike[name] - alike[f"{name}_second"]).abs()
        changed = change.filter(change.is_finite() & (change > TOLERANCE))
        if len(changed):
            yield {"name": name, "frames": len(changed), "largest": changed.max()}
