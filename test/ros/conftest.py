import os

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["PYTHONWARNINGS"] = "default"  # Graph looks for them in the nodes' output
# Workers share /clock and /diagnostics unless each has a domain.
os.environ["ROS_DOMAIN_ID"] = str(71 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 20)

pytest.importorskip("drivestyle_ros.msg", reason="the ROS package is not built: run `make test`")

from ros.graph import Graph


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path) as running:
        yield running


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("graph")) as running:
        yield running
