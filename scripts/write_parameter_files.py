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
`params_file:=` to the launch file or as `--params` to `drivestyle replay`. A bad value stops the
node or command with status 2. Each line gives the default, the meaning and the range.
Those marked **live** can [change while the stack runs](ros.md#changing-parameters).
`python scripts/write_parameter_files.py .` writes this page and that file.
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
    listed: dict[int, str] = {}  # where a definition that several nodes inherit stands
    for node, definitions in nodes():
        yield f"\n## {node}\n"
        shared = [name for name, item in definitions.items() if id(item) in listed]
        if shared:
            names = ", ".join(f"`{name}`" for name in shared)
            yield f"As in {listed[id(definitions[shared[0]])]}: {names}.\n"
        for name, item in definitions.items():
            if listed.setdefault(id(item), node) == node:
                allowed = f" ({item.allowed})" if item.allowed else ""
                live = "**live** " if item.live else ""
                yield f"- `{name}: {json.dumps(item.default)}` {live}{item.meaning}{allowed}"


if __name__ == "__main__":
    for name, lines in (("config/params.yaml", yaml_lines), ("docs/parameters.md", markdown_lines)):
        target = Path(sys.argv[1]) / name
        target.parent.mkdir(exist_ok=True)
        target.write_text("\n".join(lines()) + "\n", encoding="utf-8")
