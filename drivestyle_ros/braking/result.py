"""What goes into and comes out of the braking stage."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CanFrame:
    stamp: int
    id: int
    is_extended: bool
    is_rtr: bool
    is_error: bool
    data: bytes
    bus: str = ""  # in a message, the header's frame_id


@dataclass(frozen=True, slots=True)
class BrakeSignal:
    stamp: int
    value: float  # in the vehicle profile's unit


@dataclass(frozen=True, slots=True)
class BrakeEvent:
    stamp: int  # when the event was judged
    onset: int
    peak: float
    impulse: float
    unit: str
    emergency: bool
    derived: bool  # from deceleration, not from a brake signal
    style: str  # the running posterior's style after this event


@dataclass(slots=True, unsafe_hash=True)
class BrakingStyle:
    stamp: int
    style: str
    p_aggressive: float
    p_ordinary: float
    p_conservative: float
    events: int
    derived: bool
