"""SUMO's ego, driven by the nodes."""

import numpy as np
import pytest

from drivestyle_ros.evaluation.planner.measures import measure
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.simulation.episode import run_episode

pytest.importorskip("libsumo", reason="needs: pip install 'drivestyle_ros[sumo]'")

EPISODE = {"scenario": "lane_drop", "seed": 3, "seconds": 40, "lead_in": 0}


def test_the_graph_changes_lane_safely_and_exactly_as_the_library_does(graph):
    graph.start_stack()
    no_path = (np.zeros(0),) * 3
    live = run_episode(lambda tracks: Plan(graph.decide(tracks), *no_path), **EPISODE)
    measures = measure(live)
    assert measures["completed"] >= 1
    assert measures["collisions"] == 0
    offline = run_episode(**EPISODE)
    assert np.array_equal(live.truth.s, offline.truth.s)
    assert [d.reason for d in live.decisions] == [d.reason for d in offline.decisions]
