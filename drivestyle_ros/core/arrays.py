"""Names for the array types that stages exchange."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Records = NDArray[Any]  # of a `record` type
Record = Any  # one of them, whose fields a kernel reads as attributes


def record(**fields: DTypeLike) -> np.dtype[np.void]:
    """A type with named fields, for a kernel's state. `(float, 3)` declares an array."""
    return np.dtype(list(fields.items()), align=True)
