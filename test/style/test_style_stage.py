import json
from dataclasses import fields, replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from style.followers import follow, recognise, steady, take, together, waves

from drivestyle_ros.errors import InputError
from drivestyle_ros.style import labels
from drivestyle_ros.style.model import SHIPPED, load_network, probabilities
from drivestyle_ros.style.parameters import StyleParameters
from drivestyle_ros.style.recogniser import StyleRecogniser
from drivestyle_ros.style.result import Style, Styles
from drivestyle_ros.traffic.frames import SECOND, Kind
from drivestyle_ros.traffic.smoothing import Smoother
from drivestyle_ros.training.style import histories

VALUES = [item.name for item in fields(Styles)][2:]
HEADWAYS = (0.7, 1.3, 2.1)


def table(styles):
    return np.column_stack([getattr(styles, name) for name in VALUES])


@cache
def three_drivers():
    return together([follow(waves, 12, headway=headway) for headway in HEADWAYS])


@pytest.fixture
def three():
    return three_drivers()


def test_closer_following_is_more_aggressive(three):
    last = recognise(three)[-1]
    assert last.style.tolist() == [Style.AGGRESSIVE, Style.ORDINARY, Style.CONSERVATIVE]
    assert last.aggressiveness[0] > 0.75 > last.aggressiveness[1] > 0.25 > last.aggressiveness[2]


def test_the_live_network_gives_the_probabilities_that_training_sees(three):
    features = histories.finals(histories.observe(three)).select(histories.FEATURES).to_numpy()
    expected = probabilities(load_network(), features)
    assert table(recognise(three)[-1])[:, 1:4] == pytest.approx(expected)


@pytest.mark.parametrize("rate", [2, 10, 25])
def test_a_style_is_unknown_only_at_first_and_the_rate_hardly_matters(rate):
    seen = recognise(follow(waves, 30, rate=rate, noise=0, headway=1.0))
    assert all((item.style[0] == Style.UNKNOWN) == (item.stamp < 2 * SECOND) for item in seen)
    reference = recognise(follow(waves, 30, rate=50, noise=0, headway=1.0))[-1]
    assert seen[-1].aggressiveness == pytest.approx(reference.aggressiveness, abs=0.1)
    assert seen[-1].preferred_headway == pytest.approx(reference.preferred_headway, rel=0.07)


def test_a_style_ignores_wavering_but_follows_a_clear_change_within_seconds():
    wavering, clear = [(0.35, 0.6, 0.05), (0.6, 0.35, 0.05)] * 30, [(0.8, 0.2, 0.0)] * 3
    styles = labels.of_histories(np.zeros(63, np.int64), np.array(wavering + clear))
    assert styles.tolist() == [Style.ORDINARY] * 62 + [Style.AGGRESSIVE]


def test_a_tailgater_is_recognised_within_three_seconds():
    last = recognise(follow(steady(25.0, 16.0), 3, 25.0, headway=0.5, desired=38.0))[-1]
    assert last.style[0] == Style.AGGRESSIVE


def test_an_obstacle_has_no_style_and_nothing_is_learnt_of_it():
    first, *_, last = recognise(follow(waves, 10, kind=Kind.OBSTACLE, headway=0.6))
    assert last.style[0] == Style.UNKNOWN
    assert np.array_equal(table(first), table(last))


def test_a_driver_is_judged_against_the_traffic_around():
    close = follow(waves, 15, headway=0.8)
    among_usual, among_alike = (
        recognise(together([close] + [other] * 60))[-1].aggressiveness[0]
        for other in (follow(waves, 15), close)
    )
    assert among_usual > among_alike + 0.1
    assert among_alike == pytest.approx(0.5, abs=0.1)


def test_ids_origin_and_row_order_change_nothing(three):
    order = np.lexsort((-three.ids, three.stamps))
    moved = take(replace(three, ids=2**40 - three.ids, s=three.s - 7e4, d=three.d + 9), order)
    assert table(recognise(moved)[-1])[::-1] == pytest.approx(table(recognise(three)[-1]))


def test_a_second_lap_equals_the_first(three):
    smoother, recogniser = Smoother(), StyleRecogniser()
    first, second = (
        [table(recogniser.step(smoother.step(tracks))) for tracks in three.frames()]
        for _ in range(2)
    )
    assert np.array_equal(first, second)


def test_a_reused_id_starts_from_the_population():
    recording = follow(waves, 20, headway=0.7)
    recording.s[150:] += 200
    seen = recognise(recording)
    assert np.array_equal(table(seen[150]), table(seen[0]))
    assert not np.array_equal(table(seen[149]), table(seen[0]))


def test_an_empty_frame_gives_empty_columns(three):
    tracks = next(three.frames())
    arrays = {
        name: value[:0] for name in tracks.__slots__ if np.ndim(value := getattr(tracks, name))
    }
    styles = StyleRecogniser().step(Smoother().step(replace(tracks, **arrays)))
    assert table(styles).shape == (0, len(VALUES))


@given(
    column=st.sampled_from(["s", "d", "speed", "spacing", "length"]),
    value=st.floats() | st.floats(-200, 200),
    start=st.integers(0, 100),
    frames=st.integers(1, 120),
)
def test_one_bad_track_gives_usable_numbers_and_spares_the_others(column, value, start, frames):
    three = three_drivers()
    spoiled = getattr(three, column).copy()
    spoiled[np.flatnonzero(three.ids == 1)[start : start + frames]] = value
    seen = recognise(replace(three, **{column: spoiled}))
    values = np.array([table(styles) for styles in seen])
    assert np.isfinite(values).all()
    assert (values >= 0).all()
    assert values[..., 1:4].sum(axis=2) == pytest.approx(1)
    assert seen[-1].style[[0, 2]].tolist() == [Style.AGGRESSIVE, Style.CONSERVATIVE]
    assert table(seen[-1])[::2] == pytest.approx(table(recognise(three)[-1])[::2], 0.1, 0.1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: model.update(kind="braking"), "it is a braking model"),
        (lambda model: model["features"].pop("misfit"), "the stage computes"),
        (lambda model: model["content"]["network"]["weights"].pop(), "weights"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_by_name(tmp_path, spoil, cause):
    model = json.loads(SHIPPED.read_text())
    spoil(model)
    (tmp_path / "other.json").write_text(json.dumps(model))
    with pytest.raises(InputError, match=rf"other\.json.*{cause}"):
        StyleRecogniser(StyleParameters(model=str(tmp_path / "other.json")))
