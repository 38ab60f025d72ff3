"""A closed loop: a policy sees noisy tracks of simulated traffic and drives one vehicle in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Flags, Floats, Ints
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.planning.result import Decision, LaneRequest, Plan
from drivestyle_ros.simulation.body import STEP, Body
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.simulation.network import State
from drivestyle_ros.simulation.scenarios import scenario_named
from drivestyle_ros.simulation.traffic import LATERAL_NOISE, POSITION_NOISE, SPEED_NOISE
from drivestyle_ros.simulation.world import EGO, Intent, Scenario, World, lanes_within
from drivestyle_ros.simulation.yielding import Attitude
from drivestyle_ros.traffic.frames import SECOND, Tracks
from drivestyle_ros.traffic.road import LaneType

Policy = Callable[[Tracks], Plan]
Request = Callable[[LaneRequest], None]

SENSOR_RANGE = 150.0  # m, ahead and behind
AFTERMATH = 5.0  # s after an attempt for which the ego answers
_NOISE = np.array([[POSITION_NOISE], [LATERAL_NOISE], [SPEED_NOISE]])
_CHANGES = ("change_left", "change_right", "give_way")
_SIDES = {"left": -1, "right": 1}


class Conduct(NamedTuple):
    """The ego, frame by frame. Lanes are 0 for none."""

    heading: Floats  # rad, to the left
    signalled: Ints
    entering: Ints  # the lane to which a change is advised, or else that its side has reached
    off_road: Flags  # past a lane's end, in a closed lane or over the road's edge


@dataclass(frozen=True)
class Episode:
    """The truth as [frame, vehicle], with the ego first and s on the ego's lap."""

    scenario: Scenario
    truth: State
    ego: Conduct
    length: Floats
    width: Floats
    drivers: list[Driver]
    attitudes: list[Attitude]  # empty unless drivers differ in yielding
    arrival: int | None  # the frame in which the ego was first wholly in the scenario's goal lane
    tracks: list[Tracks]  # what the policy saw; vehicle k has id k + 1
    plans: list[Plan]

    @property
    def first(self) -> int:
        """The frame at which the lead-in ends."""
        return round(self.scenario.lead_in / STEP)

    @property
    def decisions(self) -> list[Decision]:
        return [plan.decision for plan in self.plans]


def run_episode(
    policy: Policy | None = None,
    scenario: str | Scenario = "ring",
    seed: int = 0,
    seconds: float | None = None,
    lead_in: float | None = None,
    request: Request = lambda _: None,
) -> Episode:
    """`policy` is the shipped pipeline unless given. `request` is told the lane requests."""
    chosen = scenario_named(scenario) if isinstance(scenario, str) else scenario
    chosen = replace(
        chosen,
        seconds=chosen.seconds if seconds is None else seconds,
        lead_in=chosen.lead_in if lead_in is None else lead_in,
    )
    if policy is None:
        policy, request = driving(Pipeline())
    with chosen.world(seed, None) as world:
        return _run(chosen, world, _Pilot(policy, request, chosen, world, seed))


def run_own_episode(setting: float, scenario: Scenario, seed: int) -> Episode:
    """The simulator's own model drives the ego, from the true state: LC2013 or MOBIL."""
    with scenario.world(seed, setting) as world:
        return _run(scenario, world, None)


def driving(pipeline: Pipeline) -> tuple[Policy, Request]:
    return lambda tracks: pipeline.step(tracks).plan, pipeline.planner.request


def _run(scenario: Scenario, world: World, pilot: "_Pilot | None") -> Episode:
    """It ends early once the ego has reached its goal and answered for that."""
    first = round(scenario.lead_in / STEP)
    end = first + round(scenario.seconds / STEP)
    states: list[State] = []
    conduct = []
    home, entering, arrival = world.state.lane.item(EGO), 0, None
    while (frame := len(states)) < end:
        touched = lanes_within(world.road(), world.state.d[EGO], world.width[EGO] / 2)
        home = touched[0] if len(touched) == 1 else home
        if home == scenario.goal and arrival is None:
            arrival, end = frame, frame + round(AFTERMATH / STEP)
        may_change = frame >= first
        intent = pilot.decide(frame, may_change) if pilot else world.own_intent(may_change)
        before = entering
        entering = intent.changing_to or next((lane for lane in touched if lane != home), 0)
        states.append(world.state)
        conduct.append((world.heading, intent.signalled, entering, _off_road(world, touched)))
        starting = entering if entering != before else 0
        if pilot:
            world.step(pilot.move(), intent, starting)
        else:
            world.own_step(intent, starting)
    return Episode(
        scenario,
        State(*map(np.array, zip(*states, strict=True))),
        Conduct(*map(np.array, zip(*conduct, strict=True))),
        *(world.length, world.width, world.drivers),
        world.yielding.attitudes if world.yielding else [],
        arrival,
        *((pilot.tracks, pilot.plans) if pilot else ([], [])),
    )


def _off_road(world: World, touched: list[int]) -> bool:
    road, half = world.road(), world.width[EGO] / 2
    front = world.state.s[EGO] + world.length[EGO] / 2
    return not road.boundaries[-1] + half <= world.state.d[EGO] <= road.boundaries[0] - half or any(
        front > road.end(lane) or road.lane_types[lane - 1] == LaneType.CLOSED for lane in touched
    )


class _Pilot:
    """Sensors, policy and car. The simulator checks nothing that it does."""

    def __init__(
        self, policy: Policy, request: Request, scenario: Scenario, world: World, seed: int
    ) -> None:
        self._policy, self._request, self._scenario, self._world = policy, request, scenario, world
        self._random = np.random.default_rng([seed, 1])
        self._kind = np.array([driver.kind for driver in world.drivers], np.uint8)
        self._body = Body(world.length.item(EGO), *(column.item(EGO) for column in world.state[:3]))
        self._asked_in = 0  # lane
        self.tracks: list[Tracks] = []
        self.plans: list[Plan] = []

    def decide(self, frame: int, may_change: bool) -> Intent:
        stamp, lane = frame * round(STEP * SECOND), self._world.state.lane.item(EGO)
        if may_change and self._scenario.goal:
            self._ask(stamp, lane)
        self.tracks.append(self._sense(stamp, may_change))
        self.plans.append(self._policy(self.tracks[-1]))
        decision, lanes = self.plans[-1].decision, self.tracks[-1].road.lanes
        target = decision.target_lane if decision.action in _CHANGES else 0
        signalled = target or lane + _SIDES.get(decision.signal, -lane)
        return Intent(signalled if signalled <= lanes else 0, target)

    def move(self) -> Body:
        self._body.follow(self.plans[-1])
        return self._body

    def _ask(self, stamp: int, lane: int) -> None:
        """After each change: for the next one, or at the goal for no more."""
        if lane == self._asked_in or (self.plans and self.plans[-1].decision.action != "keep"):
            return
        self._asked_in, goal = lane, self._scenario.goal
        if lane == goal:
            self._request(LaneRequest(stamp, "veto"))
        elif self._scenario.requested:
            self._request(LaneRequest(stamp, "right" if goal > lane else "left"))
        else:
            self._request(LaneRequest(stamp, "release"))

    def _sense(self, stamp: int, may_change: bool) -> Tracks:
        world, road = self._world, self._world.road()
        if not may_change:
            road = replace(road, lane_types=(LaneType.UNKNOWN,) * road.lanes)
        rows = np.flatnonzero(abs(world.state.s - world.state.s[EGO]) < SENSOR_RANGE)
        noise = _NOISE * self._random.normal(size=(3, len(world.drivers)))
        s, d, speed = (noise + world.state[:3]).take(rows, axis=1)
        return Tracks(
            *(stamp, EGO + 1, road, rows + 1, self._kind[rows], s, d),
            *(world.length[rows], world.width[rows], speed, np.full(len(rows), np.nan)),
        )
