"""The stages wired together, with no ROS."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from drivestyle_ros.braking.classifier import BrakingClassifier
from drivestyle_ros.braking.profiles import MixedBusesError
from drivestyle_ros.braking.result import BrakeEvent, BrakeSignal, BrakingStyle, CanFrame
from drivestyle_ros.errors import InputError
from drivestyle_ros.mode.result import DrivingMode
from drivestyle_ros.mode.selector import ModeSelector
from drivestyle_ros.pipeline_inputs import Message, PipelineParameters
from drivestyle_ros.planning.planner import Planner
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.traffic.frames import Tracks, Traffic
from drivestyle_ros.traffic.smoothing import Smoother

__all__ = ["Pipeline", "PipelineParameters", "Step"]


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
        styles = self.style.step(traffic)
        tendencies = self.tendency.step(traffic)
        predictions = self.prediction.step(traffic, styles, tendencies)
        braking, events = self.braking.step(traffic)
        mode = self.mode.step(traffic, braking)
        plan = self.planner.step(traffic, styles, tendencies, mode, predictions)
        return Step(traffic, styles, tendencies, predictions, braking, events, mode, plan)

    def run(
        self, messages: Iterable[Message], warn: Callable[[str], None]
    ) -> Iterator[Step | BrakeEvent]:
        """A whole recording. Like the nodes, it skips a message that cannot be used, and says why.

        Raises InputError if none could be used, or if two buses claim the brake message.
        """
        refusal, used = None, False
        for message in messages:
            try:
                results = self._results(message)
            except MixedBusesError:
                raise
            except InputError as error:
                refusal = error
                warn(f"skipped: {error}")
            else:
                used = True
                if isinstance(message, Tracks) and self.smoothing.warning:
                    warn(self.smoothing.warning)
                yield from results
        if refusal and not used:
            raise refusal
        yield from self.braking.finish()
        self.mode.close()

    def _results(self, message: Message) -> Sequence[Step | BrakeEvent]:
        if isinstance(message, CanFrame):
            return self.braking.on_can(message)
        if isinstance(message, BrakeSignal):
            return self.braking.on_signal(message)
        step = self.step(message)
        return [step, *step.events]
