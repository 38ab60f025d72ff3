"""The portal's unsorted table of mixed sites, at a tenth of its size and in full."""

from typing import Any

from benchmarks.replay import commands_on


def run() -> list[dict[str, Any]]:
    sizes = (1_200_000, 12_000_000)
    return [row for size in sizes for row in commands_on(size, ["replay", "convert"], portal=True)]
