"""Three lanes of queueing traffic in highway-env, which the ego has to cross."""

from typing import Any

import numpy as np
from highway_env.road.road import Road as HighwayRoad
from highway_env.road.road import RoadNetwork
from highway_env.vehicle.behavior import IDMVehicle

from drivestyle_ros.simulation.body import STEP, Body
from drivestyle_ros.simulation.network import Placement, State
from drivestyle_ros.simulation.world import EGO, Intent, World, lane_at
from drivestyle_ros.simulation.yielding import COURTEOUS_BRAKING, IN_PATH, Yielding
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

ROAD = Road((0.0, -4.0, -8.0, -12.0), (LaneType.DRIVING,) * 3, (), 30.0, RoadType.MOTORWAY)
AT_LINE = 3.0  # m from a lane's centre, within which highway-env counts a vehicle as in it
_FIRST_CENTRE = ROAD.centre(1)  # highway-env's y is 0 here, and grows to the right


class _LaneKeeper(IDMVehicle):
    def on_state_update(self) -> None:
        """Looking up its lane again would be half the cost of a step."""


class HighwayWorld(World):
    """The vehicles' models are highway-env's. Its search of all pairs for leaders is not used."""

    def __init__(
        self, placements: list[Placement], yielding: Yielding | None, own_setting: float | None
    ) -> None:
        network = RoadNetwork.straight_road_network(ROAD.lanes, speed_limit=ROAD.speed_limit)
        self.highway = HighwayRoad(network)
        self.drivers, self.yielding = [placement.driver for placement in placements], yielding
        self._vehicles = self.highway.vehicles
        for number, (driver, lane, s, speed) in enumerate(placements):
            vehicle = (IDMVehicle if number == EGO else _LaneKeeper)(
                self.highway,
                [s, _FIRST_CENTRE - ROAD.centre(lane)],
                speed=speed,
                target_speed=driver.desired_speed(ROAD.speed_limit),
                enable_lane_change=False,
            )
            vehicle.TIME_WANTED = driver.headway
            vehicle.DISTANCE_WANTED = vehicle.LENGTH + driver.standstill_gap
            vehicle.COMFORT_ACC_MAX, vehicle.COMFORT_ACC_MIN = driver.acceleration, -driver.braking
            self._vehicles.append(vehicle)
        self._ego = self._vehicles[EGO]
        if own_setting is not None:
            self._ego.LANE_CHANGE_MAX_BRAKING_IMPOSED = own_setting
            self._ego.route = [(*self._ego.lane_index[:2], ROAD.lanes - 1)]
        self.length = np.full(len(placements), IDMVehicle.LENGTH)
        self.width = np.full(len(placements), IDMVehicle.WIDTH)
        self._lanes = np.array([placement.lane for placement in placements])
        self._read()

    def road(self) -> Road:
        return ROAD

    def step(self, ego: Body, intent: Intent, entering: int) -> None:
        self._move_others(intent)
        self._ego.position = np.array([ego.s, _FIRST_CENTRE - ego.d])
        self._ego.heading, self._ego.speed = -ego.heading, ego.speed / np.cos(ego.heading)
        self._ego.action["acceleration"] = ego.acceleration
        self._read()

    def own_intent(self, may_change: bool) -> Intent:
        self._ego.enable_lane_change = may_change
        self._ego.act()
        target = self._ego.target_lane_index[2] + 1
        moving = abs(self.state.d[EGO] - ROAD.centre(target)) > 0.5
        return Intent(target, target) if moving else Intent()

    def own_step(self, intent: Intent, entering: int) -> None:
        self._move_others(intent)
        self._ego.step(STEP)
        self._read()

    def _move_others(self, intent: Intent) -> None:
        state, vehicles, yielder = self.state, self._vehicles, NO_VEHICLE
        if self.yielding:
            yielder = self.yielding.step(state, EGO, intent.signalled or intent.changing_to)
            for vehicle, headway in zip(vehicles, self.yielding.headways.tolist(), strict=True):
                vehicle.TIME_WANTED = headway
        for lane in range(1, ROAD.lanes + 1):
            inside = abs(state.d - ROAD.centre(lane)) <= (IN_PATH if self.yielding else AT_LINE)
            leader: Any = None
            for number in np.flatnonzero(inside)[np.argsort(-state.s[inside])].tolist():
                vehicle = vehicles[number]
                if number != EGO:
                    wanted = vehicle.acceleration(vehicle, leader)
                    if number == yielder:
                        room = max(vehicle.acceleration(vehicle, self._ego), -COURTEOUS_BRAKING)
                        wanted = min(wanted, room)
                    most = vehicle.ACC_MAX
                    vehicle.action["acceleration"] = min(max(wanted, -most), most)
                leader = vehicle
        for vehicle in vehicles[EGO + 1 :]:
            vehicle.step(STEP)

    def _read(self) -> None:
        s, y, speed, acceleration = np.array(
            [(*v.position.tolist(), v.speed, v.action["acceleration"]) for v in self._vehicles]
        ).T
        self.heading, d = -self._ego.heading, _FIRST_CENTRE - y
        speed[EGO] *= np.cos(self.heading)
        self._lanes[EGO] = lane_at(ROAD, d[EGO])
        self.state = State(s, d, speed, acceleration, self._lanes.copy())
