"""Simulated frames with a chosen number of vehicles."""

from dataclasses import replace

from drivestyle_ros.simulation.network import Ring
from drivestyle_ros.simulation.traffic import simulate_traffic
from drivestyle_ros.traffic.frames import Tracks

RATE = 25  # Hz
SIZES = (8, 64, 512)
DENSITY = 12  # vehicles per km and lane


def simulated_frames(vehicles: int, seconds: float, seed: int = 4242) -> list[Tracks]:
    """Vehicles leave the road and return under new ids; one of them is always the ego."""
    ring = Ring(length=1000 * vehicles / (3 * DENSITY))
    recording, _ = simulate_traffic(seed, DENSITY, seconds, RATE, ring=ring)
    return [replace(tracks, ego_id=int(tracks.ids[0])) for tracks in recording.frames()]
