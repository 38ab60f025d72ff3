"""What the prediction stage says about each vehicle. msg/Predictions.msg documents the fields."""

from dataclasses import dataclass

from drivestyle_ros.core.arrays import Floats, Ints


@dataclass(slots=True)  # freezing so many fields would cost a fifth of a small frame's time
class Predictions:
    """Row for row with the `Traffic` of the same stamp."""

    stamp: int
    ids: Ints
    s_in_1s: Floats
    s_in_2s: Floats
    s_in_3s: Floats
    s_in_4s: Floats
    s_in_5s: Floats
    s_in_1s_sd: Floats
    s_in_2s_sd: Floats
    s_in_3s_sd: Floats
    s_in_4s_sd: Floats
    s_in_5s_sd: Floats
    p_yield: Floats
    p_change_left: Floats
    p_change_right: Floats
    # The belief about each driver. Read it through `driver.drivers`.
    usual_speed: Floats
    gap_factor: Floats
    urge: Floats
    p_idm: Floats
    time_gap: Floats
    desired_speed: Floats
    max_acceleration: Floats
    comfortable_braking: Floats
    standstill_gap: Floats
    time_gap_shift: Floats
    desired_speed_shift: Floats
    max_acceleration_shift: Floats
    comfortable_braking_shift: Floats
    standstill_gap_shift: Floats
    cushion_shift: Floats
    # What all drivers share.
    cushion: float
    usual_standstill_gap: float
    usual_time_gap: float
    short_gap_gain: float
    long_gap_gain: float
    closing_gain: float
    opening_gain: float
    anticipation: float
    following_lag: float
    reach: float
    cruising_gain: float
    cruising_lag: float
