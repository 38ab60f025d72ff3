"""The situations in which a lane-change policy is tried. Each draws only on its seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.simulation import scripts
from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.simulation.crossings import Crossing
from drivestyle_ros.simulation.drivers import Driver, draw_driver
from drivestyle_ros.simulation.network import Placement, place_evenly, running
from drivestyle_ros.simulation.scripts import RING, Script
from drivestyle_ros.simulation.sumo_world import SumoWorld
from drivestyle_ros.simulation.world import EGO, EGO_DRIVER, Scenario, World
from drivestyle_ros.simulation.yielding import Yielding

RAMP_LENGTH = 300.0  # m


@dataclass(frozen=True, kw_only=True)
class Laps(Scenario):
    """Free driving on SUMO's ring. In the lead-in, the even start turns into platoons."""

    densities: tuple[float, ...] = (8.0, 14.0)  # vehicles per km and lane; seeds take turns
    model: str = "IDM"
    script: type[Script] = Script
    seconds: float = 100.0
    lead_in: float = 20.0

    @contextmanager
    def world(self, seed: int, own_setting: float | None) -> Iterator[World]:
        random = np.random.default_rng(seed)
        placements = self._place(random, seed, replace(EGO_DRIVER, assertiveness=own_setting or 1))
        script = self.script(random)
        placements = script.arrange(placements)
        yielding = Yielding([p.driver for p in placements], random) if self.mixed else None
        with running(RING, placements, seed, STEP) as simulation:
            yield SumoWorld(simulation, placements, script, yielding, own_setting is None)

    def _place(self, random: np.random.Generator, seed: int, ego: Driver) -> list[Placement]:
        density = self.densities[seed % len(self.densities)]
        count = round(density * RING.lanes * RING.length / 1000)
        drivers = [draw_driver(random, self.model) for _ in range(count)]
        place = int(random.integers(RING.lanes))
        drivers[place] = ego
        placements = place_evenly(RING, drivers, random)
        placements.insert(EGO, placements.pop(place))
        return placements


@dataclass(frozen=True, kw_only=True)
class Merge(Laps):
    """From an on-ramp into two lanes that are as full as their drivers allow at `speed`."""

    speed: float  # m/s
    script: type[Script] = scripts.Ramp
    seconds: float = 60.0
    lead_in: float = 0.0
    goal: int = RING.lanes - 1

    def _place(self, random: np.random.Generator, seed: int, ego: Driver) -> list[Placement]:
        start = RING.length / 2 - RAMP_LENGTH - ego.length / 2
        lanes = (self._full_lane(random, lane) for lane in range(1, RING.lanes))
        return [Placement(ego, RING.lanes, start, self.speed), *(p for lane in lanes for p in lane)]

    def _full_lane(self, random: np.random.Generator, lane: int) -> list[Placement]:
        """Nobody dawdles, since a gap would open ahead of whoever did."""
        drivers: list[Driver] = []
        spaces: list[float] = []
        while True:
            driver = draw_driver(random)
            cooperation = 0.0 if self.mixed else driver.cooperation
            driver = replace(
                driver, speed_factor=max(driver.speed_factor, 1.0), cooperation=cooperation
            )
            slack = 1 - (self.speed / driver.desired_speed(RING.speed_limit)) ** 4
            gap = (driver.standstill_gap + driver.headway * self.speed) / slack**0.5
            if sum(spaces) + driver.length + gap > RING.length:
                break
            drivers.append(driver)
            spaces.append(driver.length + gap)
        rears = np.cumsum([0, *spaces[:-1]]) * RING.length / sum(spaces)
        rears += random.uniform(0, RING.length)
        return [
            Placement(driver, lane, (rear + driver.length / 2) % RING.length, self.speed)
            for driver, rear in zip(drivers, rears.tolist(), strict=True)
        ]


SCENARIOS: dict[str, Scenario] = {
    "jam": Crossing(speed=6.0, spacing=1.0),
    "dense": Crossing(speed=13.0, spacing=1.1),
    "busy": Crossing(speed=24.0, spacing=1.5),
    "ramp_tight": Merge(speed=20.0),
    "ramp_slow": Merge(speed=10.0),
    "ramp_queue": Merge(speed=3.0),
    "mixed_dense": Crossing(speed=13.0, spacing=1.1, mixed=True, lead_in=10.0),
    "mixed_ramp": Merge(speed=10.0, mixed=True),
    "ring": Laps(),
    "krauss": Laps(model="Krauss"),
    "w99": Laps(model="W99"),
    "lane_drop": Laps(script=scripts.LaneDrop),
    "stop_and_go": Laps(densities=(22.0,), script=scripts.StopAndGo),
    "tailgater": Laps(script=scripts.Tailgater),
    "speeding_follower": Laps(script=scripts.SpeedingFollower),
    "merging_neighbour": Laps(script=scripts.MergingNeighbour),
}


def scenario_named(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise InputError(f"scenario {name!r} is not one of {', '.join(SCENARIOS)}")
    return SCENARIOS[name]
