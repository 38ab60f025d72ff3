"""Which lanes the ego may use, and which it must leave."""

from drivestyle_ros.planning.manoeuvre import LEFT, RIGHT
from drivestyle_ros.traffic.road import LaneType, Road

ENDING_TIME, ENDING_DISTANCE = 15.0, 300.0  # s and m before its end at which a lane is left
CROSSING_SHARE = 0.5


def usable_lanes(road: Road, lane: int, s: float, speed: float) -> list[bool]:
    """By lane number, with one unusable lane beyond each edge."""
    # On the way out of a lane that ends, another need only be long enough to cross.
    share = CROSSING_SHARE if _ending(road, lane, s, speed) else 1.0
    needed = min(s + share * _notice(speed), road.end(lane))
    lanes = range(1, road.lanes + 1)
    return [False, *[road.may_enter(k) and road.end(k) >= needed for k in lanes], False]


def ways_out(road: Road, lane: int, s: float, speed: float, usable: list[bool]) -> list[int]:
    """The sides by which to leave a lane that is closed or about to end."""
    ending, end = _ending(road, lane, s, speed), road.end(lane)
    if not ending and road.lane_types[lane - 1] != LaneType.CLOSED:
        return []
    lasting = [k for k, free in enumerate(usable) if free and (not ending or road.end(k) > end)]
    nearest = min((abs(k - lane) for k in lasting), default=0)
    return [side for side in (LEFT, RIGHT) if lane + side * nearest in lasting]


def _ending(road: Road, lane: int, s: float, speed: float) -> bool:
    return road.end(lane) - s <= _notice(speed)


def _notice(speed: float) -> float:
    return max(ENDING_DISTANCE, ENDING_TIME * speed)
