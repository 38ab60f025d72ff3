"""Starting, refusing to start, and stopping."""

import pytest

from drivestyle_ros.io.ros.configuration import STAGES
from drivestyle_ros.resources import CONFIG, DEMO_SCENE


def test_ctrl_c_ends_every_node_cleanly_in_mid_play(graph):
    roles = [*STAGES, "views", "recorder", "player"]
    parameters = {"player:input": DEMO_SCENE, "player:loop": True, "recorder:out": "out"}
    parameters["player:wait_for"] = ",".join([*STAGES, "recorder"])
    everything = ["--ros-args", "--params-file", CONFIG / "params.yaml", "--"]
    processes = [graph.start(role, *everything, parameters=parameters) for role in roles]
    graph.wait(lambda: sum(d.reason != "input_silent" for d in graph.decisions) > 10)
    for process in processes:
        assert graph.interrupt(process) == 0
        assert "Traceback" not in graph.output(process)
        assert "unknown parameter" not in graph.output(process)
    assert len((graph.folder / "out" / "decisions.csv").read_text().splitlines()) > 5
    assert (graph.folder / "out" / "report.html").is_file()


@pytest.mark.parametrize(
    ("role", "name", "value", "cause"),
    [
        ("smoothing", "max_hole", -1.0, "outside"),
        ("planner", "join_wait", "soon", "expected float"),
        ("style", "model", "corrupt", "not a usable style model"),
        ("tendency", "model", "corrupt", "not a usable tendency model"),
        ("braking", "model", "corrupt", "not a usable braking model"),
        ("mode", "database", "corrupt", "corrupt"),
        ("player", "input", "corrupt", "corrupt"),
    ],
)
def test_a_bad_parameter_model_or_database_is_refused_by_name(graph, role, name, value, cause):
    corrupt = graph.folder / "corrupt"
    corrupt.write_bytes(b'{"kind": \xff' * 200)
    process = graph.start(role, parameters={f"{role}:{name}": value})
    assert graph.wait_for_exit(process) == 2
    assert cause in graph.output(process)
    assert "Traceback" not in graph.output(process)
    assert corrupt.read_bytes() == b'{"kind": \xff' * 200
