from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.traffic.neighbours import NEIGHBOUR_RANGE, find_neighbours, lane_at

EDGES = np.array([0.0, -3.6, -7.2, -10.8])


@given(st.integers(0, 10**6), st.integers(0, 30), st.booleans())
def test_neighbours_equal_a_search_of_all_pairs(seed, count, road_known):
    rng = np.random.default_rng(seed)
    s, lane = rng.uniform(0, 1500, count), rng.integers(1, 6, count)
    d = -3.6 * lane + rng.uniform(-0.8, 0.8, count)
    s[rng.random(count) < 0.1] = np.nan
    found = find_neighbours(s, d, lane * road_known)
    for i, side, behind in product(range(count), range(3), range(2)):
        distance = (s - s[i]) * (-1 if behind else 1)
        fits = (lane - lane[i] == side - 1) & (distance > 0) & (distance <= NEIGHBOUR_RANGE)
        nearest = np.where(fits, distance, np.inf).argmin() if fits.any() else -1
        assert found[side, behind, i] == nearest


def test_vehicles_exactly_abreast_see_each_other_whatever_their_rows():
    s, d, lane = np.zeros(2), np.array([-1.8, -5.4]), np.array([1, 2])
    found = find_neighbours(s, d, lane)
    swapped = find_neighbours(s, d[::-1].copy(), lane[::-1].copy())
    assert (found >= 0).sum() == 2
    np.testing.assert_array_equal(found >= 0, swapped[..., ::-1] >= 0)


@pytest.mark.parametrize(
    ("d", "previous", "lane"),
    [(-3.8, 0, 2), (-3.8, 1, 1), (-4.0, 1, 2), (-3.4, 2, 2), (0.2, 1, 1), (0.2, 0, 0), (-9, 7, 3)],
)
def test_a_lane_is_left_only_well_past_its_line(d, previous, lane):
    assert lane_at(EDGES, float(d), previous, 0.3) == lane
