"""The comparison of two replays, for a terminal."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report.diff import MEMORY, REPLAYS

_LETTERS = dict(zip(REPLAYS, "AB", strict=True))


def describe_comparison(comparison: dict[str, Any], limit: int) -> str:
    spans = comparison["spans"]
    lines = [f"{_LETTERS[which]}: {folder}" for which, folder in comparison["folders"].items()]
    for change in comparison["parameters"]:
        lines.append("parameter {name}: {first!r} in A, {second!r} in B".format(**change))
    for which, names in comparison["unpaired"].items():
        if names:
            lines.append(f"only in {_LETTERS[which]}, so not compared: {', '.join(names)}")
    for which, runs in comparison["unpaired_frames"].items():
        prefix = f"only in {_LETTERS[which]}, so not compared:"
        lines += [f"{prefix} {_lap(run)}, {_times(run)}" for run in runs[:limit]]
        if len(runs) > limit:
            lines.append(f"{prefix} {sum(run['frames'] for run in runs[limit:])} more frame(s)")
    if names := comparison["unstamped"]:
        lines.append(
            f"{len(names)} recording(s) have no stamps in common, or are an earlier release's:"
            " they are taken to start together"
        )
    shown = sorted(spans, key=lambda span: span["unequal_history"])[:limit]
    for heading, own in groupby(shown, _heading):
        lines += ["", heading, *(line for span in own for line in _span_lines(span))]
    if len(spans) > limit:
        lines.append(f"  ... and {len(spans) - limit} more spans; raise --limit, or use --json")
    lines += ["", *_totals(comparison)]
    for change in comparison["numbers"]:
        unit = "m/s" if change["name"] == "target_speed" else "m"
        lines.append(
            f"Where they agree, {change['name']} differs in {change['frames']} frame(s),"
            f" by up to {change['largest']:.3f} {unit}."
        )
    return "\n".join(lines)


def _lap(run: dict[str, Any]) -> str:
    return f"{run['recording']}" + (f", lap {run['lap']}" if run["lap"] > 1 else "")


def _times(run: dict[str, Any]) -> str:
    return "{start:.2f} to {end:.2f} s, {frames} frame(s)".format(**run)


def _heading(span: dict[str, Any]) -> str:
    return _lap(span) + (", after frames that only one saw" if span["unequal_history"] else "")


def _totals(comparison: dict[str, Any]) -> Iterator[str]:
    frames, doubtful = comparison["frames"], comparison["unequal_history_frames"]
    differing = comparison["differing_frames"] - doubtful
    aspects: Counter[str] = Counter()
    for span in comparison["spans"]:
        if not span["unequal_history"]:
            aspects[span["aspect"]] += span["frames"]
    if not frames:
        yield "No frame that both hold has an ego, so there are no decisions to compare."
    elif differing:
        counts = ", ".join(f"{aspect} in {count}" for aspect, count in aspects.most_common())
        yield f"The decisions differ in {differing} of {frames} frames: {counts}."
    elif doubtful:
        yield f"The decisions agree in {frames - doubtful} of {frames} frames."
    else:
        yield f"The decisions agree in all {frames} frames."
    if doubtful:
        yield (
            f"Another {doubtful} differ within {MEMORY:.0f} s of frames that only one side saw."
            " One side knew its drivers for less long, which alone can cause this."
            " To rule it out, give both the same frames."
        )


def _span_lines(span: dict[str, Any]) -> Iterator[str]:
    yield f"  {_times(span)}: {span['aspect']}"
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
