"""One definition per parameter: validation, ROS declarations, config and docs derive from it."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from drivestyle_ros.errors import InputError


@dataclass(frozen=True)
class Definition:
    default: bool | int | float | str
    meaning: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    is_path: bool = False
    live: bool = False  # it is safe to change while the stack runs

    def checked(self, name: str, value: Any) -> Any:
        """The value in the parameter's own type, or an InputError that says what is allowed."""
        kind: Any = type(self.default)
        if kind is float and isinstance(value, int | float) and not isinstance(value, bool):
            value = float(value)
        if type(value) is not kind:
            raise InputError(f"parameter {name}: expected {kind.__name__}, got {value!r}")
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"parameter {name}: expected a finite number, got {value}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise InputError(f"parameter {name}: {value} is outside {self.allowed}")
        if self.is_path:
            return os.path.expanduser(value)  # a parameter file passes through no shell
        if not self.choices:
            return value
        for choice in self.choices:
            if choice.casefold() == value.casefold():
                return choice
        raise InputError(f"parameter {name}: {value!r} is not one of {self.allowed}")

    @property
    def allowed(self) -> str:
        if self.limits:
            return f"{self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
        return ", ".join(self.choices)


def parameter[Value: bool | int | float | str](
    default: Value,
    meaning: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> Value:
    """Declares a field of a `Parameters` dataclass."""
    definition = Definition(default, meaning, unit, limits, choices, live=live)
    return field(default=default, metadata={"definition": definition})


def path_parameter(meaning: str) -> str:
    """Declares a field that names a file or folder, and is empty by default."""
    return field(default="", metadata={"definition": Definition("", meaning, "", None, (), True)})


@dataclass(frozen=True)
class Parameters:
    """Base of each stage's parameters; an instance is always valid."""

    def __post_init__(self) -> None:
        for name, definition in self.definitions().items():
            object.__setattr__(self, name, definition.checked(name, getattr(self, name)))

    @classmethod
    def definitions(cls) -> dict[str, Definition]:
        return {item.name: item.metadata["definition"] for item in fields(cls)}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        known = cls.definitions()
        for name in values:
            if name not in known:
                raise InputError(f"unknown parameter {name}; known: {', '.join(known)}")
        return cls(**values)

    def changed(self, **values: Any) -> Self:
        """A copy with new values, which only live parameters take."""
        changed = self.from_mapping(asdict(self) | values)
        for name, definition in self.definitions().items():
            if not definition.live and getattr(changed, name) != getattr(self, name):
                raise InputError(f"parameter {name}: it is read once, so restart to change it")
        return changed
