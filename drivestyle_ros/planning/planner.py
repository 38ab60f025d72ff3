"""The planning stage: what is known of the traffic in, explained advice out."""

import math

from drivestyle_ros.core.arrays import Record, Records
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.planning.bodies import STEP, TIMES
from drivestyle_ros.planning.candidates import EDGE, GO
from drivestyle_ros.planning.choice import Choice, Situation
from drivestyle_ros.planning.curve import CRAWL
from drivestyle_ros.planning.escape import Lane, Way, could_stay, least_harmful
from drivestyle_ros.planning.gate import Gate, may_edge, may_go_on
from drivestyle_ros.planning.lanes import usable_lanes
from drivestyle_ros.planning.manoeuvre import LEFT, RIGHT, SIDES, Manoeuvre, Phase
from drivestyle_ros.planning.motion import ADVISED, BRAKING, CLOSING_UP, UNBRAKED, drive
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.path import Path
from drivestyle_ros.planning.reasons import ESCAPE, INPUT_SILENT
from drivestyle_ros.planning.result import REQUESTS, LaneRequest, Plan
from drivestyle_ros.planning.rules import fit_size, rules_for
from drivestyle_ros.planning.surroundings import Surroundings, bodies_of
from drivestyle_ros.planning.verdict import CLEAR, Verdict, explained
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic, row_of
from drivestyle_ros.traffic.road import LaneType, Road

MAX_FRAME_GAP = 1.55  # s
OWN_CHANGE = 0.5  # m/s of lateral speed that show the ego is changing lane by itself
FRESH = 0.17  # s; the age up to which the last frame serves to choose a gap
SIGNAL_TIME = 3.0  # s before a change at which the indicator goes on
_SIGNALS = {LEFT: "left", RIGHT: "right", 0: ""}
_CAUTIOUS = driving_mode("defensive", 0)  # until a mode is known


class Planner:
    def __init__(self, parameters: PlannerParameters | None = None) -> None:
        self._given = parameters or PlannerParameters()
        self._mode = _CAUTIOUS
        self._command = "release"
        self._situation: Situation | None = None
        self._stamp: int | None = None
        self._surroundings, self._seen = Surroundings(self._given), 0
        self._ego_id = NO_VEHICLE
        self._begin(NO_VEHICLE)

    def configure(self, **values: object) -> None:
        """Gives live parameters new values from the next frame on: all of them, or none."""
        self._given = self._given.changed(**values)

    def request(self, request: LaneRequest) -> None:
        if request.command not in REQUESTS:
            raise InputError(
                f"lane request: {request.command!r} is not one of {', '.join(REQUESTS)}"
            )
        self._command, self._situation = request.command, None

    def think_ahead(self) -> Choice | None:
        """Chooses the next frame's gap now, so that its `step` need not. No result changes."""
        return self._situation.choice if self._situation else None

    def silence(self, reason: str = INPUT_SILENT) -> Plan:
        """The advice while no usable frames arrive. It changes no state: only stamps do that."""
        why = Verdict(reason)
        decision = explained(self._stamp or 0, self._mode.mode, "keep", why, why, why)
        return Plan(decision)

    def step(
        self,
        traffic: Traffic,
        styles: Styles | None,
        tendencies: Tendencies | None,
        mode: DrivingMode | None,
        predictions: Predictions | None = None,
    ) -> Plan:
        """None is a result that is stale or missing; no change starts without it."""
        results = _of(traffic, styles), _of(traffic, tendencies), _of(traffic, predictions)
        seen = bodies_of(traffic, *results)
        return self.plan(traffic, seen, mode, predictions if all(results) else None)

    def plan(
        self,
        traffic: Traffic,
        seen: Records,
        mode: DrivingMode | None,
        predictions: Predictions | None,
    ) -> Plan:
        """The second half of `step`. There are no `predictions` unless `seen` lacks nothing."""
        mode = mode if mode and _usable(mode) else None
        ego = traffic.ego_row
        elapsed = self._admit(traffic, seen, ego, mode)
        if elapsed is None:
            return self.silence("no_ego")
        road, lane = traffic.road, seen["lane"].item(ego)
        if elapsed > FRESH:
            self._situation = None
        self.think_ahead()  # before the last scene is moved on
        scene = self._surroundings.update(traffic, seen, ego, elapsed)
        fit_size(self._given, scene)
        self._observe(scene, road, lane, elapsed)
        barred = self._barred(scene, lane, bool(mode and predictions))

        rules = self._rules(scene, road)
        usable = usable_lanes(road, lane, *_state(scene, "s", "speed")) if lane else []
        gates = {side: self._gate(scene, road, lane, side, usable, barred, rules) for side in _SIDE}
        now = (scene, road, lane, usable, {k for k in gates if gates[k].reason == CLEAR}, rules)
        last, self._situation = self._situation, None
        if barred or not predictions:
            self._choice = Choice(barred)
        elif self._manoeuvre.phase is Phase.KEEPING:
            self._choose(last, Situation(predictions, *now, *self._wishes(), elapsed), elapsed)
        why = self._decide(scene, road, gates, rules)
        way = self._advised(scene, road, elapsed, rules)
        way, why = self._checked(scene, road, lane, way, why, gates, rules)
        if predictions and not barred and self._manoeuvre.phase is Phase.KEEPING:
            self._situation = Situation(predictions, *now, *self._wishes(), elapsed)
        return self._plan(scene, way, why, gates)

    def _rules(self, scene: Records, road: Road, gap_share: float = 1.0) -> Record:
        range_behind = self._surroundings.range_behind
        return rules_for(self._given, self._mode, road, scene, range_behind, gap_share)

    def _wishes(self) -> tuple[int, tuple[int, float], Choice, bool]:
        """The last fields of a Situation."""
        left = self._manoeuvre.former_lane(self._seen)
        return SIDES.get(self._command, 0), left, self._choice, self._edging

    def _begin(self, ego_id: int) -> None:
        if self._ego_id != NO_VEHICLE and self._command != "veto":
            self._command = "release"
        self._ego_id = ego_id
        self._manoeuvre = Manoeuvre(self._given.cooldown)
        self._gates = {side: Gate() for side in _SIDE}
        self._path, self._choice = Path(), Choice()
        self._situation = None
        self._abort, self._edging, self._unbraked = Verdict(""), False, False

    def _admit(
        self, traffic: Traffic, seen: Records, ego: int, mode: DrivingMode | None
    ) -> float | None:
        """The seconds since the ego was last seen, or None if it is not seen now."""
        stamp = traffic.stamp
        if self._stamp is None or stamp <= self._stamp:
            self._surroundings, self._seen = Surroundings(self._given), stamp
            self._mode = _CAUTIOUS
            self._begin(traffic.ego_id)
        elif traffic.ego_id not in (self._ego_id, NO_VEHICLE):
            self._begin(traffic.ego_id)
        self._stamp, self._mode = stamp, mode or self._mode
        if ego == NO_VEHICLE or not math.isfinite(seen["s"].item(ego) + seen["d"].item(ego)):
            self._interrupt("no_ego")
            return None
        elapsed, self._seen = (stamp - self._seen) / SECOND, stamp
        if elapsed > MAX_FRAME_GAP:
            self._interrupt(INPUT_SILENT)
        return elapsed

    def _interrupt(self, reason: str) -> None:
        """After a break in the data, gaps are confirmed afresh and a young change is given up."""
        for gate in self._gates.values():
            gate.shut(reason)
        if self._manoeuvre.phase is Phase.STARTING:
            self._manoeuvre.abort()
            self._abort = Verdict(reason)

    def _observe(self, scene: Records, road: Road, lane: int, elapsed: float) -> None:
        d, speed = _state(scene, "d", "speed")
        progress = elapsed * min(max(speed / CRAWL, 0.4), 1.0) * (elapsed <= MAX_FRAME_GAP)
        ended = self._manoeuvre.observe(self._seen, road, lane, d, progress)
        if ended == SIDES.get(self._command):
            self._command = "release"

    def _barred(self, scene: Records, lane: int, complete: bool) -> str:
        """Why nothing is permitted, if that is so."""
        if not lane:
            return "no_road"
        if not scene["valid"][0]:
            return "ego_uncertain"
        if not complete:
            return "stale_input"
        return "vetoed" if self._command == "veto" else ""

    def _gate(
        self,
        scene: Records,
        road: Road,
        lane: int,
        side: int,
        usable: list[bool],
        barred: str,
        rules: Record,
    ) -> Verdict:
        gate, manoeuvre = self._gates[side], self._manoeuvre
        if barred:
            return gate.shut(barred)
        if manoeuvre.phase is Phase.COMMITTED:
            return gate.shut("manoeuvring")
        if not usable[lane + side]:
            return gate.shut("lane_unavailable")
        return gate.judge(self._seen, scene, road.centre(lane + side), rules)

    def _choose(self, last: Situation | None, now: Situation, elapsed: float) -> None:
        """What is wanted may be one frame old, unless the lanes on offer have changed since."""
        choice = last.choice.after(elapsed) if last and last.offer == now.offer else now.choice
        if choice.beside and (row := row_of(choice.follower_id, now.scene["id"])) != NO_VEHICLE:
            now.scene["tried"][row] += elapsed
        self._choice = choice

    def _decide(
        self, scene: Records, road: Road, gates: dict[int, Verdict], rules: Record
    ) -> Verdict:
        """Advances the manoeuvre as far as the guard allows, and returns the explanation."""
        manoeuvre, choice = self._manoeuvre, self._choice
        was_edging, self._edging = self._edging, False
        if manoeuvre.phase is Phase.COMMITTED:
            return Verdict("committed")
        if manoeuvre.phase is Phase.STARTING:
            gate = gates[manoeuvre.side]
            if manoeuvre.escaping and self._still_escapes(scene, gate, rules):
                return Verdict(ESCAPE, self._abort.vehicle_id)
            if SIDES.get(self._command) == -manoeuvre.side:
                gate = Verdict("countermanded")
            if gate.clear:
                return gate.because(manoeuvre.motive)
            centre = road.centre(manoeuvre.target_lane)
            # A map says so of a lane behind a line that is about to turn solid.
            closing = road.lane_types[manoeuvre.target_lane - 1] == LaneType.AUXILIARY
            passing = gate.margin < 0 or (closing and gate.reason == "lane_unavailable")
            if passing and may_go_on(scene, centre, rules):
                return Verdict(manoeuvre.motive)
            manoeuvre.abort()
            self._abort = gate
        if manoeuvre.phase is Phase.ABORTING:
            gate = gates[manoeuvre.side]
            return gate if gate.margin < 0 else Verdict(*self._abort[:2])
        if not choice.wanted_side:
            blocked = [gate for gate in gates.values() if gate.reason == "obstacle"]
            held_up = blocked and scene["speed"][0] < rules["desired_speed"] - rules["incentive"]
            return blocked[0] if held_up else Verdict(choice.reason)
        gate, pause = gates[choice.wanted_side], manoeuvre.pause(self._seen)
        if choice.stage == EDGE and not pause:
            self._edging = may_edge(scene, choice.edge, rules)
            if self._edging:
                return Verdict("asking", choice.follower_id)
        if not choice.side:
            return Verdict(choice.reason) if gate.clear else gate
        if gate.reason != CLEAR:
            return gate
        if pause:
            return gate.because(pause)
        if choice.stage != GO:
            waits_for = "follower_would_brake" if choice.follower_would_brake else "reaching_gap"
            return Verdict(waits_for, choice.follower_id)
        d, drift = _state(scene, "d", "lateral_speed")
        if drift * choice.side < -OWN_CHANGE and was_edging:
            return gate.because("manoeuvring")
        if drift * choice.side > OWN_CHANGE and not was_edging:
            return gate.because("ego_changing")
        manoeuvre.start(choice.side, choice.reason, d, self._mode.change_duration)
        return gate.because(choice.reason)

    def _still_escapes(self, scene: Records, gate: Verdict, rules: Record) -> bool:
        """A refused gap is given up once the threat has gone, unless the ego is on its way."""
        under_way = gate.clear or self._manoeuvre.has_moved(scene["d"].item(0))
        return gate.reason != "vetoed" and (under_way or not could_stay(scene, rules))

    def _advised(self, scene: Records, road: Road, elapsed: float, rules: Record) -> Way:
        manoeuvre, choice = self._manoeuvre, self._choice
        lane, d = manoeuvre.target_lane, scene["d"].item(0)
        target = choice.edge if self._edging else road.centre(lane) if lane else d
        duration = 0.0 if manoeuvre.phase is Phase.ABORTING else self._mode.change_duration
        limit = rules["lateral_acceleration"]
        curve = self._path.steer(scene, elapsed, target, duration, limit)
        aligning = manoeuvre.phase is Phase.KEEPING and choice.side
        place = choice.place if aligning else math.inf
        if aligning:
            rules = self._rules(scene, road, CLOSING_UP)
        manner = UNBRAKED if manoeuvre.escaping and self._unbraked else ADVISED
        return Way(
            lane, curve, manner, *drive(scene, curve, place, choice.place_speed, rules, manner)
        )

    def _checked(
        self,
        scene: Records,
        road: Road,
        lane: int,
        advised: Way,
        why: Verdict,
        gates: dict[int, Verdict],
        rules: Record,
    ) -> tuple[Way, Verdict]:
        """The guard has the last word: a motion that would hit something gives way to an escape."""
        d = scene["d"].item(0)

        def lanes() -> list[Lane]:
            found = [(lane, road.centre(lane), False)] if lane else []
            if lane and scene["valid"][0] and self._command != "veto":
                beside = [side for side in _SIDE if _exists(road, lane + side, scene)]
                found += [(lane + k, road.centre(lane + k), not gates[k].clear) for k in beside]
            return [*found, (0, d, True)]

        way, threat = least_harmful(scene, advised, lanes, rules)
        if way is not advised:
            why = self._abort = Verdict(ESCAPE, scene["id"].item(threat))
            self._edging, self._choice, self._unbraked = False, Choice(), way.manner == UNBRAKED
            if way.lane:
                self._manoeuvre.escape(way.lane, d, self._mode.change_duration)
            if self._manoeuvre.phase is Phase.KEEPING and way.manner == BRAKING:
                why = why.because("emergency_braking")
        elif self._manoeuvre.phase is Phase.KEEPING:
            braking, comfort = -way.motion["acceleration"].item(0), float(rules["braking"])
            if braking > 1.2 * comfort:
                s, length = (scene[name][[0, way.binding]] for name in ("s", "length"))
                gap = float(s[1] - s[0] - length.mean())
                required = max(gap, 1.0) * braking / comfort
                why = Verdict("emergency_braking", scene["id"].item(way.binding), gap, required)
        return way, why

    def _plan(self, scene: Records, way: Way, why: Verdict, gates: dict[int, Verdict]) -> Plan:
        manoeuvre, choice = self._manoeuvre, self._choice
        action, side = "keep", choice.side
        if manoeuvre.phase is Phase.ABORTING:
            action, side = "abort", 0
        elif manoeuvre.phase is not Phase.KEEPING:
            side = manoeuvre.side
            inwards = _SIGNALS[side] == self._given.traffic_side
            gives_way = inwards and manoeuvre.motive == "tailgater"
            action = "give_way" if gives_way else f"change_{_SIGNALS[side]}"
            if manoeuvre.escaping and manoeuvre.phase is Phase.STARTING:
                gates[side] = gates[side].because(CLEAR if gates[side].reason == CLEAR else ESCAPE)
        elif not (self._edging or choice.wait <= SIGNAL_TIME):
            side *= choice.beside and choice.reason == "lane_ending"
        decision = explained(
            *(self._seen, self._mode.mode, action, why, gates[LEFT], gates[RIGHT]),
            manoeuvre.target_lane,
            way.motion["speed"].item(round(1 / STEP)),
            way.motion["acceleration"].item(0),
            (_SIGNALS[side], choice.leader_id, choice.follower_id),
        )
        return Plan(decision, TIMES, *self._path.publish(way.curve, way.motion))


_SIDE = (LEFT, RIGHT)


def _exists(road: Road, lane: int, scene: Records) -> bool:
    return road.may_enter(lane) and road.end(lane) > scene["s"].item(0)


def _state(scene: Records, first: str, second: str) -> tuple[float, float]:
    """Two of the ego's numbers."""
    return scene[first].item(0), scene[second].item(0)


def _of[Result: (Styles, Tendencies, Predictions)](
    traffic: Traffic, result: Result | None
) -> Result | None:
    same = result and result.stamp == traffic.stamp and len(result.ids) == len(traffic.ids)
    return result if same else None


def _usable(mode: DrivingMode) -> bool:
    limits = (mode.time_gap, mode.max_acceleration, mode.max_deceleration, mode.change_duration)
    return min(limits) > 0 and math.isfinite(sum(limits) + mode.change_incentive)
