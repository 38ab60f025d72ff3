"""Made-up frames for the planner, with exact states and chosen beliefs."""

from dataclasses import dataclass, fields, replace

import numpy as np

from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road
from drivestyle_ros.traffic.smoothing import Smoother

ROAD = Road((0.0, -3.6, -7.2, -10.8), (LaneType.DRIVING,) * 3)
TWO_LANES = Road(ROAD.boundaries[:3], ROAD.lane_types[:2])
LENGTH = 4.5
CHANGES = ("change_left", "change_right", "give_way")


@dataclass(frozen=True)
class Car:
    id: int
    lane: float
    s: float  # at time 0
    speed: float = 25.0
    lateral_speed: float = 0.0
    acceleration: float = 0.0  # as reported; it does not move the car
    kind: Kind = Kind.CAR
    valid: bool = True
    born: float = -20.0
    style: Style = Style.ORDINARY
    aggressiveness: float = 0.5
    preferred_headway: float = 1.3
    preferred_headway_sd: float = 0.1
    desired_speed: float = 25.0
    usual_acceleration: float = 1.8
    usual_acceleration_sd: float = 0.2
    usual_braking: float = 2.8
    usual_braking_sd: float = 0.3
    front_tendency: float = 1.0
    rear_tendency: float = 1.0


EGO = Car(0, 2, 0.0)
SLOW_LEADER = Car(1, 2, 60.0)  # at the ego's speed, which is well under its desired speed
AGGRESSIVE = {"style": Style.AGGRESSIVE, "aggressiveness": 1.0, "preferred_headway": 0.8}


def behind(gap, **values):
    """A follower in the lane to the ego's left."""
    return replace(Car(2, 1, -gap - LENGTH), **values)


def frame(cars, time=0.0, road=TWO_LANES, mode="normal"):
    """The arguments of `Planner.step`."""

    def column(name):
        return np.array([getattr(car, name, 0.0) for car in cars], np.float64)

    stamp, ids, count = round(time * SECOND), column("id").astype(np.int64), len(cars)
    tracks = Tracks(
        *(stamp, EGO.id, road, ids, column("kind").astype(np.uint8)),
        *(column("s") + column("speed") * time, (0.5 - column("lane")) * 3.6),
        *(np.full(count, LENGTH), np.full(count, 1.8), column("speed"), np.full(count, np.nan)),
    )
    traffic = Smoother().step(tracks)
    traffic = replace(
        traffic,
        lateral_speed=column("lateral_speed"),
        acceleration=column("acceleration"),
        **dict.fromkeys(("s_sd", "d_sd", "lateral_speed_sd"), np.zeros(count)),
        speed_sd=np.where(traffic.valid, 0.0, traffic.speed_sd),
        age=time - column("born"),
        valid=traffic.valid & (column("valid") > 0),
    )
    traits = {item.name: column(item.name) for item in fields(Styles)[3:]}
    traits["time_observed"] = traffic.age
    styles = Styles(stamp, ids, column("style").astype(np.uint8), **traits)
    tendencies = Tendencies(stamp, ids, column("front_tendency"), column("rear_tendency"), ids, ids)
    predictions = Predictor().step(traffic, styles, tendencies)
    return traffic, styles, tendencies, driving_mode(mode, stamp), predictions


def decide(cars, **options):
    """A fresh planner's first decision."""
    return Planner().step(*frame(cars, **options)).decision


def drive(planner, cars, start, stop, rate=10, **options):
    """Decisions from `start` to before `stop`. `cars` may be a function of time."""
    times = np.arange(round(start * rate), round(stop * rate)) / rate
    frames = (frame(cars(time) if callable(cars) else cars, time, **options) for time in times)
    return [planner.step(*arguments).decision for arguments in frames]
