"""The options that say how an input is read."""

from argparse import ArgumentParser, Namespace

from drivestyle_ros.io.ids import vehicle_id
from drivestyle_ros.io.parameters import InputOptions

_METAVARS = {"ego": "ID", "road": "FILE", "columns": "FILE", "reference_line": "FILE"}


def add_input_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the input")
    definitions = InputOptions.definitions()
    for name in dict.fromkeys([*_METAVARS, *definitions]):
        given = definitions[name]
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=_ego if name == "ego" else type(given.default),
            default=given.default,
            choices=given.choices or None,
            metavar=_METAVARS.get(name, "TOPIC" if "topic" in name else given.unit.upper() or None),
            help=given.meaning + (f" (default: {given.default})" if given.default != "" else ""),
        )


def input_options(arguments: Namespace) -> InputOptions:
    return InputOptions(**{name: getattr(arguments, name) for name in InputOptions.definitions()})


def _ego(text: str) -> int:
    return -1 if text == "-1" else vehicle_id(text)
