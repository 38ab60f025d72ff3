"""Simulated motorway traffic as a recording, with the truth about every driver."""

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.simulation.drivers import TRUCK_SHARE, Driver, draw_driver
from drivestyle_ros.simulation.network import Ring, State, place_evenly, running
from drivestyle_ros.traffic.frames import SECOND

WARM_UP = 60.0  # s, for the even start to turn into platoons
POSITION_NOISE, LATERAL_NOISE, SPEED_NOISE = 0.1, 0.05, 0.1  # SDs in m, m and m/s at noise=1


def simulate_traffic(
    seed: int = 0,
    density: float = 14.0,
    seconds: float = 60.0,
    rate: float = 10.0,
    model: str = "IDM",
    noise: float = 1.0,
    ring: Ring | None = None,
    truck_share: float = TRUCK_SHARE,
) -> tuple[Recording, dict[int, Driver]]:
    """`density` is in vehicles per km and lane, `rate` in Hz; `noise` scales measurement errors.

    The ring is cut open: a vehicle that leaves at the end enters again under a new id, so several
    ids can share one driver. The last vehicle of each lane reports its spacing across the cut.
    """
    ring = ring or Ring()
    random = np.random.default_rng(seed)
    count = round(density * ring.lanes * ring.length / 1000)
    drivers = [draw_driver(random, model, truck_share) for _ in range(count)]
    with running(ring, place_evenly(ring, drivers, random), seed, 1 / rate) as simulation:
        for _ in range(round(WARM_UP * rate)):
            simulation.sumo.simulationStep()
        states = [simulation.step() for _ in range(round(seconds * rate))]
    truth = State(*map(np.array, zip(*states, strict=True)))  # [frame, vehicle]
    lap, s = np.divmod(truth.s, ring.length)
    ids = (1 + np.arange(count) + count * (lap - lap[0])).astype(np.int64)
    length = np.array([driver.length for driver in drivers])

    def measured(values: Floats, sd: float) -> Floats:
        return (values + random.normal(0, noise * sd, values.shape)).ravel()

    recording = Recording(
        name=f"simulated_{model}_{density:g}_per_km_{rate:g}_hz_seed_{seed}",
        road=ring.road,
        stamps=np.repeat(np.arange(len(states)) * round(SECOND / rate), count),
        ids=ids.ravel(),
        kind=np.tile(np.array([driver.kind for driver in drivers], np.uint8), len(states)),
        s=measured(s, POSITION_NOISE),
        d=measured(truth.d, LATERAL_NOISE),
        length=np.tile(length, len(states)),
        width=np.tile([driver.width for driver in drivers], len(states)),
        speed=np.maximum(measured(truth.speed, SPEED_NOISE), 0),
        spacing=measured(_spacing_across_cut(ring, s + length / 2, truth), POSITION_NOISE),
        notes=("simulated with SUMO",),
    )
    return recording, {int(id_): drivers[(id_ - 1) % count] for id_ in np.unique(ids)}


def _spacing_across_cut(ring: Ring, front: Floats, truth: State) -> Floats:
    spacing = np.full(front.shape, np.nan)
    for lane in range(1, ring.lanes + 1):
        inside = truth.lane == lane
        frames = np.flatnonzero(inside.sum(axis=1) > 1)
        last = np.where(inside, front, -np.inf).argmax(axis=1)[frames]
        first = np.where(inside, front, np.inf).min(axis=1)[frames]
        spacing[frames, last] = first + ring.length - front[frames, last]
    return spacing
