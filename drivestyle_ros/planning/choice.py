"""Which gap to make for, if any: propose, roll out, score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.planning.candidates import OPTION, WAIT, propose
from drivestyle_ros.planning.costs import COSTS, promising, score, weights
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.planning.lanes import ways_out
from drivestyle_ros.planning.manoeuvre import SIDES
from drivestyle_ros.planning.rollouts import roll_out
from drivestyle_ros.prediction.driver import AVERAGE_DRIVER, drivers
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.traffic.frames import NO_VEHICLE
from drivestyle_ros.traffic.road import Road

# A change that can wait keeps to these shares of `imposed_braking` and of the mode's time gap.
POLITE_BRAKING, POLITE_GAP = 0.8, 0.8
STEADYING = 1.5  # s over which the wait for a gap is averaged
URGENT = (8.0, 13.0)  # s before a lane ends, between which `risk` falls from 0.5 to its value
RETURN_COST, RETURN_TIME = 10.0, 15.0  # switches that the lane just left costs, fading over s

# The reason for a choice is the cost that it saves most of.
_FOR_CHANGING = {"tailgater": "tailgater", "off_side": "keeping_to_side"}
_FOR_KEEPING = {"imposed_braking": "follower_would_brake", "rival": "merging_vehicle"}


class Choice(NamedTuple):
    reason: str = "no_gain"
    side: int = 0  # 0 keeps the lane
    wanted_side: int = 0  # the side that was weighed, whether or not it won
    leader_id: int = NO_VEHICLE
    follower_id: int = NO_VEHICLE
    follower_would_brake: bool = False
    waits: Mapping[tuple[int, ...], float] = MappingProxyType({})  # of every candidate
    stage: int = WAIT  # these are as in `candidates.CANDIDATE`
    place: float = math.inf
    place_speed: float = 0.0
    edge: float = math.nan
    wait: float = math.inf
    beside: bool = False

    def after(self, elapsed: float) -> "Choice":
        return self._replace(place=self.place + self.place_speed * elapsed)


_MOVE = Choice._fields[Choice._fields.index("stage") :]


@dataclass
class Situation:
    """One frame, as far as the choice depends on it."""

    predictions: Predictions
    scene: Records
    road: Road
    lane: int
    usable: list[bool]
    permitted: set[int]  # sides
    rules: Record
    asked: int  # the side that is requested, or 0
    left: tuple[int, float]  # the lane that the ego last left, and the seconds since
    last: Choice
    edging: bool
    elapsed: float  # s since the last choice

    @property
    def offer(self) -> tuple[int, list[bool], set[int]]:
        return self.lane, self.usable, self.permitted

    @cached_property
    def choice(self) -> Choice:
        s, speed = self.scene["s"].item(0), self.scene["speed"].item(0)
        sides, motive = ways_out(self.road, self.lane, s, speed, self.usable), "lane_ending"
        if self.asked and (self.usable[self.lane + self.asked] or not sides):
            sides, motive = [self.asked], "requested"
        options, rules = self._options(sides), self.rules.copy()
        if not len(options):
            return Choice("lane_unavailable" if sides else "no_other_lane")
        if sides:  # standing at the lane's end would be worse than a follower's firm braking
            time_left = (self.road.end(self.lane) - s) / max(speed, CRAWL)
            rules["caution"] *= float(np.interp(time_left, URGENT, (0.0, 1.0)))
            return self._best(options, rules, required=True)._replace(reason=motive)
        if not len(options := promising(self.scene, options, rules)):
            return Choice()
        rules["imposed_braking"] *= POLITE_BRAKING
        rules["min_time_gap"] = max(rules["min_time_gap"], POLITE_GAP * rules["time_gap"])
        return self._best(options, rules, required=False)

    def _options(self, required: list[int]) -> Records:
        road, lane, (former, since) = self.road, self.lane, self.left
        returning = 0.0 if required else RETURN_COST * max(1 - since / RETURN_TIME, 0.0)
        options = [
            (
                road.centre(lane + side),
                road.boundaries[min(lane, lane + side)],
                road.centre(lane + 2 * side) if self.usable[lane + 2 * side] else math.nan,
                returning * (lane + side == former),
                side,
                side in self.permitted,
                self.edging and side == self.last.side,
            )
            for side in required or SIDES.values()
            if self.usable[lane + side]
        ]
        return np.array(options, OPTION)

    def _best(self, options: Records, rules: Record, required: bool) -> Choice:
        scene, last = self.scene, self.last
        candidates = propose(scene, options, rules, last.leader_id, last.follower_id)
        roll_out(scene, drivers(self.predictions), AVERAGE_DRIVER, options, candidates, rules)
        waits = self._steadied(candidates[1:])
        chosen = (last.side, last.leader_id, last.follower_id)
        costs = score(scene, options, candidates, rules, chosen)
        weighed = costs.view(np.float64).reshape(-1, len(COSTS)) * weights(rules, required)
        totals = weighed.sum(axis=1)

        best = 1 + int(totals[1:].argmin())
        candidate, saved = candidates[best], weighed[0] - weighed[best]
        side, would_brake = (
            options["side"].item(candidate["option"]),
            candidate["follower_would_brake"],
        )
        if not totals[best] < totals[0]:
            reason = _FOR_KEEPING.get(COSTS[saved.argmin()], "no_gain")
            return Choice("follower_would_brake" if would_brake else reason, wanted_side=side)
        reason = _FOR_CHANGING.get(COSTS[saved.argmax()], "faster_lane")
        leader, follower = (
            scene["id"].item(candidate[end]) if candidate[end] else NO_VEHICLE
            for end in ("leader", "follower")
        )
        move = (candidates[name].item(best) for name in _MOVE)
        return Choice(reason, side, side, leader, follower, bool(would_brake), waits, *move)

    def _steadied(self, gaps: Records) -> dict[tuple[int, ...], float]:
        """Averages each wait over the last frames, as one unlucky rollout must not cost a gap."""
        kept, waits = STEADYING / (STEADYING + self.elapsed), {}
        named = self.scene["id"][np.where(gaps["follower"], gaps["follower"], gaps["leader"])]
        columns = (named, gaps["follower"] > 0, gaps["edging"], gaps["option"])
        for k, key in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            wait = gaps["wait"].item(k)
            if wait:
                gaps["wait"][k] = wait = wait + kept * (self.last.waits.get(key, wait) - wait)
            waits[key] = wait
        return waits
