"""The braking that keeps a vehicle off its leader, against motions worked out in small steps."""

import numpy as np
import pytest

from drivestyle_ros.traffic.stopping import braking_within

TIMES = np.linspace(0, 200, 20_001)


def travelled(speed, braking):
    time = np.minimum(TIMES, speed / braking) if braking else TIMES
    return speed * time - braking * time**2 / 2


def test_that_braking_uses_up_just_the_room():
    random = np.random.default_rng(0)
    for _ in range(100):
        room, lead_speed, closing = random.uniform((1, 0, 1), (40, 30, 10))
        speed, slowing = lead_speed + closing, random.choice([0, random.uniform(0.5, 6)])
        braking = braking_within(room, speed, lead_speed, -slowing)
        closed = travelled(speed, braking) - travelled(lead_speed, slowing)
        assert closed.max() == pytest.approx(room, abs=0.01)
