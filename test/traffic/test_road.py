import math

import pytest

from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic.road import LaneType, Road


def test_only_a_driving_lane_of_a_known_road_may_be_entered():
    road = Road((0.0, -3.0, -7.0), (LaneType.DRIVING, LaneType.RAMP), (math.inf, 250.0))
    assert [road.may_enter(lane) for lane in range(-1, 4)] == [False, False, True, False, False]
    assert (road.centre(2), road.end(2)) == (-5.0, 250.0)
    assert not Road().may_enter(1)


def test_a_lane_keeps_its_place_when_its_number_changes():
    two, three = Road((0.0, -3.5, -7.0), (1, 1)), Road((3.0, 0.1, -3.4, -7.0), (1, 1, 1))
    assert three.renumbered(two).tolist() == [0, 2, 3]
    assert two.renumbered(three).tolist() == [0, 0, 1, 2]
    assert Road().renumbered(two).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"boundaries": (0.0,)}, "1 lane types for 1 boundaries"),
        ({"boundaries": (-3.0, 0.0)}, "fall from left to right"),
        ({"boundaries": (0.0, math.nan)}, "finite"),
        ({"lane_ends": (1.0, 2.0)}, "one number per lane"),
        ({"lane_types": (9,)}, "unknown lane type"),
        ({"lane_types": (1,) * 33}, "the limit is 32"),
        ({"speed_limit": math.nan}, "not a speed"),
    ],
)
def test_an_impossible_road_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        Road(**{"boundaries": (0.0, -3.0), "lane_types": (1,), **given})
