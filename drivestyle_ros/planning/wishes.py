"""Which way the ego wants to go, whatever the gaps."""

from typing import NamedTuple

from drivestyle_ros.planning.manoeuvre import LEFT, RIGHT
from drivestyle_ros.traffic.road import LaneType, Road

ENDING_TIME, ENDING_DISTANCE = 15.0, 200.0  # s and m before its end at which a lane is left
HELD_INCENTIVE = 0.7  # the share of the incentive that keeps a wish alive
# A leader whose speed wavers would otherwise send the ego to and fro.
RETURN_COST, RETURN_TIME = 3.0, 15.0  # m/s off the worth of the lane just left, fading over s


class Wish(NamedTuple):
    side: int
    motive: str
    surplus: float  # m/s beyond what makes it worth while; infinite if it must be made


def usable_lanes(road: Road, lane: int, s: float, speed: float) -> list[bool]:
    """By lane number, with one unusable lane beyond each edge."""
    needed = min(s + max(ENDING_DISTANCE, ENDING_TIME * speed), road.end(lane))
    lanes = range(1, road.lanes + 1)
    return [False, *[road.may_enter(k) and road.end(k) >= needed for k in lanes], False]


def forced_wishes(road: Road, lane: int, s: float, speed: float, usable: list[bool]) -> list[Wish]:
    """Ways out of a lane that is closed or about to end."""
    end = road.end(lane)
    ending = end - s < max(ENDING_DISTANCE, ENDING_TIME * speed)
    if not ending and road.lane_types[lane - 1] != LaneType.CLOSED:
        return []
    lasting = [k for k, free in enumerate(usable) if free and (not ending or road.end(k) > end)]
    nearest = sorted((abs(k - lane), k) for k in lasting)
    sides = dict.fromkeys(
        LEFT if k < lane else RIGHT for steps, k in nearest if steps == nearest[0][0]
    )
    return [Wish(side, "lane_ending", float("inf")) for side in sides]


def free_wishes(
    lane: int,
    usable: list[bool],
    prospects: list[list[float]],
    incentive: float,
    give_way_cost: float,
    held: set[int],
    former_lane: tuple[int, float],
) -> list[Wish]:
    """Sides worth changing to, the best first.

    `held` are those wished for in the last frame; `former_lane` is as `Manoeuvre` gives it.
    """
    speeds, tailgated = prospects
    worth = [speed - give_way_cost * flag for speed, flag in zip(speeds, tailgated, strict=True)]
    former, seconds = former_lane
    if 0 < former <= len(worth):
        worth[former - 1] -= RETURN_COST * max(1 - seconds / RETURN_TIME, 0.0)
    own = lane - 1
    wishes = []
    for side in (LEFT, RIGHT):
        if not usable[lane + side]:
            continue
        gain = worth[own + side] - worth[own]
        if usable[lane + 2 * side] and gain > -incentive:  # a step towards the lane beyond
            gain = max(gain, worth[own + 2 * side] - worth[own] - incentive)
        needed = incentive * (HELD_INCENTIVE if side in held else 1)
        motive = "faster_lane"
        if give_way_cost and tailgated[own] and not tailgated[own + side]:
            motive, needed = "tailgater", needed - incentive
        if gain > needed:
            wishes.append(Wish(side, motive, gain - needed))
    return sorted(wishes, key=lambda wish: -wish.surplus)
