"""The nodes advise SUMO's ego as the library did when it drove."""

import pytest

from drivestyle_ros.evaluation.planner.measures import measure
from drivestyle_ros.simulation.episode import run_episode

pytest.importorskip("libsumo", reason="needs: pip install 'drivestyle_ros[sumo]'")

EPISODE = {"scenario": "ring", "seconds": 30, "lead_in": 0}


def test_the_graph_changes_lane_safely_and_exactly_as_the_library_does(graph):
    episodes = (run_episode(seed=seed, **EPISODE) for seed in range(20))
    offline = next(episode for episode in episodes if measure(episode)["changes"])
    assert measure(offline)["collisions"] == 0
    graph.start_stack()
    live = [graph.decide(tracks) for tracks in offline.tracks]
    assert [(d.action, d.reason, d.target_acceleration) for d in live] == [
        (d.action, d.reason, d.target_acceleration) for d in offline.decisions
    ]
