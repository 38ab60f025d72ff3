"""A plan as a controller takes it: in the map, with speeds over the ground."""

from dataclasses import dataclass, replace

import numpy as np

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.traffic.frames import ROAD_FRAME
from drivestyle_ros.traffic.reference_line import ReferenceLine

STANDING = 0.001  # m between two points
SPACING = 0.1  # m between the points after a stop


@dataclass(frozen=True, slots=True)
class Trajectory:
    """msg/Trajectory.msg documents the fields."""

    stamp: int
    frame_id: str
    signal: str
    times: Floats
    x: Floats
    y: Floats
    heading: Floats
    curvature: Floats
    speed: Floats
    acceleration: Floats


def trajectory(plan: Plan, line: ReferenceLine | None = None) -> Trajectory:
    """Of the ego's centre, in the line's frame. Without a line, x is s and y is d."""
    about = (plan.decision.stamp, line.frame_id if line else ROAD_FRAME, plan.decision.signal)
    if not len(plan.times):
        return Trajectory(*about, *np.zeros((7, 0)))
    x, y, direction, stretch = plan.s, plan.d, np.zeros(len(plan.s)), np.ones(len(plan.s))
    if line:
        x, y, direction = line.to_map(plan.s, plan.d)
        turn = _wrapped(line.to_map(plan.s + 1, plan.d)[2] - direction)
        stretch = 1 - turn * plan.d  # the outside of a bend is the longer way
    slope = np.tan(plan.heading)
    heading, speed = direction + np.arctan2(slope, stretch), plan.speed * np.hypot(slope, stretch)
    steps = np.maximum(np.hypot(np.diff(x), np.diff(y)), STANDING)
    turning = np.pad(_wrapped(np.diff(heading)) / steps, 1, "edge")
    curvature = (turning[:-1] + turning[1:]) / 2
    acceleration = np.pad(np.diff(speed) / np.diff(plan.times), (0, 1), "edge")
    return Trajectory(*about, plan.times, x, y, _wrapped(heading), curvature, speed, acceleration)


def at_rear_axle(centre: Trajectory, wheelbase: float) -> Trajectory:
    """In a turn the centre moves at an angle to the body, and the rear axle along it."""
    slip = np.arctan(centre.curvature * wheelbase / 2)
    heading = _wrapped(centre.heading - slip)
    return replace(
        centre,
        x=centre.x - wheelbase / 2 * np.cos(heading),
        y=centre.y - wheelbase / 2 * np.sin(heading),
        heading=heading,
        speed=centre.speed * np.cos(slip),
    )


def without_repeats(way: Trajectory) -> Trajectory:
    """From its first stop it goes straight on at a speed of 0: splines need distinct points."""
    stands = np.hypot(np.diff(way.x), np.diff(way.y)) < STANDING
    if not stands.any():
        return way
    stop, index = stands.argmax(), np.arange(len(way.times))
    held, beyond = np.minimum(index, stop), SPACING * np.maximum(index - stop, 0)
    moving, heading = index < stop, way.heading[held]
    return replace(
        way,
        x=way.x[held] + beyond * np.cos(heading),
        y=way.y[held] + beyond * np.sin(heading),
        heading=heading,
        curvature=way.curvature * (index <= stop),
        speed=way.speed * moving,
        acceleration=way.acceleration * moving,
    )


def _wrapped(angle: Floats) -> Floats:
    return (angle + np.pi) % (2 * np.pi) - np.pi
