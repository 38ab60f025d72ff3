"""What the ego can do, and with that the rules of a frame."""

import math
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
    lane: int,
    scene: Records,
    range_behind: float,
) -> Record:
    truck = given.ego_class == "truck" or (
        given.ego_class == "auto"
        and (scene["kind"].item(0) == Kind.TRUCK or scene["length"].item(0) >= TRUCK_LENGTH)
    )
    vehicle, inside = TRUCK if truck else CAR, SIDES[given.traffic_side]
    braking = given.max_braking or vehicle.braking
    steerable = max(scene["speed"].item(0), CRAWL) ** 2 / vehicle.turning_radius
    sight = stoppable_speed(given.sensor_range_ahead, braking)
    values = (
        *(given.min_time_gap, given.imposed_braking, NormalDist().inv_cdf(1 - given.risk)),
        *(given.look_ahead, given.give_way_cost),
        min(given.max_lateral_acceleration, vehicle.cornering, steerable),
        min(given.desired_speed, road.speed_limit or math.inf, vehicle.top_speed, sight),
        mode.time_gap,
        min(mode.max_acceleration, given.max_acceleration or vehicle.acceleration),
        min(mode.max_deceleration, COMFORTABLE * braking),
        *(mode.change_duration, mode.change_incentive, braking),
        *(
            min(vehicle.cornering, steerable),
            min(vehicle.swerving, steerable),
            vehicle.pull_out_room,
        ),
        range_behind,
        inside * given.keep_to_side,
        inside * (not given.pass_on_inside and road.may_enter(lane)),
    )
    return np.array([values], RULES)[0]
