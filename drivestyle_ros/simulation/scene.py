"""The demo scene: the ego is held up by a truck, with an aggressive driver in the next lane."""

from dataclasses import replace
from typing import Any

import numpy as np

from drivestyle_ros.io.recording import Recording
from drivestyle_ros.simulation.drivers import draw_driver
from drivestyle_ros.simulation.episode import run_episode
from drivestyle_ros.simulation.network import Placement, State
from drivestyle_ros.simulation.scenarios import EGO, NO_LANE_CHANGES, RING, STEP, Scenario, Script
from drivestyle_ros.style.result import Style

SECONDS = 40.0
DENSITY = 24.0  # vehicles per km and lane
_COLUMNS = ("ids", "kind", "s", "d", "length", "width", "speed", "spacing")


class _HeldUp(Script):
    """The aggressive driver is behind a car that moves to the left lane and speeds up."""

    def arrange(self, placements: list[Placement]) -> list[Placement]:
        def driver(style: Style, truck_share: float, **values: Any) -> Any:
            return replace(draw_driver(self._random, "IDM", truck_share, style), **values)

        pushy = driver(Style.AGGRESSIVE, 0, headway=0.6, speed_factor=1.15)
        staged = [
            placements[EGO]._replace(lane=3, s=300.0, speed=21.0),
            Placement(driver(Style.ORDINARY, 1, speed_factor=0.85), 3, 345.0, 21.0),
            Placement(driver(Style.ORDINARY, 0, speed_factor=0.63), 2, 280.0, 20.5),
            Placement(pushy, 2, 261.0, 20.5),
        ]
        room = {1: (255, 305), 2: (215, 400), 3: (260, 380)}
        others = (p for p in placements[1:] if not room[p.lane][0] < p.s < room[p.lane][1])
        return [*staged, *others]

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if frame == 0:
            for name in "123":
                vehicle.setLaneChangeMode(name, NO_LANE_CHANGES)
            vehicle.setActionStepLength("2", STEP)
        if frame == 40:
            vehicle.changeLane("2", RING.sumo_index(1), STEP)
        if frame == 80:
            vehicle.setSpeedFactor("2", 0.95)


def simulate_scene(seed: int) -> Recording:
    """What the shipped pipeline saw while it drove."""
    frames = run_episode(None, Scenario((DENSITY,), script=_HeldUp), seed, SECONDS, 0).tracks
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(frame, name) for frame in frames]) for name in _COLUMNS
    }
    return Recording(
        name="simulated_motorway",
        road=frames[0].road,
        stamps=np.repeat([frame.stamp for frame in frames], [len(frame.ids) for frame in frames]),
        ego_id=frames[0].ego_id,
        **columns,
    )
