"""Simulated frames with a chosen number of vehicles."""

from dataclasses import replace

import numpy as np

from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

RATE = 25  # Hz
SIZES = (8, 64, 512)
DENSITY = 12  # vehicles per km and lane


def simulated_frames(vehicles: int, seconds: float, seed: int = 4242) -> list[Tracks]:
    """Vehicles leave the road and return under new ids; one of them is always the ego."""
    ring = Ring(length=1000 * vehicles / (3 * DENSITY))
    recording, _ = simulate_traffic(seed, DENSITY, seconds, RATE, ring=ring)
    return [replace(tracks, ego_id=int(tracks.ids[0])) for tracks in recording.frames()]


def dense_frames(vehicles: int, seconds: float, seed: int = 4242) -> list[Tracks]:
    """Two lanes whose gaps are all too short for the ego, which is midway along the right one."""
    rng = np.random.default_rng(seed)
    road = Road((0.0, -3.6, -7.2), (LaneType.DRIVING, LaneType.DRIVING))
    ids = np.arange(vehicles)
    right = ids % 2 == 1
    start = (ids // 2 - vehicles // 4) * np.where(right, 30.0, 15.0)
    phase = rng.uniform(0, 2 * np.pi, vehicles)
    return [
        Tracks(
            stamp=round(time * SECOND),
            ego_id=vehicles // 4 * 2 + 1,
            road=road,
            ids=ids,
            kind=np.full(vehicles, Kind.CAR, np.uint8),
            s=start + 12 * time + np.sin(time / 2 + phase) + rng.normal(0, 0.05, vehicles),
            d=np.where(right, -5.4, -1.8) + rng.normal(0, 0.03, vehicles),
            length=np.full(vehicles, 4.5),
            width=np.full(vehicles, 1.8),
            speed=12 + np.cos(time / 2 + phase) / 2,
            spacing=np.full(vehicles, np.nan),
        )
        for time in (np.arange(seconds * RATE) / RATE).tolist()
    ]
