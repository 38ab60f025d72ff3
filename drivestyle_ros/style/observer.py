"""Follows every driver through the frames, and renews traits and features once a second."""

import math

import numpy as np
from numba import njit

from drivestyle_ros.core.arrays import Codes, Flags, Floats, Ints, Record, Records, record
from drivestyle_ros.style import features, habits, labels, samples, traits
from drivestyle_ros.style.population import USUAL
from drivestyle_ros.traffic.batch import Batch
from drivestyle_ros.traffic.frames import Kind, Traffic
from drivestyle_ros.traffic.memory import TrackMemory
from drivestyle_ros.traffic.sizes import CAR_LENGTH, TRUCK_LENGTH

KEEP = 5.0  # s; the smoother's `age` decides sooner that a track has begun again
USUAL_LIMIT, TOP_SPEED = 33.3, 90.0  # m/s: where the road gives none, and of any road vehicle
FREE_FLOW = 0.9  # mean speed as a share of the limit
IMAGINED_DRIVERS = 5.0  # at that speed, so that one fast driver does not raise the limit
POOR_FIT = 0.5  # the misfit at which the law and the habits count equally
# A long gap may be no choice: the driver may be dawdling, or not following at all. Unless the law
# explains the driving, this share of the logarithm beyond a long headway is put down to chance.
LONG_HEADWAY, BY_CHANCE = 1.4, 0.45  # s and share
DOUBTFUL_FIT = 0.25  # the misfit at which half of that applies
# From the law's prior to that of real drivers, in logarithms.
REAL_HEADWAY = math.log(habits.HABITUAL_HEADWAY) - USUAL[traits.HEADWAY]
REAL_RESPONSE = math.log(habits.USUAL_RESPONSE) - float(USUAL @ traits.RESPONSE)
# One steady second fits any desired speed, and a driver who is far slower than is usual is more
# likely held up by something unseen. Neither is evidence.
CONVINCING, HELD_UP = 10, (0.5, 0.7)  # samples, and shares of the usual speed
IN_SIGHT, CROWD = 100.0, 4  # m and vehicles; the front of a crowd may be the edge of the view
# Above a jam's speed, drivers hold back rather than pass on the right.
PASSING_SPEED, PASSING_HEADWAY, PASSING_MARGIN = 15.0, 2.4, 0.75  # m/s, s and m/s

_VEHICLE = record(
    probabilities=(float, 3),  # of the styles; the recogniser writes them and the label
    label=labels.LABEL,
    time_observed=float,
    trait_mean=(float, traits.COUNT),
    trait_sd=(float, traits.COUNT),
    trait_evidence=(float, traits.COUNT),
    own=(float, features.COUNT),  # the features before they are compared with the other drivers'
    sample=samples.SAMPLE,
    habits=habits.HABITS,
    driver=traits.DRIVER,
)
_UNKNOWN, _TRUCK, _OBSTACLE = int(Kind.UNKNOWN), int(Kind.TRUCK), int(Kind.OBSTACLE)


class Observer:
    def __init__(self) -> None:
        self._memory = TrackMemory(_VEHICLE, KEEP)

    def step(self, traffic: Traffic, batch: Batch) -> tuple[Records, Ints, Flags, Floats, Floats]:
        """The memory, each vehicle's row in it, and whether its features were just renewed.

        Then the columns of `Styles` from `time_observed` on, and the features that were renewed.
        """
        rows, elapsed = self._memory.visit(batch, traffic.ids, traffic.age)
        renewed, known, described = _observe(
            self._memory.state,
            batch,
            rows,
            elapsed,
            traffic.kind,
            traffic.valid,
            traffic.age,
            traffic.length,
            traffic.s,
            traffic.speed,
            traffic.lateral_speed,
            traffic.gap,
            traffic.lead_speed,
            traffic.left_leader,
            float(traffic.road.speed_limit),
        )
        return self._memory.state, rows, renewed, known, described


@njit(cache=True, nogil=True, error_model="numpy")
def _observe(
    memory: Records,
    batch: Batch,
    rows: Ints,
    elapsed: Floats,
    kind: Codes,
    valid: Flags,
    age: Floats,
    length: Floats,
    s: Floats,
    speed: Floats,
    lateral_speed: Floats,
    gap: Floats,
    lead_speed: Floats,
    left_leader: Ints,
    speed_limit: float,
) -> tuple[Flags, Floats, Floats]:
    renewed, known = np.zeros(len(rows), np.bool_), np.empty((1 + 3 * traits.COUNT, len(rows)))
    described, count = np.empty((len(rows), features.COUNT)), 0
    usual, work = np.zeros((2, traits.FITTED)), np.zeros(1, traits.WORK)[0]
    peers = np.zeros((2, features.PERSONAL + 1))  # cars, then trucks
    for _, first, end, _ in batch:
        limit = _limit_in_force(speed_limit or USUAL_LIMIT, speed[first:end], valid[first:end])
        for truck in range(2):
            traits.usual_driver(usual[truck], limit, truck == 1)
        front = -np.inf
        for i in range(first, end if end - first >= CROWD else 0):
            front = s[i] if s[i] > front else front
        for i in range(first, end):
            vehicle, truck = memory[rows[i]], _is_truck(kind[i], length[i])
            if elapsed[i] == 0:
                traits.begin(vehicle.driver, usual[truck], work)
                _publish(vehicle, usual[truck])
            plausible = abs(speed[i]) + abs(lateral_speed[i]) < TOP_SPEED
            if not (valid[i] and plausible) or kind[i] == _OBSTACLE:
                vehicle.sample.running = False  # no difference is taken across a guess
                continue
            vehicle.time_observed += elapsed[i]
            if age[i] < samples.SETTLING - samples.TICK:
                continue
            trust, left = 1.0, first + left_leader[i]
            if not gap[i] < samples.FAR and 0 <= front - s[i] < IN_SIGHT:
                trust = 1.0 if speed[i] > math.exp(usual[truck, traits.DESIRED_SPEED]) else 0.0
            elif left >= first and _holds_back(speed[i], gap[i], s[left] - s[i], speed[left]):
                trust = samples.DOUBTFUL
            if samples.add_frame(
                vehicle.sample, elapsed[i], speed[i], gap[i], lead_speed[i], lateral_speed[i], trust
            ):
                traits.observe(vehicle.driver, usual[truck], vehicle.sample, work)
                habits.observe(vehicle.habits, vehicle.sample)
                features.describe(vehicle.own, vehicle.habits, vehicle.driver, usual[truck])
                _publish(vehicle, usual[truck])
                renewed[i] = True
        peers.fill(0)
        for i in range(first, end if renewed[first:end].any() else 0):
            if kind[i] != _OBSTACLE:
                features.join_peers(peers[_is_truck(kind[i], length[i])], memory[rows[i]].own)
        for i in range(first, end):
            vehicle = memory[rows[i]]
            if renewed[i]:
                features.relate(described[count], vehicle.own, peers[_is_truck(kind[i], length[i])])
                count += 1
            known[0, i] = vehicle.time_observed
            for k in range(traits.COUNT):
                known[1 + 2 * k, i] = vehicle.trait_mean[k]
                known[2 + 2 * k, i] = vehicle.trait_sd[k]
                known[1 + 2 * traits.COUNT + k, i] = vehicle.trait_evidence[k]
    return renewed, known, described[:count]


@njit(cache=True)
def _limit_in_force(limit: float, speed: Floats, valid: Flags) -> float:
    """Slow traffic may be held up, but fast traffic shows that the limit is not what it seems."""
    total, count = IMAGINED_DRIVERS * limit, IMAGINED_DRIVERS
    for i in range(len(speed)):
        if valid[i] and 0 < speed[i] < TOP_SPEED:
            total, count = total + speed[i] / FREE_FLOW, count + 1
    return max(limit, total / count)


@njit(cache=True)
def _is_truck(kind: int, length: float) -> int:
    return 1 if kind == _TRUCK or (kind == _UNKNOWN and length > TRUCK_LENGTH) else 0


@njit(cache=True)
def _holds_back(speed: float, gap: float, left_distance: float, left_speed: float) -> bool:
    """Whether the vehicle ahead on the left, not the leader, may be what sets the speed."""
    reach = min(gap, PASSING_HEADWAY * speed) + CAR_LENGTH
    return speed > PASSING_SPEED and left_distance < reach and left_speed < speed + PASSING_MARGIN


@njit(cache=True)
def _publish(vehicle: Record, usual: Floats) -> None:
    """Where the law fits badly, as it does most people, two traits are better measured directly."""
    direct = 1 - 1 / (1 + (vehicle.driver.misfit / POOR_FIT) ** 8)
    for k in range(traits.COUNT):
        centre, evidence = vehicle.driver.mean[k], vehicle.driver.evidence[k]
        if k in (traits.HEADWAY, traits.CLOSING_RESPONSE):
            if k == traits.HEADWAY:
                measured, share = habits.headway(vehicle.habits)
                centre += (1 - evidence) * REAL_HEADWAY
            else:
                measured, share = habits.response(vehicle.habits)
                centre += (1 - evidence) * REAL_RESPONSE
            centre += direct * (measured - centre)
            evidence += direct * (share - evidence)
        if k == traits.HEADWAY:
            excess = max(centre - math.log(LONG_HEADWAY), 0.0)
            centre -= BY_CHANCE * excess / (1 + (DOUBTFUL_FIT / vehicle.driver.misfit) ** 4)
        if k == traits.DESIRED_SPEED:
            share = (math.exp(centre - usual[k]) - HELD_UP[0]) / (HELD_UP[1] - HELD_UP[0])
            evidence *= min(max(share, 0.0), 1.0) * min(vehicle.driver.seen / CONVINCING, 1.0)
        variance = vehicle.driver.sd[k] ** 2
        mean = math.exp(centre + variance / 2)
        vehicle.trait_mean[k], vehicle.trait_evidence[k] = mean, evidence
        vehicle.trait_sd[k] = mean * math.sqrt(math.expm1(variance))
