"""The states of a lane change. The ego may ignore the advice, or change lane without it."""

from enum import Enum, auto

from drivestyle_ros.planning.reasons import ESCAPE
from drivestyle_ros.traffic.frames import SECOND
from drivestyle_ros.traffic.road import Road

LEFT, RIGHT = -1, 1  # steps in lane number
SIDES = {"left": LEFT, "right": RIGHT}
NO_RETURN = 0.6  # m from the ego's centre to the line, by when its body is well across
MOVED = 0.3  # m towards the target lane that show the advice is being followed
ARRIVED = 0.6  # m from a lane's centre
MIN_ABORT = 0.99  # s
IGNORED_PAUSE = 8 * SECOND


class Phase(Enum):
    KEEPING = auto()
    STARTING = auto()
    COMMITTED = auto()
    ABORTING = auto()


class Manoeuvre:
    def __init__(self, cooldown: float) -> None:
        self.phase = Phase.KEEPING
        self.side = 0
        self.motive = ""
        self.duration = 0.0  # s
        self._cooldown = round(cooldown * SECOND)
        self._road = Road()  # whose lane numbers these are
        self._lane = 0
        self._waited = 0.0  # s in this phase
        self._start_d = 0.0
        self._pause: tuple[int, str] | None = None
        self._seen_in = 0  # lane; unlike `_lane`, it changes at the line
        self._crossed = (0, 0)  # the lane that the ego last left, and when

    @property
    def target_lane(self) -> int:
        return self._lane + (self.side if self.phase in (Phase.STARTING, Phase.COMMITTED) else 0)

    @property
    def escaping(self) -> bool:
        return self.motive == ESCAPE and self.phase in (Phase.STARTING, Phase.COMMITTED)

    def pause(self, stamp: int) -> str:
        """The reason why no change may start yet, if there is one."""
        return self._pause[1] if self._pause and stamp < self._pause[0] else ""

    def former_lane(self, stamp: int) -> tuple[int, float]:
        """The lane that the ego last left, or 0, and the seconds since."""
        return self._crossed[0], (stamp - self._crossed[1]) / SECOND

    def has_moved(self, d: float) -> bool:
        return (self._start_d - d) * self.side > MOVED

    def start(self, side: int, motive: str, d: float, duration: float) -> None:
        self.phase, self._waited = Phase.STARTING, 0.0
        self.side, self.motive, self._start_d, self.duration = side, motive, d, duration

    def abort(self) -> None:
        self.phase, self._waited = Phase.ABORTING, 0.0

    def escape(self, lane: int, d: float, duration: float) -> None:
        """Makes for `lane` at once, whatever was under way."""
        if lane == self.target_lane:
            return
        if lane == self._lane:
            self.abort()
        else:
            side = RIGHT if lane > self._lane else LEFT
            self._lane = lane - side
            self.start(side, ESCAPE, d, duration)

    def observe(self, stamp: int, road: Road, lane: int, d: float, progress: float) -> int:
        """Follows what the ego really does. Returns the side of a change that has just ended.

        `progress` is the time since the last frame, less at a crawl, when a change takes longer.
        """
        self._waited += progress
        if road.boundaries != self._road.boundaries and self._renumber(stamp, road, lane):
            return self.side
        if lane != self._seen_in:
            self._crossed, self._seen_in = (self._seen_in, stamp), lane
        origin, target = self._lane, self._lane + self.side
        under_way = self.phase is not Phase.KEEPING and origin and 0 < target <= road.lanes
        if not under_way or lane not in (origin, target):
            changed = bool(origin and lane and lane != origin)
            if changed or self.phase is not Phase.KEEPING:
                self._end(stamp, self._cooldown, "cooldown")
            self._lane = lane
            return (RIGHT if lane > origin else LEFT) if changed else 0
        waited = self._waited
        to_line = (d - road.boundaries[min(origin, target)]) * self.side
        moved = self.has_moved(d)
        across = lane == target or (moved and to_line < NO_RETURN)
        if self.phase is Phase.ABORTING:
            back = not moved or abs(d - road.centre(origin)) < ARRIVED
            if (back and waited >= MIN_ABORT) or waited > self.duration:
                self._end(stamp, self._cooldown, "cooldown")
        elif self.phase is Phase.STARTING:
            if across:
                self.phase, self._waited = Phase.COMMITTED, 0.0
            elif waited > self.duration * (2 if moved else 1):
                self._end(stamp, IGNORED_PAUSE, "not_followed")
        elif lane == target and (abs(d - road.centre(lane)) < ARRIVED or waited > self.duration):
            self._lane = lane
            self._end(stamp, self._cooldown, "cooldown")
            return self.side
        elif lane == origin and (to_line > NO_RETURN + MOVED or waited > self.duration):
            self._end(stamp, IGNORED_PAUSE, "not_followed")
        return 0

    def _renumber(self, stamp: int, road: Road, lane: int) -> bool:
        """Whether a change is over because the lane that it left is gone."""
        now = dict(enumerate(road.renumbered(self._road).tolist()))
        target = now.get(self.target_lane)
        self._road, self._lane, self._seen_in = road, now[self._lane], now[self._seen_in]
        self._crossed = now[self._crossed[0]], self._crossed[1]
        if self._lane or not lane or lane != target:
            return False
        self._lane = self._seen_in = lane
        self._end(stamp, self._cooldown, "cooldown")
        return True

    def _end(self, stamp: int, pause: int, reason: str) -> None:
        self.phase, self._pause = Phase.KEEPING, (stamp + pause, reason)
