"""A frame's results, held as two arrays until they are tabulated.

Holding its hundred small arrays instead would cost a quarter of a sparse frame's time, since
each has left the processor's cache by the time that it is joined and freed.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import Traffic

type Columns = dict[str, np.ndarray[Any, Any]]

PREDICTED = ("s_in_5s", "s_in_5s_sd", "p_yield", "p_change_left", "p_change_right")
_BLANKS: dict[Any, Any] = {Floats: np.nan, Ints: np.int64(-1), Codes: np.uint8(0), Flags: False}


class Frame(NamedTuple):
    """None is a result that never arrived."""

    traffic: Traffic
    styles: Styles | None
    tendencies: Tendencies | None
    predictions: Predictions | None


_KINDS = (Traffic, Styles, Tendencies, Predictions)
_HELD = [  # of each result, its arrays with their blanks; the ids only once
    {
        name: _BLANKS[hint]
        for name, hint in get_type_hints(kind).items()
        if hint in _BLANKS
        and (name != "ids" or kind is Traffic)
        and (name in PREDICTED or kind is not Predictions)
    }
    for kind in _KINDS
]
_PATHS = {
    name: f"{at}.{name}" for at, held in zip(Frame._fields, _HELD, strict=True) for name in held
}
_BLANK = {name: blank for held in _HELD for name, blank in held.items()}
_REAL = [name for name, blank in _BLANK.items() if blank is np.nan]
_WHOLE = {name: type(blank) for name, blank in _BLANK.items() if blank is not np.nan}
_real, _whole = (attrgetter(*(_PATHS[name] for name in names)) for names in (_REAL, _WHOLE))


class PackedFrame:
    __slots__ = ("arrived", "count", "ego_id", "real", "road", "stamp", "whole")

    def __init__(self, frame: Frame) -> None:
        traffic = frame.traffic
        self.stamp, self.ego_id, self.road = traffic.stamp, traffic.ego_id, traffic.road
        self.count = count = len(traffic.ids)
        self.arrived = tuple(map(bool, frame))
        if not all(self.arrived):
            blanks = _frame({name: np.full(count, blank) for name, blank in _BLANK.items()}, self)
            frame = Frame._make(given or blank for given, blank in zip(frame, blanks, strict=True))
        self.real = np.concatenate(_real(frame), dtype=np.float64).reshape(len(_REAL), count)
        self.whole = np.concatenate(_whole(frame), dtype=np.int64).reshape(len(_WHOLE), count)

    def unpacked(self) -> Frame:
        """Its predictions have only the fields in PREDICTED."""
        results = zip(_frame(_named(self.real, self.whole), self), self.arrived, strict=True)
        return Frame._make(result if arrived else None for result, arrived in results)


def joined(frames: Sequence[PackedFrame]) -> Columns:
    """A row for each vehicle and frame. What never arrived is blank."""
    real = [np.zeros((len(_REAL), 0)), *(frame.real for frame in frames)]
    whole = [np.zeros((len(_WHOLE), 0), np.int64), *(frame.whole for frame in frames)]
    return _named(np.concatenate(real, axis=1), np.concatenate(whole, axis=1))


def _named(real: Floats, whole: Ints) -> Columns:
    columns: Columns = dict(zip(_REAL, real, strict=True))
    for (name, dtype), values in zip(_WHOLE.items(), whole, strict=True):
        columns[name] = values.astype(dtype, copy=False)
    return columns


def _frame(columns: Columns, packed: PackedFrame) -> Frame:
    results: list[Any] = [object.__new__(kind) for kind in _KINDS]
    for result, held in zip(results, _HELD, strict=True):
        result.stamp, result.ids = packed.stamp, columns["ids"]
        for name in held:
            setattr(result, name, columns[name])
    results[0].ego_id, results[0].road = packed.ego_id, packed.road
    return Frame(*results)
