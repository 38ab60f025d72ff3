"""Made-up frames that make Numba compile before any real frame arrives.

No stage is imported at the top, so that a node loads only the kernels that it runs.
"""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, get_type_hints

import numpy as np

from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Kind, Tracks, Traffic
from drivestyle_ros.traffic.road import LaneType, Road

_ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING, LaneType.DRIVING), (1000.0, 1000.0))


def warm_up_frames() -> Iterator[Tracks]:
    """An ego behind a slow car with a free lane beside it, so that a change is planned too."""
    start = np.array([0.0, 60.0, -150.0])
    speed = np.array([25.0, 20.0, 20.0])
    for frame in range(60):
        yield Tracks(
            stamp=frame * SECOND // 10,
            ego_id=0,
            road=_ROAD,
            ids=np.arange(3),
            kind=np.full(3, Kind.CAR, np.uint8),
            s=start + speed * frame / 10,
            d=np.array([-5.4, -5.4, -1.8]),
            length=np.full(3, 4.5),
            width=np.full(3, 1.8),
            speed=speed,
            spacing=np.full(3, np.nan),
        )


def warm_up_traffic() -> Traffic:
    """The first of those frames, with no need of the smoother."""
    tracks = next(warm_up_frames())
    measured = {item.name: getattr(tracks, item.name) for item in fields(tracks)}
    neighbours = {
        side + role: np.full(3, NO_VEHICLE)
        for side in ("", "left_", "right_")
        for role in ("leader", "follower")
    }
    lane = np.array([2, 2, 1])
    true = np.ones(3, np.bool_)
    return _filled(Traffic, **measured, **neighbours, lane=lane, valid=true, sized=true)


def warm_up_drivers() -> tuple[Traffic, Styles, Tendencies]:
    traffic = warm_up_traffic()
    same = {"stamp": traffic.stamp, "ids": traffic.ids}
    primitives = np.zeros(3, np.int64)
    return (
        traffic,
        _filled(Styles, **same, style=np.full(3, Style.ORDINARY, np.uint8)),
        _filled(Tendencies, **same, front_primitive=primitives, rear_primitive=primitives),
    )


def warm_up_planner_inputs() -> tuple[Traffic, Styles, Tendencies, DrivingMode, Predictions]:
    traffic, styles, tendencies = warm_up_drivers()
    predictions = _filled(Predictions, stamp=traffic.stamp, ids=traffic.ids)
    return traffic, styles, tendencies, driving_mode("normal", traffic.stamp), predictions


def _filled[Result](result: type[Result], /, **given: Any) -> Result:
    """Every field that is not given holds ones: only its type matters to Numba."""
    hints = get_type_hints(result)
    ones = {name: 1.0 if hint is float else np.ones(3) for name, hint in hints.items()}
    return result(**(ones | given))


def warm_up_reference_line() -> None:
    from drivestyle_ros.traffic.reference_line import ReferenceLine

    line, point = ReferenceLine([(0, 0), (100, 0)]), np.ones(2)
    line.to_road(point, point)
    line.to_map(point, point)


def warm_up_pipeline() -> None:
    from drivestyle_ros.pipeline import Pipeline

    warm_up_reference_line()
    pipeline = Pipeline()
    for tracks in warm_up_frames():
        pipeline.step(tracks)
