"""Small frames for the braking and mode stages."""

from dataclasses import replace
from functools import cache

import numpy as np

from drivestyle_ros.nodes.warm_up import warm_up_frames
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.road import RoadType
from drivestyle_ros.traffic.smoothing import Smoother


@cache
def _template():
    return Smoother().step(next(warm_up_frames()))


def frame(time, speed=25.0, acceleration=0.0, road_type=RoadType.MOTORWAY, **changes):
    """Three settled vehicles that move alike. The ego is the first."""
    template = _template()
    values = {
        "stamp": round(time * SECOND),
        "road": replace(template.road, road_type=road_type),
        "speed": np.full(3, speed),
        "acceleration": np.full(3, acceleration),
        "age": np.full(3, 10.0),
        "valid": np.ones(3, dtype=bool),
    }
    return replace(template, **values | changes)
