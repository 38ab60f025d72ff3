"""Labelled trips: the input of training and evaluation."""

from dataclasses import dataclass

import numpy as np

from drivestyle_ros.braking.events import find_brakings
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.thresholds import Thresholds
from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.traffic.frames import SECOND


@dataclass(frozen=True, eq=False)
class Trip:
    driver: str
    name: str
    style: str
    stamps: Ints  # rising
    brake: Floats

    @property
    def period(self) -> float:
        """The usual seconds between samples."""
        return float(np.median(np.diff(self.stamps))) / SECOND if len(self.stamps) > 1 else 0.0

    def brakings(self, thresholds: Thresholds) -> Floats:
        timeout = max(BrakingParameters.signal_timeout, 2.5 * self.period)
        return find_brakings(self.stamps, self.brake, thresholds, timeout)
