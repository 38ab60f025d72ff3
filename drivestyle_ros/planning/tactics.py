"""How the ego gets into one gap: where to be, when to ask, and when to go."""

from numba import njit

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.planning.gate import OPENING_DOUBT
from drivestyle_ros.planning.guard import GAP_AHEAD, room_ahead, room_behind
from drivestyle_ros.prediction.driver import respond

SPARE = 0.7  # m over the guard's gaps before a change starts, so that it need not be aborted
LEVEL = 1.5  # m; the ego asks from no further forward than this behind the gap's leader
NEXT_GAP = 18.0  # s that it takes to give up on a gap and get into another
FAR = 1e4  # m; stands in for the body at a gap's open end


@njit(cache=True)
def gap_to(rear: Record, front: Record) -> float:
    return float(front.s - rear.s - (front.length + rear.length) / 2)


@njit(cache=True)
def tolerated_gap(driver: Record, speed: float, braking: float) -> float:
    """The gap, at equal speeds, for which this driver brakes that hard."""
    short, long = 2.0, 16.0 + 3 * abs(speed)
    for _ in range(8):
        gap = (short + long) / 2
        too_short = -respond(driver, speed, 0.0, gap, speed, 0.0, 1.0) > braking
        short, long = (gap, long) if too_short else (short, gap)
    return long


@njit(cache=True)
def judged(
    world: Records, driver: Record, time: float, opening: float, rules: Record
) -> tuple[bool, float]:
    """Whether a change that enters the gap after `time` fits, and how hard the follower brakes.

    `opening` is the speed with which it may count on the gap ahead to grow until then.
    """
    ego, leader, follower = world[0], world[1], world[2]
    speed = max(ego.speed, min(CRAWL, ego.speed + time * rules.acceleration))
    travel = (ego.speed + speed) / 2 * time
    ahead = room_ahead(leader, ego, time, travel, speed, rules, OPENING_DOUBT)[1]
    behind = room_behind(follower, ego, time, travel, speed, rules, OPENING_DOUBT)[1]
    ahead = max(ahead, _wanted_ahead(ego.speed, rules) - opening * time)
    fits = gap_to(ego, leader) > ahead + SPARE and gap_to(follower, ego) > behind + SPARE
    if ego.s - follower.s > FAR / 2:
        return fits, 0.0
    gap = gap_to(follower, ego) - max(follower.speed * time - travel, 0.0)
    slowing = min(ego.acceleration, 0.0)
    answer = respond(driver, follower.speed, follower.acceleration, gap, speed, slowing, 1.0)
    return fits, -answer


@njit(cache=True)
def _wanted_ahead(speed: float, rules: Record) -> float:
    return float(GAP_AHEAD + min(rules.min_time_gap, rules.time_gap / 2) * speed)


@njit(cache=True)
def _slot(
    ego: Record, leader: Record, follower: Record, tolerated: float, rules: Record
) -> tuple[float, float]:
    """The rearmost and foremost s at which the ego fits the gap, once it moves with it."""
    speed, own_speed = max(leader.speed, 0.0), ego.speed
    ego.speed = speed
    ahead = room_ahead(leader, ego, 0.0, 0.0, speed, rules, OPENING_DOUBT)[1]
    behind = room_behind(follower, ego, 0.0, 0.0, speed, rules, OPENING_DOUBT)[1]
    ego.speed = own_speed
    ahead = max(ahead, _wanted_ahead(speed, rules)) + 2 * SPARE
    behind = max(behind + 2 * SPARE, tolerated)
    return (
        follower.s + (follower.length + ego.length) / 2 + behind,
        leader.s - (leader.length + ego.length) / 2 - ahead,
    )


@njit(cache=True)
def place_in_gap(
    ego: Record, leader: Record, follower: Record, tolerated: float, edging: bool, rules: Record
) -> float:
    """Where to be: in the slot, or else as far back towards it as the follower puts up with."""
    rearmost, foremost = _slot(ego, leader, follower, tolerated, rules)
    if rearmost < foremost or not edging:
        return foremost - min(max(foremost - rearmost, 0.0) / 2, 3.0)
    pressing = follower.s + (follower.length + ego.length) / 2 + tolerated
    return float(min(max(pressing, foremost), leader.s - LEVEL))


@njit(cache=True)
def ready_to_ask(ego: Record, leader: Record, follower: Record, edging: bool, gentle: bool) -> bool:
    """A vehicle that the ego drew ahead of at the line would be startled, so it stays between.

    Level with the leader, it leaves the follower the gap that it keeps anyway.
    """
    behind = leader.s - ego.s - 2 * max(ego.speed - leader.speed, 0.0)
    closing = max(follower.speed - ego.speed, 0.0)
    if behind < LEVEL / 4 or gap_to(follower, ego) < 1 + 2 * closing:
        return False
    return bool(edging or gentle or (leader.s - ego.s < 2 * LEVEL and closing < 0.5))


@njit(cache=True)
def time_to_go(
    ego: Record,
    leader: Record,
    follower: Record,
    place: float,
    tolerated: float,
    asking: bool,
    rules: Record,
) -> float:
    """Roughly how much longer a change that has not started would take."""
    rearmost, foremost = _slot(ego, leader, follower, tolerated, rules)
    away, gaining = place - ego.s, ego.speed - leader.speed
    reaching = min(away / gaining, NEXT_GAP) if away * gaining > 0 else NEXT_GAP
    short = max(rearmost - foremost, 0.0)
    if asking:
        return min(short, NEXT_GAP)
    return reaching + NEXT_GAP / 2 * (short > 0) if abs(away) > 2 else 1.5 * NEXT_GAP
