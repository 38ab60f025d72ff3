"""pip gives the library and the command, with no ROS and no checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The libraries come from this environment, so that no network is needed.
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def files(folder):
    package = folder / "drivestyle_ros"
    return {path.relative_to(package) for path in package.rglob("*") if path.suffix != ".pyc"}


def test_a_wheel_and_a_git_url_install_a_command_that_replays_without_ros(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    source, wheel, url = (tmp_path / name for name in ("source", "wheel", "url"))
    subprocess.run(["git", "clone", "--quiet", ROOT, source], check=True)
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--target", url, f"git+{source.as_uri()}"], check=True
    )
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--target", wheel, *tmp_path.glob("*.whl")], check=True
    )
    assert files(wheel) == files(url)

    (wheel / "rclpy.py").write_text("raise ImportError('there is no ROS here')")
    scene = wheel / "drivestyle_ros/share/resource/demo/simulated_motorway.csv"
    environment = {"PYTHONPATH": str(wheel), "PATH": os.environ["PATH"]}
    for command in (["replay", scene, "--out", "results"], ["convert", scene, "--out", "bag"]):
        subprocess.run(
            [wheel / "bin/drivestyle", *command], check=True, cwd=tmp_path, env=environment
        )
    assert "aggressive" in (tmp_path / "results/vehicles.csv").read_text()
    assert (tmp_path / "results/report.html").is_file()
    assert (tmp_path / "bag/metadata.yaml").is_file()


def test_help_imports_nothing_heavy():
    program = (
        "import sys; from drivestyle_ros.cli.main import build_parser; build_parser();"
        "print(*{'numpy', 'numba', 'polars', 'scipy', 'matplotlib', 'rclpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT).split() == []
