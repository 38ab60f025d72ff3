"""The stages wired together, with no ROS."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.profiles import MixedBusesError
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal, BrakingStyle, CanFrame
from drivestyle_ros.core.arrays import Records
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.pipeline_inputs import Message, PipelineParameters
from drivestyle_ros.planning.bodies import BODY
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import Decision, Plan
from drivestyle_ros.planning.surroundings import bodies_of
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.traffic.batch import Batch, batch_of, end_to_end, one_frame
from drivestyle_ros.traffic.frames import NO_VEHICLE, Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Setting, Smoother

__all__ = ["Pipeline", "PipelineParameters", "Step"]

BATCH_ROWS, BATCH_MESSAGES = 4_000, 1_000
_NOBODY: Records = np.zeros(0, BODY)


@dataclass(slots=True)
class Step:
    traffic: Traffic
    styles: Styles
    tendencies: Tendencies
    predictions: Predictions
    braking: BrakingStyle
    events: list[BrakeEvent]
    mode: DrivingMode
    plan: Plan


@dataclass(slots=True)
class Steps:
    """A batch of frames, with a decision for each that got one."""

    batch: Batch
    traffic: Traffic
    styles: Styles
    tendencies: Tendencies
    predictions: Predictions
    decisions: list[Decision]


@dataclass
class _Refusals:
    warn: Callable[[str], None]
    last: InputError | None = None
    used: bool = False  # whether any message was not refused

    def add(self, error: InputError) -> None:
        if isinstance(error, MixedBusesError):
            raise error
        self.last = error
        self.warn(f"skipped: {error}")


class Pipeline:
    def __init__(self, parameters: PipelineParameters | None = None) -> None:
        given = parameters or PipelineParameters()
        self.smoothing = Smoother(given.smoothing)
        self.style = StyleRecogniser(given.style)
        self.tendency = TendencyScorer(given.tendency)
        self.prediction = Predictor(given.prediction)
        self.braking = BrakingClassifier(given.braking)
        self.mode = ModeSelector(given.mode)
        self.planner = Planner(given.planner)

    def step(self, tracks: Tracks) -> Step:
        traffic = self.smoothing.step(tracks)
        styles, tendencies, predictions = self._drivers(traffic, batch_of([traffic]))
        seen = bodies_of(traffic, styles, tendencies, predictions)
        advice = self._advice(traffic, seen, predictions)
        return Step(traffic, styles, tendencies, predictions, *advice)

    def run(
        self, messages: Iterable[Message], warn: Callable[[str], None]
    ) -> Iterator[Steps | BrakeEvent]:
        """A whole recording. Like the nodes, it skips a message that cannot be used, and says why.

        Raises InputError if none could be used, or if two buses claim the brake message.
        """
        refusals = _Refusals(warn)
        for setting, held in self._batched(messages, refusals):
            frames = [message for message in held if isinstance(message, Tracks)]
            steps = self._steps(frames, setting) if setting else None
            views = self._views(steps) if steps else iter(())
            for message in held:
                try:
                    if isinstance(message, CanFrame):
                        events = self.braking.on_can(message)
                    elif isinstance(message, BrakeSignal):
                        events = self.braking.on_signal(message)
                    elif steps:
                        _, events, _, plan = self._advice(*next(views))
                        steps.decisions.append(plan.decision)
                except InputError as error:
                    refusals.add(error)
                else:
                    refusals.used = True
                    yield from events
            if steps:
                yield steps
        if refusals.last and not refusals.used:
            raise refusals.last
        yield from self.braking.finish()
        self.mode.close()

    def _drivers(self, traffic: Traffic, batch: Batch) -> tuple[Styles, Tendencies, Predictions]:
        styles, tendencies = self.style.step(traffic, batch), self.tendency.step(traffic, batch)
        return styles, tendencies, self.prediction.step(traffic, styles, tendencies, batch)

    def _advice(
        self, traffic: Traffic, seen: Records, predictions: Predictions
    ) -> tuple[BrakingStyle, list[BrakeEvent], DrivingMode, Plan]:
        braking, events = self.braking.step(traffic)
        mode = self.mode.step(traffic, braking)
        return braking, events, mode, self.planner.plan(traffic, seen, mode, predictions)

    def _batched(
        self, messages: Iterable[Message], refusals: _Refusals
    ) -> Iterator[tuple[Setting | None, list[Message]]]:
        """Messages in their order, and the setting that the frames among them share, if any."""
        shared, held, size = None, list[Message](), 0
        for message in messages:
            setting = shared
            if isinstance(message, Tracks):
                try:
                    setting = self.smoothing.admit(message)
                except InputError as error:
                    refusals.add(error)
                    continue
                if setting.warning:
                    refusals.warn(setting.warning)
            if setting != shared and held:
                yield shared, held
                held, size = [], 0
            shared = setting
            held.append(message)
            size += len(message.ids) if isinstance(message, Tracks) else 0
            if size >= BATCH_ROWS or len(held) >= BATCH_MESSAGES:
                yield shared, held
                shared, held, size = None, [], 0
        yield shared, held

    def _steps(self, frames: list[Tracks], setting: Setting) -> Steps:
        batch = batch_of(frames)
        traffic = self.smoothing.smooth(end_to_end(frames), batch, setting)
        return Steps(batch, traffic, *self._drivers(traffic, batch), [])

    def _views(self, steps: Steps) -> Iterator[tuple[Traffic, Records, Predictions]]:
        """The arguments of `_advice` for each frame. Only the ego's planner reads the bodies."""
        whole, predictions = steps.traffic, steps.predictions
        has_ego = (steps.batch[:, -1] != NO_VEHICLE).any()
        seen = bodies_of(whole, steps.styles, steps.tendencies, predictions) if has_ego else _NOBODY
        places = zip(steps.batch.tolist(), self.prediction.cushions, strict=True)
        for (stamp, first, end, ego), cushion in places:
            rows = slice(first, end)
            own = {"stamp": stamp, "ego_row": ego, "ego_id": whole.ego_id, "road": whole.road}
            traffic = one_frame(whole, rows, **own)
            yield traffic, seen[rows], one_frame(predictions, rows, cushion=cushion)
