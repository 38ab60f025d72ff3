"""Training curves, for plotting."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats

# Okabe and Ito's colours; the dashes repeat what the colour says.
LINES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes}
    for colour, dashes in (
        ("#000000", "-"),
        ("#0072B2", "-"),
        ("#E69F00", "--"),
        ("#009E73", "-."),
        ("#CC79A7", ":"),
        ("#56B4E9", "--"),
    )
]


def median_curve(curves: Sequence[Floats]) -> Floats:
    """A run that converged early keeps its last value."""
    longest = max(map(len, curves))
    return np.median([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0)
