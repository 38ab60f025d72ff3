"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from drivestyle_ros.cli.main import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = f'drivestyle() {{ PYTHONPATH="{ROOT}" "{sys.executable}" -m drivestyle_ros "$@"; }}\n'


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def in_all_pages(language):
    return [pytest.param(text, id=page.name) for page in PAGES for text in examples(page, language)]


@pytest.mark.parametrize("example", in_all_pages("python"))
def test_a_python_example_runs_and_prints_numbers(example, capsys, request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if '"ngsim/' in example:
        for folder in request.getfixturevalue("data").iterdir():
            Path(folder.name).symlink_to(folder)
    exec(example, {})
    printed = capsys.readouterr().out
    assert re.search(r"\d\.\d", printed)
    for page in PAGES:
        for shown in re.findall(re.escape(example) + "```\n\n```text\n([^`]*)", page.read_text()):
            assert printed == shown


def test_every_command_in_the_manual_has_options_that_exist():
    scripts = "".join(text for page in PAGES for text in examples(page, "bash"))
    commands = re.findall(r"^drivestyle (.*)", scripts.replace("\\\n", ""), re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert build_parser().parse_args(shlex.split(command, comments=True)).run


def test_the_command_examples_run(tmp_path):
    (tmp_path / "resource").symlink_to(ROOT / "resource")
    (script,) = examples(ROOT / "docs/library.md", "console")
    printed = subprocess.check_output(["bash", "-ec", COMMAND + script], cwd=tmp_path, text=True)
    assert "surface" in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text().lower()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings]
