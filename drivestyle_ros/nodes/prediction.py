"""Traffic, styles and tendencies in; what each driver will do next out."""

from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.node_parameters import PredictionNodeParameters
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.joined import JoinedInputs
from drivestyle_ros.nodes.warm_up import warm_up_drivers
from drivestyle_ros.prediction.parameters import PredictionParameters
from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.prediction.result import Predictions
from drivestyle_ros.style.result import Styles
from drivestyle_ros.tendency.result import Tendencies

RESULTS = {Styles: topics.STYLES, Tendencies: topics.TENDENCIES}


class PredictionNode(StackNode):
    def __init__(self) -> None:
        super().__init__("prediction")
        parameters = self.declared(PredictionParameters)
        wait = self.declared(PredictionNodeParameters).join_wait
        Predictor(parameters).step(*warm_up_drivers())
        predictor = Predictor(parameters)
        publish = self.output(Predictions, topics.PREDICTIONS)
        JoinedInputs(self, RESULTS, wait, lambda *frame: publish(predictor.step(*frame)))
