"""A closed loop: a policy sees noisy tracks of SUMO's traffic and drives one vehicle in it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats
from drivestyle_ros.planning.result import Decision, Plan
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.simulation.network import (
    LANE_CHANGE_TIME,
    LANE_WIDTH,
    Simulation,
    State,
    running,
)
from drivestyle_ros.simulation.scenarios import (
    EGO,
    EGO_DRIVER,
    NO_LANE_CHANGES,
    NO_SPEED_CHECKS,
    OWN_LANE_CHANGES,
    RING,
    STEP,
    Scenario,
    scenario_named,
)
from drivestyle_ros.simulation.traffic import LATERAL_NOISE, POSITION_NOISE, SPEED_NOISE
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

Policy = Callable[[Tracks], Plan]

SENSOR_RANGE = 150.0  # m, ahead and behind
LEAD_IN = 20.0  # s with every lane closed to changes, while the even start turns into platoons
SECONDS = 100.0
ACTUATOR_LAG = 0.2  # s
SETTLED = 0.01  # m from a lane's centre
_NAME = str(EGO)
_CHANGES = ("change_left", "change_right", "give_way")
_SUMO_WANTS_CHANGE, _SUMO_BLOCKED = 0b110, 0b11111 << 9  # LCA_LEFT | LCA_RIGHT, LCA_BLOCKED


@dataclass(frozen=True)
class Episode:
    """The truth as [frame, vehicle], with the ego first and s on the ego's lap."""

    truth: State
    length: Floats
    width: Floats
    drivers: list[Driver]
    first: int  # the frame at which the lead-in ends
    tracks: list[Tracks]  # what the policy saw; vehicle k has id k + 1
    decisions: list[Decision]
    sumo_waiting: Flags  # where SUMO drove the ego, whether it wanted a change and was blocked


def run_episode(
    policy: Policy | None = None,
    scenario: str | Scenario = "ring",
    seed: int = 0,
    seconds: float = SECONDS,
    lead_in: float = LEAD_IN,
) -> Episode:
    """`policy` is the shipped pipeline unless given."""
    if policy is None:
        from drivestyle_ros.pipeline import Pipeline

        pipeline = Pipeline()
        return _run(lambda tracks: pipeline.step(tracks).plan, scenario, seed, seconds, lead_in)
    return _run(policy, scenario, seed, seconds, lead_in)


def run_sumo_episode(assertiveness: float, scenario: str, seed: int) -> Episode:
    """SUMO's own LC2013 drives the ego, from the true state."""
    ego = replace(EGO_DRIVER, assertiveness=assertiveness)
    return _run(None, scenario, seed, SECONDS, LEAD_IN, ego)


def _run(
    policy: Policy | None,
    scenario: str | Scenario,
    seed: int,
    seconds: float,
    lead_in: float,
    ego_driver: Driver = EGO_DRIVER,
) -> Episode:
    chosen = scenario_named(scenario) if isinstance(scenario, str) else scenario
    placements, script = chosen.set_up(seed, ego_driver)
    drivers = [placement.driver for placement in placements]
    first, frames = round(lead_in / STEP), round((lead_in + seconds) / STEP)
    sensor = _Sensor(drivers, seed, frames)
    s, d, speed, acceleration = np.zeros((4, frames, len(drivers)))
    truth = State(s, d, speed, acceleration, np.zeros(s.shape, np.int64))
    seen, decisions, waiting = [], [], np.zeros(frames, np.bool_)
    with running(RING, placements, seed, STEP) as simulation:
        script.prepare(simulation.sumo)
        vehicle = simulation.sumo.vehicle
        ego = _Ego(simulation)
        for frame in range(frames):
            state = ego.advance()
            for column, values in zip(truth, state, strict=True):
                column[frame] = values
            if frame == 0:
                ego.take_over(speed_too=policy is not None)
            if policy is None:
                if frame == first:
                    ego.hand_back()
                waiting[frame] = _sumo_waits(vehicle)
            else:
                road = script.road(state.s[EGO])
                if frame < first:
                    road = replace(road, lane_types=(LaneType.UNKNOWN,) * road.lanes)
                seen.append(sensor.tracks(frame, state, road))
                decisions.append(policy(seen[-1]).decision)
                ego.obey(decisions[-1], state)
            script.step(vehicle, frame, state, ego.entering)
    return Episode(truth, sensor.length, sensor.width, drivers, first, seen, decisions, waiting)


def _sumo_waits(vehicle: Any) -> bool:
    states = (vehicle.getLaneChangeState(_NAME, direction)[0] for direction in (1, -1))
    return any(state & _SUMO_WANTS_CHANGE and state & _SUMO_BLOCKED for state in states)


class _Sensor:
    def __init__(self, drivers: list[Driver], seed: int, frames: int) -> None:
        self.length = np.array([driver.length for driver in drivers])
        self.width = np.array([driver.width for driver in drivers])
        self._kind = np.array([driver.kind for driver in drivers], np.uint8)
        sds = np.array([[POSITION_NOISE], [LATERAL_NOISE], [SPEED_NOISE]])
        self._noise = sds * np.random.default_rng([seed, 1]).normal(size=(frames, 3, len(drivers)))

    def tracks(self, frame: int, state: State, road: Road) -> Tracks:
        rows = np.flatnonzero(abs(state.s - state.s[EGO]) < SENSOR_RANGE)
        s, d, speed = (self._noise[frame] + state[:3]).take(rows, axis=1)
        return Tracks(
            *(frame * round(STEP * SECOND), EGO + 1, road, rows + 1, self._kind[rows], s, d),
            *(self.length[rows], self.width[rows], speed, np.full(len(rows), np.nan)),
        )


class _Ego:
    """Carries out decisions with none of SUMO's safety checks. SUMO moves it across the road."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._vehicle = simulation.sumo.vehicle
        self._acceleration = 0.0
        self._odometer = 0.0  # m driven before the vehicle was last put back
        self._offset = 0.0  # m from its lane's centre
        self._returning = 0.0  # the same, while it comes back from an abort
        self._origin = 0
        self.entering = 0  # the lane into which it began to move in this frame, or 0

    def take_over(self, speed_too: bool) -> None:
        self._vehicle.setLaneChangeMode(_NAME, NO_LANE_CHANGES)
        if speed_too:
            self._vehicle.setSpeedMode(_NAME, NO_SPEED_CHECKS)

    def hand_back(self) -> None:
        self._vehicle.setLaneChangeMode(_NAME, OWN_LANE_CHANGES)

    def advance(self) -> State:
        state = self._simulation.step()
        left = max(abs(self._returning) - LANE_WIDTH / LANE_CHANGE_TIME * STEP, 0.0)
        self._returning = math.copysign(left, self._returning)
        state.s[EGO] += self._odometer
        state.d[EGO] += self._returning
        state.s[:] = RING.around(state.s, state.s[EGO])
        lane, settled = state.lane.item(EGO), abs(self._offset) < SETTLED
        self._offset = state.d.item(EGO) + (lane - 0.5) * LANE_WIDTH
        self.entering = 0
        if abs(self._offset) < SETTLED:
            self._origin = lane
        elif settled:
            self.entering = lane + (1 if self._offset < 0 else -1)
        return state

    def obey(self, decision: Decision, state: State) -> None:
        lane, speed = state.lane.item(EGO), state.speed.item(EGO)
        if abs(self._offset) < SETTLED:
            if decision.action in _CHANGES and decision.target_lane != lane:
                self._vehicle.changeLane(_NAME, RING.sumo_index(decision.target_lane), STEP)
        elif decision.action == "abort" and lane == self._origin and not self._returning:
            self._put_back(speed)
        wanted = decision.target_acceleration
        if not math.isnan(wanted):
            self._acceleration += (wanted - self._acceleration) * -math.expm1(-STEP / ACTUATOR_LAG)
        self._vehicle.setSpeed(_NAME, max(speed + self._acceleration * STEP, 0.0))

    def _put_back(self, speed: float) -> None:
        """SUMO cannot undo a lane change, so the vehicle is replaced by a new one."""
        vehicle = self._vehicle
        edge, lane = vehicle.getRoadID(_NAME), vehicle.getLaneID(_NAME)
        position = vehicle.getLanePosition(_NAME)
        self._odometer += vehicle.getDistance(_NAME)
        vehicle.remove(_NAME)
        vehicle.add(_NAME, edge, _NAME)
        vehicle.moveTo(_NAME, lane, position)
        vehicle.setPreviousSpeed(_NAME, speed)
        self._odometer -= vehicle.getDistance(_NAME)
        self.take_over(speed_too=True)
        self._returning = self._offset
