"""The Intelligent Driver Model of Treiber, Hennecke and Helbing.

acceleration = a (1 - (v / v0)^4 - (wanted / gap)^2),  wanted = s0 + v T + v dv / (2 sqrt(a b))
"""

import math

from numba import njit

LEAST_GAP = 0.1  # m; keeps the braking finite for bodies that touch or overlap
LEAST_DESIRED_SPEED = 0.1  # m/s


@njit(cache=True, error_model="numpy")
def idm_acceleration(
    speed: float,
    gap: float,
    lead_speed: float,
    desired_speed: float,
    time_gap: float,
    standstill_gap: float,
    acceleration: float,
    braking: float,
) -> float:
    """On a free road `gap` is inf, and `lead_speed` may be NaN. Braking has no limit."""
    return idm_with_slopes(
        speed,
        1 / max(gap, LEAST_GAP),
        speed - lead_speed if gap < math.inf else 0.0,
        max(desired_speed, LEAST_DESIRED_SPEED),
        time_gap,
        standstill_gap,
        acceleration,
        braking,
    )[0]


@njit(cache=True, error_model="numpy", inline="always")
def idm_with_slopes(
    speed: float,
    inverse_gap: float,
    closing_speed: float,
    desired_speed: float,
    time_gap: float,
    standstill_gap: float,
    acceleration: float,
    braking: float,
) -> tuple[float, tuple[float, float, float, float, float]]:
    """The acceleration, and its derivatives by the logarithms of the driver's parameters.

    Their order is: time gap, desired speed, acceleration, braking, standstill gap.
    """
    steady_gap = speed * time_gap
    closing_gap = speed * closing_speed / (2 * math.sqrt(acceleration * braking))
    if steady_gap + closing_gap < 0:
        steady_gap = closing_gap = 0.0
    gap_ratio = (standstill_gap + steady_gap + closing_gap) * inverse_gap
    speed_term = (speed / desired_speed) ** 4
    result = acceleration * (1 - speed_term - gap_ratio**2)
    per_metre = -2 * acceleration * gap_ratio * inverse_gap  # of wanted gap
    return result, (
        per_metre * steady_gap,
        4 * acceleration * speed_term,
        result - per_metre * closing_gap / 2,
        -per_metre * closing_gap / 2,
        per_metre * standstill_gap,
    )
