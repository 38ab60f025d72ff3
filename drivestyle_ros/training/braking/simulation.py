"""Simulated labelled trips. Every figure here is an assumption, not a measurement."""

import numpy as np
from scipy.signal import lfilter

from drivestyle_ros.braking.model import STYLES
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.training.braking.trips import Trip

RATE = 10  # Hz
# Logs of the factors on how hard, how often and how abruptly each style brakes.
_STYLE = {"aggressive": (0.3, 0.5, 0.3), "ordinary": (0, 0, 0), "conservative": (-0.3, -0.4, -0.3)}
_DRIVER_SD = (0.12, 0.25, 0.2)
_TRIP_SD = (0.06, 0.15, 0.1)
# Open road, busy road and jam: mean seconds between brakings, factor on strength, mean length,
# and how much say the driver has in when to brake. Cars in US-101's jams brake every 5 s or so.
_TRAFFIC = ((70.0, 1.0, 400.0, 1.0), (28.0, 1.1, 250.0, 1.0), (4.0, 0.9, 60.0, 0.2))
_USUAL_PEAK = 1.4  # m/s2
_MPA = 4.2  # per m/s2, which puts the paper's thresholds where calibration would
_GRAVITY = 9.81


def pressure_trips(seed: int, drivers: int = 30, brakings: int = 64) -> list[Trip]:
    """The paper's study: a trip a driver, a third of them in each style, clean pressure in MPa."""
    rng = np.random.default_rng([seed, 0])
    trips = []
    for driver in range(drivers):
        style = STYLES[driver % len(STYLES)]
        habits = rng.normal(_STYLE[style], np.hypot(_DRIVER_SD, _TRIP_SD))
        pressure = _MPA * _deceleration(rng, habits, (0.4, 0.4, 0.2), brakings=brakings)
        trips.append(_trip(driver, 0, style, pressure.round(2)))
    return trips


def phone_trips(seed: int, drivers: int = 6) -> list[Trip]:
    """A small, dirty study: each driver drives two roads in two styles, with a phone, in g.

    The signal is signed, and has throttle, hills, vibration, bumps and a tilt for each trip.
    """
    rng = np.random.default_rng([seed, 1])
    roads = ((0.5, 0.5, 0.0), (0.2, 0.6, 0.2))
    plan = [("ordinary", 0), ("aggressive", 0), ("ordinary", 1), ("ordinary", 1), ("aggressive", 1)]
    trips = []
    for driver in range(drivers):
        own, vibration = rng.normal(0, _DRIVER_SD), rng.uniform(0.1, 0.3)
        for number, (style, road) in enumerate(plan):
            habits = own + rng.normal(_STYLE[style], _TRIP_SD)
            braking = _deceleration(rng, habits, roads[road], seconds=rng.uniform(480, 900))
            size = len(braking)
            # The speed lost is regained over the next ten seconds or so.
            throttle = lfilter([0.01], [1, -0.99], braking) * (braking == 0)
            bumps = rng.normal(0, 1.0, size) * (rng.random(size) < 0.003)
            noise = vibration * _wander(rng, size, 0.2) + 0.15 * _wander(rng, size, 5.0) + bumps
            reading = (braking - throttle + noise + rng.normal(0, 0.15)) / _GRAVITY
            trips.append(_trip(driver, number, style, reading.round(3)))
    return trips


def _deceleration(
    rng: np.random.Generator,
    habits: Floats,
    traffic_shares: tuple[float, float, float],
    seconds: float = np.inf,
    brakings: float = np.inf,
) -> Floats:
    """In m/s2, until either limit is reached."""
    hard, often, abrupt = np.exp(habits)
    pieces: list[Floats] = []
    now, traffic_until = 0.0, 0.0
    while now < seconds and len(pieces) < brakings:
        if now >= traffic_until:
            interval, strength, length, say = _TRAFFIC[rng.choice(len(_TRAFFIC), p=traffic_shares)]
            traffic_until = now + rng.exponential(length)
        # One braking in five is a second dab soon after the last.
        wait = 0.5 + rng.exponential(2.0 if rng.random() < 0.2 else interval / often**say)
        peak = min(_USUAL_PEAK * hard * strength * rng.lognormal(0, 0.45), 8.0)
        rise, hold = rng.lognormal(np.log([0.5 / abrupt, 0.5]), (0.4, 0.7))
        corners = wait + np.cumsum([0, rise, hold, 0.5])
        times = np.arange(0, corners[-1] + 0.2, 1 / RATE)
        pieces.append(np.interp(times, corners, [0, peak, 0.7 * peak, 0]))
        now += times[-1]
    return np.concatenate([*pieces, np.zeros(2 * RATE)])


def _wander(rng: np.random.Generator, size: int, seconds: float) -> Floats:
    """Noise of SD 1 with the given correlation time."""
    kept = np.exp(-1 / (RATE * seconds))
    return np.asarray(lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=size)))


def _trip(driver: int, number: int, style: str, brake: Floats) -> Trip:
    stamps = np.arange(len(brake)) * (SECOND // RATE)
    return Trip(f"driver {driver + 1}", f"trip {number + 1}", style, stamps, brake)
