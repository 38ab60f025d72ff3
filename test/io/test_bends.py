"""An ego that follows the plan slows for a bend of the reference line."""

import numpy as np
import pytest

from drivestyle_ros.io.sensors.objects import SensedObject
from drivestyle_ros.io.sensors.projection import Projector
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import LaneType, Road

ROAD = Road((1.8, -1.8), (LaneType.DRIVING,))
BEGINS, ENDS = 800, 950  # m


def speeds_through(radius):
    along = np.arange(0.0, 2500.0, 2.0)
    points = np.cumsum(2 * np.exp(1j * (along.clip(BEGINS, ENDS) - BEGINS) / radius))
    line = ReferenceLine(np.column_stack((points.real, points.imag)))
    projector, pipeline, s, speed, found = Projector(), Pipeline(), 10.0, 33.0, {}
    for frame in range(650):
        x, y, yaw = (value.item() for value in line.to_map([s], [0.0]))
        motion = (speed * np.cos(yaw), speed * np.sin(yaw))
        ego = SensedObject(0, x, y, yaw, *motion, 4.6, 1.8)
        plan = pipeline.step(projector.tracks(frame * SECOND // 10, 0, [ego], line, ROAD)).plan
        s, speed = plan.s[1], plan.speed[1]
        found[s] = speed
    return found


@pytest.mark.parametrize("radius", [60.0, -200.0])
def test_it_slows_for_a_bend_and_speeds_up_after_it(radius):
    speeds = speeds_through(radius)
    cornering = [speed**2 / abs(radius) for s, speed in speeds.items() if BEGINS < s < ENDS]
    assert 2 < min(cornering) <= max(cornering) < 3.6
    assert [*speeds.values()][-1] > 25


def test_a_motorways_bend_is_taken_at_full_speed():
    assert min(speeds_through(600.0).values()) > 32.9
