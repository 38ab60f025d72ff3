"""A constant-acceleration Kalman filter along one axis."""

from numba import njit

from drivestyle_ros.core.arrays import Record, record

POSITION, SPEED, ACCELERATION = range(3)
AXIS = record(mean=(float, 3), covariance=(float, (3, 3)))


@njit(cache=True)
def start(axis: Record, position: float, variance: float, speed_sd: float, accel_sd: float) -> None:
    variances = (variance, speed_sd**2, accel_sd**2)
    for i in range(3):
        axis.mean[i] = position if i == POSITION else 0.0
        for j in range(3):
            axis.covariance[i, j] = variances[i] if i == j else 0.0


@njit(cache=True)
def predict(axis: Record, dt: float, jerk_density: float, settling: float) -> None:
    """Besides jerk, white acceleration of density `jerk_density * settling**2` drives the speed.

    Without it the estimates ring: a lane change would end in a false swerve back.
    """
    x, p = axis.mean, axis.covariance
    x[0], x[1] = _moved(x[0], x[1], x[2], dt)
    for k in range(3):
        p[k, 0], p[k, 1] = _moved(p[k, 0], p[k, 1], p[k, 2], dt)
    for k in range(3):
        p[0, k], p[1, k] = _moved(p[0, k], p[1, k], p[2, k], dt)
    response = (dt * dt / 2, dt, 1.0)
    for i in range(3):
        for j in range(3):
            p[i, j] += jerk_density * response[i] * response[j] * dt / (5 - i - j)
    for i in range(2):
        for j in range(2):
            white = response[i + 1] * response[j + 1] * dt / (3 - i - j)
            p[i, j] += jerk_density * settling**2 * white


@njit(cache=True)
def _moved(position: float, speed: float, acceleration: float, dt: float) -> tuple[float, float]:
    return position + (dt * speed + dt * dt / 2 * acceleration), speed + dt * acceleration


@njit(cache=True)
def correct(axis: Record, component: int, measured: float, variance: float) -> float:
    """Returns the squared innovation, as a multiple of what the filter expected."""
    x, p = axis.mean, axis.covariance
    cross = (p[0, component], p[1, component], p[2, component])
    total = cross[component] + variance
    innovation = measured - x[component]
    for i in range(3):
        x[i] += cross[i] / total * innovation
        for j in range(3):
            p[i, j] -= cross[i] * cross[j] / total
    return float(innovation**2 / total)
