"""The join of frames with their results."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.nodes.join import BACKLOG, StampJoin
from drivestyle_ros.nodes.warm_up import warm_up_frames
from drivestyle_ros.traffic.smoothing import Smoother

FRAMES = list(map(Smoother().step, islice(warm_up_frames(), 5)))


@dataclass
class Result:
    stamp: int
    ids: np.ndarray


@given(st.permutations(range(10)), st.sets(st.integers(0, 4)))
def test_frames_leave_in_order_with_their_own_results_in_any_order_of_arrival(order, lost):
    join, frames, delivered = StampJoin((Result,), wait=1.0), iter(FRAMES), []
    for number in order:
        if number >= len(FRAMES):
            join.add(next(frames), now=0.0)
        elif number not in lost:
            join.add(Result(FRAMES[number].stamp, FRAMES[number].ids), now=0.0)
        delivered += join.ready(now=0.9)
    assert len(delivered) == min(lost, default=len(FRAMES))
    delivered += join.ready(now=1.0)
    assert [(frame.stamp, result and result.stamp) for frame, result in delivered] == [
        (frame.stamp, None if number in lost else frame.stamp)
        for number, frame in enumerate(FRAMES)
    ]


def test_a_result_for_other_vehicles_counts_as_missing():
    join = StampJoin((Result,), wait=1.0)
    join.add(Result(FRAMES[0].stamp, FRAMES[0].ids + 1), now=0.0)
    join.add(FRAMES[0], now=0.0)
    assert [result for _, result in join.ready(now=0.0)] == [None]


def test_a_backlog_is_released_rather_than_kept():
    join = StampJoin((Result,), wait=100.0)
    for stamp in range(BACKLOG + 10):
        join.add(replace(FRAMES[0], stamp=stamp), now=0.0)
    assert [frame.stamp for frame, _ in join.ready(now=0.0)] == list(range(10))
