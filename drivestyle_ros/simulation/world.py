"""What an episode needs of a simulator."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.simulation.body import STEP, Body
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.simulation.network import State
from drivestyle_ros.simulation.yielding import Yielding
from drivestyle_ros.style.result import Style
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import Road

EGO = 0  # its place in every list of vehicles
_NORMAL = driving_mode("normal", 0)
EGO_DRIVER = Driver(
    Style.ORDINARY,
    Kind.CAR,
    "IDM",
    headway=_NORMAL.time_gap,
    speed_factor=1.0,
    acceleration=_NORMAL.max_acceleration,
    braking=_NORMAL.max_deceleration,
    standstill_gap=2.5,
    assertiveness=1.0,
    eagerness=1.0,
    cooperation=1.0,
    imperfection=0.0,
    action_time=STEP,
)


class Intent(NamedTuple):
    """What the ego shows, as lanes; 0 for none."""

    signalled: int = 0
    changing_to: int = 0


class World(ABC):
    drivers: list[Driver]
    length: Floats
    width: Floats
    yielding: Yielding | None  # None where all drivers treat the ego as the simulator's own do
    state: State
    heading: float = 0.0  # the ego's, in rad to the left

    @abstractmethod
    def road(self) -> Road:
        """The road as the ego now knows it."""

    @abstractmethod
    def step(self, ego: Body, intent: Intent, entering: int) -> None:
        """The others react to the ego as it was, and it moves to `ego`.

        `entering` is the lane of an attempt that starts in this frame, or 0.
        """

    @abstractmethod
    def own_intent(self, may_change: bool) -> Intent:
        """Of the simulator's own lane-change model, where that drives the ego."""

    @abstractmethod
    def own_step(self, intent: Intent, entering: int) -> None:
        """As `step`, but the simulator drives the ego."""


@dataclass(frozen=True, kw_only=True)
class Scenario(ABC):
    seconds: float
    lead_in: float = 0.0  # s before those, with every lane closed to changes
    goal: int = 0  # the lane to reach, if any
    requested: bool = False  # whether the ego must be asked to go there
    mixed: bool = False  # whether drivers differ in yielding

    @abstractmethod
    def world(self, seed: int, own_setting: float | None) -> AbstractContextManager[World]:
        """With `own_setting`, the simulator's own model drives the ego, that boldly."""


def lanes_within(road: Road, d: float, reach: float) -> list[int]:
    """The lanes that something touches if it extends `reach` to either side of `d`."""
    lines = road.boundaries
    return [k for k in range(1, len(lines)) if d + reach >= lines[k] and d - reach <= lines[k - 1]]


def lane_at(road: Road, d: float) -> int:
    """Off the road, the nearest."""
    return 1 + sum(d < line for line in road.boundaries[1:-1])
