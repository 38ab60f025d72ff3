"""What is wanted: a short list of costs, each weighed in m/s of speed given up to avoid it."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Floats, Record, Records, record
from drivestyle_ros.planning.bodies import gap_between, not_to_pass
from drivestyle_ros.planning.candidates import in_lane
from drivestyle_ros.planning.guard import ERRATIC_TIME_GAP

COSTS = (
    "progress",  # m/s of mean speed lost over `look_ahead`
    "change",  # 1 for a change of lane, 4 with edging
    "comfort",  # m/s braked away to reach a gap
    "imposed_braking",  # (m/s2)^2 of the follower's peak braking beyond 1 m/s2
    "tailgater",  # 1 with a tailgater behind, more if it closes fast
    "off_side",  # 1, less the chance of getting a lane nearer to the side that is kept to
    "rival",  # chance that a vehicle from the lane beyond takes the same place
    "lane_wanted",  # s until a change that must be made starts
    "switching",  # 1 for another gap than in the last frame, more for the lane just left
)
COST = record(**dict.fromkeys(COSTS, float))
_TAILGATER = COSTS.index("tailgater")

CHANGE_COST = 0.8  # m/s beyond the mode's incentive, since predicted gains often come to nothing
SIDE_COST = 0.8  # m/s given up to keep to the side, of which switching takes 0.3
TAILGATING = 1.0  # s, bumper to bumper
TAILGATER_HEADWAY = 0.9  # s; a driver who prefers less settles about a second behind, or closer
SOON = 5.0  # s over which an approach is extrapolated
MIN_TAILGATING_SPEED = 8.0  # m/s; in a queue everybody is close
QUEUE_SPACE = 7.0  # m that a standing car takes
PATIENCE = 8.0  # s beside a gap, after which the rollouts' hope for it counts less and less
NEVER = 1000.0  # s


@njit(cache=True)
def weights(rules: Record, required: bool) -> Floats:
    """In the order of COSTS. A change that must be made is a matter of time, not of gain."""
    give_way_cost = rules.give_way_cost
    if required:
        return np.array((0.0, 1.0, 0.1, 2.0, give_way_cost, 0.0, 0.0, 1.0, 5.0))
    change = CHANGE_COST + rules.incentive
    tailgater = give_way_cost and give_way_cost + change
    return np.array((1.0, change, 0.3, 0.5, tailgater, SIDE_COST + change, 3.0, 0.0, 0.3))


@njit(cache=True)
def score(
    scene: Records,
    options: Records,
    candidates: Records,
    rules: Record,
    chosen: tuple[int, int, int],
) -> Records:
    """A COST for each candidate. `chosen` is the last side, with its gap's leader and follower."""
    ego, costs = scene[0], np.zeros(len(candidates), COST)
    kept, incentive = _lane_cost(scene, ego.d, rules), rules.incentive
    costs[0].progress, costs[0].tailgater = kept
    costs[0].lane_wanted, costs[0].switching = NEVER, chosen[0] != 0
    costs[0].off_side = 1.0
    for k in range(1, len(candidates)):
        candidate, cost = candidates[k], costs[k]
        option, leader = options[candidate.option], scene[candidate.leader]
        follower = scene[candidate.follower]
        cost.change, cost.comfort = 1 + 3 * candidate.edging, candidate.given_up
        cost.imposed_braking, cost.lane_wanted = candidate.imposed, candidate.wait
        in_vain = max(follower.tried - PATIENCE, 0.0) if candidate.follower else 0.0
        cost.lane_wanted += 2 * in_vain
        cost.comfort += in_vain
        cost.progress, cost.tailgater = kept
        if candidate.success:
            start = leader.s if candidate.leader else math.inf
            allowed = _allowed_speed(scene, option.centre, start, rules)
            if (
                not math.isnan(option.beyond)
                and rules.desired_speed - allowed < kept[0] + incentive
            ):
                allowed = max(
                    allowed, _allowed_speed(scene, option.beyond, ego.s, rules) - incentive
                )
            travel, time = candidate.arrival_s - ego.s, candidate.arrival_time
            reached = _free_speed(travel, candidate.arrival_speed, time, rules)
            cost.progress += candidate.success * (
                rules.desired_speed - min(allowed, reached) - kept[0]
            )
            tailgated = candidate.follower and _tailgating(follower, ego) > 0
            change = (1.0 if tailgated else 0.0) - kept[1]
            outwards = -option.side in (rules.kept_side, rules.no_passing_side)
            cost.tailgater += candidate.success * (max(change, 0.0) if outwards else change)
        cost.off_side = 1 - candidate.success * (option.side == rules.kept_side)
        cost.rival = _rival(scene, option)
        same_gap = (candidate.leader and leader.id == chosen[1]) or (
            follower.id == chosen[2] if candidate.follower else chosen[2] < 0
        )
        other = option.side != chosen[0] or not same_gap or (option.edging and not candidate.edging)
        cost.switching = other * (1 + option.edging / 2) + option.return_cost
    return costs


@njit(cache=True)
def promising(scene: Records, options: Records, rules: Record) -> Records:
    """The lanes that might repay a change if the ego could be in them at once."""
    progress, tailgater = _lane_cost(scene, scene[0].d, rules)
    weight, incentive = weights(rules, False), rules.incentive
    kept, worth = progress + weight[_TAILGATER] * tailgater, np.zeros(len(options), np.bool_)
    for k, option in enumerate(options):
        progress, tailgater = _lane_cost(scene, option.centre, rules)
        if progress < kept + incentive and not math.isnan(option.beyond):
            progress = min(progress, _lane_cost(scene, option.beyond, rules)[0] + incentive)
        worth[k] = progress + (-SIDE_COST if option.side == rules.kept_side else incentive) < kept
    return options[worth]


@njit(cache=True)
def _lane_cost(scene: Records, centre: float, rules: Record) -> tuple[float, float]:
    """The costs of progress and of a tailgater, were the ego in that lane now."""
    ego, tailgating = scene[0], 0.0
    for j in in_lane(scene, centre):
        if scene[j].s <= ego.s:
            tailgating = _tailgating(scene[j], ego)
    speed = min(
        _allowed_speed(scene, centre, ego.s, rules), _free_speed(0.0, ego.speed, 0.0, rules)
    )
    return rules.desired_speed - speed, tailgating


@njit(cache=True)
def _allowed_speed(scene: Records, centre: float, start: float, rules: Record) -> float:
    """The mean speed over `look_ahead` behind all that is in that lane from `start` on."""
    ego, allowed, places = scene[0], math.inf, 0
    for j in in_lane(scene, centre):
        body = scene[j]
        if body.s >= start:
            places += 1
            speed, rear = body.mean_speed, body.s - (body.length - ego.length) / 2
            kept = places * (QUEUE_SPACE + rules.time_gap * max(speed, 0.0))
            kept += body.erratic * ERRATIC_TIME_GAP * max(speed, 0.0)
            allowed = min(allowed, speed + (rear - ego.s - kept) / rules.look_ahead)
    for body in scene[1:]:
        if not_to_pass(body, ego, centre, rules):
            room = max(gap_between(ego, body) - rules.time_gap * body.speed, 0.0)
            allowed = min(allowed, body.mean_speed + room / rules.look_ahead)
    return allowed


@njit(cache=True)
def _free_speed(travel: float, speed: float, time: float, rules: Record) -> float:
    """The mean speed over `look_ahead`, with an open road after `time` and `travel`."""
    rest, power = max(rules.look_ahead - time, 0.0), 0.7 * rules.acceleration
    gaining = min(max(rules.desired_speed - speed, 0.0) / power, rest)
    speed = min(speed, rules.desired_speed)
    travel += speed * rest + power * gaining * (rest - gaining / 2)
    return float(min(travel / (time + rest), rules.desired_speed))


@njit(cache=True)
def _tailgating(follower: Record, ego: Record) -> float:
    gap, closing = gap_between(ego, follower), max(follower.speed - ego.speed, 0.0)
    if closing > 2 and gap < SOON * closing and follower.acceleration > -0.3 and follower.valid:
        return 3.0
    close = gap - closing * SOON < TAILGATING * follower.speed
    pushy = follower.preferred_headway < TAILGATER_HEADWAY
    return 1.0 if close and pushy and follower.speed > MIN_TAILGATING_SPEED else 0.0


@njit(cache=True)
def _rival(scene: Records, option: Record) -> float:
    ego, chance = scene[0], 0.0
    for body in scene[1:]:
        beyond = (option.centre - body.d) * option.side
        apart = body.s - ego.s + (body.speed - ego.speed) * SOON / 2
        if 2 < beyond < 6 and abs(apart) < (body.length + ego.length) / 2 + ego.speed / 2:
            chance = max(chance, body.p_change_left if option.side > 0 else body.p_change_right)
    return chance
