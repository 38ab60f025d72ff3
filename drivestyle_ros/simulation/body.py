"""The ego as a car whose controller follows the published path."""

import math
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.result import Plan

STEP = 0.1  # s
ACTUATOR_LAG = 0.2  # s
SPEED_GAIN = 1.0  # 1/s
LATERAL_GAIN, LATERAL_SPEED_GAIN = 1.0, 1.6  # 1/s2, 1/s
MAX_ACCELERATION, MAX_BRAKING, MAX_LATERAL_ACCELERATION = 4.0, 9.0, 4.0  # m/s2
MAX_SLIP = 0.35  # rad between the car's axis and its centre's course, at full steering lock
MAX_COURSE = 0.7  # rad off the road's direction
_RESPONSE = -math.expm1(-STEP / ACTUATOR_LAG)


@dataclass
class Body:
    """A kinematic bicycle, so it moves sideways only while it rolls. Speeds are the road's."""

    length: float
    s: float
    d: float
    speed: float
    acceleration: float = 0.0
    lateral_speed: float = 0.0
    heading: float = 0.0  # rad, to the left
    _pedal: float = 0.0  # this and the next are accelerations asked for, after the lag
    _steering: float = 0.0

    def follow(self, plan: Plan) -> None:
        """One step. Without a path it coasts straight on."""
        along, across = 0.0, -LATERAL_SPEED_GAIN * self.lateral_speed
        if len(plan.times):
            _, speed, along = _start_of(plan.times, plan.s)
            along += SPEED_GAIN * (speed - self.speed)
            d, lateral_speed, across = _start_of(plan.times, plan.d)
            across += LATERAL_GAIN * (d - self.d)
            across += LATERAL_SPEED_GAIN * (lateral_speed - self.lateral_speed)
        self._pedal += _RESPONSE * (_within(along, -MAX_BRAKING, MAX_ACCELERATION) - self._pedal)
        across = _within(across, -MAX_LATERAL_ACCELERATION, MAX_LATERAL_ACCELERATION)
        self._steering += _RESPONSE * (across - self._steering)

        speed = max(self.speed + self._pedal * STEP, 0.0)
        course = math.atan2(self.lateral_speed + self._steering * STEP, speed)
        slip = _within(_within(course, -MAX_COURSE, MAX_COURSE) - self.heading, -MAX_SLIP, MAX_SLIP)
        lateral_speed = speed * math.tan(self.heading + slip)
        driven = (self.speed + speed) / 2 * STEP
        self.s += driven
        self.d += (self.lateral_speed + lateral_speed) / 2 * STEP
        self.heading += slip * -math.expm1(-driven / (self.length / 2))
        self.acceleration = (speed - self.speed) / STEP
        self.speed, self.lateral_speed = speed, lateral_speed


def _start_of(times: Floats, path: Floats) -> tuple[float, float, float]:
    """Position, speed and acceleration, read far enough ahead to make up for the lag."""
    span = max(ACTUATOR_LAG, times.item(1))
    now, soon, later = np.interp((0, span, 2 * span), times, path).tolist()
    return now, (4 * soon - 3 * now - later) / (2 * span), (later - 2 * soon + now) / span**2


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
