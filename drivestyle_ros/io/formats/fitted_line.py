"""The course of a road, from the directions in which its vehicles move."""

import numpy as np
import polars as pl
from scipy.interpolate import make_smoothing_spline
from scipy.spatial import KDTree

from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.formats.plane import Chords, chords
from drivestyle_ros.io.maps.network import Points
from drivestyle_ros.io.roads import LANE_WIDTH
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.road import Road

CHORD = 10.0  # m
STEP = 5.0  # m between the line's points
AROUND = 20.0  # m within which traffic shows the first guess its way
BANDWIDTH = 15.0  # m over which headings are averaged
WANDER = 0.3  # m; the SD of d of a vehicle that keeps its lane
STRAIGHT = 1.0  # m; a road whose y varies less runs along x
ROUNDS = 4


def fitted_line(rows: pl.DataFrame, road: Road | None) -> ReferenceLine | None:
    """None if the road runs along x, where `road` is in y. Else the line is its left edge."""
    moves = chords(rows, CHORD).sample()
    if not len(moves.ids):
        return None
    try:
        line = _line(_first_guess(moves))
        for _ in range(ROUNDS):
            line = _refined(line, moves)
        if _along_x(line, moves, road):
            return None
        _, d, heading, _ = line.to_road(moves.middle.real, moves.middle.imag)
        onward = (moves.step / np.exp(1j * heading)).real > 0
        sign = 1 if onward.mean() >= 0.5 else -1
        edge = np.quantile(sign * d[onward == (sign > 0)], 0.95) + LANE_WIDTH / 2
        s = line.to_road(*line.points.T)[0]
        x, y, _ = line.to_map(s, np.full(len(s), sign * edge))
        return _line((x + 1j * y)[::sign])
    except InputError:  # no one road; the check of the motion says so
        return None


def _line(points: Points) -> ReferenceLine:
    return ReferenceLine(np.column_stack([points.real, points.imag]))


def _turn(steps: Points, heading: Floats | float) -> Floats:
    """The angle from the heading to each step, whichever way the step is driven."""
    return np.angle((steps / np.exp(1j * heading)) ** 2) / 2


def _first_guess(moves: Chords) -> Points:
    """Walks with the traffic from its middle, both ways, and leaps where nobody drove."""
    middle = moves.middle
    tree, unseen = KDTree(np.column_stack([middle.real, middle.imag])), np.ones(len(middle), bool)
    k = np.abs(middle - middle.mean()).argmin()
    walks = []
    for first in moves.step[k], -moves.step[k]:
        walk, heading, idle = [middle[k]], float(np.angle(first)), 0
        while idle < 2 * AROUND / CHORD:
            ahead = walk[-1] + CHORD / 2 * np.exp(1j * heading)
            near = np.array(tree.query_ball_point([ahead.real, ahead.imag], AROUND), np.int64)
            idle = 0 if unseen[near].any() else idle + 1
            unseen[near] = False
            if len(near) and np.abs(offsets := middle[near] - ahead).min() < 1.5 * CHORD:
                closest = np.abs(offsets).argsort()[: len(near) // 2 + 1]
                heading += float(np.median(_turn(moves.step[near[closest]], heading)))
                aside = np.median((offsets[closest] / np.exp(1j * heading)).imag)
                walk.append(walk[-1] + (CHORD + 0.2j * aside) * np.exp(1j * heading))
                rest = (walk[0] - walk[-1]) / np.exp(1j * heading)
                if len(walk) > 8 and abs(rest.real) < CHORD and abs(rest.imag) < 2 * AROUND:
                    return (walk + np.linspace(0, walk[0] - walk[-1], len(walk)))[:-1]  # a circuit
                continue
            others = np.flatnonzero(unseen)
            offsets = (middle[others] - ahead) / np.exp(1j * heading)
            if not (beyond := np.abs(np.angle(offsets)) < np.pi / 4).any():
                break
            walk.append(middle[nearest := others[beyond][np.abs(offsets[beyond]).argmin()]])
            heading, idle = heading + float(_turn(moves.step[nearest], heading)), 0
        walks.append(walk)
    return np.array([*walks[1][:0:-1], *walks[0]])


def _refined(line: ReferenceLine, moves: Chords) -> ReferenceLine:
    """Smooths the headings along the line, with little say for vehicles that change lane."""
    s, d, heading, _ = line.to_road(moves.middle.real, moves.middle.imag)
    turn, vehicle = _turn(moves.step, heading), np.unique(moves.ids, return_inverse=True)[1]
    count = np.bincount(vehicle)
    spread = np.bincount(vehicle, (d - (np.bincount(vehicle, d) / count)[vehicle]) ** 2) / count
    usual = max(float(np.median(np.abs(turn))), 1e-3)
    weight = 1 / (1 + (turn / (3 * usual)) ** 2) / (WANDER**2 + spread[vehicle])
    place = np.unique(s // STEP, return_inverse=True)[1]
    total = np.bincount(place, weight)
    at, headings = (np.bincount(place, weight * values) / total for values in (s, heading + turn))
    begin, end = (0, line.length) if line.is_circuit else (s.min() - CHORD, s.max() + CHORD)
    stations, step = np.linspace(begin, end, int((end - begin) / STEP) + 1, retstep=True)
    if len(at) < 5:
        smooth = np.full(len(stations) - 1, np.average(headings, weights=total))
    else:
        spline = make_smoothing_spline(at, headings, total, total.mean() / STEP * BANDWIDTH**4)
        smooth = spline(stations[1:] - step / 2)
    x, y, _ = line.to_map(stations, np.zeros(len(stations)))
    slope = -np.tan(_turn(np.diff(x + 1j * y), smooth))
    aside = np.append(0, np.cumsum(step * (slope - slope.mean() * line.is_circuit)))
    x, y, _ = line.to_map(stations, aside - aside.mean())
    return _line((x + 1j * y)[: -1 if line.is_circuit else None])


def _along_x(line: ReferenceLine, moves: Chords, road: Road | None) -> bool:
    """A few vehicles that change lane look like a bend. Lanes that fit y settle a doubt."""
    y, drift = moves.middle.imag, np.ptp(line.points[:, 1])
    if drift > np.ptp(line.points[:, 0]) / 4:
        return False
    if road and road.lanes:
        onward = y * np.sign(moves.step.real)
        on_road = ((road.edges[-1] < onward) & (onward < road.edges[0])).mean()
        if on_road == 1 or (on_road > 0.7 and drift < 2 * STRAIGHT):
            return True
    return bool(drift < max(STRAIGHT, 2 * LANE_WIDTH / len(np.unique(moves.ids))))
