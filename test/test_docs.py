"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = f'drivestyle() {{ PYTHONPATH="{ROOT}" "{sys.executable}" -m drivestyle_ros "$@"; }}\n'


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("example", examples(ROOT / "docs/library.md", "python"), ids=len)
def test_a_python_example_runs_and_prints(example, capsys):
    exec(example, {})
    assert "[" in capsys.readouterr().out


def test_the_command_examples_run(tmp_path):
    (tmp_path / "resource").symlink_to(ROOT / "resource")
    (script,) = examples(ROOT / "docs/library.md", "console")
    printed = subprocess.check_output(["bash", "-ec", COMMAND + script], cwd=tmp_path, text=True)
    assert "surface" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
