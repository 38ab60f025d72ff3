"""The demo scene: the ego is held up by a truck while an aggressive driver comes up beside it."""

from dataclasses import replace
from typing import Any

import numpy as np

from drivestyle_ros.io.recording import Recording
from drivestyle_ros.simulation.drivers import draw_driver
from drivestyle_ros.simulation.episode import run_episode
from drivestyle_ros.simulation.network import Placement, State
from drivestyle_ros.simulation.scenarios import EGO, NO_LANE_CHANGES, Scenario, Script
from drivestyle_ros.style.result import Style

SECONDS = 40.0
_COLUMNS = ("ids", "kind", "s", "d", "length", "width", "speed", "spacing")


class _HeldUp(Script):
    def arrange(self, placements: list[Placement]) -> list[Placement]:
        truck = draw_driver(self._random, truck_share=1, style=Style.ORDINARY)
        pushy = draw_driver(self._random, truck_share=0, style=Style.AGGRESSIVE)
        truck = replace(truck, speed_factor=1.0)
        staged = [
            placements[EGO]._replace(lane=2, s=300.0, speed=27.0),
            Placement(truck, 2, 375.0, 24.9),
            Placement(truck, 3, 345.0, 24.9),
            Placement(replace(pushy, speed_factor=1.25), 1, 170.0, 36.0),
        ]
        clear = {1: 600.0, 2: 480.0, 3: 400.0}
        return [*staged, *(p for p in placements[1:] if not 120 < p.s < clear[p.lane])]

    def step(self, vehicle: Any, frame: int, state: State, entering: int) -> None:
        if frame == 0:
            for number in "123":
                vehicle.setLaneChangeMode(number, NO_LANE_CHANGES)


def simulate_scene(seed: int) -> Recording:
    """What the shipped pipeline saw while it drove."""
    frames = run_episode(None, Scenario((12.0,), script=_HeldUp), seed, SECONDS, lead_in=0).tracks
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
