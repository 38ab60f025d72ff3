"""SUMO's ego, driven by the nodes."""

import numpy as np
import pytest

from drivestyle_ros.evaluation.planner.measures import measure
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.simulation.episode import run_episode

pytest.importorskip("libsumo", reason="needs: pip install 'drivestyle_ros[sumo]'")

EPISODE = {"scenario": "ring", "seconds": 30, "lead_in": 0}


def test_the_graph_changes_lane_safely_and_exactly_as_the_library_does(graph):
    episodes = ((seed, run_episode(seed=seed, **EPISODE)) for seed in range(20))
    seed, offline = next(entry for entry in episodes if measure(entry[1])["completed"])
    graph.start_stack()
    no_path = (np.zeros(0),) * 3
    live = run_episode(lambda tracks: Plan(graph.decide(tracks), *no_path), seed=seed, **EPISODE)
    measures = measure(live)
    assert measures["completed"] >= 1
    assert measures["collisions"] == 0
    assert np.array_equal(live.truth.s, offline.truth.s)
    assert [d.reason for d in live.decisions] == [d.reason for d in offline.decisions]
