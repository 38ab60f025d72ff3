"""Timing of one call, for setting beside its reference."""

from collections.abc import Callable
from timeit import Timer


def best_us(call: Callable[[], object], repeats: int = 5) -> float:
    """Microseconds a call in the quickest of several runs, after one call to warm up."""
    call()
    timer = Timer(call)
    calls, _ = timer.autorange()
    return min(timer.repeat(repeats, calls)) / calls * 1e6
