"""What the scenarios on SUMO's ring add to plain traffic."""

from dataclasses import replace
from typing import Any

import numpy as np

from drivestyle_ros.simulation.body import STEP
from drivestyle_ros.simulation.drivers import draw_driver
from drivestyle_ros.simulation.network import Placement, Ring, State
from drivestyle_ros.simulation.world import EGO
from drivestyle_ros.style.result import Style
from drivestyle_ros.traffic.road import LaneType, Road

RING = Ring(length=1000.0)
NO_LANE_CHANGES, OWN_LANE_CHANGES = 0, 1621  # SUMO's bit sets
NO_SPEED_CHECKS, ALL_SPEED_CHECKS = 0, 31


class Script:
    """`vehicle` is libsumo's vehicle module."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random

    def arrange(self, placements: list[Placement]) -> list[Placement]:
        return placements

    def prepare(self, sumo: Any) -> None:
        """Called once, before the first step."""

    def road(self, s: float) -> Road:
        """The road as the ego at `s` knows it."""
        return _ROAD

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        """`entering` is the lane into which the ego starts to change in this frame, or 0."""


_ROAD = RING.road


class LaneDrop(Script):
    """The right lane is missing from the second half of every lap."""

    _CLOSED = replace(_ROAD, lane_types=(*_ROAD.lane_types[:-1], LaneType.CLOSED))

    def arrange(self, placements: list[Placement]) -> list[Placement]:
        ego, *others = placements
        clear = [p for p in others if p.lane < RING.lanes or 150 < p.s < RING.length / 2 - 100]
        return [ego._replace(lane=RING.lanes, s=50.0), *clear]

    def prepare(self, sumo: Any) -> None:
        sumo.lane.setDisallowed("back_0", ["passenger"])

    def road(self, s: float) -> Road:
        lap, along = divmod(s, RING.length)
        if along >= RING.length / 2:
            return self._CLOSED
        return replace(_ROAD, lane_ends=(np.inf, np.inf, (lap + 0.5) * RING.length))


class Ramp(Script):
    """The right lane is the ego's alone, and ends halfway round."""

    _RAMP = replace(
        _ROAD,
        lane_types=(*_ROAD.lane_types[:-1], LaneType.RAMP),
        lane_ends=(np.inf, np.inf, RING.length / 2),
    )

    def prepare(self, sumo: Any) -> None:
        sumo.vehicletype.setVehicleClass(str(EGO), "custom1")
        sumo.lane.setDisallowed("out_0", ["passenger"])
        sumo.lane.setDisallowed("back_0", ["passenger", "custom1"])

    def road(self, s: float) -> Road:
        return self._RAMP


class StopAndGo(Script):
    """Every 30 s, a vehicle some way ahead in each lane stops for a few seconds."""

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__(random)
        self._releases: dict[int, int] = {}

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if frame % 100 == 0:
            lane = frame // 100 % RING.lanes + 1
            ahead = (state.s - state.s[EGO] - self._random.uniform(30, 120)) % RING.length
            number = int(np.argmin(np.where(state.lane == lane, ahead, np.inf)))
            if number != EGO:
                vehicle.setSpeed(str(number), 0)
                self._releases[frame + int(self._random.integers(100, 160))] = number
        if frame in self._releases:
            vehicle.setSpeed(str(self._releases.pop(frame)), -1)


class Tailgater(Script):
    """The driver behind the ego follows at 0.5 s and waits for it to move over."""

    def arrange(self, placements: list[Placement]) -> list[Placement]:
        ego = placements[EGO]
        others = [p for p in placements[1:] if p.lane == ego.lane]
        behind = min(others, key=lambda p: (ego.s - p.s) % RING.length)
        driver = draw_driver(self._random, truck_share=0, style=Style.AGGRESSIVE)
        pushy = replace(driver, headway=0.5, speed_factor=1.35, action_time=0.2)
        rest = [p for p in placements[1:] if p is not behind]
        return [ego, Placement(pushy, ego.lane, ego.s - 35, ego.speed), *rest]

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if frame == 0:
            vehicle.setLaneChangeMode("1", NO_LANE_CHANGES)


class SpeedingFollower(Script):
    """Soon after the ego commits, its new follower accelerates for 2 s with no regard for it."""

    _number, _start = EGO, 0

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if entering and self._number == EGO:
            behind = (state.s[EGO] - state.s) % RING.length
            self._number = int(np.argmin(np.where(state.lane == entering, behind, np.inf)))
            self._start = frame + int(self._random.integers(3, 16))
        if self._number == EGO or frame < self._start:
            return
        name, pushing = str(self._number), frame < self._start + 20
        vehicle.setSpeedMode(name, NO_SPEED_CHECKS if pushing else ALL_SPEED_CHECKS)
        vehicle.setSpeed(name, state.speed[self._number] + 2.0 * STEP if pushing else -1)
        if not pushing:
            self._number = EGO


class MergingNeighbour(Script):
    """Within 1 s of the ego's start, the nearest vehicle beyond the gap moves into it unchecked."""

    _number, _lane, _start = EGO, 0, 0

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if entering and self._number == EGO:
            beyond = state.lane == 2 * entering - state.lane[EGO]
            apart = np.where(beyond, abs(RING.around(state.s, state.s[EGO]) - state.s[EGO]), np.inf)
            if apart.min() < 40:
                self._number, self._lane = int(apart.argmin()), entering
                self._start = frame + int(self._random.integers(1, 11))
                # SUMO moves a vehicle twice a step if told to change between its decisions.
                vehicle.setActionStepLength(str(self._number), STEP)
                vehicle.setLaneChangeMode(str(self._number), NO_LANE_CHANGES)
        if self._number != EGO and frame == self._start:
            vehicle.changeLane(str(self._number), RING.sumo_index(self._lane), STEP)
        if self._number != EGO and frame == self._start + 40:
            vehicle.setLaneChangeMode(str(self._number), OWN_LANE_CHANGES)
            self._number = EGO
