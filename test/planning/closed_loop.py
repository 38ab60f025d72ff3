"""An ego that follows the published path among bodies that keep their speed and line."""

import math
from dataclasses import dataclass, field

import numpy as np
from matplotlib.path import Path

from drivestyle_ros.mode.commands import ModeOverride
from drivestyle_ros.pipeline import Pipeline, PipelineParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road

TWO_LANES = Road((0.0, -3.6, -7.2), (LaneType.DRIVING,) * 2)
THREE_LANES = Road((0.0, -3.6, -7.2, -10.8), (LaneType.DRIVING,) * 3)
LEFT, LINE, RIGHT = -1.8, -3.6, -5.4  # d on TWO_LANES
EGO_SIZE = (4.6, 1.8)


@dataclass(frozen=True)
class Thing:
    s: float  # at time 0, when the ego is at 0
    d: float
    speed: float
    length: float = 4.6
    width: float = 1.8
    kind: Kind = Kind.CAR
    seen: tuple = (0.0, math.inf)  # from and until when it is reported
    sized: bool = True
    has_speed: bool = True
    new_id_at: float = math.inf
    braking: float = 0.0  # from time 0 until it stands

    def at(self, time):
        """Its s and speed."""
        time = min(time, self.speed / self.braking) if self.braking else time
        return self.s + (
            self.speed - self.braking * time / 2
        ) * time, self.speed - self.braking * time


def motorcycle(s, d, speed):
    return Thing(s, d, speed, 2.2, 0.8, Kind.MOTORCYCLE)


@dataclass
class Drive:
    decisions: list = field(default_factory=list)
    states: list = field(default_factory=list)  # the ego's s, d and speed
    hit: Thing | None = None
    hit_from_behind: bool = False

    def column(self, name):
        return np.array([getattr(decision, name) for decision in self.decisions])

    @property
    def end(self):
        return self.states[-1]


def outline(s, d, length, width, heading=0.0):
    corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]) * (length / 2, width / 2)
    cos, sin = math.cos(heading), math.sin(heading)
    return Path(corners @ [[cos, sin], [-sin, cos]] + (s, d))


def struck(things, time, s, d, heading=0.0, size=EGO_SIZE):
    """By Matplotlib's geometry, which shares nothing with the guard."""
    for thing in things:
        at, _ = thing.at(time)
        near = abs(at - s) < (thing.length + size[0]) / 2 + 2
        if near and outline(s, d, *size, heading).intersects_path(
            outline(at, thing.d, thing.length, thing.width)
        ):
            return thing
    return None


def drive(
    things,
    speed,
    seconds=12.0,
    d=RIGHT,
    road=TWO_LANES,
    request="",
    obeys=True,
    noise=(0.0, 0.0, 0.0),
    sight=(-math.inf, math.inf),
    rate=10,
    seed=0,
    ego_size=EGO_SIZE,
    **parameters,
):
    """`noise` is that of s, d and speed. `road` may be a function of the ego's state.

    It ends at the first collision.
    """
    pipeline = Pipeline(PipelineParameters(planner=PlannerParameters(**parameters)))
    pipeline.mode.command(ModeOverride("normal"))
    if request:
        pipeline.planner.request(LaneRequest(0, request))
    random, result, s, heading = np.random.default_rng(seed), Drive(), 0.0, 0.0
    for frame in range(round(seconds * rate)):
        time = frame / rate
        result.states.append((s, d, speed))
        if hit := struck(things, time, s, d, heading, ego_size):
            result.hit = hit
            result.hit_from_behind = hit.at(time)[0] < s and hit.speed > speed
            break
        rows = [(0, Kind.CAR, s, d, speed, *ego_size)]
        for number, thing in enumerate(things, 1):
            at, true_speed = thing.at(time)
            near = at + thing.length / 2 - s > sight[0] and at - thing.length / 2 - s < sight[1]
            if near and thing.seen[0] <= time < thing.seen[1]:
                size = (thing.length, thing.width) if thing.sized else (math.nan, math.nan)
                given = true_speed if thing.has_speed else math.nan
                rows.append(
                    (
                        number + 100 * (time >= thing.new_id_at),
                        thing.kind,
                        at,
                        thing.d,
                        given,
                        *size,
                    )
                )
        table = np.array(rows, np.float64).T.copy()
        table[2:5] += np.array(noise)[:, None] * random.normal(size=(3, len(rows)))
        ids, kinds, along, across, speeds, lengths, widths = table
        lanes = road(s, d, speed) if callable(road) else road
        tracks = Tracks(
            *(frame * SECOND // rate, 0, lanes, ids.astype(np.int64), kinds.astype(np.uint8)),
            *(along, across, lengths, widths, speeds, np.full(len(rows), np.nan)),
        )
        plan = pipeline.step(tracks).plan
        result.decisions.append(plan.decision)
        if obeys:
            then = [
                np.interp((0.9 / rate, 1 / rate), plan.times, path) for path in (plan.s, plan.d)
            ]
            (s0, s), (d0, d) = then
            speed = (s - s0) * 10 * rate
            heading = math.atan2(d - d0, s - s0) if speed > 0.1 else heading
        else:
            s += speed / rate
    return result
