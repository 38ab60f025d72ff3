import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from drivestyle_ros.traffic import kalman


def discretised(dt, jerk_density, settling):
    """Transition and process noise of the continuous model, by Van Loan's exponential."""
    drift, density = np.eye(3, k=1), np.diag([0, jerk_density * settling**2, jerk_density])
    block = expm(np.block([[-drift, density], [np.zeros((3, 3)), drift.T]]) * dt)
    return block[3:, 3:].T, block[3:, 3:].T @ block[:3, 3:]


@given(
    st.lists(st.tuples(st.floats(0.01, 0.6), st.integers(0, 1), st.floats(-30, 30)), max_size=30),
    st.floats(0.01, 5),
    st.floats(0, 2),
)
def test_it_equals_the_textbook_filter(measurements, jerk_density, settling):
    axis = np.ones(1, kalman.AXIS)[0]
    kalman.start(axis, 3.0, 0.09, 10.0, 0.7)
    mean, covariance = np.array([3.0, 0, 0]), np.diag([0.09, 100, 0.49])
    for dt, component, measured in measurements:
        kalman.predict(axis, dt, jerk_density, settling)
        kalman.correct(axis, component, measured, 0.25)
        transition, noise = discretised(dt, jerk_density, settling)
        mean, covariance = transition @ mean, transition @ covariance @ transition.T + noise
        gain = covariance[:, component] / (covariance[component, component] + 0.25)
        mean = mean + gain * (measured - mean[component])
        covariance = covariance - np.outer(gain, covariance[component])
    np.testing.assert_allclose(axis["mean"], mean, atol=1e-7)
    np.testing.assert_allclose(axis["covariance"], covariance, atol=1e-8)
