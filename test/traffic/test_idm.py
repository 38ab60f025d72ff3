import numpy as np
import pytest

from drivestyle_ros.traffic.idm import idm_acceleration, idm_with_slopes

DRIVER = (30.0, 1.5, 2.0, 1.4, 2.0)  # desired speed, time gap, standstill gap, a and b


def test_the_published_equilibrium_gap_and_the_free_road():
    gap = (2 + 20 * 1.5) / np.sqrt(1 - (20 / 30) ** 4)
    assert idm_acceleration(20.0, gap, 20.0, *DRIVER) == pytest.approx(0, abs=1e-12)
    assert idm_acceleration(0.0, np.inf, np.nan, *DRIVER) == 1.4
    assert idm_acceleration(30.0, np.inf, np.nan, *DRIVER) == 0
    assert -np.inf < idm_acceleration(5.0, -1.0, 5.0, *DRIVER) < -100


@pytest.mark.parametrize("closing_speed", [-15.0, 0.0, 4.0])
def test_slopes_equal_finite_differences(closing_speed):
    result, slopes = idm_with_slopes(20.0, 1 / 35, closing_speed, *DRIVER)
    for slope, parameter in zip(slopes, (1, 0, 3, 4, 2), strict=True):
        driver = np.array(DRIVER)
        driver[parameter] *= np.exp(1e-7)
        changed = idm_acceleration(20.0, 35.0, 20 - closing_speed, *driver)
        assert slope == pytest.approx((changed - result) / 1e-7, abs=1e-5)
