"""A constant-acceleration Kalman filter along one axis.

Its state is 12 numbers: position, speed and acceleration, then their 3x3 covariance.
"""

from numba import njit

from drivestyle_ros.core.arrays import Floats

SIZE = 12


@njit(cache=True)
def start(axis: Floats, position: float, variance: float, speed_sd: float, accel_sd: float) -> None:
    axis[:] = 0
    axis[0] = position
    axis[3] = variance
    axis[7] = speed_sd**2
    axis[11] = accel_sd**2


@njit(cache=True)
def predict(axis: Floats, dt: float, jerk_density: float, settling: float) -> None:
    """Besides jerk, white acceleration of density `jerk_density * settling**2` drives the speed.

    Without it the estimates ring: a lane change would end in a false swerve back.
    """
    # x = F x and P = F P F', applied to the mean, then to P's rows, then to its columns.
    for first, stride in ((0, 1), (3, 1), (6, 1), (9, 1), (3, 3), (4, 3), (5, 3)):
        axis[first] += dt * axis[first + stride] + dt * dt / 2 * axis[first + 2 * stride]
        axis[first + stride] += dt * axis[first + 2 * stride]
    response = (dt * dt / 2, dt, 1.0)
    for i in range(3):
        for j in range(3):
            axis[3 + 3 * i + j] += jerk_density * response[i] * response[j] * dt / (5 - i - j)
    for i in range(2):
        for j in range(2):
            white = response[i + 1] * response[j + 1] * dt / (3 - i - j)
            axis[3 + 3 * i + j] += jerk_density * settling**2 * white


@njit(cache=True)
def correct(axis: Floats, component: int, measured: float, variance: float) -> None:
    cross = (axis[3 + component], axis[6 + component], axis[9 + component])
    total = cross[component] + variance
    surprise = measured - axis[component]
    for i in range(3):
        axis[i] += cross[i] / total * surprise
        for j in range(3):
            axis[3 + 3 * i + j] -= cross[i] * cross[j] / total
