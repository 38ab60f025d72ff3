"""Made-up frames that make Numba compile before any real frame arrives."""

from collections.abc import Callable, Iterator

import numpy as np

from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks, Traffic
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import LaneType, Road
from drivestyle_ros.traffic.smoothing import Smoother

_ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING, LaneType.DRIVING))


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


def warm_up(step: Callable[[Traffic], object]) -> None:
    smoother = Smoother()
    for tracks in warm_up_frames():
        step(smoother.step(tracks))


def warm_up_reference_line() -> None:
    line, point = ReferenceLine([(0, 0), (100, 0)]), np.ones(2)
    line.to_road(point, point)
    line.to_map(point, point)


def warm_up_pipeline() -> None:
    from drivestyle_ros.pipeline import Pipeline

    warm_up_reference_line()
    pipeline = Pipeline()
    for tracks in warm_up_frames():
        pipeline.step(tracks)
