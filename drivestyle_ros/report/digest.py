"""What a recording came to, in the few lines that a terminal shows."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report.plain import plain

SHOWN_DECISIONS = 12


class Digest:
    """Takes the chunks of a `Tabulator`."""

    def __init__(self) -> None:
        self._latest: dict[object, tuple[Any, ...]] = {}  # style and tendencies, by id
        self._counts: dict[str, Counter[str]] = {"mode": Counter(), "action": Counter()}
        self._first_of_kind: dict[tuple[str, str], dict[str, Any]] = {}
        self._braking: dict[str, Any] = {}

    def add(self, name: str, table: pl.DataFrame) -> None:
        if name == "vehicles":
            scores = table[["vehicle_id", "style", "front_tendency", "rear_tendency"]]
            rows = scores[scores["vehicle_id"].is_last_distinct().to_numpy().nonzero()[0]].rows()
            self._latest.update((row[0], row[1:]) for row in rows)
        elif name == "decisions":
            for column, counts in self._counts.items():
                counts.update(table[column].to_list())
            kinds = list(zip(table["action"].to_list(), table["reason"].to_list(), strict=True))
            for kind in dict.fromkeys(kinds):
                if kind not in self._first_of_kind:
                    self._first_of_kind[kind] = plain(table.row(kinds.index(kind), named=True))
        elif name == "brake_events" and table.height:
            last = table.row(-1, named=True)
            events = self._braking.get("events", 0) + table.height
            self._braking = {"events": events, **{k: last[k] for k in ("style", "derived")}}

    def as_dict(self) -> dict[str, Any]:
        latest = self._latest.values()
        return {
            "styles": dict(sorted(Counter(row[0] for row in latest).items())),
            "tendencies": {
                role: [min(scores), statistics.median(scores), max(scores)]
                for k, role in enumerate(("front", "rear"), 1)
                if (scores := [row[k] for row in latest if not math.isnan(row[k])])
            },
            "braking": self._braking,
            "modes": dict(self._counts["mode"]),
            "actions": dict(self._counts["action"]),
            "first_decisions": list(self._first_of_kind.values()),
        }


def describe(recording: Mapping[str, Any]) -> str:
    """`recording` is an entry of summary.json."""
    digest = recording["digest"]
    lines = [*recording["notes"], *(f"warning: {text}" for text in recording["warnings"])]
    if digest["styles"]:
        lines.append(f"styles (vehicles, as last seen): {_counted(digest['styles'])}")
    for role, (lowest, median, highest) in digest["tendencies"].items():
        lines.append(f"{role} tendency: median {median:.1f}, from {lowest:.1f} to {highest:.1f}")
    if braking := digest["braking"]:
        source = "derived from deceleration" if braking["derived"] else "measured"
        lines.append(f"ego brakings ({source}): {braking['events']}, style {braking['style']}")
    elif not digest["styles"]:
        lines.append("no vehicle and no braking")
    if digest["actions"]:
        lines.append(f"mode (frames): {_counted(digest['modes'])}")
        lines.append(f"advice (frames): {_counted(digest['actions'])}; the first of each kind:")
        lines += [f"  {_explained(row)}" for row in digest["first_decisions"][:SHOWN_DECISIONS]]
    return "\n  ".join([recording["name"], *lines])


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def _explained(row: Mapping[str, Any]) -> str:
    text = f"{row['time']:6.1f} s  {row['action']:<12} {EXPLANATIONS[row['reason']]}"
    if row["vehicle_id"] is None or row["gap"] is None or row["required_gap"] is None:
        return text
    return (
        f"{text} (vehicle {row['vehicle_id']}: gap {row['gap']:.1f} m, required"
        f" {row['required_gap']:.1f} m, {row['style_share'] or 0:.0%} of it for style)"
    )
