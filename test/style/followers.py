"""Car-following made with plain NumPy, independent of SUMO and of the fit."""

from dataclasses import replace

import numpy as np

from drivestyle_ros.io.recording import Recording
from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother

LENGTH = 4.6
USUAL = {"headway": 1.3, "desired": 31.0, "power": 1.8, "braking": 2.8, "standstill": 2.0}


def waves(time):
    """A leader's position in stop-and-go traffic, between 6 and 22 m/s."""
    return 30 + 14 * time + 32 * (1 - np.cos(time / 4))


def steady(speed, gap):
    return lambda time: gap + LENGTH + speed * time


def follow(leader, seconds=60.0, speed=14.0, rate=10, kind=Kind.CAR, noise=1.0, **changes):
    """Vehicle 1 drives by the IDM. `leader` gives its leader's position, or inf for none."""
    headway, desired, power, braking, standstill = (USUAL | changes).values()
    step, s, rows = 0.02, 0.0, []
    for tick in range(round(seconds / step) + 1):
        time = tick * step
        gap = leader(time) - s - LENGTH
        closing = speed - (leader(time + 1e-4) - leader(time)) / 1e-4 if gap < np.inf else 0.0
        if tick % round(1 / rate / step) == 0:
            rows.append((time, s, speed, gap + LENGTH))
        dynamic = speed * headway + speed * closing / (2 * np.sqrt(power * braking))
        wanted = standstill + max(0.0, dynamic)
        acceleration = power * (1 - (speed / desired) ** 4 - (wanted / gap) ** 2)
        s, speed = s + step * speed + step**2 * acceleration / 2, speed + step * acceleration
    time, *truth = np.array(rows).T
    s, speed, spacing = truth + np.random.default_rng(0).normal(0, 0.1 * noise, (3, len(time)))
    same = np.ones(len(time))
    return Recording(
        name="follower",
        road=Road(),
        stamps=np.round(time * SECOND).astype(np.int64),
        ids=same.astype(np.int64),
        kind=(kind * same).astype(np.uint8),
        s=s,
        d=0 * same,
        length=LENGTH * same,
        width=1.8 * same,
        speed=speed,
        spacing=np.where(np.isfinite(spacing), spacing, np.nan),
    )


COLUMNS = ("stamps", "ids", "kind", "s", "d", "length", "width", "speed", "spacing")


def take(recording, rows):
    return replace(recording, **{name: getattr(recording, name)[rows] for name in COLUMNS})


def together(recordings):
    """As vehicles 0, 1, 2... of one recording, too far apart to be neighbours."""
    apart = [
        replace(item, ids=0 * item.ids + k, s=item.s + 5000 * k)
        for k, item in enumerate(recordings)
    ]
    joined = {name: np.concatenate([getattr(item, name) for item in apart]) for name in COLUMNS}
    return take(replace(apart[0], **joined), np.argsort(joined["stamps"], kind="stable"))


def recognise(recording, parameters=None):
    """The `Styles` of every frame."""
    smoother, recogniser = Smoother(), StyleRecogniser(parameters)
    return [recogniser.step(smoother.step(tracks)) for tracks in recording.frames()]
