"""Counting lost messages from their sequence numbers."""

from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.nodes.losses import Losses


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5))))
def test_each_publisher_s_gaps_are_counted(messages):
    latest, losses = [1, 5000, 900], Losses(lambda: 3)
    assert not any(losses.before(number) for number in latest)
    for publisher, lost in messages:
        latest[publisher] += lost + 1
        assert losses.before(latest[publisher]) == lost


def test_a_restarted_publisher_has_lost_nothing():
    losses = Losses(lambda: 1)
    assert [losses.before(number) for number in (7, 8, 1, 2, 12)] == [0, 0, 0, 0, 9]
