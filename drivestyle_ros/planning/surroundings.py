"""The vehicles near the ego and what is believed of their drivers, kept through gaps in the data.

Losing information must not open a gap. So a vehicle that drops out coasts on, and a track that
begins where another ended inherits what was known of its driver.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import AGGRESSIVE_TENDENCY, Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind, Traffic

RANGE = 250.0  # m
COAST_TIME = 2.0  # s for which a vehicle without a position is extrapolated
INHERIT_TIME = 10.0  # s for which a former belief counts, while the new one forms
SAME_PLACE = (4.0, 1.5)  # m, along and across
YOUNG = 0.5  # s; an invalid track younger than this has no speed yet
SETTLED = 1.0  # s; a younger track's acceleration is still rough
DRIFT = 0.3  # m/s; less lateral speed is wander within a lane
DRIFT_TIME = 2.5  # s over which a drift is extrapolated
ONCOMING = -2.0  # m/s

# A belief: three traits, each followed by its SD, then two scores from 0 to 1.
HEADWAY, ACCELERATION, BRAKING, THREAT, ERRATIC = 0, 2, 4, 6, 7
AVERAGE_DRIVER = np.array([1.3, 0.38, 1.75, 0.6, 2.8, 0.68, 0.0, 0.0])

_NUMBERS = (
    *("s", "d", "speed", "acceleration", "lateral_speed", "length", "width", "age", "observed"),
    "next_d",  # where its drift leads
    "lead_gap",
    "lead_speed",
    "sharpest_braking",  # m/s2, fading
    "unseen",  # s since its last position
    "inherited",  # s for which `former` still counts
)
VEHICLE = np.dtype(
    [
        ("id", np.int64),
        *((name, np.float64) for name in _NUMBERS),
        *((name, np.float64, AVERAGE_DRIVER.shape) for name in ("belief", "former")),
        *((name, np.bool_) for name in ("valid", "known", "obstacle")),
    ],
    align=True,
)
Scene = NDArray[Any]  # of VEHICLE; the ego comes first
Vehicle = Any  # one record of a Scene

_NO_STYLES = (np.zeros(0, np.uint8), *(np.zeros(0),) * 8)
_NO_TENDENCIES = (np.zeros(0),) * 2


class Surroundings:
    def __init__(self, braking_memory: float = 0.0) -> None:
        self._braking_memory = braking_memory
        self._scene: Scene = np.zeros(0, VEHICLE)

    def update(
        self,
        traffic: Traffic,
        ego: int,
        elapsed: float,
        styles: Styles | None,
        tendencies: Tendencies | None,
    ) -> Scene:
        """`ego` is the row of a vehicle with a position; `elapsed` is in seconds."""
        traits = styles and (
            styles.style,
            styles.time_observed,
            styles.aggressiveness,
            styles.preferred_headway,
            styles.preferred_headway_sd,
            styles.usual_acceleration,
            styles.usual_acceleration_sd,
            styles.usual_braking,
            styles.usual_braking_sd,
        )
        scores = tendencies and (tendencies.front_tendency, tendencies.rear_tendency)
        scene = np.zeros(len(traffic.ids) + len(self._scene) + 1, VEHICLE)
        count = _update(
            scene,
            self._scene,
            ego,
            elapsed,
            math.exp(-elapsed / self._braking_memory) if self._braking_memory else 0.0,
            traffic.road.edges,
            traffic.ids,
            traffic.kind,
            traffic.valid,
            (traffic.s, traffic.d, traffic.speed, traffic.acceleration, traffic.lateral_speed),
            (traffic.length, traffic.width, traffic.age, traffic.gap, traffic.lead_speed),
            traits or _NO_STYLES,
            scores or _NO_TENDENCIES,
        )
        self._scene = scene[:count]
        return self._scene


@njit(cache=True)
def _update(
    scene: Scene,
    before: Scene,
    ego: int,
    elapsed: float,
    fading: float,
    edges: Floats,
    ids: Ints,
    kind: Codes,
    valid: Flags,
    motion: tuple[Floats, ...],
    extent: tuple[Floats, ...],
    traits: tuple[Any, ...],
    scores: tuple[Floats, ...],
) -> int:
    s, d, speed, acceleration, lateral_speed = motion
    length, width, age, gap, lead_speed = extent
    for old in before:
        old.s += old.speed * elapsed
        old.unseen += elapsed
        old.inherited -= elapsed
        old.sharpest_braking *= fading
    continued = np.zeros(len(before), np.bool_)
    rows = np.empty(len(ids), np.int64)
    count = 0
    for turn in range(len(ids)):
        i = ego if turn == 0 else 0 if turn == ego else turn
        if abs(s[i] - s[ego]) > RANGE:
            continue
        new = scene[count]
        new.id, new.obstacle, new.valid = ids[i], kind[i] == Kind.OBSTACLE.value, valid[i]
        new.s, new.d, new.speed, new.acceleration = s[i], d[i], speed[i], acceleration[i]
        new.lateral_speed, new.length, new.width = lateral_speed[i], length[i], width[i]
        new.age, new.lead_gap, new.lead_speed = age[i], gap[i], lead_speed[i]
        if not np.isfinite(s[i] + d[i] + speed[i] + acceleration[i] + lateral_speed[i]):
            new.s, new.valid = np.nan, False
        elif not valid[i] and age[i] < YOUNG and not new.obstacle:
            new.speed = speed[ego]
        elif age[i] > SETTLED:
            new.sharpest_braking = max(-acceleration[i], 0.0)
        new.next_d = _drifted(new, edges)
        _believe(new, i, traits, scores)
        rows[count] = -1
        for step in range(len(before)):
            j = (count + step) % len(before)  # rows mostly keep their order
            if before[j].id == new.id and not continued[j] and _goes_on(before[j], new):
                continued[j], rows[count] = True, j
                break
        count += 1
    for k in range(count):
        j = rows[k] if rows[k] >= 0 else _predecessor(scene[k], before, continued)
        if j >= 0:
            continued[j] = True
            _inherit(scene[k], before[j], rows[k] >= 0, len(scores[0]) > 0)
    for j in range(1, len(before)):
        if not continued[j] and before[j].unseen <= COAST_TIME and before[j].id != NO_VEHICLE:
            scene[count] = before[j]
            scene[count].valid = scene[count].known = False
            count += 1
    return count + _add_unseen_leader(scene, count)


@njit(cache=True)
def _drifted(vehicle: Vehicle, edges: Floats) -> float:
    """A drift ends at the next lane centre."""
    direction = 1.0 if vehicle.lateral_speed > 0 else -1.0
    reach = abs(vehicle.lateral_speed) * DRIFT_TIME
    if abs(vehicle.lateral_speed) < DRIFT:
        return float(vehicle.d)
    for lane in range(1, len(edges)):
        ahead = ((edges[lane - 1] + edges[lane]) / 2 - vehicle.d) * direction
        if ahead > -0.25:  # the filter's lateral speed outlasts the arrival
            reach = min(reach, max(ahead, 0.0))
    return float(vehicle.d + direction * reach)


@njit(cache=True)
def _believe(vehicle: Vehicle, i: int, traits: tuple[Any, ...], scores: tuple[Floats, ...]) -> None:
    belief = vehicle.belief
    for k in range(len(belief)):
        belief[k] = AVERAGE_DRIVER[k]
    if len(traits[0]):
        vehicle.observed = traits[1][i]
        vehicle.known = traits[0][i] != Style.UNKNOWN.value
        for k, trait in enumerate(traits[3:]):
            if 0 <= trait[i] < np.inf:
                belief[k] = max(trait[i], 0.1) if k % 2 == 0 else trait[i]
            else:
                vehicle.known = False
        belief[THREAT] = _ramp(traits[2][i], 0.55, 0.9)
        if traits[0][i] == Style.AGGRESSIVE.value:
            belief[THREAT] = max(belief[THREAT], 0.5)
    if len(scores[0]):
        belief[ERRATIC] = _ramp(scores[0][i], AGGRESSIVE_TENDENCY - 1, AGGRESSIVE_TENDENCY + 1)
        pushing = _ramp(scores[1][i], AGGRESSIVE_TENDENCY, AGGRESSIVE_TENDENCY + 2.5)
        belief[THREAT] = max(belief[THREAT], pushing)


@njit(cache=True)
def _ramp(value: float, low: float, high: float) -> float:
    return min((value - low) / (high - low), 1.0) if value > low else 0.0


@njit(cache=True)
def _goes_on(old: Vehicle, new: Vehicle) -> bool:
    return bool(np.isnan(new.s) or (new.age > old.age and abs(new.s - old.s) < 2 * SAME_PLACE[0]))


@njit(cache=True)
def _predecessor(new: Vehicle, before: Scene, continued: Flags) -> int:
    found, nearest = -1, np.inf
    for j, old in enumerate(before):
        apart = abs(new.s - old.s)
        near = apart < SAME_PLACE[0] + 2 * old.unseen and abs(new.d - old.d) < SAME_PLACE[1]
        if near and apart < nearest and not continued[j]:
            found, nearest = j, apart
    return found


@njit(cache=True)
def _inherit(new: Vehicle, old: Vehicle, same_track: bool, has_scores: bool) -> None:
    if np.isnan(new.s):
        new.unseen = old.unseen
        if old.unseen <= COAST_TIME:
            new.s, new.d, new.next_d, new.speed = old.s, old.d, old.next_d, old.speed
            new.acceleration = new.lateral_speed = 0.0
    elif not new.valid and new.age < YOUNG:
        new.speed = old.speed
    new.sharpest_braking = max(new.sharpest_braking, old.sharpest_braking)
    forgot = not same_track or new.observed < old.observed or (old.known and not new.known)
    kept = old.former if old.inherited > 0 else old.belief
    for k in range(len(kept)):
        new.former[k] = kept[k]
    new.inherited = old.inherited
    if forgot or not has_scores:
        new.inherited = INHERIT_TIME
        for k in (THREAT, ERRATIC):
            new.former[k] = max(kept[k], old.belief[k])
    elif not new.known and old.inherited > 0:
        new.inherited = INHERIT_TIME


@njit(cache=True)
def _add_unseen_leader(scene: Scene, count: int) -> int:
    """Some sources give the spacing to the ego's leader but no track for it."""
    ego = scene[0]
    if not np.isfinite(ego.lead_gap + ego.lead_speed):
        return 0
    rear = ego.s + ego.length / 2 + ego.lead_gap
    for k in range(1, count):
        if abs(scene[k].s - scene[k].length / 2 - rear) < 0.01:
            return 0
    scene[count] = ego
    leader = scene[count]
    leader.id, leader.s, leader.speed = NO_VEHICLE, rear + ego.length / 2, ego.lead_speed
    leader.acceleration, leader.next_d, leader.inherited = 0.0, ego.d, 0.0
    leader.belief[ERRATIC] = 0.0
    return 1


@njit(cache=True)
def score(vehicle: Vehicle, which: int) -> float:
    """THREAT or ERRATIC, counting what is inherited."""
    former = vehicle.former[which] if vehicle.inherited > 0 else 0.0
    return float(max(vehicle.belief[which], former))


@njit(cache=True)
def gap_between(one: Vehicle, other: Vehicle) -> float:
    return float(abs(one.s - other.s) - (one.length + other.length) / 2)


@njit(cache=True)
def in_way(vehicle: Vehicle, ego: Vehicle, centre: float, half_width: float) -> bool:
    """Whether it is in a lane, reaches into the ego's way along it, or is drifting there."""
    reach = max(half_width, (vehicle.width + ego.width) / 2 + 0.3)
    low, high = min(vehicle.d, vehicle.next_d), max(vehicle.d, vehicle.next_d)
    return bool(low < centre + reach and high > centre - reach)


@njit(cache=True)
def nearest_behind(scene: Scene, centre: float, half_width: float) -> int:
    """The place in the scene of the ego's follower in a lane, or 0 if there is none."""
    ego, place = scene[0], 0
    for k in range(1, len(scene)):
        other = scene[k]
        nearer = other.s <= ego.s and (place == 0 or other.s > scene[place].s)
        if nearer and other.speed >= ONCOMING and in_way(other, ego, centre, half_width):
            place = k
    return place
