"""report.html: a results folder as one page that needs no network."""

import json
from pathlib import Path
from string import Template
from typing import Any

import polars as pl

from drivestyle_ros import __version__
from drivestyle_ros.core.outputs import first_unused, staged
from drivestyle_ros.core.spreadsheet import as_text
from drivestyle_ros.planning.reasons import EXPLANATIONS
from drivestyle_ros.report.anonymous import without_folders
from drivestyle_ros.report.colours import STYLE_COLOURS, STYLE_SYMBOLS
from drivestyle_ros.report.folder import DECIMALS, read_summary
from drivestyle_ros.report.page_packing import pack
from drivestyle_ros.report.page_reading import read_results
from drivestyle_ros.report.page_thinning import take_snapshots, thin_decisions, with_changes
from drivestyle_ros.traffic.road import LaneType

PAGE = "report.html"

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = (  # in the order in which they depend on each other
    *("tables", "recording", "elements", "terms", "road", "timeline"),
    *("panels", "changes", "account", "overview", "player"),
)


def write_page(folder: Path, target: Path | None = None) -> Path:
    """Without a `target` it goes into the folder, under a name that is not taken."""
    # "<" is escaped so that no text of the user's can end the script element.
    data = json.dumps(_contents(folder), separators=(",", ":")).replace("<", "\\u003c")
    page = Template(_asset("page.html")).substitute(
        styles=_asset("page.css"),
        data=data,
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )
    if not target:
        target = folder / PAGE
        if target.exists():
            target = first_unused(str(target.with_suffix("")), target.suffix)
    with staged(target) as draft:
        draft.write_text(page, encoding="utf-8")
    return target


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _contents(folder: Path) -> dict[str, Any]:
    summary = read_summary(folder)
    paths = [Path(entry["path"]) for entry in summary["inputs"]]  # whole, in earlier releases
    summary = without_folders(summary | {"parameters": {}}, {path: path.name for path in paths})
    decisions = with_changes(read_results((folder / "decisions.csv").read_bytes()))
    snapshots = take_snapshots(folder / "vehicles.csv", decisions)
    recordings = summary["recordings"]
    names = pl.Series([recording["name"] for recording in recordings], dtype=pl.String)
    for recording, key in zip(
        recordings, pl.select(as_text(pl.lit(names))).to_series(), strict=True
    ):
        recording["digest"].pop("first_decisions")  # the page has every decision
        recording |= {
            "ego_id": str(recording["ego_id"]),
            "key": key,
            "frames": snapshots.frame_counts.get(key, 0),
        }
    vehicles = snapshots.rows.sort("recording", "vehicle_id", maintain_order=True)
    return {
        "version": __version__,
        "inputs": summary["inputs"],
        "recordings": recordings,
        "explanations": EXPLANATIONS,
        "traitsObserved": "preferred_headway_evidence" in vehicles.columns,
        "colours": STYLE_COLOURS,
        "symbols": STYLE_SYMBOLS,
        "laneTypes": [kind.name.lower() for kind in LaneType],
        "tables": {
            "snapshots": pack(snapshots.frames),
            "vehicles": pack(vehicles.drop("recording", "time", "^.*_evidence$")),
            "decisions": pack(thin_decisions(decisions)),
            "brakings": pack(read_results((folder / "brake_events.csv").read_bytes())),
            **{
                path.stem: pack(read_results(path.read_bytes()), DECIMALS)
                for path in (folder / "drivers.csv", folder / "lane_changes.csv")
                if path.exists()  # earlier releases wrote neither
            },
        },
    }
