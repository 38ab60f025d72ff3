"""New values for a running planner."""

from dataclasses import astuple

import numpy as np
import pytest
from planning.situations import EGO, SLOW_LEADER, behind, drive

from drivestyle_ros.errors import InputError
from drivestyle_ros.planning.parameters import PlannerParameters
from drivestyle_ros.planning.planner import Planner

DEFINITIONS = PlannerParameters.definitions()


def advice(planner):
    cars = [EGO, SLOW_LEADER, behind(30, speed=27)]
    return [astuple(decision) for decision in drive(planner, cars, 0, 1)]


@pytest.mark.parametrize("name", [name for name, item in DEFINITIONS.items() if item.live])
def test_a_live_value_acts_as_if_it_had_been_given_at_the_start(name):
    definition = DEFINITIONS[name]
    for value in definition.limits or definition.choices or (True, False):
        running = Planner()
        running.configure(**{name: value})
        np.testing.assert_equal(
            advice(running), advice(Planner(PlannerParameters(**{name: value})))
        )


def test_a_longer_gap_holds_from_the_next_frame():
    planner, cars = Planner(), [EGO, behind(40)]
    assert drive(planner, cars, 0, 2)[-1].left_permitted
    planner.configure(min_time_gap=2)
    (decision,) = drive(planner, cars, 2, 2.1)
    assert not decision.left_permitted
    assert decision.left_required_gap >= 2 * 25


@pytest.mark.parametrize(
    ("bad", "reason"),
    [({"cooldown": 9}, "restart"), ({"risk": 2}, "outside"), ({"speed": 9}, "unknown")],
)
def test_one_bad_value_changes_nothing(bad, reason):
    planner = Planner()
    with pytest.raises(InputError, match=reason):
        planner.configure(desired_speed=5, **bad)
    np.testing.assert_equal(advice(planner), advice(Planner()))
