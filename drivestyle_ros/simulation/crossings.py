"""The scenarios in highway-env."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.simulation.drivers import Driver, draw_driver
from drivestyle_ros.simulation.network import Placement
from drivestyle_ros.simulation.world import EGO, EGO_DRIVER, Scenario, World
from drivestyle_ros.simulation.yielding import Yielding

QUEUE = 12  # vehicles in each lane
LANE_SPEEDS = (0.96, 1.04)  # as shares of the scenario's speed
RANGES = {
    "headway": (0.8, 1.8),
    "standstill_gap": (1.5, 3.5),
    "acceleration": (1.0, 2.4),
    "braking": (2.0, 3.5),
}
_MIDDLE = 500.0  # m; where the middle of each queue starts


@dataclass(frozen=True, kw_only=True)
class Crossing(Scenario):
    """From the middle of the left queue into the right one."""

    speed: float  # m/s
    spacing: float  # as a multiple of each driver's own
    seconds: float = 45.0
    goal: int = 3
    requested: bool = True

    @contextmanager
    def world(self, seed: int, own_setting: float | None) -> Iterator[World]:
        try:
            from drivestyle_ros.simulation.highway import ROAD, HighwayWorld, IDMVehicle
        except ImportError as error:
            raise InputError(
                "highway-env is missing: pip install 'drivestyle_ros[highway]'"
            ) from error
        random = np.random.default_rng(seed)
        placements = [
            placement
            for lane in range(1, ROAD.lanes + 1)
            for placement in self._queue(random, lane, IDMVehicle.LENGTH, ROAD.speed_limit)
        ]
        placements.insert(EGO, placements.pop(QUEUE // 2))
        yielding = Yielding([p.driver for p in placements], random) if self.mixed else None
        yield HighwayWorld(placements, yielding, own_setting)

    def _queue(
        self, random: np.random.Generator, lane: int, length: float, limit: float
    ) -> list[Placement]:
        """From the front. The first sets the pace; the others' wish for more holds the spacing."""
        speed = self.speed * random.uniform(*LANE_SPEEDS)
        wish = speed / max((1 - self.spacing**-2) ** 0.25, speed / limit)
        drivers = [replace(self._driver(random), speed_factor=wish / limit) for _ in range(QUEUE)]
        drivers[0] = replace(drivers[0], speed_factor=speed / limit)
        own = np.array([length + d.standstill_gap + d.headway * speed for d in drivers])
        s = -np.cumsum(self.spacing * own)
        s += _MIDDLE - s[QUEUE // 2] + random.uniform(-0.5, 0.5) * self.spacing * own.mean()
        return [Placement(d, lane, x, speed) for d, x in zip(drivers, s.tolist(), strict=True)]

    def _driver(self, random: np.random.Generator) -> Driver:
        if self.mixed:
            return draw_driver(random, truck_share=0)
        headway, gap, power, braking = random.uniform(*np.transpose([*RANGES.values()])).tolist()
        return replace(
            EGO_DRIVER, headway=headway, standstill_gap=gap, acceleration=power, braking=braking
        )
