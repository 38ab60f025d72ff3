"""Vehicle profiles: which CAN signal is the driver's braking, and its thresholds."""

import math
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from drivestyle_ros.braking.result import CanFrame
from drivestyle_ros.braking.thresholds import Thresholds, finite_number
from drivestyle_ros.core.yaml_files import read_yaml
from drivestyle_ros.errors import InputError
from drivestyle_ros.resources import CONFIG

VEHICLES = CONFIG / "vehicles"
MAX_DBC_BYTES = 64 * 2**20
_LEVELS = tuple(item.name for item in fields(Thresholds))
_KEYS = ("message", "signal", "maximum", *_LEVELS)


@dataclass(frozen=True)
class Profile:
    thresholds: Thresholds
    message: str = ""  # this and `signal` are empty for a plain brake signal
    signal: str = ""
    maximum: float = math.inf  # readings above it are the sensor's fault codes

    @classmethod
    def load(cls, vehicle: str) -> "Profile":
        """A shipped profile by name, or a YAML file."""
        shipped = {path.stem: path for path in sorted(VEHICLES.glob("*.yaml"))}
        path = shipped.get(vehicle.lower(), Path(vehicle))
        if not path.is_file():
            raise InputError(f"vehicle {vehicle}: not a file, nor one of {', '.join(shipped)}")
        given = read_yaml(path)
        try:
            return cls._from_mapping(given)
        except ValueError as error:
            raise InputError(f"{path}: not a usable vehicle profile: {error}") from error

    def as_mapping(self) -> dict[str, Any]:
        source = {"message": self.message, "signal": self.signal} if self.signal else {}
        limit = {"maximum": self.maximum} if math.isfinite(self.maximum) else {}
        return source | limit | asdict(self.thresholds)

    @classmethod
    def _from_mapping(cls, given: Any) -> "Profile":
        if not isinstance(given, dict):
            raise ValueError(f"expected keys and values: {', '.join(_KEYS)}")
        if unknown := [str(key) for key in given if key not in _KEYS]:
            raise ValueError(f"unknown key {unknown[0]}; known: {', '.join(_KEYS)}")
        if missing := [key for key in ("unit", "onset", "peak", "impulse") if key not in given]:
            raise ValueError(f"{missing[0]} is missing")
        message, signal = (str(given.get(key) or "") for key in ("message", "signal"))
        if bool(message) != bool(signal):
            raise ValueError("give both message and signal, or neither")
        thresholds = Thresholds(**{key: given[key] for key in _LEVELS if key in given})
        maximum = finite_number("maximum", given["maximum"]) if "maximum" in given else math.inf
        if maximum < thresholds.rest + thresholds.peak:
            raise ValueError("maximum is below the peak threshold")
        return cls(thresholds, message, signal, maximum)


class MixedBusesError(InputError):
    """Only the user knows which bus is meant, so no frame of either can be trusted."""


class BrakeDecoder:
    """The profile's signal out of CAN frames, by cantools."""

    def __init__(self, profile: Profile, dbc: Path, bus: str = "") -> None:
        import cantools

        if not profile.signal:
            raise InputError("parameter vehicle: a DBC needs a profile that names a CAN signal")
        excerpt = _excerpt(dbc, profile.message)
        try:
            database: Any = cantools.database.load_string(excerpt, "dbc", strict=False)
        except cantools.database.UnsupportedDatabaseFormatError as error:
            raise InputError(f"{dbc}: message {profile.message} is damaged: {error}") from error
        self._message = database.messages[0]
        names = [signal.name for signal in self._message.signals]
        if profile.signal not in names:
            raise InputError(
                f"{dbc}: {profile.message} has no signal {profile.signal}, only {', '.join(names)}"
            )
        self.id: int = self._message.frame_id
        self.buses: set[str] = set()  # that gave a reading; to be cleared for another log
        self._profile, self._bus = profile, bus
        self._undecodable = cantools.database.DecodeError

    def decode(self, frame: CanFrame) -> float:
        """NaN for any frame that holds no reading."""
        ours = frame.id == self.id and frame.is_extended == self._message.is_extended_frame
        if not ours or frame.is_rtr or frame.is_error or self._bus not in ("", frame.bus):
            return math.nan
        try:
            signals = self._message.decode(bytes(frame.data), decode_choices=False)
        except self._undecodable:
            return math.nan
        self.buses.add(frame.bus)
        if len(self.buses) > 1:
            raise MixedBusesError(
                f"CAN id {self.id:#x} is on the buses {sorted(self.buses)}; name the brake's "
                "in the parameter `can_bus` (on the command line: --can-bus)"
            )
        value = float(signals.get(self._profile.signal, math.nan))
        return value if value <= self._profile.maximum else math.nan


def _excerpt(dbc: Path, message: str) -> str:
    """The lines that define one message.

    cantools needs seconds for a car's whole DBC, and refuses some for a flaw in another message.
    """
    try:
        if dbc.stat().st_size > MAX_DBC_BYTES:
            raise InputError(f"{dbc}: larger than {MAX_DBC_BYTES // 2**20} MiB, so not a DBC")
        text = dbc.read_text(encoding="utf-8-sig", errors="replace")  # names are ASCII
    except OSError as error:
        raise InputError(f"{dbc}: cannot read the DBC: {error.strerror}") from error
    found = re.search(
        rf"^[ \t]*BO_\s+(\d+)\s+{re.escape(message)}\s*:.*(?:\s+SG_\s.*)*", text, re.M
    )
    if not found:
        raise InputError(f"{dbc}: no message {message}; is this the vehicle profile's DBC?")
    layout = re.findall(rf"^[ \t]*(?:SIG_VALTYPE_|SG_MUL_VAL_)[ \t]+{found[1]}\s.*", text, re.M)
    return "\n".join([found[0], *layout, ""])
