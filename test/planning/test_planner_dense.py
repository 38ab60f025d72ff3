"""The planner in dense simulated traffic, on seeds that it was tuned on."""

import pytest

from drivestyle_ros.evaluation.planner.policies import Trial, run_trial


@pytest.mark.parametrize("scenario", ["jam", "dense", "busy", "ramp_slow", "ramp_queue"])
def test_it_gets_in_with_no_collision_and_no_hard_braking(scenario):
    pytest.importorskip("libsumo" if scenario.startswith("ramp") else "highway_env")
    runs = [run_trial(Trial("planner", 3.0, scenario, 1_000_014 + k)) for k in range(3)]
    assert sum(run["collisions"] + run["off_road"] for run in runs) == 0
    assert sum(run["failed"] + run["follower_braked"] for run in runs) <= 1
