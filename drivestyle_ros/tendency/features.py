"""What is measured of each vehicle, and at which moments.

The paper's speed, spacing and acceleration mostly say whether there is a jam. Their relative forms
mean the same at any speed, so one set of thresholds serves all traffic.
"""

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, record
from drivestyle_ros.traffic.batch import Batch
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind, Traffic

UNITS = {
    "acceleration": "m/s2",
    "lateral_speed": "m/s",
    "lateral_acceleration": "m/s2",
    "speed": "m/s",
    "spacing": "m",
    "scaled_acceleration": "m/s2",
    "relative_speed": "1",
    "time_gap": "s",
}
ROLES = ("front", "rear")
# For each role, the features that play the paper's three parts in `semantics.PARTS`.
FEATURE_SETS = {
    "relative": (
        ("lateral_speed", "lateral_acceleration", "scaled_acceleration"),
        ("relative_speed", "scaled_acceleration", "time_gap"),
    ),
    "paper": (
        ("lateral_speed", "lateral_acceleration", "acceleration"),
        ("speed", "acceleration", "spacing"),
    ),
}

STEP = 0.2  # s between the filter's samples: a whole number of frames at both 10 and 25 Hz
SETTLING = 0.4  # s; a younger track's accelerations are mostly the smoother's starting guess
FOLLOWING_RANGE, DISTANT = 150.0, 160.0  # m; the paper's stand-in for "no leader"
MAX_TIME_GAP = 5.0  # s
CRAWL = 3.0  # m/s, added to the speed so that a standstill has a time gap too
JAM_SPEED = 10.0  # m/s, at which acceleration is left unscaled
# A lateral speed's SD, beyond that of a clean track, is partly noise and partly the filter's lag.
CLEAN_SD, NOISE_SHARE = 0.14, 0.6  # m/s and share
SWAY_MEMORY = 10.0  # s
_COUNT = len(UNITS)
_MEASURED = record(**dict.fromkeys(UNITS, float))
_OBSTACLE = int(Kind.OBSTACLE)
_ABSURD = 1e6


def columns(names: tuple[str, ...]) -> list[int]:
    return [list(UNITS).index(name) for name in names]


def measure(
    traffic: Traffic, batch: Batch, sway: Floats, rows: Ints, elapsed: Floats
) -> tuple[Floats, Ints]:
    """A row of UNITS per vehicle, and how many samples its track has reached: 0 if unusable.

    `sway` keeps each track's mean squared lateral speed; the rest is from `TrackMemory.visit`.
    """
    return _measure(
        batch,
        sway,
        rows,
        elapsed,
        traffic.kind,
        traffic.valid,
        traffic.age,
        traffic.speed,
        traffic.acceleration,
        traffic.lateral_speed,
        traffic.lateral_speed_sd,
        traffic.lateral_acceleration,
        traffic.spacing,
        traffic.gap,
        traffic.lead_speed,
        traffic.leader,
        traffic.follower,
        traffic.left_leader,
        traffic.left_follower,
        traffic.right_leader,
        traffic.right_follower,
    )


@njit(cache=True, error_model="numpy")
def _lateral_gains(
    sway: Floats, rows: Ints, elapsed: Floats, age: Floats, speed: Floats, speed_sd: Floats
) -> Floats:
    """What each track's lateral motion is scaled by, to take out the power of its noise."""
    gains = np.ones(len(rows))
    for i, row in enumerate(rows):
        if abs(speed[i]) < _ABSURD:
            weight = elapsed[i] / min(age[i], SWAY_MEMORY) if 0 < elapsed[i] < age[i] else 1.0
            sway[row] += weight * (speed[i] ** 2 - sway[row])
        noise = NOISE_SHARE**2 * (speed_sd[i] ** 2 - CLEAN_SD**2)
        if noise > 0:
            gains[i] = np.sqrt(1 - noise / sway[row]) if noise < sway[row] else 0.0
    return gains


@njit(cache=True, error_model="numpy")
def _measure(
    batch: Batch,
    sway: Floats,
    rows: Ints,
    elapsed: Floats,
    kind: Codes,
    valid: Flags,
    age: Floats,
    speed: Floats,
    acceleration: Floats,
    lateral_speed: Floats,
    lateral_speed_sd: Floats,
    lateral_acceleration: Floats,
    spacing: Floats,
    gap: Floats,
    lead_speed: Floats,
    leader: Ints,
    follower: Ints,
    left_leader: Ints,
    left_follower: Ints,
    right_leader: Ints,
    right_follower: Ints,
) -> tuple[Floats, Ints]:
    count = len(speed)
    lateral_gain = _lateral_gains(sway, rows, elapsed, age, lateral_speed, lateral_speed_sd)
    values, reached = np.zeros((count, _COUNT)), np.zeros(count, dtype=np.int64)
    measured = values.reshape(-1).view(_MEASURED)
    frame = 0
    for i in range(count):
        while i >= batch[frame, 2]:
            frame += 1
        first, end = batch[frame, 1], batch[frame, 2]
        if not valid[i] or kind[i] == _OBSTACLE:
            continue
        total, others = 0.0, 0
        if leader[i] == NO_VEHICLE and abs(lead_speed[i]) < _ABSURD:  # known only by its spacing
            total, others = lead_speed[i], 1
        left = (left_leader[i], left_follower[i])
        for within in (leader[i], follower[i], *left, right_leader[i], right_follower[i]):
            j = first + within
            if first <= j < end and valid[j] and kind[j] != _OBSTACLE and abs(speed[j]) < _ABSURD:
                total += speed[j]
                others += 1
        own = max(speed[i], 0.0)
        flow = max(total / others, 0.0) if others else own
        row = measured[i]
        row.acceleration = acceleration[i]
        row.lateral_speed = lateral_gain[i] * lateral_speed[i]
        row.lateral_acceleration = lateral_gain[i] * lateral_acceleration[i]
        row.speed = speed[i]
        row.spacing = spacing[i] if spacing[i] <= FOLLOWING_RANGE else DISTANT
        # The same acceleration takes more power, and is rarer, at a higher speed.
        row.scaled_acceleration = acceleration[i] * (own + JAM_SPEED) / (2 * JAM_SPEED)
        row.relative_speed = (own - flow) / (flow + JAM_SPEED)
        time_gap = gap[i] / (own + CRAWL)
        row.time_gap = max(time_gap, 0.0) if time_gap < MAX_TIME_GAP else MAX_TIME_GAP
        size = abs(age[i]) / _ABSURD
        for column in range(_COUNT):
            size += abs(values[i, column])
        if size < _ABSURD:
            reached[i] = max(0, int((age[i] - SETTLING) / STEP + 1e-3))
    return values, reached
