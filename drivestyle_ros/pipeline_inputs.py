"""What the pipeline takes. Readers and nodes can import this without loading any stage."""

from dataclasses import dataclass, field

from drivestyle_ros.braking.parameters import BrakingParameters
from drivestyle_ros.braking.result import BrakeSignal, CanFrame
from drivestyle_ros.mode.parameters import ModeParameters
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.traffic.frames import Tracks
from drivestyle_ros.traffic.parameters import SmoothingParameters

Message = Tracks | CanFrame | BrakeSignal


@dataclass(frozen=True)
class PipelineParameters:
    smoothing: SmoothingParameters = field(default_factory=SmoothingParameters)
    style: StyleParameters = field(default_factory=StyleParameters)
    tendency: TendencyParameters = field(default_factory=TendencyParameters)
    prediction: PredictionParameters = field(default_factory=PredictionParameters)
    braking: BrakingParameters = field(default_factory=BrakingParameters)
    mode: ModeParameters = field(default_factory=ModeParameters)
    planner: PlannerParameters = field(default_factory=PlannerParameters)
