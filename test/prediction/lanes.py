"""A small simulated road of two lanes, with its own IDM, for the prediction stage to watch."""

from dataclasses import dataclass

import numpy as np

from drivestyle_ros.prediction.predictor import Predictor
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother

ROAD = Road((0.0, -3.6, -7.2), (1, 1))
LEFT, RIGHT, LENGTH, WIDTH = -1.8, -5.4, 4.6, 1.8
AT_THE_LINE = -3.6 + WIDTH / 2 + 0.15
EGO, DT = 0, 0.02


@dataclass
class Car:
    s: float
    speed: float
    d: float = RIGHT
    time_gap: float = 1.3
    standstill: float = 2.0
    power: float = 1.5
    braking: float = 2.5
    desired: float = 33.0
    cushion: float = 0.0
    acceleration: float = 0.0

    def idm(self, gap, lead_speed):
        closing = self.speed * (self.speed - lead_speed) / (2 * (self.power * self.braking) ** 0.5)
        wanted = self.standstill + max(self.speed * self.time_gap + closing, 0)
        crowding = (wanted + self.cushion) / max(gap + self.cushion, 0.1)
        return max(self.power * (1 - (self.speed / self.desired) ** 4 - crowding**2), -9.0)

    def behind(self, other):
        return self.idm(other.s - self.s - LENGTH, other.speed)

    def steady_gap(self):
        wanted = self.standstill + self.speed * self.time_gap + self.cushion
        return wanted / (1 - (self.speed / self.desired) ** 4) ** 0.5 - self.cushion


def queue(random, speed, count, cushion=0.0):
    """The ego, far behind on the left; then a queue of different drivers, from its head."""
    cars = [Car(-1000.0, speed, LEFT), Car(0.0, speed)]
    for _ in range(count):
        traits = random.uniform([0.8, 1.5, 1.0, 2.0, 28], [1.8, 3.5, 2.4, 3.5, 36])
        car = Car(0.0, speed, RIGHT, *traits, cushion)
        car.s = cars[-1].s - LENGTH - car.steady_gap()
        cars.append(car)
    return cars


def tracks(time, cars, random=None, noise=0.0):
    count = len(cars)
    s, d, speed = np.array([(car.s, car.d, car.speed) for car in cars]).T.copy()
    if noise:
        s, speed = s + random.normal(0, noise, count), speed + random.normal(0, noise, count)
    ids, kind = np.arange(count), np.full(count, Kind.CAR, np.uint8)
    sizes = np.full(count, LENGTH), np.full(count, WIDTH)
    unknown = np.full(count, np.nan)
    return Tracks(round(time * SECOND), EGO, ROAD, ids, kind, s, d, *sizes, speed, unknown)


class Watched:
    """All but the ego and the head of the queue follow the car before them in the list."""

    def __init__(self, cars, rate=10, parameters=None, noise=0.0):
        self.cars, self.steps, self.every, self.noise = cars, 0, round(1 / rate / DT), noise
        self.smoother, self.predictor = Smoother(), Predictor(parameters)
        self.random = np.random.default_rng(0)

    def run(self, seconds, steer=lambda time: None):
        """`steer` may overrule the accelerations. Returns the last predictions."""
        for _ in range(round(seconds / DT)):
            for leader, car in zip(self.cars[1:], self.cars[2:], strict=False):
                car.acceleration = car.behind(leader)
            steer(self.steps * DT)
            for car in self.cars:
                car.speed = max(car.speed + car.acceleration * DT, 0.0)
                car.s += car.speed * DT
            self.steps += 1
            if self.steps % self.every == 0:
                seen = tracks(self.steps * DT, self.cars, self.random, self.noise)
                self.traffic = self.smoother.step(seen)
                self.predictions = self.predictor.step(self.traffic, None, None)
        return self.predictions
