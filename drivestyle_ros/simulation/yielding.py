"""Drivers who differ in how they answer a vehicle that asks to be let in."""

from enum import IntEnum

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.simulation.network import State
from drivestyle_ros.style.result import Style
from drivestyle_ros.traffic.frames import NO_VEHICLE


class Attitude(IntEnum):
    YIELDS = 0
    IGNORES = 1
    CLOSES = 2


SHARES = {  # of each Attitude
    Style.AGGRESSIVE: (0.2, 0.3, 0.5),
    Style.ORDINARY: (0.55, 0.25, 0.2),
    Style.CONSERVATIVE: (0.8, 0.15, 0.05),
}
RESPONSE_TIMES = (0.5, 1.5)  # s
NOTICE = 60.0  # m behind the ego, within which a driver feels asked
COURTEOUS_BRAKING = 1.5  # m/s2
IN_PATH = 2.3  # m from a lane's centre to the ego's, within which even the unwilling must follow it
CLOSED_SHARE, MIN_HEADWAY = 0.5, 0.4  # of its own time gap that a closing driver keeps; s
CLOSING_TIME, RELAXING_TIME = 1.0, 10.0  # s


class Yielding:
    def __init__(self, drivers: list[Driver], random: np.random.Generator) -> None:
        self.attitudes = [Attitude(random.choice(3, p=SHARES[driver.style])) for driver in drivers]
        self._response = random.uniform(*RESPONSE_TIMES, len(drivers))
        self._own_headway = np.array([driver.headway for driver in drivers])
        self._asked_for = np.zeros(len(drivers))  # s
        self.closing = np.zeros(len(drivers))  # 0 to 1

    @property
    def headways(self) -> Floats:
        shortened = self._own_headway * (1 - (1 - CLOSED_SHARE) * self.closing)
        return np.maximum(shortened, MIN_HEADWAY)

    def step(self, state: State, ego: int, lane: int) -> int:
        """The ego asks for `lane`, or 0 for none. Returns who makes room now, or NO_VEHICLE."""
        behind = np.where(state.lane == lane, state.s[ego] - state.s, np.inf)
        behind[behind <= 0] = np.inf
        asked = (behind == behind.min()) & (behind < NOTICE)
        self._asked_for = np.where(asked, self._asked_for + STEP, 0.0)
        number = int(behind.argmin())
        answers = self._asked_for[number] >= self._response[number]
        change = np.full(len(asked), -STEP / RELAXING_TIME)
        if answers and self.attitudes[number] is Attitude.CLOSES:
            change[number] = STEP / CLOSING_TIME
        self.closing = np.clip(self.closing + change, 0, 1)
        return number if answers and self.attitudes[number] is Attitude.YIELDS else NO_VEHICLE
