"""The mode stage: road, ratings, weights and braking style in; a driving mode out."""

import math
from dataclasses import asdict

import numpy as np

from drivestyle_ros.braking.result import BrakingStyle
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.commands import Command, ModeOverride, ModeWeights, RideRating
from drivestyle_ros.mode.context import HIGHEST, LOWEST, RATED, Context, build_context
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.mode.result import MODES, DrivingMode
from drivestyle_ros.mode.rules import ExpectedRule, PaperRule, start_rule
from drivestyle_ros.mode.settings import driving_mode
from drivestyle_ros.mode.store import Store
from drivestyle_ros.traffic.frames import SECOND, Kind, Traffic
from drivestyle_ros.traffic.road import RoadType

# Mean speeds, m/s, under which a jam begins and over which it ends. Towns are slow anyway.
JAM_BEGINS, JAM_ENDS = 11.0, 14.0
JAM_CHECK = SECOND
_OBSTACLE = int(Kind.OBSTACLE)


class ModeSelector:
    def __init__(self, parameters: ModeParameters | None = None) -> None:
        self._parameters = given = parameters or ModeParameters()
        self._store = Store(given.database, given.driver)
        self._period = round(given.period * SECOND)
        self._dwell = round(given.dwell * SECOND) if given.rule == "expected" else 0
        self._surface = given.surface
        self._override = ""
        self._reset()

    def _reset(self) -> None:
        """Forgets what the data taught, and keeps what users said."""
        self._stamp: int | None = None
        self._rule: ExpectedRule | PaperRule | None = None
        self._inputs: object = None
        self._braking: tuple[float, float, float] | None = None
        self._jam = False
        self._final = False  # the choice has settled, and stands until an input changes
        self._jam_checked: int | None = None
        self._mode: int | None = None
        self._reused: int | None = None
        self._in_force = self._reason = ""
        self._since = self._applies_from = self._learned_at = 0
        if not self._parameters.database:
            self._store.decisions = []

    def step(self, traffic: Traffic, braking: BrakingStyle | None) -> DrivingMode:
        """With no `braking`, as when it comes too late for this frame, the last one stands."""
        stamp = traffic.stamp
        if self._stamp is not None and stamp <= self._stamp:
            self._reset()
        self._stamp = stamp
        self._watch(traffic, braking)
        self._decide(stamp, traffic.road.road_type)
        name = self._override or MODES[self._mode or 0]
        if name != self._in_force:
            self._in_force, self._applies_from = name, stamp
        reason = "override" if self._override else self._reason
        return driving_mode(name, stamp, reason, self._applies_from)

    def command(self, command: Command) -> None:
        """It takes effect at the next step."""
        if isinstance(command, ModeWeights):
            self._set_weights(command)
        elif isinstance(command, RideRating):
            self._rate(command)
        elif isinstance(command, ModeOverride):
            self._override = command.mode and _known_mode(command.mode)
        else:
            self._surface = ModeParameters(surface=command.surface).surface

    def close(self) -> None:
        self._store.close()

    def _watch(self, traffic: Traffic, braking: BrakingStyle | None) -> None:
        if braking is not None:
            posterior = (braking.p_aggressive, braking.p_ordinary, braking.p_conservative)
            known = braking.style != "unknown"
            if known and abs(sum(posterior) - 1) < 1e-3 and min(posterior) >= 0:
                self._braking = posterior
            elif self._braking is not None and self._braking[0] > self._braking[-1]:
                self._braking = None  # a lost style stands only if it asked for caution
        if self._jam_checked is None or traffic.stamp - self._jam_checked >= JAM_CHECK:
            rows = zip(
                *(a.tolist() for a in (traffic.speed, traffic.valid, traffic.kind)), strict=True
            )
            speeds = [speed for speed, valid, kind in rows if valid and kind != _OBSTACLE]
            if speeds and math.isfinite(mean := sum(speeds) / len(speeds)):
                slow = mean < (JAM_ENDS if self._jam else JAM_BEGINS)
                self._jam = slow and traffic.road.road_type != RoadType.URBAN
                self._jam_checked = traffic.stamp

    def _decide(self, stamp: int, road_type: int) -> None:
        condition = "congested" if self._jam and self._surface == "dry" else self._surface
        inputs = (road_type, condition, self._braking)
        if self._rule is None or inputs != self._inputs:
            self._inputs = inputs
            rule = self._observe(stamp, road_type, condition)
        elif self._final:
            return
        else:
            rule = self._rule
        steps = (stamp - self._learned_at) // self._period
        self._learned_at += steps * self._period
        rule.learn(steps)

        if self._reused is not None and not rule.settled:
            wanted, self._reason = self._reused, "reused"
        else:
            wanted = rule.choose(self._mode)
            self._reason = "best" if condition == "dry" else condition
        if self._mode is not None and wanted < self._mode and stamp - self._since < self._dwell:
            self._reason = "dwell"
            return
        if wanted != self._mode:
            self._mode, self._since = wanted, stamp
        if rule.settled:
            self._final = True
            self._store.add_decision(self._context, wanted)

    def _observe(self, stamp: int, road_type: int, condition: str) -> ExpectedRule | PaperRule:
        store, given = self._store, self._parameters
        self._context: Context = build_context(
            road_type, condition, store.weights, store.ratings, self._braking, given.braking_weight
        )
        if self._rule is None:
            self._rule, self._learned_at = start_rule(given, self._context), stamp
        else:
            self._rule.observe(self._context)
            self._learned_at = stamp - self._period  # one step now, whatever the frame rate
        self._final = False
        self._reused = self._past_decision() if isinstance(self._rule, ExpectedRule) else None
        if self._reused is not None and self._rule.outclassed[self._reused]:
            self._reused = None
        return self._rule

    def _past_decision(self) -> int | None:
        """The mode that the most similar situation settled on, if it is similar enough."""
        likeness, mode = max(
            ((self._context.similarity(past), mode) for past, mode in self._store.decisions),
            default=(0.0, 0),
        )
        return mode if likeness >= self._parameters.match else None

    def _set_weights(self, command: ModeWeights) -> None:
        weights = asdict(command)
        for name, weight in weights.items():
            if not 0 <= weight <= 1:
                raise InputError(f"mode weights: {name} is {weight}, outside 0 to 1")
        if not any(weights.values()):
            raise InputError("mode weights: at least one must be above 0")
        self._store.set_weights(np.array(list(weights.values()), dtype=np.float64))
        self._inputs = None

    def _rate(self, command: RideRating) -> None:
        if not (command.mode or self._in_force):
            raise InputError("ride rating: name a mode, because none is in force yet")
        ratings = {name: float(getattr(command, name)) for name in RATED if getattr(command, name)}
        for name, rating in ratings.items():
            if not LOWEST <= rating <= HIGHEST:
                raise InputError(f"ride rating: {name} is {rating}, outside 1 to 5")
        if not ratings:
            raise InputError(f"ride rating: rate at least one of {', '.join(RATED)}")
        self._store.add_ratings(_known_mode(command.mode or self._in_force), ratings)
        self._inputs = None


def _known_mode(name: str) -> str:
    if name not in MODES:
        raise InputError(f"mode {name!r} is not one of {', '.join(MODES)}")
    return name
