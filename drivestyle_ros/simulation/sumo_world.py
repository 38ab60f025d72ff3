"""An ego that SUMO does not move, among SUMO's drivers."""

import numpy as np

from drivestyle_ros.simulation.body import STEP, Body
from drivestyle_ros.simulation.network import Placement, Simulation
from drivestyle_ros.simulation.scripts import (
    NO_LANE_CHANGES,
    NO_SPEED_CHECKS,
    OWN_LANE_CHANGES,
    RING,
    Script,
)
from drivestyle_ros.simulation.world import EGO, Intent, World, lane_at, lanes_within
from drivestyle_ros.simulation.yielding import COURTEOUS_BRAKING, IN_PATH, Yielding
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import Road

_NAME = str(EGO)
_ROAD = RING.road
_ASKING = 512  # SUMO's bit set: change on request only, and ask whoever blocks that for room
_SETTLED = 0.01  # m from a lane's centre
_WANTS_LEFT, _WANTS_RIGHT, _URGENT = 2, 4, 256  # SUMO's LCA_ bits


class SumoWorld(World):
    """SUMO's drivers see lanes, so a stand-in drives with the ego in each further lane it claims.

    As they do for each other, they count it in a lane from the start of a change.
    """

    def __init__(
        self,
        simulation: Simulation,
        placements: list[Placement],
        script: Script,
        yielding: Yielding | None,
        driven: bool,
    ) -> None:
        self._simulation, self._vehicle = simulation, simulation.sumo.vehicle
        self._script, self.yielding = script, yielding
        self.drivers = [placement.driver for placement in placements]
        self.length = np.array([driver.length for driver in self.drivers])
        self.width = np.array([driver.width for driver in self.drivers])
        self._frame, self._yielder, self._own_target = 0, NO_VEHICLE, 0
        self._headways = np.array([driver.headway for driver in self.drivers])
        self._stand_ins: dict[str, int] = {}  # name: lane
        script.prepare(simulation.sumo)
        self.state = simulation.step()
        self.state.s[:] = RING.around(self.state.s, self.state.s[EGO])
        if driven:
            # No closed lane may stop it: keeping off those is the policy's job.
            simulation.sumo.vehicletype.setVehicleClass(_NAME, "ignoring")
            self._vehicle.remove(_NAME)

    def road(self) -> Road:
        return self._script.road(self.state.s[EGO])

    def step(self, ego: Body, intent: Intent, entering: int) -> None:
        lane = self.state.lane.item(EGO)
        claimed = self._claimed(intent)
        self._stand_in({_NAME: lane} | {f"in_{k}": k for k in claimed - {lane}}, ego.speed)
        asking = intent.signalled not in (0, lane, *claimed) and not self.yielding
        self._vehicle.setLaneChangeMode(_NAME, _ASKING if asking else NO_LANE_CHANGES)
        if asking:
            self._vehicle.changeLane(_NAME, RING.sumo_index(intent.signalled), STEP)
        self._advance(intent, entering)
        if self._vehicle.getLateralLanePosition(_NAME):
            # SUMO took the request for an order, and cannot undo a change.
            self._vehicle.remove(_NAME)
            del self._stand_ins[_NAME]
        own = (ego.s, ego.d, ego.speed, ego.acceleration, lane_at(_ROAD, ego.d))
        for column, value in zip(self.state, own, strict=True):
            column[EGO] = value
        self.heading = ego.heading
        self.state.s[:] = RING.around(self.state.s, ego.s)

    def own_intent(self, may_change: bool) -> Intent:
        self._vehicle.setLaneChangeMode(_NAME, OWN_LANE_CHANGES if may_change else NO_LANE_CHANGES)
        lane = self.state.lane.item(EGO)
        offset = self.state.d[EGO] - _ROAD.centre(lane)
        if abs(offset) >= _SETTLED:
            self._own_target = self._own_target or lane + (1 if offset < 0 else -1)
            return Intent(self._own_target, self._own_target)
        self._own_target = 0
        for direction, wants in ((1, _WANTS_LEFT | _URGENT), (-1, _WANTS_RIGHT | _URGENT)):
            if self._vehicle.getLaneChangeState(_NAME, direction)[1] & wants == wants:
                return Intent(lane - direction)
        return Intent()

    def own_step(self, intent: Intent, entering: int) -> None:
        self._advance(intent, entering)
        self.state.s[:] = RING.around(self.state.s, self.state.s[EGO])

    def _claimed(self, intent: Intent) -> set[int]:
        d = self.state.d.item(EGO)
        if self.yielding:
            return {k for k in range(1, _ROAD.lanes + 1) if abs(d - _ROAD.centre(k)) <= IN_PATH}
        return {*lanes_within(_ROAD, d, self.width[EGO] / 2), intent.changing_to} - {0}

    def _stand_in(self, wanted: dict[str, int], next_speed: float) -> None:
        vehicle = self._vehicle
        for name, _ in sorted(self._stand_ins.items() - wanted.items()):
            vehicle.remove(name)
        edge, position = RING.place(self.state.s[EGO] + self.length[EGO] / 2)
        for name, lane in sorted(wanted.items() - self._stand_ins.items()):
            vehicle.add(name, edge, _NAME)
            vehicle.moveTo(name, f"{edge}_{RING.sumo_index(lane)}", position)
            vehicle.setPreviousSpeed(name, self.state.speed[EGO])
            vehicle.setSpeedMode(name, NO_SPEED_CHECKS)
            vehicle.setLaneChangeMode(name, NO_LANE_CHANGES)
        for name in wanted:
            vehicle.setSpeed(name, next_speed)
        self._stand_ins = wanted

    def _advance(self, intent: Intent, entering: int) -> None:
        self._script.step(self._vehicle, self._frame, self.state, entering)
        if self.yielding:
            self._answer(self.yielding, intent.signalled or intent.changing_to)
        self._frame += 1
        self.state = self._simulation.step()

    def _answer(self, yielding: Yielding, lane: int) -> None:
        vehicle, (s, _, speed, *_) = self._vehicle, self.state
        if self._yielder != NO_VEHICLE:
            vehicle.setSpeed(str(self._yielder), -1)
        self._yielder = number = yielding.step(self.state, EGO, lane)
        if number != NO_VEHICLE:
            gap = s[EGO] - s[number] - (self.length[EGO] + self.length[number]) / 2
            gap = max(gap - self.drivers[number].standstill_gap, 0.0)
            braking = self.drivers[EGO].braking
            behind = vehicle.getFollowSpeed(str(number), speed[number], gap, speed[EGO], braking)
            gently = max(speed[number] - COURTEOUS_BRAKING * STEP, 0.0)
            vehicle.setSpeed(str(number), max(behind, gently))
        headways = yielding.headways
        for number in np.flatnonzero(headways != self._headways).tolist():
            vehicle.setTau(str(number), headways[number])
        self._headways = headways
