"""The braking that keeps a vehicle off its leader."""

from numba import njit


@njit(cache=True, error_model="numpy", inline="always")
def braking_within(room: float, speed: float, lead_speed: float, lead_acceleration: float) -> float:
    """The least steady braking that closes no more than `room` on a leader who goes on braking."""
    closing, slowing = speed - lead_speed, max(-lead_acceleration, 0.0)
    if lead_speed < 0:  # it comes on, so only this vehicle's share of the room is left
        return speed * closing / (2 * room)
    if slowing > 0 and lead_speed * closing <= 2 * room * slowing:  # the leader stops first
        return speed**2 / (2 * room + lead_speed**2 / slowing)
    return slowing + max(closing, 0.0) ** 2 / (2 * room)
