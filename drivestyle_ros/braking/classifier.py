"""The braking stage: CAN frames, a brake signal or deceleration in; the driver's style out."""

import math
from collections import deque
from pathlib import Path

import numpy as np

from drivestyle_ros.braking.events import IMPULSE, PEAK, Braking, Detector
from drivestyle_ros.braking.model import CODE, FEATURES, STYLES, BrakingModel, observations
from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.profiles import BrakeDecoder, Profile
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal, BrakingStyle, CanFrame
from drivestyle_ros.braking.thresholds import DECELERATION
from drivestyle_ros.core.arrays import Floats
from drivestyle_ros.errors import InputError
from drivestyle_ros.resources import MODELS
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND, Traffic

SETTLED = 1.0  # s; a younger track's acceleration is mostly the filter's first guess


class BrakingClassifier:
    def __init__(self, parameters: BrakingParameters | None = None) -> None:
        self._parameters = given = parameters or BrakingParameters()
        self._model = BrakingModel.load(Path(given.model or MODELS / "braking.json"))
        profile = Profile.load(given.vehicle) if given.vehicle else Profile(self._model.thresholds)
        self._thresholds = profile.thresholds
        self._decoder = BrakeDecoder(profile, Path(given.dbc), given.can_bus) if given.dbc else None
        self._timeout = round(given.signal_timeout * SECOND)
        self._reset()
        self._compile()

    def _reset(self) -> None:
        self._measured = Detector(self._thresholds, self._parameters.signal_timeout)
        self._deceleration = self._new_deceleration()
        self._derived = True
        self._stamp: int | None = None
        self._heard: int | None = None
        self._heard_at = 0
        self._ego_id = NO_VEHICLE
        self._forget_driver()

    def _forget_driver(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=self._parameters.memory)
        self._events = 0
        self._style = "unknown"
        self._believe(self._model.posterior(np.zeros((0, len(FEATURES)))))

    def wants(self, can_id: int) -> bool:
        """With no profile every id is wanted, so that `on_can` can say what is missing."""
        return self._decoder is None or can_id == self._decoder.id

    def on_can(self, frame: CanFrame) -> list[BrakeEvent]:
        if self._decoder is None:
            raise InputError(
                "CAN frames cannot be decoded until the parameters `vehicle` and `dbc` are set "
                "(on the command line: --vehicle ford --dbc FILE)"
            )
        if frame.id != self._decoder.id:
            return []
        return self.on_signal(BrakeSignal(frame.stamp, self._decoder.decode(frame)))

    def on_signal(self, signal: BrakeSignal) -> list[BrakeEvent]:
        last = self._measured.stamp
        # Buses reorder frames by milliseconds; only a longer step back is a loop or a seek.
        if last is not None and signal.stamp < last - self._timeout:
            self._reset()
        braking = self._measured.push(signal.stamp, signal.value)
        if self._derived and self._measured.stamp != last:
            self._derived = False
            self._deceleration = self._new_deceleration()
        return self._count(braking, self._measured)

    def step(self, traffic: Traffic) -> tuple[BrakingStyle, list[BrakeEvent]]:
        if self._stamp is not None and traffic.stamp <= self._stamp:
            self._reset()
        self._stamp = traffic.stamp
        events = []
        # Silence is timed on the tracks' clock, because a CAN interface may have its own.
        if self._measured.stamp != self._heard:
            self._heard, self._heard_at = self._measured.stamp, traffic.stamp
        elif not self._derived and traffic.stamp - self._heard_at > self._timeout:
            events = self.finish()
            self._derived = True
        if self._derived:
            events += self._derive(traffic)
        return self.style(traffic.stamp), events

    def finish(self) -> list[BrakeEvent]:
        """The braking, if any, that the end of the input cut short."""
        detector = self._deceleration if self._derived else self._measured
        return self._count(detector.finish(), detector)

    def style(self, stamp: int) -> BrakingStyle:
        return BrakingStyle(stamp, self._style, *self._posterior, self._events, self._derived)

    def _derive(self, traffic: Traffic) -> list[BrakeEvent]:
        row = traffic.ego_row
        if row == NO_VEHICLE or not traffic.valid[row] or traffic.age[row] < SETTLED:
            return []
        if traffic.ego_id != self._ego_id and self._deceleration.stamp is not None:
            self._deceleration = self._new_deceleration()
            self._forget_driver()
        self._ego_id = traffic.ego_id
        last = self._deceleration.stamp
        if last is not None and traffic.age[row] * SECOND < traffic.stamp - last:
            self._deceleration.interrupt()
        braking = self._deceleration.push(traffic.stamp, -traffic.acceleration.item(row))
        return self._count(braking, self._deceleration)

    def _count(self, braking: Braking | None, detector: Detector) -> list[BrakeEvent]:
        if braking is None:
            return []
        observed = observations(braking.measures[None], detector.thresholds)[0]
        self._recent.append(observed)
        self._events += 1
        self._believe(self._model.posterior(np.array(self._recent)))
        if self._events >= self._parameters.min_events:
            self._style = STYLES[int(np.argmax(self._posterior))]
        event = BrakeEvent(
            stamp=braking.stamp,
            onset=braking.onset,
            peak=float(braking.measures[PEAK]),
            impulse=float(braking.measures[IMPULSE]),
            unit=detector.thresholds.unit,
            emergency=bool(observed[CODE]),
            derived=detector is self._deceleration,
            style=self._style,
        )
        return [event]

    def _believe(self, posterior: Floats) -> None:
        known = dict(zip(self._model.styles, posterior.tolist(), strict=True))
        aggressive, ordinary, conservative = (known.get(style, 0.0) for style in STYLES)
        self._posterior = (aggressive, ordinary, conservative)

    def _new_deceleration(self) -> Detector:
        """With no timeout: the smoother knows the frame rate, and its `age` tells of a hole."""
        return Detector(DECELERATION, math.inf)

    def _compile(self) -> None:
        """The first braking may come minutes in, and must not wait for Numba then."""
        rehearsal = self._new_deceleration()
        rehearsal.push(0, 0.0)
        rehearsal.finish()
