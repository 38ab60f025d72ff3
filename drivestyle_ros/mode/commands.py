"""What users tell the mode stage. Each has a message of the same name."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ModeWeights:
    """Each from 0 to 1; only their ratios matter."""

    road_type: float
    road_condition: float
    comfort: float
    economy: float
    reaction: float


@dataclass(frozen=True, slots=True)
class RideRating:
    mode: str = ""  # empty for the mode in force
    comfort: float = 0.0  # 1 to 5; 0 for no rating
    economy: float = 0.0
    reaction: float = 0.0


@dataclass(frozen=True, slots=True)
class ModeOverride:
    mode: str = ""  # empty to release


@dataclass(frozen=True, slots=True)
class RoadCondition:
    surface: str = "dry"  # dry, wet or icy


Command = ModeWeights | RideRating | ModeOverride | RoadCondition
