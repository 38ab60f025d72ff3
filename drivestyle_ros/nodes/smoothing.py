"""Tracks in, smoothed traffic out."""

from drivestyle_ros.io.ros import topics
from drivestyle_ros.nodes.base import StackNode
from drivestyle_ros.nodes.messages import SENSOR
from drivestyle_ros.nodes.warm_up import warm_up_frames
from drivestyle_ros.traffic.frames import Tracks, Traffic
from drivestyle_ros.traffic.parameters import SmoothingParameters
from drivestyle_ros.traffic.smoothing import Smoother


class SmoothingNode(StackNode):
    def __init__(self) -> None:
        super().__init__("smoothing")
        parameters = self.declared(SmoothingParameters)
        list(map(Smoother(parameters).step, warm_up_frames()))
        self._smoother = Smoother(parameters)
        self._publish = self.output(Traffic, topics.TRAFFIC)
        self.input(Tracks, topics.TRACKS, self._on_tracks, SENSOR)

    def _on_tracks(self, tracks: Tracks) -> None:
        self._publish(self._smoother.step(tracks))
        self.fault("positions", self._smoother.warning)
