"""Which column of a table of tracks holds what, and in which unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from drivestyle_ros.core.units import LENGTH_UNITS, SPEED_UNITS, TIME_UNITS
from drivestyle_ros.errors import InputError
from drivestyle_ros.io.tables.header import Column
from drivestyle_ros.traffic.frames import Kind

DATE = "date"  # as a unit of time: text such as 2024-05-01T08:00:00.1
ROAD_COLUMNS = ("boundaries", "lane_types", "lane_ends", "speed_limit", "road_type")

_UNITS = {
    "time": {**TIME_UNITS, DATE: TIME_UNITS["us"]},
    **dict.fromkeys(("s", "d", "x", "y", "length", "width", "spacing"), LENGTH_UNITS),
    **dict.fromkeys(("speed", "vx", "vy"), SPEED_UNITS),
}
_TEXTS = ("vehicle_id", "kind", "lane", "recording", "ego_id", *ROAD_COLUMNS)
_QUANTITIES = (*_UNITS, "frame", *_TEXTS)
_ALIASES = {"vehicle_id": ("id", "track_id")}
_KINDS = {
    **{kind.name.lower(): kind for kind in Kind},
    **dict.fromkeys(("van", "passenger", "auto"), Kind.CAR),
    **dict.fromkeys(("bus", "trailer", "lorry"), Kind.TRUCK),
    **dict.fromkeys(("motorbike", "moped"), Kind.MOTORCYCLE),
    **dict.fromkeys(("pedestrian", "person", "bicycle", "cyclist", "animal"), Kind.OBSTACLE),
}
CENTRE_AHEAD = {"centre": 0.0, "center": 0.0, "front": -0.5, "rear": 0.5}  # in lengths


@dataclass(frozen=True)
class ColumnMapping:
    """The keys of a mapping file. With no entries, it describes this package's own table."""

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    frame_rate: float = 0.0
    position: str = "centre"
    lateral: str = "left"

    @classmethod
    def checked(cls, values: Mapping[str, Any], place: object) -> "ColumnMapping":
        def require(what: str, value: Any, allowed: Any) -> None:
            if not isinstance(value, str) or value not in allowed:
                raise InputError(f"{place}: {what} {value!r} is not one of {', '.join(allowed)}")

        for key in values:
            require("key", key, [item.name for item in fields(cls)])
        tables = {}
        for key in ("columns", "units", "kinds"):
            if not isinstance(entries := values.get(key) or {}, Mapping):
                raise InputError(f"{place}: {key} must be lines of `name: value`")
            tables[key] = {
                str(name): "" if value is None else str(value) for name, value in entries.items()
            }
        mapping = cls(**{**values, **tables})
        for quantity in mapping.columns:
            require("quantity", quantity, _QUANTITIES)
        for quantity, unit in mapping.units.items():
            require("quantity", quantity, _UNITS)
            require(f"unit of {quantity}", unit, _UNITS[quantity])
        for kind in mapping.kinds.values():
            require("kind", kind, _KINDS)
        require("position", mapping.position, CENTRE_AHEAD)
        require("lateral", mapping.lateral, ("left", "right"))
        rate = mapping.frame_rate
        if not isinstance(rate, int | float) or not 0 <= rate <= 1000:
            raise InputError(f"{place}: frame_rate {rate!r} is not a rate from 0 to 1000 Hz")
        return mapping

    def scale(self, quantity: str) -> float:
        return _UNITS[quantity].get(self.units.get(quantity, ""), 1.0)

    def kind_codes(self) -> dict[str, int]:
        own = {label.lower(): _KINDS[kind] for label, kind in self.kinds.items()}
        return {label: int(kind) for label, kind in (_KINDS | own).items()}

    def table_columns(self) -> list[Column]:
        """A quantity that is not mapped is looked for under its own name, unless that is taken.

        One that is mapped to nothing is left out.
        """
        taken = {name.casefold() for name in self.columns.values()}
        rivals = ({"s", "d"}, {"x", "y"}), ({"time"}, {"frame"}), ({"speed"}, {"vx", "vy"})
        for one, other in rivals:
            taken |= other if one & set(self.columns) else set()
            taken |= one if other & set(self.columns) else set()
        texts = (*_TEXTS, "time") if self.units.get("time") == DATE else _TEXTS
        return [
            Column(
                quantity,
                () if quantity in self.columns else _ALIASES.get(quantity, ()),
                str if quantity in texts else float,
                required=quantity in (*self.columns, "vehicle_id"),
                header=self.columns.get(quantity, ""),
            )
            for quantity in _QUANTITIES
            if self.columns.get(quantity, quantity not in taken)
        ]
