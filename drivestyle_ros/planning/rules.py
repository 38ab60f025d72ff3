"""What the ego can do, and with that the rules of a frame."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.planning.bodies import RULES
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.planning.guard import stoppable_speed
from drivestyle_ros.planning.manoeuvre import SIDES
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.sizes import TRUCK_LENGTH

STEERS_FREELY = 8.0  # m/s, from which no turning radius is a limit
COMFORTABLE = 0.4  # of full braking, at most


class Vehicle(NamedTuple):
    acceleration: float  # m/s2
    braking: float  # m/s2, in an emergency
    cornering: float  # m/s2 across the road, in an ordinary change
    swerving: float  # m/s2; the same in an emergency
    turning_radius: float  # m
    pull_out_room: float  # m that it needs to steer round a standing body
    top_speed: float  # m/s


CAR = Vehicle(3.0, 8.0, 4.0, 4.0, 6.0, 8.0, math.inf)
TRUCK = Vehicle(0.8, 5.5, 1.2, 2.5, 12.5, 12.0, 25.0)  # laden, articulated and speed-limited
TRUCK_SIZE = (16.5, 2.55)  # m


def fit_size(given: PlannerParameters, scene: Records) -> None:
    """A tracker that was not told of the truck reports the ego as a car."""
    if given.ego_class == "truck" and scene["length"].item(0) < TRUCK_LENGTH:
        scene["length"][0], scene["width"][0] = TRUCK_SIZE


def rules_for(
    given: PlannerParameters,
    mode: DrivingMode,
    road: Road,
    scene: Records,
    range_behind: float,
    gap_share: float = 1.0,
) -> Record:
    """`gap_share` is the part of the mode's time gap to keep."""
    truck = given.ego_class == "truck" or (
        given.ego_class == "auto"
        and (scene["kind"].item(0) == Kind.TRUCK or scene["length"].item(0) >= TRUCK_LENGTH)
    )
    # In whole m/s and only while it limits the steering, so that the rules seldom change.
    speed = min(max(scene["speed"].item(0) // 1, CRAWL), STEERS_FREELY)
    style = (mode.time_gap * gap_share, mode.max_acceleration, mode.max_deceleration)
    changes = (mode.change_duration, mode.change_incentive)
    place = (road.speed_limit or math.inf, road.may_enter(scene["lane"].item(0)), range_behind)
    return _rules(given, TRUCK if truck else CAR, speed, *style, *changes, *place)


@lru_cache(maxsize=32)
def _rules(
    given: PlannerParameters,
    vehicle: Vehicle,
    speed: float,
    time_gap: float,
    acceleration: float,
    braking: float,
    change_duration: float,
    incentive: float,
    speed_limit: float,
    in_driving_lane: bool,
    range_behind: float,
) -> Record:
    """Frames share the result, so change only a copy."""
    full_braking, inside = given.max_braking or vehicle.braking, SIDES[given.traffic_side]
    steerable = speed**2 / vehicle.turning_radius
    sight = stoppable_speed(given.sensor_range_ahead, full_braking)
    values = {
        "min_time_gap": given.min_time_gap,
        "imposed_braking": given.imposed_braking,
        "caution": NormalDist().inv_cdf(1 - given.risk),
        "look_ahead": given.look_ahead,
        "give_way_cost": given.give_way_cost,
        "lateral_acceleration": min(given.max_lateral_acceleration, vehicle.cornering, steerable),
        "desired_speed": min(given.desired_speed, speed_limit, vehicle.top_speed, sight),
        "time_gap": time_gap,
        "acceleration": min(acceleration, given.max_acceleration or vehicle.acceleration),
        "braking": min(braking, COMFORTABLE * full_braking),
        "change_duration": change_duration,
        "incentive": incentive,
        "full_braking": full_braking,
        "cornering": min(vehicle.cornering, steerable),
        "swerving": min(vehicle.swerving, steerable),
        "pull_out_room": vehicle.pull_out_room,
        "range_behind": range_behind,
        "kept_side": inside * given.keep_to_side,
        "no_passing_side": inside * (in_driving_lane and not given.pass_on_inside),
    }
    return np.array([tuple(values[name] for name in RULES.names or ())], RULES)[0]
