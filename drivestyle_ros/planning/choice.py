"""Which gap to make for, if any: propose, roll out, score."""

import math
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.planning.candidates import OPTION, WAIT, propose
from drivestyle_ros.planning.costs import COSTS, promising, score, weights
from drivestyle_ros.planning.rollouts import roll_out
from drivestyle_ros.prediction.driver import AVERAGE_DRIVER, drivers
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.traffic.frames import NO_VEHICLE

# A change that can wait keeps to these shares of `imposed_braking` and of the mode's time gap.
POLITE_BRAKING, POLITE_GAP = 0.8, 0.8

# The reason for a choice is the cost that it saves most of.
_FOR_CHANGING = {"tailgater": "tailgater"}
_FOR_KEEPING = {"imposed_braking": "follower_would_brake", "rival": "merging_vehicle"}


class Option(NamedTuple):
    """As `candidates.OPTION`."""

    centre: float
    line: float
    beyond: float
    return_cost: float
    side: int
    permitted: bool
    edging: bool


class Choice(NamedTuple):
    reason: str = "no_gain"
    side: int = 0  # 0 keeps the lane
    wanted_side: int = 0  # the side that was weighed, whether or not it won
    leader_id: int = NO_VEHICLE
    follower_id: int = NO_VEHICLE
    follower_would_brake: bool = False
    stage: int = WAIT  # these are as in `candidates.CANDIDATE`
    place: float = math.inf
    place_speed: float = 0.0
    edge: float = math.nan
    wait: float = math.inf
    beside: bool = False


_MOVE = Choice._fields[Choice._fields.index("stage") :]


def choose(
    scene: Records,
    predictions: Predictions,
    offered: list[Option],
    required: bool,
    rules: Record,
    mode: DrivingMode,
    give_way_cost: float,
    last: Choice,
    elapsed: float,
) -> Choice:
    weight = weights(mode, give_way_cost, required)
    options = np.array([tuple(option) for option in offered], OPTION)
    if not required:
        tailgater = weight.item(COSTS.index("tailgater"))
        options = promising(scene, options, rules, mode.change_incentive, tailgater)
    if not len(options):
        return Choice()
    if not required:
        rules = _polite(rules)
    candidates = propose(scene, options, last.leader_id, last.follower_id)
    roll_out(scene, drivers(predictions), AVERAGE_DRIVER, options, candidates, rules)
    chosen = (last.side, last.leader_id, last.follower_id)
    costs = score(scene, options, candidates, rules, mode.change_incentive, chosen)
    weighed = costs.view(np.float64).reshape(-1, len(COSTS)) * weight
    totals = weighed.sum(axis=1)

    best = 1 + int(totals[1:].argmin())
    candidate, saved = candidates[best], weighed[0] - weighed[best]
    side, ids = options["side"].item(candidate["option"]), scene["id"]
    would_brake = bool(candidate["follower_would_brake"])
    leader, follower = (
        ids.item(candidate[end]) if candidate[end] else NO_VEHICLE for end in ("leader", "follower")
    )
    if not totals[best] < totals[0]:
        reason = _FOR_KEEPING.get(COSTS[saved.argmin()], "no_gain")
        return Choice("follower_would_brake" if would_brake else reason, wanted_side=side)
    reason = _FOR_CHANGING.get(COSTS[saved.argmax()], "faster_lane")
    if candidate["beside"] and candidate["follower"]:
        scene["tried"][candidate["follower"]] += elapsed
    move = (candidates[name].item(best) for name in _MOVE)
    return Choice(reason, side, side, leader, follower, would_brake, *move)


def _polite(rules: Record) -> Record:
    polite = rules.copy()
    polite["imposed_braking"] *= POLITE_BRAKING
    polite["min_time_gap"] = max(rules["min_time_gap"], POLITE_GAP * rules["time_gap"])
    return polite
