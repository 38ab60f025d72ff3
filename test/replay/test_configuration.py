"""Parameter files, and the documents that follow from the definitions."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from drivestyle_ros.errors import InputError
from drivestyle_ros.io.ros import topics
from drivestyle_ros.io.ros.configuration import read_parameters
from drivestyle_ros.pipeline_inputs import PipelineParameters
from drivestyle_ros.resources import CONFIG

ROOT = Path(__file__).parents[2]


def read(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    return read_parameters(tmp_path / "params.yaml")


def test_the_shipped_file_and_page_follow_from_the_definitions(tmp_path):
    script = "scripts.write_parameter_files"
    subprocess.run([sys.executable, "-m", script, tmp_path], check=True, cwd=ROOT)
    for name in ("config/params.yaml", "docs/parameters.md"):
        assert (ROOT / name).read_text() == (tmp_path / name).read_text()
    assert read_parameters(CONFIG / "params.yaml") == PipelineParameters()


def test_the_topics_page_lists_every_topic():
    listed = set(re.findall(r"`([\w/]+)`", (ROOT / "docs/topics.md").read_text()))
    names = [value for name, value in vars(topics).items() if name.isupper()]
    assert {name.removeprefix("drivestyle/") for name in names} <= listed


@pytest.mark.parametrize(
    "text",
    [
        "drivestyle_smoothing: {ros__parameters: {max_hole: 2}}",
        "/car/drivestyle_smoothing: {ros__parameters: {max_hole: 2.0, use_sim_time: true}}",
        "car: {drivestyle_smoothing: {ros__parameters: {max_hole: 2}}}",
        "/**: {ros__parameters: {max_hole: 2, mass: 3}}\nekf: {ros__parameters: {max_hole: 1}}",
    ],
)
def test_ros_ways_of_naming_a_node_are_understood(tmp_path, text):
    assert read(tmp_path, text).smoothing.max_hole == 2


def test_a_choice_may_be_typed_in_any_case(tmp_path):
    assert read(tmp_path, "/**: {ros__parameters: {surface: WET}}").mode.surface == "wet"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("drivestyle_smoothing: {ros__parameters: {max_hloe: 2}}", "unknown parameter max_hloe"),
        ("drivestyle_smoothing: {ros__parameters: {max_hole: 99}}", "99.0 is outside"),
        ("drivestyle_smothing: {ros__parameters: {max_hole: 2}}", "unknown node"),
        ("smoothing: {ros__parameters: {max_hole: 2}}", "no section"),
        ("drivestyle_smoothing: {max_hole: 2}", "ros__parameters"),
    ],
)
def test_a_setting_that_would_not_apply_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"params.yaml: .*{cause}"):
        read(tmp_path, text)
