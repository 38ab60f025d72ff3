import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.braking.events import INTERVAL, Detector, find_brakings, is_emergency
from drivestyle_ros.braking.thresholds import PAPER, Thresholds
from drivestyle_ros.traffic.frames import SECOND


def stamps_for(values, rate=10):
    return np.round(np.arange(len(values)) / rate * SECOND).astype(np.int64)


def pushed(stamps, values, thresholds=PAPER):
    detector = Detector(thresholds, 1.0)
    found = [*map(detector.push, np.asarray(stamps).tolist(), values), detector.finish()]
    return [braking for braking in found if braking]


def at_10_hz(values):
    return pushed(stamps_for(values), values)


def test_at_10_hz_the_impulse_is_the_papers_sum_of_16_samples():
    press = np.random.default_rng(0).uniform(2, 8, 30)
    (braking,) = at_10_hz([0, 0, *press, 0])
    assert (braking.onset, braking.stamp) == (0.2 * SECOND, 1.8 * SECOND)
    assert braking.measures[:2] == pytest.approx([press[:16].max(), press[:16].sum() / 10])


@pytest.mark.parametrize(
    ("press", "emergency"),
    [([1.5] * 16, 0), ([4.9] * 16, 0), ([5] * 16, 1), ([2, 8.9, 2], 0), ([2, 9, 2], 1)],
)
def test_an_emergency_reaches_either_threshold(press, emergency):
    (braking,) = at_10_hz([0, *press, *[0] * 20])
    assert is_emergency(braking.measures, PAPER) == emergency


def test_a_new_braking_needs_a_release():
    assert len(at_10_hz([0] + [3] * 30 + [0.8] * 5 + [3] * 30)) == 1
    assert len(at_10_hz([0] + [3] * 30 + [0.5] + [3] * 30)) == 2


def test_quick_presses_do_not_share_a_window():
    first, second = at_10_hz([0] + [2] * 5 + [0] * 3 + [7] * 5 + [0] * 20)
    assert first.measures[:2] == pytest.approx([2, 1.0])
    assert second.measures == pytest.approx([7, 3.5, 0.8])


def test_a_glitch_is_no_braking_and_does_not_shorten_the_interval():
    values = np.zeros(400)
    values[10:20], values[100], values[310:320] = 3, 12, 3
    assert [braking.measures[INTERVAL] for braking in at_10_hz(values)] == pytest.approx([1, 30])


def test_a_hole_ends_a_braking_and_is_no_time_between_brakings():
    values = [0, 4, 4, 4, 4, 0, 4, 4, 4]
    stamps = stamps_for(values) + 100 * SECOND * (np.arange(9) > 3)
    first, second = pushed(stamps, values)
    assert (first.onset, first.stamp) == (stamps[1], stamps[3])
    assert second.measures[INTERVAL] == pytest.approx(0.4)


@pytest.mark.parametrize("rate", [2, 25, 100])
def test_the_rate_hardly_changes_the_measures(rate):
    def measures(rate):
        times = np.arange(12 * rate) / rate
        values = np.interp(times, [4.9, 5.0, 7.5, 8], [0, 6, 5, 0])
        return find_brakings(stamps_for(values, rate), values, PAPER, 1.0)

    assert measures(rate) == pytest.approx(measures(10), rel=0.05)


def test_a_noisy_signal_with_a_drifting_rest_level_gives_its_presses():
    values = np.random.default_rng(1).normal(0, 0.5, 9000) + np.linspace(0, 1.2, 9000)
    for start in range(300, 9000, 600):
        values[start : start + 20] += 5
    thresholds = Thresholds("", onset=1.25, peak=9, impulse=8, noise=0.5)
    assert len(find_brakings(stamps_for(values), values, thresholds, 1.0)) == 15


@given(
    st.lists(
        st.tuples(
            st.sampled_from([1, 20, 100, 100, 500, 1500]),
            st.floats(-3, 12) | st.sampled_from([0, math.nan, math.inf, 1e300]),
        ),
        max_size=150,
    ),
    st.sampled_from([0.0, 0.3]),
)
def test_any_signal_gives_ordered_brakings_and_the_same_ones_live_and_whole(samples, noise):
    thresholds = Thresholds("", 1, 9, 8, noise=noise)
    stamps = np.cumsum([step for step, _ in samples], dtype=np.int64) * 1_000_000
    values = np.array([value for _, value in samples], dtype=np.float64)
    live = pushed(stamps, values, thresholds)
    whole = find_brakings(stamps, values, thresholds, 1.0)
    assert [braking.measures.tolist() for braking in live] == whole.tolist()
    assert np.isfinite(whole).all()
    times = [time for braking in live for time in (braking.onset, braking.stamp)]
    assert times == sorted(times)
    assert all(b.onset in stamps and b.stamp - b.onset <= 1.6 * SECOND for b in live)


def test_a_pedal_found_held_is_no_braking_until_it_is_pressed_anew():
    values = [10] * 30 + [0] * 5 + [10] * 30 + [0] * 5 + [3] * 10 + [0]
    stamps = stamps_for(values) + 100 * SECOND * (np.arange(len(values)) >= 35)
    (braking,) = pushed(stamps, values)
    assert braking.onset == stamps[70]
