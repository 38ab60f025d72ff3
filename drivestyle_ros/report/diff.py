"""Where two replays decided differently, and why."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from drivestyle_ros.io.tables.reader import Column
from drivestyle_ros.report.diff_pairing import Replay, shared_drives, side_by_side

REPLAYS = {"first": "", "second": "_second"}  # and the suffix of their columns
TOLERANCE = 0.001  # above the tables' rounding
MEMORY = 60.0  # s for which a frame goes on shaping what is known of a driver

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
_PLACE = ("recording", "lap", "start", "end", "frames")
_NUMBERS = ("required_gap", "left_required_gap", "right_required_gap", "target_speed")
_DECISION_COLUMNS = [
    Column("target_speed"),
    *(Column(name, kind=str) for name, _ in _ASPECTS.values()),
    *(
        Column(prefix + name, kind=kind)
        for prefix in ("", "left_", "right_")
        for name, kind in _EVIDENCE.items()
    ),
]


def compare(first: Path, second: Path) -> dict[str, Any]:
    """Plain data, which docs/report.md describes."""
    a, b = replays = [Replay(folder, _DECISION_COLUMNS) for folder in (first, second)]
    shared = shared_drives(a, b)
    both, unstamped = side_by_side(a, b, shared)
    in_first, in_second = (pl.col("frame" + suffix).is_not_null() for suffix in REPLAYS.values())
    missed = pl.when(~(in_first & in_second)).then("time").forward_fill().over("pair")
    verdicts = {"true": "permitted", "false": "refused"}
    both = both.with_row_index("row").with_columns(
        pl.col("^.*_permitted.*$").str.to_lowercase().replace(verdicts),
        unequal_history=(pl.col("time") - missed <= MEMORY).fill_null(False),
    )
    decided = [pl.col("action" + suffix).is_not_null() for suffix in REPLAYS.values()]
    paired = both.filter(in_first, in_second, pl.any_horizontal(decided))
    advised = paired.filter(decided)
    spans = [
        span for name in _ASPECTS for span in _spans(paired if name == "ego" else advised, name)
    ]
    spans.sort(key=lambda span: (span["recording"], span["lap"], span["start"]))
    _add_styles(spans, replays)
    differs = pl.any_horizontal(_differs(name) for name in _ASPECTS)
    differing = paired.filter(differs)
    alone = {"first": both.filter(~in_second), "second": both.filter(~in_first)}
    return {
        "folders": dict(zip(REPLAYS, map(str, (first, second)), strict=True)),
        "unpaired": {
            "first": [name for name in a.drives if name not in shared],
            "second": [name for name in b.drives if name not in shared.values()],
        },
        "unpaired_frames": {
            which: _runs(rows).select(_PLACE).to_dicts() for which, rows in alone.items()
        },
        "unstamped": unstamped,
        "parameters": list(_parameter_changes(a.parameters, b.parameters)),
        "frames": len(paired),
        "differing_frames": len(differing),
        "unequal_history_frames": len(differing.filter("unequal_history")),
        "spans": spans,
        "numbers": list(_number_changes(advised.filter(~differs, ~pl.col("unequal_history")))),
    }


def _verdict_columns(aspect: str) -> list[str]:
    """A lane that both replays refuse is no difference, whatever their reasons."""
    verdict = _ASPECTS[aspect][0]
    return [verdict, "reason", "vehicle_id"] if aspect == "advice" else [verdict]


def _differs(aspect: str) -> pl.Expr:
    return pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(f"{name}_second")) for name in _verdict_columns(aspect)
    )


def _runs(rows: pl.DataFrame, *alike: str) -> pl.DataFrame:
    """The first of each run of consecutive frames in which the columns `alike` stay the same."""
    unbroken = pl.col("row") - pl.int_range(pl.len())
    return rows.group_by(run=pl.struct("pair", *alike, unbroken).rle_id(), maintain_order=True).agg(
        pl.all().first(), start=pl.first("time"), end=pl.last("time"), frames=pl.len()
    )


def _spans(paired: pl.DataFrame, aspect: str) -> Iterator[dict[str, Any]]:
    """Runs of frames with the same two verdicts, each with the evidence of its first frame."""
    verdict, prefix = _ASPECTS[aspect]
    verdicts = [name + suffix for name in _verdict_columns(aspect) for suffix in REPLAYS.values()]
    runs = _runs(paired.filter(_differs(aspect)), "unequal_history", *verdicts)
    for run in runs.iter_rows(named=True):
        span = {name: run[name] for name in (*_PLACE, "unequal_history")}
        span["aspect"] = aspect
        for which, suffix in REPLAYS.items():
            span[which] = {"verdict": run[verdict + suffix]}
            span[which] |= {name: run[name + suffix] for name in ("mode", "frame")}
            if prefix is not None:
                span[which] |= {name: run[prefix + name + suffix] for name in _EVIDENCE}
        yield span


def _add_styles(spans: list[dict[str, Any]], replays: list[Replay]) -> None:
    """Each deciding vehicle's style in both replays, since a changed style is often the cause."""
    sides = [
        (span, span[which])
        for span in spans
        for which in REPLAYS
        if span[which].get("vehicle_id") is not None
    ]
    for which, replay in zip(REPLAYS, replays, strict=True) if sides else ():
        keys = [(span[which]["frame"], side["vehicle_id"]) for span, side in sides]
        found = replay.styles(pl.DataFrame(keys, ["frame", "vehicle_id"], orient="row"))
        for (_, side), key in zip(sides, keys, strict=True):
            side.setdefault("styles", {})[which] = found.get(key)
    for _, side in sides:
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
