"""The comparison of two replays, for a terminal."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report.diff import REPLAYS

_LETTERS = dict(zip(REPLAYS, "AB", strict=True))


def describe_comparison(comparison: dict[str, Any], limit: int) -> str:
    spans = comparison["spans"]
    lines = [f"{_LETTERS[which]}: {folder}" for which, folder in comparison["folders"].items()]
    for change in comparison["parameters"]:
        lines.append("parameter {name}: {first!r} in A, {second!r} in B".format(**change))
    for which, names in comparison["unpaired"].items():
        if names:
            lines.append(f"only in {_LETTERS[which]}, so not compared: {', '.join(names)}")
    for recording, own in groupby(spans[:limit], lambda span: span["recording"]):
        lines += ["", recording, *(line for span in own for line in _span_lines(span))]
    if len(spans) > limit:
        lines.append(f"  ... and {len(spans) - limit} more spans; raise --limit, or use --json")
    lines += ["", _total(comparison)]
    for change in comparison["numbers"]:
        unit = "m/s" if change["name"] == "target_speed" else "m"
        lines.append(
            f"Where they agree, {change['name']} differs in {change['frames']} frame(s),"
            f" by up to {change['largest']:.3f} {unit}."
        )
    return "\n".join(lines)


def _total(comparison: dict[str, Any]) -> str:
    frames, differing = comparison["frames"], comparison["differing_frames"]
    if not frames:
        return "Neither replay has an ego, so there are no decisions to compare."
    if not differing:
        return f"The decisions agree in all {frames} frames."
    aspects: Counter[str] = Counter()
    for span in comparison["spans"]:
        aspects[span["aspect"]] += span["frames"]
    counts = ", ".join(f"{aspect} in {count}" for aspect, count in aspects.most_common())
    return f"The decisions differ in {differing} of {frames} frames: {counts}."


def _span_lines(span: dict[str, Any]) -> Iterator[str]:
    yield "  {start:.2f} to {end:.2f} s, {frames} frame(s): {aspect}".format(**span)
    for which, letter in _LETTERS.items():
        side = span[which]
        text = f"    {letter}: {'none' if side['verdict'] is None else side['verdict']}"
        if reason := side.get("reason"):
            text += f", {EXPLANATIONS.get(reason, reason)} ({side['mode']} mode)"
        yield text
        if "styles" in side:
            yield f"       {_evidence(side)}"


def _evidence(side: dict[str, Any]) -> str:
    first, second = (side["styles"][which] or "absent" for which in REPLAYS)
    styles = f"{first} in both" if first == second else f"{first} in A, {second} in B"
    text = f"vehicle {side['vehicle_id']} ({styles})"
    if side["gap"] is not None and side["required_gap"] is not None:
        text += f": gap {side['gap']:.1f} m, required {side['required_gap']:.1f} m"
        text += f", {side['style_share']:.0%} of it for style" if side["style_share"] else ""
    return text
