import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.traffic.memory import TrackMemory

TENTH = 10**8
IDS = st.sampled_from([-1, 0, 1, 2, 3, 2**63 - 1, 1 - 2**63])


def visit(memory, frames, age=None):
    """Each frame is its time in tenths, and its ids."""
    ends = np.cumsum([len(ids) for _, ids in frames])
    places = zip(frames, ends, strict=True)
    batch = np.array([(now * TENTH, end - len(ids), end, -1) for (now, ids), end in places])
    found = memory.visit(batch, np.array([key for _, ids in frames for key in ids], np.int64), age)
    return list(zip(*(np.split(column, ends[:-1]) for column in found), strict=True))


def visits(memory, frames):
    """In batches, which end where a frame says so and where time does not rise."""
    now, batch = 1000, []
    for step, ids, apart in frames:
        if batch and (apart or step <= 0):
            yield from visit(memory, batch)
            batch = []
        batch.append((now := now + step, ids))
    yield from visit(memory, batch)


FRAME = st.tuples(st.integers(-2, 5), st.lists(IDS, max_size=8), st.booleans())


@given(st.lists(FRAME, min_size=1, max_size=40))
def test_it_remembers_what_a_dictionary_would(frames):
    memory, known, now = TrackMemory((float, 1), keep=0.3), {}, 1000
    for (step, ids, _), (rows, elapsed) in zip(frames, visits(memory, frames), strict=True):
        now += step
        known = {key: seen for key, seen in known.items() if step > 0 and now - seen[0] <= 3}
        assert len(set(rows)) == len(ids)
        memory.state[rows] += 1
        for position, key in enumerate(ids):
            first_use = ids.index(key) == position
            last, count = known.get(key, (now, 0)) if first_use else (now, 0)
            assert memory.state[rows[position], 0] == count + 1
            assert elapsed[position] == pytest.approx((now - last) / 10)
            if first_use:
                known[key] = (now, count + 1)


def test_a_track_that_began_again_gets_a_clean_row():
    memory, counts = TrackMemory((float, 1), keep=1.0), []
    ages = np.array([0.0, 0.1, 0.2, 0.0, 0.1])
    for rows, _ in visit(memory, [(frame, [7]) for frame in range(5)], ages):
        memory.state[rows] += 1
        counts.append(memory.state[rows[0], 0])
    assert counts == [1, 2, 3, 1, 2]


def test_memory_is_flat_while_ids_come_and_go():
    memory, sizes = TrackMemory((float, 4), keep=0.5), []
    for frame in range(5_000):
        visit(memory, [(frame, [*range(frame, frame + 20), frame])])
        sizes.append(len(memory.state))
    assert sizes[-1] == sizes[20] < 50
