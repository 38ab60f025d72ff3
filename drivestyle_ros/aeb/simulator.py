"""Simulated runs of a three-stage emergency brake against a standing target."""

import numpy as np
from numba import njit

from drivestyle_ros.aeb.runs import Runs

SPEEDS = (46 / 3.6, 98 / 3.6)  # m/s
DISTANCES, PLACEMENT = (100.0, 150.0, 200.0, 250.0), 2.0  # m; the start is that much off at most
FRICTION = (0.75, 1.0)  # full braking in g; as with brake pads, it scales partial braking too
GRAVITY = 9.81

STEP, STEPS_PER_SCAN = 0.01, 4  # the controller runs at 100 Hz, the radar at 25 Hz
RADAR_RANGE, RADAR_NOISE = 160.0, 0.25  # m
TRACKER_GAIN = 0.15  # of a scan; between scans the range follows the car's own speed
BRAKE_LAG = 0.2  # s, first order

# A stage begins when stopping MARGIN short, after its delay, would need its deceleration.
MARGIN = 1.0  # m
DELAYS = (1.0, 0.2, 0.12)  # s
DECELERATIONS = (5.5, 5.5, 8.0)  # m/s2
DEMANDS = (0.0, 0.0, 0.4, 1.0)  # share of full braking, by the number of stages begun


def simulate_runs(count: int = 200, seed: int = 0) -> Runs:
    """The car passes through the target, so a collision's gap is its overrun, negative."""
    rng = np.random.default_rng(seed)
    speeds = rng.uniform(*SPEEDS, count)
    distances = np.resize(DISTANCES, count) + rng.uniform(-PLACEMENT, PLACEMENT, count)
    frictions = rng.uniform(*FRICTION, count)
    results = np.array(
        [stop(*run, RADAR_NOISE, rng) for run in zip(speeds, distances, frictions, strict=True)]
    )
    places = [f"simulated run {number + 1}" for number in range(count)]
    return Runs(np.column_stack([speeds, results[:, :3]]), results[:, 3], places)


@njit(cache=True)
def stop(
    speed: float, distance: float, friction: float, radar_noise: float, rng: np.random.Generator
) -> tuple[float, float, float, float]:
    """The times of warning, partial and full braking, and the final gap."""
    times = np.full(3, np.nan)
    tracked, braking, stage, step = np.inf, 0.0, 0, 0
    while speed > 0:
        if step % STEPS_PER_SCAN == 0 and distance < RADAR_RANGE:
            scan = distance + radar_noise * rng.standard_normal()
            tracked = scan if np.isinf(tracked) else tracked + TRACKER_GAIN * (scan - tracked)
        while stage < 3 and (
            tracked < MARGIN + speed * DELAYS[stage] + speed**2 / (2 * DECELERATIONS[stage])
        ):
            times[stage] = step * STEP
            stage += 1
        braking += (DEMANDS[stage] * friction * GRAVITY - braking) * STEP / BRAKE_LAG
        travelled = (speed - braking * STEP / 2) * STEP
        speed -= braking * STEP
        distance -= travelled
        tracked -= travelled
        step += 1
    return times[0], times[1], times[2], distance
