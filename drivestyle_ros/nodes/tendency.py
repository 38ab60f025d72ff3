"""Traffic in, front and rear tendency of every vehicle out."""

from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.warm_up import warm_up_traffic
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.result import Tendencies
from drivestyle_ros.tendency.scorer import TendencyScorer
from drivestyle_ros.traffic.frames import Traffic


class TendencyNode(StackNode):
    def __init__(self) -> None:
        super().__init__("tendency")
        parameters = self.declared(TendencyParameters)
        TendencyScorer(parameters).step(warm_up_traffic())
        scorer = TendencyScorer(parameters)
        publish = self.output(Tendencies, topics.TENDENCIES)
        self.input(Traffic, topics.TRAFFIC, lambda traffic: publish(scorer.step(traffic)))
