"""Installs the ROS-free library and command. The ROS package is built by CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")
SHARED = {f"drivestyle_ros.share.{name}": name for name in ("config", "msg", "resource")}

setup(
    name="drivestyle_ros",
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.12",
    packages=[*find_packages(include=["drivestyle_ros*"]), *SHARED],
    package_dir=SHARED,
    package_data={
        "drivestyle_ros": ["py.typed"],
        "drivestyle_ros.report": ["**/*.html", "**/*.js", "**/*.css"],
        **{name: ["**/*"] for name in SHARED},
    },
    install_requires=(ROOT / "requirements" / "library.txt").read_text(),
    extras_require={
        "sumo": ["libsumo>=1.28"],
        "highway": ["highway-env>=1.12.2"],
        "lanelet2": ["simple-lanelet2>=1.2.3"],
        "dask": ["distributed"],
    },
    entry_points={"console_scripts": ["drivestyle = drivestyle_ros.cli.main:main"]},
)
