"""A frame as bodies, with whatever is not known about each filled in on the safe side.

A vehicle that drops out coasts on, and a track that begins where another ended inherits what was
known of it.
"""

from operator import attrgetter

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, Record, Records
from drivestyle_ros.planning.bodies import BODY, braked, clearance, gap_between
from drivestyle_ros.planning.guard import FASTEST, HARD_BRAKING
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import AGGRESSIVE_TENDENCY, Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, Kind, Traffic
from drivestyle_ros.traffic.sizes import LARGEST_SIZE

RANGE = 400.0  # m
LEAST_RANGE_BEHIND = 60.0  # m that any sensor fit for lane changes sees
LOST_TIME = 12.0  # s for which a vehicle without a position still takes up road
FLICKER, FLICKER_TIME = 0.5, 2.0  # a track that lasted under 0.5 s does so for 2 s
INHERIT_TIME = 10.0  # s for which an earlier track's driver counts, while the new belief forms
TRIED_TIME = 60.0  # s over which a vain wait for a driver is forgotten
SAME_PLACE = (4.0, 1.5)  # m, along and across
SETTLED = 1.0  # s; a younger track's acceleration and drift are still rough
UNKNOWN_SPEED_SD = 2.0  # m/s
ACCELERATION_NOISE, WANDER = 0.5, 0.3  # m/s2 and m/s that steady driving shows
DRIFT_TIME = 2.5  # s over which a drift is extrapolated

_measured = attrgetter(
    *("ids", "kind", "lane", "valid", "sized", "s", "d", "speed", "acceleration", "lateral_speed"),
    *("length", "width", "s_sd", "d_sd", "speed_sd", "lateral_speed_sd", "age"),
)
_styled = attrgetter("style", "aggressiveness", "preferred_headway")
_scored = attrgetter("front_tendency", "rear_tendency")
_predicted = attrgetter("s_in_5s", "p_yield", "p_change_left", "p_change_right")
_NONE = (np.zeros(0),) * 4
_NO_STYLES = (np.zeros(0, np.uint8), *_NONE[:2])


def bodies_of(
    traffic: Traffic,
    styles: Styles | None,
    tendencies: Tendencies | None,
    predictions: Predictions | None,
) -> Records:
    """Row for row, of a frame or a batch."""
    seen = _blank(len(traffic.ids))
    _measure(seen, *_measured(traffic))
    _judge(
        seen,
        *(_styled(styles) if styles else _NO_STYLES),
        *(_scored(tendencies) if tendencies else _NONE[:2]),
        *(_predicted(predictions) if predictions else _NONE),
    )
    return seen


def _blank(count: int) -> Records:
    return np.frombuffer(bytearray(count * BODY.itemsize), BODY)  # `zeros` visits each field


class Surroundings:
    def __init__(self, parameters: PlannerParameters) -> None:
        self._given = parameters
        self._scene = _blank(0)
        self.range_behind = parameters.sensor_range_behind or LEAST_RANGE_BEHIND

    def update(self, traffic: Traffic, seen: Records, ego: int, elapsed: float) -> Records:
        """`ego` is the row of a vehicle with a position; `elapsed` is in seconds."""
        road = traffic.road
        scene = _blank(len(seen) + len(self._scene) + road.lanes + 1)
        ranges = (self.range_behind, self._given.sensor_range_ahead)
        count, furthest = _update(scene, seen, ego, self._scene, elapsed, road.edges, *ranges)
        self._scene = scene[:count]
        if not self._given.sensor_range_behind:
            self.range_behind = max(self.range_behind, furthest)
        gap, lead_speed = traffic.gap.item(ego), traffic.lead_speed.item(ego)
        count = _add_unseen_leader(scene, count, gap, lead_speed)
        if road.lane_ends:
            count = _add_lane_ends(scene, count, road.edges, np.array(road.lane_ends, np.float64))
        return scene[:count]


@njit(cache=True)
def _measure(
    seen: Records, ids: Ints, kind: Codes, lane: Ints, valid: Flags, sized: Flags, *numbers: Floats
) -> None:
    s, d, speed, acceleration, drift, length, width, s_sd, d_sd, speed_sd, drift_sd, age = numbers
    for i, body in enumerate(seen):
        body.id, body.kind, body.lane = ids[i], kind[i], lane[i]
        body.valid, body.sized, body.age = valid[i], sized[i], age[i]
        body.s, body.d, body.length, body.width = s[i], d[i], length[i], width[i]
        body.speed, body.acceleration, body.lateral_speed = speed[i], acceleration[i], drift[i]
        body.s_sd, body.d_sd = s_sd[i], d_sd[i]
        body.speed_sd, body.lateral_speed_sd = speed_sd[i], drift_sd[i]


@njit(cache=True)
def _judge(
    seen: Records,
    style: Codes,
    aggressiveness: Floats,
    headway: Floats,
    front_tendency: Floats,
    rear_tendency: Floats,
    s_in_5s: Floats,
    p_yield: Floats,
    p_left: Floats,
    p_right: Floats,
) -> None:
    """What the other stages say of each driver. The columns of a missing result are empty."""
    for i, body in enumerate(seen):
        body.mean_speed = body.speed
        if len(s_in_5s):
            body.mean_speed, body.p_yield = (s_in_5s[i] - body.s) / 5, p_yield[i]
            body.p_change_left, body.p_change_right = p_left[i], p_right[i]
        if not len(style):
            continue
        body.known = style[i] != Style.UNKNOWN.value and 0 <= aggressiveness[i] <= 1
        body.preferred_headway = headway[i] if body.known else np.nan
        body.threat = _ramp(aggressiveness[i], 0.55, 0.9)
        if style[i] == Style.AGGRESSIVE.value:
            body.threat = max(body.threat, 0.5)
        if len(front_tendency):
            pushing = _ramp(rear_tendency[i], AGGRESSIVE_TENDENCY, AGGRESSIVE_TENDENCY + 2.5)
            body.threat = max(body.threat, pushing)
            body.erratic = _ramp(front_tendency[i] - AGGRESSIVE_TENDENCY, -1.0, 1.0)


@njit(cache=True)
def _ramp(value: float, low: float, high: float) -> float:
    return min((value - low) / (high - low), 1.0) if value > low else 0.0


@njit(cache=True)
def _update(
    scene: Records,
    seen: Records,
    ego_row: int,
    before: Records,
    elapsed: float,
    edges: Floats,
    range_behind: float,
    range_ahead: float,
) -> tuple[int, float]:
    """Fills the scene. Returns its size, and how far behind a settled track lies."""
    ego, count, furthest = scene[0], 0, 0.0
    for turn in range(len(seen)):
        row = ego_row if turn == 0 else 0 if turn == ego_row else turn
        if turn == 0 or not gap_between(ego, seen[row]) > RANGE:
            scene[count] = seen[row]
            scene[count].row = row
            count += 1
    for old in before:
        travel, old.speed = braked(old.speed, -old.acceleration * _ahead_of(ego, old), elapsed)
        old.s += travel
        old.unseen += elapsed
        old.inherited -= elapsed
    earlier, continued = _earlier_tracks(scene[:count], before)
    for k, body in enumerate(scene[:count]):
        _assume(body, ego, k == 0, edges)
        if earlier[k] >= 0:
            _inherit(body, before[earlier[k]], ego, elapsed)
        if body.speed_sd > UNKNOWN_SPEED_SD and k > 0:
            _assume_speed(body, ego, before[earlier[k]].speed if earlier[k] >= 0 else np.nan)
        body.speed_sd = min(body.speed_sd, UNKNOWN_SPEED_SD / 2)
        if body.valid and body.age > SETTLED:
            furthest = max(furthest, ego.s - body.s)
    for j in range(1, len(before)):
        if not continued[j] and _still_there(before[j], ego, range_behind, range_ahead):
            scene[count] = before[j]
            _coast(scene[count], ego)
            count += 1
    return count, furthest


@njit(cache=True)
def _earlier_tracks(bodies: Records, before: Records) -> tuple[Records, Flags]:
    """Each body's place in the last scene, or -1: by its id, or else by where it is."""
    earlier, continued = np.full(len(bodies), -1), np.zeros(len(before), np.bool_)
    for k, new in enumerate(bodies):
        for step in range(len(before)):
            j = (k + step) % len(before)  # rows mostly keep their order
            moved = abs(new.s - before[j].s) > 2 * SAME_PLACE[0] + 3 * before[j].unseen
            guessed = not before[j].valid and before[j].row >= 0
            if before[j].id == new.id and not continued[j] and (guessed or not moved):
                earlier[k], continued[j] = j, True
                break
    for k, new in enumerate(bodies):
        if earlier[k] >= 0:
            continue
        nearest = np.inf
        for j, old in enumerate(before):
            apart = abs(new.s - old.s)
            near = apart < SAME_PLACE[0] + 2 * old.unseen and abs(new.d - old.d) < SAME_PLACE[1]
            if near and apart < nearest and not continued[j]:
                earlier[k], nearest = j, apart
        if earlier[k] >= 0:
            continued[earlier[k]] = True
    return earlier, continued


@njit(cache=True)
def _assume(body: Record, ego: Record, is_ego: bool, edges: Floats) -> None:
    if not np.isfinite(body.s + body.d + body.speed + body.acceleration + body.lateral_speed):
        body.s, body.valid = np.nan, False
        return
    if not np.isfinite(body.mean_speed):
        body.mean_speed = body.speed
    body.acceleration = _beyond_noise(body.acceleration, ACCELERATION_NOISE)
    if not body.sized and not (is_ego and body.kind == Kind.UNKNOWN.value):
        length, width = LARGEST_SIZE[body.kind]
        if not is_ego and clearance(body, 0.0, 0.0, ego.d, ego.width) < 0:
            length = min(length, 2 * abs(body.s - ego.s) - ego.length - 4)  # it has not hit us
        body.length, body.width = max(body.length, length), max(body.width, width)
    drift, direction = body.lateral_speed, np.sign(body.lateral_speed)
    body.drift_room = abs(drift) * DRIFT_TIME
    if body.kind != Kind.OBSTACLE.value:  # a vehicle steers, and only as far as the next lane
        drift = direction * min(abs(drift), abs(body.speed) / 2)
        for lane in range(1, len(edges)):
            ahead = ((edges[lane - 1] + edges[lane]) / 2 - body.d) * direction
            if ahead > -0.25:  # the filter's lateral speed outlasts the arrival
                body.drift_room = min(body.drift_room, max(ahead, 0.0))
    body.possible_drift = _beyond_noise(drift, WANDER)
    body.certain_drift = drift if abs(drift) > WANDER + 1.5 * body.lateral_speed_sd else 0.0


@njit(cache=True)
def _beyond_noise(value: float, noise: float) -> float:
    return value**3 / (value**2 + noise**2)


@njit(cache=True)
def _assume_speed(body: Record, ego: Record, earlier_speed: float) -> None:
    """The speed that it had, or else the worst, as far as its positions still allow either."""
    worst = FASTEST if body.s < ego.s and body.kind != Kind.OBSTACLE.value else 0.0
    speed = worst if np.isnan(earlier_speed) else earlier_speed
    spread, body.valid = 3 * body.speed_sd, False
    body.speed = body.mean_speed = min(max(speed, body.speed - spread), body.speed + spread)


@njit(cache=True)
def _inherit(new: Record, old: Record, ego: Record, elapsed: float) -> None:
    if np.isnan(new.s):
        if old.unseen <= LOST_TIME:
            new.s, new.d, new.speed = old.s, old.d, old.speed
            new.s_sd, new.d_sd, new.speed_sd = old.s_sd, old.d_sd, old.speed_sd
            new.length, new.width, new.mean_speed = old.length, old.width, old.speed
            new.acceleration = old.acceleration
            _coast(new, ego)
        new.unseen = old.unseen
    new.watched = old.watched + min(elapsed, SETTLED)
    new.inherited, new.tried = old.inherited, old.tried * TRIED_TIME / (TRIED_TIME + elapsed)
    if new.id != old.id or new.age < old.age or (old.known and not new.known):
        new.inherited = INHERIT_TIME
    if new.inherited <= 0:
        return
    new.known = False
    new.threat, new.erratic = max(new.threat, old.threat), max(new.erratic, old.erratic)
    if not new.sized and old.sized:
        new.length, new.width = max(new.length, old.length), max(new.width, old.width)
        new.sized = True
    if new.age < SETTLED and not new.unseen:
        if abs(old.acceleration) > abs(new.acceleration):
            new.acceleration = old.acceleration
        if abs(old.possible_drift) > abs(new.possible_drift):
            new.possible_drift, new.drift_room = old.possible_drift, old.drift_room


@njit(cache=True)
def _coast(body: Record, ego: Record) -> None:
    """A leader that was braking is taken to brake hard, and any other body to hold its speed."""
    body.row, body.valid, body.known = -1, False, False
    body.certain_drift = body.p_yield = 0.0
    braking = _ahead_of(ego, body) and body.acceleration < -3 * ACCELERATION_NOISE
    body.acceleration = min(body.acceleration, -HARD_BRAKING) if braking else 0.0


@njit(cache=True)
def _ahead_of(ego: Record, body: Record) -> bool:
    return bool(body.s > ego.s and clearance(body, 0.0, 0.0, ego.d, ego.width) < 0)


@njit(cache=True)
def _still_there(lost: Record, ego: Record, range_behind: float, range_ahead: float) -> bool:
    """A lost vehicle is forgotten in time, or when it leaves the sensors' range."""
    ahead, gap = lost.s > ego.s, gap_between(ego, lost)
    closing = (ego.speed - lost.speed) * (1 if ahead else -1)
    gone = gap > 0.8 * (range_ahead if ahead else range_behind) and closing < 1
    disproved = gap < 0 and clearance(lost, 0.0, 0.0, ego.d, ego.width) < -0.5
    recent = lost.unseen <= (LOST_TIME if lost.watched >= FLICKER else FLICKER_TIME)
    glimpsed = lost.watched < FLICKER and not lost.valid and lost.row >= 0  # and its speed a guess
    return bool(recent and not (gone or disproved or (glimpsed and _ahead_of(ego, lost))))


@njit(cache=True)
def _add_unseen_leader(scene: Records, count: int, gap: float, speed: float) -> int:
    """Some sources give the spacing to the ego's leader but no track for it."""
    ego = scene[0]
    if not np.isfinite(gap + speed):
        return count
    for body in scene[1:count]:
        assumed = 0.0 if body.sized and ego.sized else body.length
        if body.s > ego.s and -0.01 < gap - gap_between(ego, body) < assumed + 0.01:
            return count
    leader = scene[count]
    leader.id, leader.row, leader.valid = NO_VEHICLE, -1, True
    leader.s, leader.d, leader.length, leader.width = (
        ego.s + ego.length + gap,
        ego.d,
        ego.length,
        ego.width,
    )
    leader.speed = leader.mean_speed = speed
    return count + 1


@njit(cache=True)
def _add_lane_ends(scene: Records, count: int, edges: Floats, ends: Floats) -> int:
    """The road beyond a lane's end is an obstacle like any other."""
    ego = scene[0]
    for lane, end in enumerate(ends):
        overrun = end <= ego.s and edges[lane + 1] <= ego.d <= edges[lane]
        if end - ego.s < RANGE and not overrun:
            wall = scene[count]
            wall.id, wall.row, wall.kind, wall.valid = NO_VEHICLE, -1, Kind.OBSTACLE.value, True
            wall.s, wall.length = max(end, ego.s - RANGE / 4) + RANGE / 2, RANGE
            wall.d, wall.width = (
                (edges[lane] + edges[lane + 1]) / 2,
                edges[lane] - edges[lane + 1] - 1,
            )
            count += 1
    return count
