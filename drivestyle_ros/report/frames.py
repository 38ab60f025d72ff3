"""The stages' results, as they are held until they are tabulated."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.batch import one_frame
from drivestyle_ros.traffic.frames import Traffic
from drivestyle_ros.traffic.road import Road

type Columns = dict[str, np.ndarray[Any, Any]]

_BLANKS: dict[Any, Any] = {Floats: np.nan, Ints: np.int64(-1), Codes: np.uint8(0), Flags: False}
_SOURCES = {  # of each column, the first result that has it, and its blank
    name: (place, _BLANKS[hint])
    for place, kind in reversed(list(enumerate((Traffic, Styles, Tendencies, Predictions))))
    for name, hint in get_type_hints(kind).items()
    if hint in _BLANKS
}


class Frame(NamedTuple):
    """Or a batch of them. None is a result that never arrived."""

    traffic: Traffic
    styles: Styles | None
    tendencies: Tendencies | None
    predictions: Predictions | None


class HeldFrame(NamedTuple):
    stamp: int
    road: Road
    batch: Frame
    first: int  # row within the batch
    size: int

    def alone(self) -> Frame:
        rows = slice(self.first, self.first + self.size)
        return Frame._make(part and one_frame(part, rows, stamp=self.stamp) for part in self.batch)


def joined(batches: Sequence[Frame], names: Iterable[str]) -> Columns:
    """A row for each vehicle and frame. What never arrived is blank."""
    columns = {}
    for name in names:
        place, blank = _SOURCES[name]
        parts = [
            getattr(batch[place], name) if batch[place] else np.full(len(batch.traffic.ids), blank)
            for batch in batches
        ]
        columns[name] = np.concatenate(parts or [np.full(0, blank)])
    return columns
