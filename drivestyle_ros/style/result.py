"""What the style stage says about each vehicle."""

from dataclasses import dataclass
from enum import IntEnum

from drivestyle_ros.core.arrays import Codes, Floats, Ints


class Style(IntEnum):
    UNKNOWN = 0
    AGGRESSIVE = 1
    ORDINARY = 2
    CONSERVATIVE = 3


STYLE_NAMES = tuple(style.name.lower() for style in Style)
OBSERVED = 0.5  # a trait with less evidence is not observed


@dataclass(slots=True)
class Styles:
    """Row for row with the `Traffic` of the same stamp. Unknown drivers have the prior."""

    stamp: int
    ids: Ints
    style: Codes  # steady, so not always the most probable
    p_aggressive: Floats
    p_ordinary: Floats
    p_conservative: Floats
    aggressiveness: Floats  # 0 to 1
    time_observed: Floats  # s
    preferred_headway: Floats  # s, bumper to bumper, beyond the standstill gap
    preferred_headway_sd: Floats
    desired_speed: Floats  # m/s
    desired_speed_sd: Floats
    usual_acceleration: Floats  # m/s2
    usual_acceleration_sd: Floats
    usual_braking: Floats  # m/s2, positive
    usual_braking_sd: Floats
    standstill_gap: Floats  # m
    standstill_gap_sd: Floats
    closing_response: Floats  # 1/s: deceleration per m/s of closing speed
    closing_response_sd: Floats
    # How much of each trait is this driver's own evidence, from 0 to 1. The rest is assumed.
    preferred_headway_evidence: Floats
    desired_speed_evidence: Floats
    usual_acceleration_evidence: Floats
    usual_braking_evidence: Floats
    standstill_gap_evidence: Floats
    closing_response_evidence: Floats
