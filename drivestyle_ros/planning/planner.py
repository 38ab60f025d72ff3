"""The planning stage: traffic, styles, tendencies and the mode in, explained advice out."""

import math
from statistics import NormalDist

import numpy as np

from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.abruptness import abrupt_follower
from drivestyle_ros.planning.gaps import (
    MAX_MARGIN,
    MIN_GAP,
    REFUSALS,
    RULES,
    STRANDED,
    tightest_gap,
)
from drivestyle_ros.planning.lanes import lane_prospects
from drivestyle_ros.planning.manoeuvre import LEFT, RIGHT, Manoeuvre, Phase
from drivestyle_ros.planning.motion import PATH_TIMES, Limits, across, along, slowing_for_gap
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.reasons import ABRUPT_FOLLOWER, INPUT_SILENT
from drivestyle_ros.planning.result import REQUESTS, LaneRequest, Plan
from drivestyle_ros.planning.surroundings import VEHICLE, Scene, Surroundings
from drivestyle_ros.planning.verdict import CLEAR, Verdict, explained
from drivestyle_ros.planning.wishes import Wish, forced_wishes, free_wishes, usable_lanes
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic
from drivestyle_ros.traffic.road import Road

CONFIRMATION = 3 * SECOND // 10  # for which a gap, and a wish, must have held
MAX_FRAME_GAP = 1.05  # s
OWN_CHANGE = 0.5  # m/s of lateral speed that show the ego is changing lane by itself
MAX_SLOWING = 6.0  # m/s given up to reach a gap that must be taken
QUEUEING = 5.0  # m/s
_SIDES = {"left": LEFT, "right": RIGHT}
_CAUTIOUS = driving_mode("defensive", 0)  # until a mode is known
_NO_PATH = np.zeros(0)


class Planner:
    def __init__(self, parameters: PlannerParameters | None = None) -> None:
        self._given = parameters or PlannerParameters()
        self._caution = NormalDist().inv_cdf(1 - self._given.risk)
        self._mode = _CAUTIOUS
        self._command = "release"
        self._stamp: int | None = None
        self._surroundings, self._seen = Surroundings(self._given.braking_memory), 0
        self._ego_id = NO_VEHICLE
        self._clear: dict[int, int] = {}  # side: the stamp since which its gap has been enough
        self._wished: dict[int, int] = {}  # side: the stamp since which it has been wanted
        self._begin(NO_VEHICLE)
        # Ordinary frames never reach these kernels, which must not compile in a callback.
        abrupt_follower(np.zeros(1, VEHICLE), 0.0, 0.0, np.zeros(RULES), False)
        slowing_for_gap(np.zeros(1, VEHICLE), 0.0, 0.0, np.zeros(RULES), 0.0)

    def request(self, request: LaneRequest) -> None:
        if request.command not in REQUESTS:
            raise InputError(
                f"lane request: {request.command!r} is not one of {', '.join(REQUESTS)}"
            )
        self._command = request.command

    def silence(self, reason: str = INPUT_SILENT) -> Plan:
        """The advice while no frames arrive. It changes no state: only stamps do that."""
        return self._blind(reason)

    def step(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        mode: DrivingMode | None,
        predictions: Predictions | None = None,
    ) -> Plan:
        """None is a result that is stale or missing; no change starts without it."""
        stamp, road = traffic.stamp, traffic.road
        if self._stamp is None or stamp <= self._stamp:
            self._surroundings, self._seen = Surroundings(self._given.braking_memory), stamp
            self._mode = _CAUTIOUS
            self._begin(traffic.ego_id)
        elif traffic.ego_id not in (self._ego_id, NO_VEHICLE):
            self._begin(traffic.ego_id)
        if mode and not _usable(mode):
            mode = None
        self._stamp, self._mode = stamp, mode or self._mode
        ego = traffic.ego_row
        if ego == NO_VEHICLE or not math.isfinite(traffic.s[ego] + traffic.d[ego]):
            self._interrupt(stamp, "no_ego")
            return self._blind("no_ego")
        if styles and (styles.stamp != stamp or len(styles.ids) != len(traffic.ids)):
            styles = None
        if tendencies and (tendencies.stamp != stamp or len(tendencies.ids) != len(traffic.ids)):
            tendencies = None
        elapsed = (stamp - self._seen) / SECOND
        self._seen = stamp
        if elapsed > MAX_FRAME_GAP:
            self._interrupt(stamp, INPUT_SILENT)
        scene = self._surroundings.update(traffic, ego, elapsed, styles, tendencies)
        lane, d = traffic.lane.item(ego), traffic.d.item(ego)
        if self._manoeuvre.observe(stamp, road, lane, d) == _SIDES.get(self._command):
            self._command = "release"

        barred = ""
        if not lane:
            barred = "no_road"
        elif not traffic.valid[ego]:
            barred = "ego_uncertain"
        elif not (styles and tendencies and mode):
            barred = "stale_input"
        elif self._command == "veto":
            barred = "vetoed"
        self._set_limits(road)
        verdicts, wishes = {LEFT: Verdict(barred), RIGHT: Verdict(barred)}, []
        if lane:
            s, speed = traffic.s.item(ego), traffic.speed.item(ego)
            usable = usable_lanes(road, lane, s, speed)
            forced = forced_wishes(road, lane, s, speed, usable)
            wishes = self._wishes(scene, road, lane, usable, forced)
            self._rules[STRANDED] = bool(forced) and speed < QUEUEING
            if not barred:
                verdicts = {side: self._judge(scene, road, lane, side, usable) for side in verdicts}
        self._clear = {k: self._clear.get(k, stamp) for k, v in verdicts.items() if v.clear}
        self._wished = {wish.side: self._wished.get(wish.side, stamp) for wish in wishes}
        drift = traffic.lateral_speed.item(ego)
        options = {w: self._weigh(scene, road, lane, w, verdicts[w.side]) for w in wishes}
        verdict = self._decide(stamp, d, drift, barred, verdicts, options)
        return self._plan(scene, road, lane, d, drift, verdict, verdicts, wishes)

    def _begin(self, ego_id: int) -> None:
        if self._ego_id != NO_VEHICLE and self._command != "veto":
            self._command = "release"
        self._ego_id = ego_id
        self._manoeuvre = Manoeuvre(self._given.cooldown)
        self._clear, self._wished = {}, {}
        self._abort = Verdict("")

    def _set_limits(self, road: Road) -> None:
        given, mode = self._given, self._mode
        self._desired_speed = min(given.desired_speed, float(road.speed_limit) or math.inf)
        self._rules = np.array(
            (given.min_time_gap, given.imposed_braking, self._caution, mode.time_gap, 0.0)
        )
        limits = (self._desired_speed, mode.time_gap, mode.max_acceleration, mode.max_deceleration)
        self._limits = Limits(*map(float, limits))

    def _judge(self, scene: Scene, road: Road, lane: int, side: int, usable: list[bool]) -> Verdict:
        manoeuvre = self._manoeuvre
        underway = manoeuvre.phase is Phase.STARTING and side == manoeuvre.side
        if not usable[lane + side] and not (underway and road.may_enter(lane + side)):
            return Verdict("lane_unavailable")
        code, vehicle, gap, required, blind = tightest_gap(
            scene, *_extent(road, lane + side), self._rules, underway
        )
        if gap == math.inf:
            return Verdict("", margin=MAX_MARGIN)
        margin = min(gap - required, MAX_MARGIN)
        share = 1 - blind / required if required > 0 else 0.0
        return Verdict(REFUSALS[code], vehicle, gap, required, share, margin)

    def _wishes(
        self, scene: Scene, road: Road, lane: int, usable: list[bool], forced: list[Wish]
    ) -> list[Wish]:
        side = _SIDES.get(self._command)
        if side and (usable[lane + side] or not forced):
            return [Wish(side, "requested", math.inf)]
        if forced:
            return forced
        given, mode = self._given, self._mode
        prospects = lane_prospects(
            scene, road.edges, self._desired_speed, mode.time_gap, given.look_ahead
        ).tolist()
        held, former = set(self._wished), self._manoeuvre.former_lane(self._seen)
        return free_wishes(
            lane, usable, prospects, mode.change_incentive, given.give_way_cost, held, former
        )

    def _weigh(self, scene: Scene, road: Road, lane: int, wish: Wish, verdict: Verdict) -> Verdict:
        """A large enough gap is passed up if the gain does not pay for its follower."""
        cost, target = self._given.abrupt_cost, lane + wish.side
        if not verdict.clear or wish.surplus == math.inf:
            return verdict
        abruptness, why = abrupt_follower(scene, *_extent(road, target), self._rules, target == 1)
        return Verdict(ABRUPT_FOLLOWER, *why) if abruptness * cost > wish.surplus else verdict

    def _decide(
        self,
        stamp: int,
        d: float,
        drift: float,
        barred: str,
        verdicts: dict[int, Verdict],
        options: dict[Wish, Verdict],
    ) -> Verdict:
        """Advances the manoeuvre, and returns the explanation."""
        manoeuvre = self._manoeuvre
        if manoeuvre.phase is Phase.COMMITTED:
            return Verdict("committed")
        if manoeuvre.phase is Phase.STARTING:
            verdict = verdicts[manoeuvre.side]
            if _SIDES.get(self._command) == -manoeuvre.side:
                verdict = Verdict("countermanded")
            if verdict.clear:
                return verdict.because(manoeuvre.motive)
            manoeuvre.abort(stamp)
            self._abort = verdict
        if manoeuvre.phase is Phase.ABORTING:
            now = verdicts[manoeuvre.side]
            return now if now.margin < 0 else Verdict(self._abort.reason, self._abort.vehicle_id)
        if barred:
            return Verdict(barred)
        if not options:
            return Verdict("no_gain")
        wish = next((wish for wish in options if options[wish].clear), next(iter(options)))
        verdict = options[wish]
        if not verdict.clear:
            return verdict
        if pause := manoeuvre.pause(stamp):
            return verdict.because(pause)
        if drift * wish.side > OWN_CHANGE:
            return verdict.because("ego_changing")
        if stamp - max(self._clear[wish.side], self._wished[wish.side]) < CONFIRMATION:
            return verdict.because("confirming")
        manoeuvre.start(stamp, wish.side, wish.motive, d, self._mode.change_duration)
        return verdict.because(wish.motive)

    def _plan(
        self,
        scene: Scene,
        road: Road,
        lane: int,
        d: float,
        drift: float,
        verdict: Verdict,
        verdicts: dict[int, Verdict],
        wishes: list[Wish],
    ) -> Plan:
        manoeuvre, mode = self._manoeuvre, self._mode
        target = manoeuvre.target_lane
        centre, half_width = _extent(road, target) if target else (d, 0.0)
        most = math.inf
        if manoeuvre.phase is Phase.KEEPING and wishes and wishes[0].surplus == math.inf:
            side = wishes[0].side
            if verdicts[side].margin < 0:
                wanted = _extent(road, lane + side)
                most = -slowing_for_gap(scene, *wanted, self._rules, MAX_SLOWING) or math.inf
        end = float(road.end(target)) if target else math.inf
        s, acceleration, speed, leader, gap = along(
            scene, centre, half_width, end, most, self._limits
        )
        share = min(abs(centre - d) / (2 * half_width), 1.0) if target else 1.0
        duration = mode.change_duration * math.sqrt(max(share, 0.25))
        path = across(s, d, drift, centre, duration, self._given.max_lateral_acceleration)
        if acceleration < -mode.max_deceleration and manoeuvre.phase is Phase.KEEPING:
            comfortable = max(gap, MIN_GAP) * -acceleration / mode.max_deceleration
            verdict = Verdict("emergency_braking", leader, gap, comfortable)
        left, right = self._side(LEFT, verdicts[LEFT]), self._side(RIGHT, verdicts[RIGHT])
        head = (self._stamp or 0, mode.mode, self._action())
        decision = explained(*head, verdict, left, right, target, speed, acceleration)
        return Plan(decision, PATH_TIMES, s, path)

    def _action(self) -> str:
        manoeuvre = self._manoeuvre
        if manoeuvre.phase is Phase.KEEPING:
            return "keep"
        if manoeuvre.phase is Phase.ABORTING:
            return "abort"
        if manoeuvre.side == LEFT:
            return "change_left"
        return "give_way" if manoeuvre.motive == "tailgater" else "change_right"

    def _side(self, side: int, verdict: Verdict) -> Verdict:
        """The verdict as published: only "clear" permits."""
        phase = self._manoeuvre.phase
        if phase is Phase.STARTING and side == self._manoeuvre.side:
            return verdict.because(CLEAR)
        if phase is Phase.COMMITTED:
            return Verdict("manoeuvring")
        if not verdict.clear:
            return verdict
        if phase is not Phase.KEEPING:
            return verdict.because("manoeuvring")
        held = (self._stamp or 0) - self._clear[side] >= CONFIRMATION
        return verdict.because(CLEAR if held else "confirming")

    def _interrupt(self, stamp: int, reason: str) -> None:
        """After a break in the data, gaps are confirmed afresh and a young change is given up."""
        self._clear, self._wished = {}, {}
        if self._manoeuvre.phase is Phase.STARTING:
            self._manoeuvre.abort(stamp)
            self._abort = Verdict(reason)

    def _blind(self, reason: str) -> Plan:
        why = Verdict(reason)
        decision = explained(self._stamp or 0, self._mode.mode, "keep", why, why, why)
        return Plan(decision, _NO_PATH, _NO_PATH, _NO_PATH)


def _usable(mode: DrivingMode) -> bool:
    limits = (mode.time_gap, mode.max_acceleration, mode.max_deceleration, mode.change_duration)
    return min(limits) > 0 and math.isfinite(sum(limits) + mode.change_incentive)


def _extent(road: Road, lane: int) -> tuple[float, float]:
    """A lane's centre and half its width."""
    left, right = road.boundaries[lane - 1 : lane + 1]
    return (left + right) / 2, (left - right) / 2
