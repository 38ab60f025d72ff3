"""Simulated drivers: three overlapping classes, each a spread of SUMO's driver parameters."""

from dataclasses import dataclass

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.style.population import (
    FOLLOWING,
    STYLE_SHARES,
    TRUCK_ACCELERATION,
    TRUCK_SPEED_LIMIT,
)
from drivestyle_ros.style.result import Style
from drivestyle_ros.traffic.frames import Kind
from drivestyle_ros.traffic.sizes import USUAL_SIZE

MODELS = ("IDM", "EIDM", "Krauss", "W99")  # car-following models, by SUMO's names
STYLES = (Style.AGGRESSIVE, Style.ORDINARY, Style.CONSERVATIVE)
TRUCK_SHARE = 0.1

# The mean of each of STYLES, the SD within a style, and the range that draws are clipped to.
SPREADS = {
    **FOLLOWING,
    "assertiveness": ((1.8, 1.2, 0.9), 0.3, (0.4, 2.8)),
    "eagerness": ((2.5, 1.0, 0.5), 0.5, (0.1, 4.0)),
    "cooperation": ((0.3, 0.7, 0.9), 0.2, (0.0, 1.0)),
    "imperfection": ((0.5, 0.4, 0.3), 0.1, (0.0, 1.0)),
    "action_time": ((0.3, 0.4, 0.5), 0.15, (0.1, 0.9)),
}


@dataclass(frozen=True)
class Driver:
    style: Style
    kind: Kind
    model: str
    headway: float  # s
    speed_factor: float  # desired speed as a share of the limit
    acceleration: float  # m/s2
    braking: float  # m/s2
    standstill_gap: float  # m
    assertiveness: float  # divides the gap needed for a lane change
    eagerness: float  # to change lane for speed
    cooperation: float  # 0 to 1
    imperfection: float  # 0 to 1; only Krauss dawdles by it
    action_time: float  # s between decisions

    @property
    def length(self) -> float:
        return float(USUAL_SIZE[self.kind, 0])

    @property
    def width(self) -> float:
        return float(USUAL_SIZE[self.kind, 1])

    def desired_speed(self, speed_limit: float) -> float:
        own_limit = min(speed_limit, TRUCK_SPEED_LIMIT) if self.kind == Kind.TRUCK else speed_limit
        return self.speed_factor * own_limit

    def vehicle_type(self, speed_limit: float, step: float) -> dict[str, float | str]:
        """The attributes of a SUMO vType."""
        # SUMO wants whole steps, and drivers who decide less often than their headway collide.
        action_steps = max(1, round(min(self.action_time, self.headway) / step))
        return {
            "carFollowModel": self.model,
            "length": self.length,
            "width": self.width,
            "tau": self.headway,
            "cc1": self.headway,  # W99 takes its headway from this, not from tau
            "speedFactor": self.desired_speed(speed_limit) / speed_limit,
            "speedDev": 0,
            "accel": self.acceleration,
            "decel": self.braking,
            "minGap": self.standstill_gap,
            "lcAssertive": self.assertiveness,
            "lcSpeedGain": self.eagerness,
            "lcCooperative": self.cooperation,
            "sigma": self.imperfection,
            "actionStepLength": round(action_steps * step, 3),
        }


def draw_driver(
    random: np.random.Generator,
    model: str = "IDM",
    truck_share: float = TRUCK_SHARE,
    style: Style | None = None,
) -> Driver:
    """Style is independent of the kind of vehicle."""
    if model not in MODELS:
        raise InputError(f"car-following model {model!r} is not one of {', '.join(MODELS)}")
    column = STYLES.index(style) if style else int(random.choice(len(STYLES), p=STYLE_SHARES))
    kind = Kind.TRUCK if random.random() < truck_share else Kind.CAR
    values = {
        name: float(np.clip(random.normal(means[column], sd), *limits))
        for name, (means, sd, limits) in SPREADS.items()
    }
    if kind == Kind.TRUCK:
        values["acceleration"] *= TRUCK_ACCELERATION
    return Driver(STYLES[column], kind, model, **values)
