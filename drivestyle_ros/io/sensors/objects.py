"""One object, as a tracker reports it."""

from typing import NamedTuple


class SensedObject(NamedTuple):
    """The centre and the velocity are in the axes of the tracker's frame."""

    id: int
    kind: int
    flagged_standing: bool
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    length: float
    width: float
