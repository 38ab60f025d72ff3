"""What is assumed of a vehicle whose size is not given: (length, width) in metres, by `Kind`."""

import numpy as np

from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.parameters import CAR_LENGTH, CAR_WIDTH

__all__ = ["CAR_LENGTH", "CAR_WIDTH", "LARGEST_SIZE", "TRUCK_LENGTH", "USUAL_SIZE"]

TRUCK_LENGTH = 7.5  # m; no car is longer
_ARTICULATED_TRUCK = (22.0, 2.6)  # a tractor with a 53 ft trailer

# The usual size, and the largest that is still usual.
_SIZES = {
    Kind.UNKNOWN: ((CAR_LENGTH, CAR_WIDTH), _ARTICULATED_TRUCK),
    Kind.CAR: ((CAR_LENGTH, CAR_WIDTH), (6.0, 2.1)),
    Kind.TRUCK: ((12.0, 2.5), _ARTICULATED_TRUCK),
    Kind.MOTORCYCLE: ((2.2, 0.8), (2.7, 1.1)),
    Kind.OBSTACLE: ((1.0, 1.0), (6.0, 2.6)),
}
USUAL_SIZE = np.array([_SIZES[kind][0] for kind in Kind])
LARGEST_SIZE = np.array([_SIZES[kind][1] for kind in Kind])
