"""Objects in the vehicle's own frame as `Tracks`, with no map."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.parameters import SceneParameters
from drivestyle_ros.io.roads import given_road
from drivestyle_ros.io.sensors.course import AHEAD, BEHIND, SPACING, Course, Marks
from drivestyle_ros.io.sensors.lanes import DRIVING, SAME_LINE, Lanes, Marking, Others
from drivestyle_ros.io.sensors.objects import EGO_ID, LaneLine, SensedObject
from drivestyle_ros.io.sensors.projection import Projector
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.reference_line import ReferenceLine
from drivestyle_ros.traffic.sizes import LARGEST_SIZE

MAX_SPEED, MAX_YAW_RATE = 100.0, 3.0  # m/s and rad/s
MAX_GAP = 1.55  # s between frames, after which the course is found afresh
FIRST_PERIOD = 0.1  # s
VOTERS, MAX_LINES, LINE_POINTS = 32, 16, 6
LINE_BEGINS, LINE_RANGE = 25.0, 150.0  # m from the ego; a line that begins later is not beside it
LINE_SD, VEHICLE_SD = (0.04, 0.002), (0.15, 0.003)  # m, and per metre of range
AIMING = 5.0  # m/s at which a velocity has a direction worth having
EGO_SD = 0.05  # m
STEERING_TIME, STEERING_DOUBT = 1.5, 0.4  # s ahead, and m of SD that the course may have there


class VehicleFrame:
    """x is ahead and y to the left, from half of `ego_wheelbase` behind the ego's centre."""

    def __init__(self, parameters: SceneParameters | None = None) -> None:
        self._given = parameters or SceneParameters()
        self._declared = given_road(self._given)
        self._begin()

    @property
    def line(self) -> ReferenceLine | None:
        """The last frame's reference line, in that frame: `to_map` puts a plan there."""
        return self._course.line if self._course else None

    @property
    def knows_the_way(self) -> bool:
        """Whether lines or traffic show the road ahead. If not, a plan runs off the next bend."""
        if not (course := self._course):
            return False
        ahead = course.s + max(STEERING_TIME * self._motion[0], SPACING)
        return course.doubt(np.array([ahead])).item() < STEERING_DOUBT

    @property
    def warning(self) -> str:
        """Why the last frame permits no change, if its lanes are the cause."""
        return self._lanes.warning

    def step(
        self,
        stamp: int,
        objects: Sequence[SensedObject],
        speed: float,
        yaw_rate: float,
        lines: Sequence[LaneLine] = (),
        sideways: float = 0.0,
    ) -> Tracks:
        """`speed` and `sideways` are the origin's, in m/s, and `yaw_rate` is in rad/s to the left.

        Raises InputError for a frame that cannot be used, and is then unchanged.
        """
        if not (math.hypot(speed, sideways) < MAX_SPEED and abs(yaw_rate) < MAX_YAW_RATE):
            raise InputError("the ego's speed or yaw rate is not finite, or not in m/s and rad/s")
        if len(lines) > MAX_LINES:
            raise InputError(f"{len(lines)} lane lines, the limit is {MAX_LINES}")
        if self._course and 0 <= self._stamp - stamp < SECOND:
            raise InputError("the stamp is late or repeated")
        before = self._course
        course, elapsed = self._advance(stamp, speed, sideways, yaw_rate)
        if self._given.object_velocity == "relative":
            objects = [_over_ground(item, speed, sideways, yaw_rate) for item in objects]
        given, centre = self._given, self._given.ego_wheelbase / 2
        motion = centre, 0.0, 0.0, speed, sideways + yaw_rate * centre
        ego = SensedObject(EGO_ID, *motion, given.ego_length, given.ego_width)
        objects = [item for item in objects if not item.is_echo_of(ego)]
        painted = [found for line in lines if (found := _sampled(line))]
        voters = sorted(filter(_follows_the_road, objects), key=lambda item: abs(item.x))[:VOTERS]
        if course is not before:
            fast = [
                (o.x, o.vy / o.vx)
                for o in voters
                if math.hypot(o.vx, o.vy) < MAX_SPEED and abs(o.vx) > AIMING
            ]
            x, slopes = np.array(fast).reshape(-1, 2).T
            course.aim(x, np.arctan(slopes))
        course.correct(elapsed, self._marks(course, voters, painted))

        tracks = self._projector.tracks(
            stamp, EGO_ID, [ego, *objects], course.line, self._lanes.road
        )
        placed = np.flatnonzero(np.isfinite(tracks.s))[1:]
        s, kind = tracks.s[placed], tracks.kind[placed]
        reach = np.nan_to_num(tracks.length[placed]) / 2
        width = np.where(tracks.width[placed] > 0, tracks.width[placed], LARGEST_SIZE[kind, 1])
        nearest = np.clip(tracks.s[0], s - reach, s + reach)
        others = Others(
            tracks.ids[placed],
            nearest - tracks.s[0],
            tracks.d[placed],
            (width + given.ego_width) / 2,
            tracks.speed[placed],
            course.doubt(nearest),
            kind != Kind.OBSTACLE,
        )
        markings = sorted((_marking(line, course) for line in painted), key=lambda line: -line.d)
        road = self._lanes.update(stamp, elapsed, tracks.d[0], speed, markings, others)
        return replace(tracks, road=road)

    def _begin(self) -> None:
        self._lanes = Lanes(self._declared, self._given.ego_lane)
        self._projector = Projector()
        self._course: Course | None = None
        self._stamp, self._motion = 0, np.zeros(3)
        self._names: dict[int, float] = {}  # of the last frame's lane lines, with their d
        self._named = 0

    def _advance(self, stamp: int, *now: float) -> tuple[Course, float]:
        if stamp < self._stamp:
            self._begin()
        course, elapsed, (speed, _, yaw_rate) = self._course, (stamp - self._stamp) / SECOND, now
        mean = (self._motion + now) / 2
        self._stamp, self._motion = stamp, np.array(now)
        if course is None:
            course, elapsed = Course(speed, yaw_rate, d=self._lanes.first_d), FIRST_PERIOD
        elif elapsed > MAX_GAP:
            driven = mean[0] * min(elapsed, 60)
            course, elapsed = Course(speed, yaw_rate, course.s + driven, course.d), FIRST_PERIOD
        else:
            s = course.s + mean[0] * elapsed
            course.advance(elapsed, *mean)
            if course.lost:
                self._lanes = Lanes(self._declared, self._given.ego_lane, self._lanes.has_camera)
                course = Course(speed, yaw_rate, s, self._lanes.first_d)
        self._course = course
        return course, elapsed

    def _marks(self, course: Course, voters: list[SensedObject], lines: list[LaneLine]) -> Marks:
        rows = [("ego", 0.0, 0.0, EGO_SD, False)]
        for item in {item.id: item for item in voters}.values():
            sd = VEHICLE_SD[0] + VEHICLE_SD[1] * abs(item.x)
            rows.append((f"vehicle {item.id}", item.x, item.y, sd, False))
        before, self._names = self._names, {}
        for line in lines:
            # A camera numbers its lines from the ego, so only its place tells which a line is.
            d = _marking(line, course).d
            name = min(before, key=lambda name: abs(before[name] - d), default=0)
            if not abs(before.get(name, math.inf) - d) < SAME_LINE:
                name = self._named = self._named + 1
            before.pop(name, None)
            self._names[name] = d
            rows += [
                (f"line {name}", x, y, LINE_SD[0] + LINE_SD[1] * abs(x), True)
                for x, y in line.points
            ]
        owners, *measures, painted = zip(*rows, strict=True)
        ahead, left, sds = np.array(measures)
        return Marks(owners, ahead, left, sds, painted)


def _over_ground(item: SensedObject, vx: float, vy: float, yaw_rate: float) -> SensedObject:
    return item._replace(vx=item.vx + vx - yaw_rate * item.y, vy=item.vy + vy + yaw_rate * item.x)


def _follows_the_road(item: SensedObject) -> bool:
    in_reach = -BEHIND * SPACING < item.x < (AHEAD - 1) * SPACING and abs(item.y) < AHEAD * SPACING
    is_vehicle = item.kind != Kind.OBSTACLE and not len(item.outline)
    return in_reach and is_vehicle and not abs(item.vx) < max(abs(item.vy), DRIVING)


def _sampled(line: LaneLine) -> LaneLine | None:
    """A few points of a line that is beside the ego, since a camera's errors run along it."""
    points = np.array(line.points, np.float64).reshape(-1, 2)
    x, y = points[np.argsort(points[:, 0])].T
    if len(x) < 2 or not (np.abs(points).max() < 1e4 and x[0] < LINE_BEGINS and x[-1] > 0):
        return None
    wanted = np.linspace(max(x[0], 0), min(x[-1], LINE_RANGE), LINE_POINTS)
    rows = np.unique(np.abs(x - wanted[:, None]).argmin(axis=1))
    return LaneLine(list(zip(x[rows].tolist(), y[rows].tolist(), strict=True)), line.dashed)


def _marking(line: LaneLine, course: Course) -> Marking:
    x, y = np.array(line.points).T
    offsets = course.to_road(x, y)[1]
    return Marking(float(np.interp(0, x, offsets)), x, offsets, line.dashed)
