import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.traffic.memory import TrackMemory

TENTH = 10**8
IDS = st.sampled_from([-1, 0, 1, 2, 3, 2**63 - 1, 1 - 2**63])


@given(st.lists(st.tuples(st.integers(-2, 5), st.lists(IDS, max_size=8)), max_size=40))
def test_it_remembers_what_a_dictionary_would(frames):
    memory, known, now = TrackMemory((float, 1), keep=0.3), {}, 1000
    for step, ids in frames:
        now += step
        known = {key: seen for key, seen in known.items() if step > 0 and now - seen[0] <= 3}
        rows, elapsed = memory.visit(now * TENTH, np.array(ids, dtype=np.int64))
        assert len(set(rows)) == len(ids)
        memory.state[rows] += 1
        for position, key in enumerate(ids):
            first_use = ids.index(key) == position
            last, visits = known.get(key, (now, 0)) if first_use else (now, 0)
            assert memory.state[rows[position], 0] == visits + 1
            assert elapsed[position] == pytest.approx((now - last) / 10)
            if first_use:
                known[key] = (now, visits + 1)


def test_a_track_that_began_again_gets_a_clean_row():
    memory, counts = TrackMemory((float, 1), keep=1.0), []
    for frame, age in enumerate([0.0, 0.1, 0.2, 0.0, 0.1]):
        rows, _ = memory.visit(frame * TENTH, np.array([7]), np.array([age]))
        memory.state[rows] += 1
        counts.append(memory.state[rows[0], 0])
    assert counts == [1, 2, 3, 1, 2]


def test_memory_is_flat_while_ids_come_and_go():
    memory, sizes = TrackMemory((float, 4), keep=0.5), []
    for frame in range(20_000):
        memory.visit(frame * TENTH, np.append(np.arange(frame, frame + 20), frame))
        sizes.append(len(memory.state))
    assert sizes[-1] == sizes[20] < 50
