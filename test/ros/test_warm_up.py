"""A node loads the kernels of its own stage, all before its first message."""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from drivestyle_ros.braking.result import BrakeSignal
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.pipeline import Pipeline
from drivestyle_ros.planning.result import LaneRequest
from drivestyle_ros.resources import DEMO_SCENE
from drivestyle_ros.traffic.frames import NO_VEHICLE, SECOND
from drivestyle_ros.traffic.road import Road

STAGE_MODULES = {
    "smoothing": "drivestyle_ros.traffic.smoothing",
    "style": "drivestyle_ros.style.recogniser",
    "tendency": "drivestyle_ros.tendency.scorer",
    "prediction": "drivestyle_ros.prediction.predictor",
    "braking": "drivestyle_ros.braking.classifier",
    "mode": "drivestyle_ros.mode.selector",
    "planner": "drivestyle_ros.planning.planner",
}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """The demo scene with a request and brakings, then a loop with no road and with no ego."""
    frames = list(read_dataset(DEMO_SCENE).recordings[0].frames())
    frames += [replace(frames[0], road=Road()), replace(frames[1], ego_id=NO_VEHICLE)]
    pipeline, values = Pipeline(), []
    for number, tracks in enumerate(frames):
        step = pipeline.step(tracks)
        values += [tracks, step.traffic, step.styles, step.tendencies, step.braking, step.mode]
        values.append(step.predictions)
        values.append(BrakeSignal(tracks.stamp, 3.0 * (tracks.stamp // SECOND % 3 == 1)))
        if number == 60:
            values.append(LaneRequest(tracks.stamp, "left"))
    path = tmp_path_factory.mktemp("drive") / "values.pickle"
    path.write_bytes(pickle.dumps(values))
    return path, len(frames)


@pytest.mark.parametrize("role", STAGE_MODULES)
def test_a_node_loads_only_its_own_stage_and_compiles_in_no_callback(role, drive):
    path, frames = drive
    command = [sys.executable, Path(__file__).with_name("lone_node.py"), role, path]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout
    report = json.loads(output.splitlines()[-1])
    assert report["received"] >= frames
    assert report["at_end"] == report["at_start"]
    assert bool(report["at_start"]) == ("numba" in report["modules"]) == (role != "mode")
    assert set(report["modules"]) & set(STAGE_MODULES.values()) == {STAGE_MODULES[role]}
