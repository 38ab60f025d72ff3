"""Timing of a call or a process, for setting beside its reference."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter
from timeit import Timer


def best_us(call: Callable[[], object], repeats: int = 5) -> float:
    """Microseconds a call in the quickest of several runs, after one call to warm up."""
    call()
    timer = Timer(call)
    calls, _ = timer.autorange()
    return min(timer.repeat(repeats, calls)) / calls * 1e6


def whole_process(command: Sequence[str | Path]) -> dict[str, float]:
    """GNU time measures it, because a child of this process would inherit its peak memory."""
    start = perf_counter()
    timed = subprocess.run(
        ["time", "--format", "%U %S %M", *command], capture_output=True, check=True
    )
    elapsed = perf_counter() - start
    user, system, kibibytes = map(float, timed.stderr.split()[-3:])
    return {"us": elapsed * 1e6, "cpu_s": user + system, "peak_mb": kibibytes * 1024 / 1e6}
