import numpy as np

from drivestyle_ros.traffic.moving_average import symmetric_average


def test_it_equals_the_formula_with_a_window_that_shrinks_at_the_ends():
    values = np.random.default_rng(0).normal(size=80)
    expected = []
    for i in range(80):
        reach = min(15, i, 79 - i)
        offsets = np.arange(-reach, reach + 1)
        expected.append(np.average(values[i + offsets], weights=np.exp(-abs(offsets) / 5)))
    np.testing.assert_allclose(symmetric_average(np.arange(80) / 10, values, 0.5), expected)


def test_steady_motion_has_no_lag_even_at_the_ends():
    time = np.arange(200) / 25
    np.testing.assert_allclose(symmetric_average(time, 5 + 30 * time, 1.0), 5 + 30 * time)
