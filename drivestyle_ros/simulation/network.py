"""A ring motorway in SUMO, seen in the road frame."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints
from drivestyle_ros.errors import InputError
from drivestyle_ros.simulation.drivers import Driver
from drivestyle_ros.traffic.road import LaneType, Road, RoadType

LANE_WIDTH = 3.6  # m
LANE_CHANGE_TIME = 3.5  # s
_LAPS = 200
_HALVES = ("out", "back")  # SUMO has no edge that ends where it starts


@dataclass(frozen=True)
class Ring:
    lanes: int = 3
    length: float = 2000.0  # m
    speed_limit: float = 33.3  # m/s

    @property
    def road(self) -> Road:
        return Road(
            boundaries=tuple(-LANE_WIDTH * line for line in range(self.lanes + 1)),
            lane_types=(LaneType.DRIVING,) * self.lanes,
            speed_limit=self.speed_limit,
            road_type=RoadType.MOTORWAY,
        )

    def around(self, s: Floats, origin: float) -> Floats:
        """`s` on the lap nearest `origin`, which puts the seam on the far side of the ring."""
        return origin + (s - origin + self.length / 2) % self.length - self.length / 2

    def place(self, s: float) -> tuple[str, float]:
        """SUMO's edge, which also names the route that starts there, and the position on it."""
        half, position = divmod(s % self.length, self.length / 2)
        return _HALVES[int(half)], position

    def sumo_index(self, lane: int) -> int:
        """SUMO counts lanes from 0 on the right."""
        return self.lanes - lane


class Placement(NamedTuple):
    """A vehicle at the start. Its SUMO id is its position in the list, as text."""

    driver: Driver
    lane: int
    s: float  # m, of the centre
    speed: float  # m/s


class State(NamedTuple):
    """The truth about every vehicle, in the order of the placements."""

    s: Floats  # m, of the centre; keeps growing from lap to lap
    d: Floats
    speed: Floats
    acceleration: Floats
    lane: Ints  # flips halfway through a lane change


class Simulation:
    def __init__(self, sumo: Any, ring: Ring, placements: Sequence[Placement]) -> None:
        self.sumo = sumo  # the libsumo module, for steering a vehicle
        self.ring = ring
        self._names = [str(number) for number in range(len(placements))]
        self._start = np.array([placement.s for placement in placements], dtype=np.float64)

    def step(self) -> State:
        """The first step puts the vehicles at their placements."""
        self.sumo.simulationStep()
        vehicle = self.sumo.vehicle
        driven, offset, speed, acceleration, index = (
            np.fromiter(map(read, self._names), np.float64, len(self._names))
            for read in (
                vehicle.getDistance,
                vehicle.getLateralLanePosition,
                vehicle.getSpeed,
                vehicle.getAcceleration,
                vehicle.getLaneIndex,
            )
        )
        lane = self.ring.lanes - index.astype(np.int64)
        d = offset - (lane - 0.5) * LANE_WIDTH
        return State(self._start + driven, d, speed, acceleration, lane)


def place_evenly(
    ring: Ring, drivers: Sequence[Driver], random: np.random.Generator
) -> list[Placement]:
    """Fills the lanes in turn with equal gaps, at speeds that are safe for those gaps."""
    placed = {}
    for lane in range(1, ring.lanes + 1):
        numbers = range(lane - 1, len(drivers), ring.lanes)
        gap = (ring.length - sum(drivers[n].length for n in numbers)) / max(len(numbers), 1)
        if gap < 1:
            raise InputError(f"{len(drivers)} vehicles do not fit on a ring of {ring.length:g} m")
        rear = random.uniform(0, gap)
        for number in numbers:
            driver = drivers[number]
            speed = min(driver.desired_speed(ring.speed_limit), max(gap - 3, 0) / 2)
            placed[number] = Placement(driver, lane, rear + driver.length / 2, speed)
            rear += driver.length + gap
    return [placed[number] for number in range(len(drivers))]


@contextmanager
def running(
    ring: Ring, placements: Sequence[Placement], seed: int, step: float = 0.1
) -> Iterator[Simulation]:
    """libsumo holds one simulation per process. Collisions remove nobody."""
    try:
        import libsumo
    except ImportError as error:
        raise InputError("simulation needs SUMO: pip install 'drivestyle_ros[sumo]'") from error
    with tempfile.TemporaryDirectory(prefix="drivestyle-") as folder:
        network, routes = Path(folder, "ring.net.xml"), Path(folder, "ring.rou.xml")
        ElementTree(_network(ring)).write(network)
        ElementTree(_routes(ring, placements, step)).write(routes)
        options = {
            "net-file": network,
            "route-files": routes,
            "seed": seed % 2**31,
            "step-length": step,
            "step-method.ballistic": True,
            "lanechange.duration": LANE_CHANGE_TIME,
            "collision.mingap-factor": 0,
            "collision.action": "warn",
            "time-to-teleport": -1,
            "xml-validation": "never",
            "no-step-log": True,
            "no-warnings": True,
        }
        libsumo.start(["sumo", *(f"--{name}={value}" for name, value in options.items())])
        try:
            yield Simulation(libsumo, ring, placements)
        finally:
            libsumo.close()


def _add(parent: Element, tag: str, attributes: dict[str, Any]) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _network(ring: Ring) -> Element:
    net = Element("net", version="1.20")
    half = ring.length / 2
    pairs = (_HALVES, _HALVES[::-1])
    ends = dict(
        zip(_HALVES, (0, half), strict=True)
    )  # each half starts at the junction of its name
    for side, (edge, following) in zip((-1, 1), pairs, strict=True):
        element = _add(net, "edge", {"id": edge, "from": edge, "to": following})
        for index in range(ring.lanes):
            y = side * (ring.lanes - index) * LANE_WIDTH
            lane = {"id": f"{edge}_{index}", "index": index, "speed": ring.speed_limit}
            shape = f"{ends[edge]},{y} {ends[following]},{y}"
            _add(element, "lane", {**lane, "length": half, "width": LANE_WIDTH, "shape": shape})
    for edge, following in pairs:
        incoming = " ".join(f"{edge}_{index}" for index in range(ring.lanes))
        junction = {"id": following, "type": "unregulated", "x": ends[following], "y": 0}
        _add(net, "junction", {**junction, "incLanes": incoming, "intLanes": ""})
    for edge, following in pairs:
        for index in range(ring.lanes):
            link = {"from": edge, "to": following, "fromLane": index, "toLane": index}
            _add(net, "connection", {**link, "dir": "s", "state": "M"})
    return net


def _routes(ring: Ring, placements: Sequence[Placement], step: float) -> Element:
    routes = Element("routes")
    for edges in (_HALVES, _HALVES[::-1]):
        _add(routes, "route", {"id": edges[0], "edges": " ".join(edges), "repeat": _LAPS})
    for number, (driver, lane, s, speed) in enumerate(placements):
        _add(routes, "vType", {"id": number, **driver.vehicle_type(ring.speed_limit, step)})
        edge, front = ring.place(s + driver.length / 2)
        start = {"departLane": ring.sumo_index(lane), "departPos": front, "departSpeed": speed}
        vehicle = {"id": number, "type": number, "route": edge, "depart": 0}
        _add(routes, "vehicle", {**vehicle, **start, "insertionChecks": "none"})
    return routes
