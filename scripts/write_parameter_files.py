"""Writes config/params.yaml and docs/parameters.md from the parameters' definitions."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from drivestyle_ros.core.parameters import Definition
from drivestyle_ros.io.ros.configuration import NODE_PARAMETERS, node_name

INTRODUCTION = """\
# Parameters

Copy [config/params.yaml](../config/params.yaml), keep the lines you change, and pass it as
`params_file:=` to the launch file or as `--params` to `drivestyle replay`. Parameters are read at
start-up. A value of the wrong type or out of range stops the node or command with status 2.
`python scripts/write_parameter_files.py .` writes this page and that file from the definitions.
"""


def nodes() -> Iterator[tuple[str, dict[str, Definition]]]:
    for role, groups in NODE_PARAMETERS.items():
        if groups:
            definitions = (item for group in groups for item in group.definitions().items())
            yield node_name(role), dict(definitions)


def yaml_lines() -> Iterator[str]:
    yield "# Every parameter at its default. docs/parameters.md gives the ranges."
    for node, definitions in nodes():
        yield f"\n/**/{node}:\n  ros__parameters:"
        for name, definition in definitions.items():
            unit = f" ({definition.unit})" if definition.unit else ""
            yield f"    # {definition.meaning}{unit}\n    {name}: {json.dumps(definition.default)}"


def markdown_lines() -> Iterator[str]:
    yield INTRODUCTION.rstrip()
    for node, definitions in nodes():
        yield f"\n## {node}\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|"
        for name, item in definitions.items():
            yield f"| `{name}` | `{json.dumps(item.default)}` | {item.allowed} | {item.meaning} |"


if __name__ == "__main__":
    for name, lines in (("config/params.yaml", yaml_lines), ("docs/parameters.md", markdown_lines)):
        target = Path(sys.argv[1]) / name
        target.parent.mkdir(exist_ok=True)
        target.write_text("\n".join(lines()) + "\n", encoding="utf-8")
