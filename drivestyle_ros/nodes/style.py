"""Traffic in, a style and traits for every vehicle out."""

from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.warm_up import warm_up_traffic
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.style.result import Styles
from drivestyle_ros.traffic.frames import Traffic


class StyleNode(StackNode):
    def __init__(self) -> None:
        super().__init__("style")
        parameters = self.declared(StyleParameters)
        StyleRecogniser(parameters).step(warm_up_traffic())
        recogniser = StyleRecogniser(parameters)
        publish = self.output(Styles, topics.STYLES)
        self.input(Traffic, topics.TRAFFIC, lambda traffic: publish(recogniser.step(traffic)))
