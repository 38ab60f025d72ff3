"""Where the rows of many frames fall apart into tracks."""

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints


def unbroken_rows(ids: Ints, age: Floats) -> list[Ints]:
    """The rows of each stretch that the smoother followed without beginning again.

    Rows must be in the order of time.
    """
    rows = np.argsort(ids, kind="stable")
    breaks = (np.diff(ids[rows]) != 0) | (np.diff(age[rows]) <= 0)
    return np.split(rows, np.flatnonzero(breaks) + 1)
