"""When the advised motion would end in a collision, the way out that does least harm."""

import math
from collections.abc import Callable
from typing import NamedTuple

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.curve import Curve, curve_to
from drivestyle_ros.planning.guard import RESPONSE, harm
from drivestyle_ros.planning.motion import ADVISED, BRAKING, UNBRAKED, drive

REFUSED_GAP = 1.5  # m/s of impact speed that a gap which the guard refuses counts as
OFF_CENTRE, NEW_LANE = 0.1, 0.2  # the same for holding the line, and for an unplanned change
UNRESPONSIVE = 0.1  # chance that a follower does not brake at all
WORTH_IT = 0.5  # m/s by which another way must do less harm

type Lane = tuple[int, float, bool]  # its number, its d, and whether the guard refuses it


class Way(NamedTuple):
    lane: int  # 0 holds the present line
    curve: Curve
    manner: int
    motion: Records
    binding: int  # the place in the scene of the body that holds the ego back, or 0


def least_harmful(
    scene: Records, advised: Way, lanes: Callable[[], list[Lane]], rules: Record
) -> tuple[Way, int]:
    """The way to take, and the place of the body that `advised` would hit, or 0.

    `lanes` gives those that the ego may make for.
    """
    feared, threat = harm(scene, advised.motion, RESPONSE)
    best, least = advised, math.inf
    for lane, d, refused in lanes() if threat else ():
        if refused and lane and not scene["valid"][threat]:
            continue  # a guess never opens a gap
        unplanned = lane not in (scene["lane"].item(0), advised.lane)
        price = OFF_CENTRE if not lane else REFUSED_GAP if refused else NEW_LANE * unplanned
        gentle = curve_to(advised.curve, d, rules["change_duration"], rules["lateral_acceleration"])
        sharp = curve_to(advised.curve, d, 0.0, rules["swerving"])
        ways = ((sharp, ADVISED), (sharp, UNBRAKED), (gentle, BRAKING))
        for curve, manner in ways:
            way = Way(lane, curve, manner, *drive(scene, curve, math.inf, 0.0, rules, manner))
            found = harm(scene, way.motion, RESPONSE)[0] + price
            total = found + UNRESPONSIVE * harm(scene, way.motion, math.inf)[0]
            if found < feared - WORTH_IT and total < least:
                best, least = way, total
    return best, threat


def could_stay(scene: Records, rules: Record) -> bool:
    """Whether the ego can hold its line unharmed, with no more than ordinary braking."""
    d = scene["d"].item(0)
    motion, _ = drive(scene, Curve(d, 0.0, 0.0, d, 0.0), math.inf, 0.0, rules, ADVISED)
    gentle = motion["acceleration"].min() >= -rules["braking"]
    return bool(gentle and not harm(scene, motion, RESPONSE)[1])
