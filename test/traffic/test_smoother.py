from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.errors import InputError
from drivestyle_ros.traffic.frames import MAX_VEHICLES, SECOND, Kind, Tracks, Traffic
from drivestyle_ros.traffic.road import Road
from drivestyle_ros.traffic.smoothing import Smoother

ROAD = Road((0.0, -3.6, -7.2, -10.8), (1, 1, 1))
MEASURED = ("s", "d", "length", "width", "speed", "spacing")
MOTION = ("s", "d", "speed", "acceleration", "lateral_speed", "lateral_acceleration", "age")
ARRAYS = [item.name for item in fields(Traffic)][3:]


def frame(time, s, d=-1.8, speed=20.0, ids=None, length=4.0, spacing=np.nan):
    count = np.size(s)
    ids = np.arange(count) if ids is None else np.array(ids, dtype=np.int64)
    columns = [np.full(count, value, dtype=float) for value in (s, d, length, 2, speed, spacing)]
    return Tracks(round(time * SECOND), 0, ROAD, ids, np.ones(count, np.uint8), *columns)


def run(frames, smoother=None):
    return list(map((smoother or Smoother()).step, frames))


def column(results, name, row=0):
    return np.array([getattr(result, name)[row] for result in results])


def cruise(seconds, start=0.0):
    return [frame(time, 20 * time) for time in start + np.arange(round(seconds * 10)) / 10]


def noisy_scene(seed=0, frames=40):
    rng = np.random.default_rng(seed)
    s, d = rng.uniform(0, 200, 8), -1.8 - 3.6 * rng.integers(3, size=8)
    return [
        frame(k / 10, rng.normal(s + 2 * k, 0.2), rng.normal(d, 0.1), rng.normal(20, 0.3, 8))
        for k in range(frames)
    ]


def manoeuvre(rate):
    """From second 4 on: braking at 6 m/s2, and a lane change that takes 4 s."""
    time = np.arange(8 * rate + 1) / rate
    late = (time - 4).clip(0)
    d = -1.8 - 1.8 * (1 - np.cos(np.pi * late / 4))
    return run(map(frame, time, 30 * time - 3 * late**2, d, 30 - 6 * late))


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        for name in ARRAYS:
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)


def test_hard_braking_is_followed_within_a_second_and_in_full():
    results = manoeuvre(10)
    acceleration = column(results, "acceleration")
    assert acceleration[50] < -3.8
    assert acceleration[-1] == pytest.approx(-6, abs=0.1)
    assert abs(column(results, "speed")[40:] - (30 - 0.6 * np.arange(41))).max() < 0.7


def test_a_lane_change_does_not_end_in_a_swerve_back():
    time = np.arange(120) / 10
    d = -1.8 - 1.8 * (1 - np.cos(np.pi * (time - 2).clip(0, 4) / 4))
    results = run(map(frame, time, 20 * time, d))
    assert column(results, "lateral_speed").min() == pytest.approx(-1.8 * np.pi / 4, rel=0.15)
    assert column(results, "lateral_speed").max() < 0.2
    assert np.count_nonzero(np.diff(column(results, "lane"))) == 1


@pytest.mark.parametrize(("rate", "tolerance"), [(25, 0.08), (2, 0.4)])
def test_other_frame_rates_agree_with_10_hz(rate, tolerance):
    ours, reference = manoeuvre(rate)[::rate], manoeuvre(10)[::10]
    for name in MOTION:
        np.testing.assert_allclose(
            column(ours, name), column(reference, name), atol=tolerance, err_msg=name
        )


def test_noise_is_reduced():
    rng = np.random.default_rng(0)
    results = run(
        frame(k / 10, rng.normal(2 * k, 0.3), speed=rng.normal(20, 0.5)) for k in range(600)
    )
    assert (column(results, "s") - 2 * np.arange(600)).std() < 0.15
    assert column(results, "speed").std() < 0.3


def test_speed_comes_from_positions_where_none_is_measured():
    results = run(frame(k / 10, 3.0 * k, speed=np.nan) for k in range(20))
    assert not results[0].valid[0]
    assert column(results, "valid")[3:].all()
    assert column(results, "speed")[3:] == pytest.approx(30, abs=0.05)


def test_riding_the_line_is_no_lane_change():
    results = run(frame(k / 10, 2 * k, -3.55 - 0.2 * np.sin(k / 5)) for k in range(100))
    assert set(column(results, "lane")) == {1}


def test_gaps_and_headways():
    (traffic,) = run([frame(0, [0, 30, 10], [-1.8, -1.8, -5.4], [20, 0, 25], length=[4, 12, 4])])
    assert (traffic.leader[0], traffic.follower[1], traffic.right_leader[0]) == (1, 0, 2)
    assert (traffic.left_leader[2], traffic.left_follower[2]) == (1, 0)
    assert traffic.spacing.tolist() == [34, np.inf, np.inf]
    assert traffic.gap[0] == 22
    assert traffic.lead_speed[0] == 0
    assert traffic.time_headway == pytest.approx([1.7, np.inf, np.inf], rel=1e-3)


def test_an_unseen_leader_is_known_by_its_spacing_and_a_new_one_has_no_false_speed():
    spacing = [60 - 0.3 * k - 25 * (k >= 50) for k in range(52)]
    results = run(frame(k / 10, 2 * k, spacing=value) for k, value in enumerate(spacing))
    assert column(results, "spacing").tolist() == spacing
    assert results[49].lead_speed[0] == pytest.approx(17, abs=0.05)
    assert column(results, "lead_speed")[50:] == pytest.approx(19, abs=2)


def test_later_frames_change_no_earlier_result():
    assert_same(run(noisy_scene())[:25], run(noisy_scene(frames=25)))


def test_a_second_lap_equals_the_first():
    smoother = Smoother()
    assert_same(run(noisy_scene(), smoother), run(noisy_scene(), smoother))


@given(st.integers(0, 10**6))
def test_origin_ids_and_row_order_do_not_matter(seed):
    scene, rng, smoother = noisy_scene(seed, 12), np.random.default_rng(seed), Smoother()
    road = replace(ROAD, boundaries=tuple(ROAD.edges + 50))
    for tracks, expected in zip(scene, run(scene), strict=True):
        moved = replace(tracks, s=tracks.s - 1e5, d=tracks.d + 50, ids=2**62 - tracks.ids)
        order = rng.permutation(8)
        rows = {name: getattr(moved, name)[order] for name in ("ids", *MEASURED)}
        result = smoother.step(replace(moved, road=road, stamp=moved.stamp + 10**18, **rows))
        for name in (*MOTION[2:], "lane", "gap", "lead_speed"):
            np.testing.assert_allclose(
                getattr(result, name), getattr(expected, name)[order], atol=1e-7
            )
        np.testing.assert_array_equal(
            np.append(order, -1)[result.left_leader], expected.left_leader[order]
        )


def test_a_short_hole_is_bridged():
    last = run(cruise(2) + cruise(0.1, start=2.3))[-1]
    assert (last.age[0], last.speed[0]) == pytest.approx((2.3, 20), abs=0.01)


@pytest.mark.parametrize(
    "after",
    [frame(3.0, 55, speed=5), frame(2.0, 90, speed=5), frame(2.0, 40, -5.4, speed=5)],
    ids=["reused after a hole", "switched along the road", "switched to the next lane"],
)
def test_nothing_is_differentiated_across_a_hole_or_a_switched_id(after):
    assert_same(run([*cruise(2), after])[-1:], run([after]))


def test_a_source_that_gives_only_lanes_keeps_its_track_through_a_change():
    before = run(cruise(2))[-1]
    after = run([*cruise(2), frame(2.0, 40, -5.4)])[-1]
    assert (after.age[0], after.speed[0], after.d[0]) == pytest.approx((2, 20, -5.4), abs=0.01)
    assert after.lane[0] != before.lane[0]


def test_a_duplicate_id_keeps_both_vehicles_and_spoils_neither():
    doubled = run(frame(k / 10, [2 * k, 2 * k + 50], ids=[0, 0]) for k in range(20))
    for name in MOTION:
        np.testing.assert_array_equal(column(doubled, name), column(run(cruise(2)), name))
    assert column(doubled, "gap") == pytest.approx(46, abs=0.01)


def test_a_lost_position_is_coasted_then_given_up_then_found_again():
    results = run(frame(k / 10, [np.nan if 20 <= k < 30 else 2 * k, 2 * k - 30]) for k in range(31))
    assert column(results, "valid")[19:].tolist() == [True, *[False] * 10, True]
    assert column(results, "gap", row=1)[20:25] == pytest.approx(26, abs=0.01)
    assert np.isnan(column(results, "s")[25:30]).all()
    assert results[30].age[0] == 0


@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from(MEASURED), st.floats()), max_size=20))
def test_any_numbers_in_one_track_spoil_no_other_and_leave_no_trace(faults):
    clean, scene = noisy_scene(frames=12), noisy_scene(frames=12)
    for number, name, value in faults:
        getattr(scene[number], name)[0] = value
    for result, expected in zip(run(scene), run(clean), strict=True):
        for name in MOTION:
            np.testing.assert_array_equal(getattr(result, name)[1:], getattr(expected, name)[1:])
            assert np.isfinite(getattr(result, name)[result.valid]).all()
        assert np.isfinite(result.length + result.width).all()
        assert not np.isnan(result.gap).any()


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (frame(1.9, 0), "late or repeated"),
        (frame(1.5, 0), "late or repeated"),
        (replace(frame(2.0, 40), speed=np.zeros(3)), "1 ids but 3 values of speed"),
        (frame(2.0, np.zeros(MAX_VEHICLES + 1)), f"the limit is {MAX_VEHICLES}"),
    ],
)
def test_an_unusable_frame_is_refused_and_changes_nothing(bad, cause):
    smoother = Smoother()
    before = run(cruise(3)[:20], smoother)
    with pytest.raises(InputError, match=cause):
        smoother.step(bad)
    assert_same(before + run(cruise(3)[20:], smoother), run(cruise(3)))


def test_an_empty_frame_a_full_one_and_one_with_no_road():
    full = frame(0.1, 10.0 * np.arange(MAX_VEHICLES))
    empty, crowded, roadless = run([frame(0, []), full, replace(frame(5, [0, 20]), road=Road())])
    assert (len(empty.gap), empty.ego_row) == (0, -1)
    assert (crowded.gap[:-1] == 6).all()
    assert (roadless.lane.tolist(), roadless.leader.tolist()) == ([0, 0], [1, -1])


def test_a_given_size_is_kept_and_a_missing_one_is_the_usual_for_its_kind():
    kinds = np.array([Kind.OBSTACLE, Kind.TRUCK, Kind.CAR, 200], np.uint8)
    first, second = run(
        replace(frame(time, [0, 400, 500, 600], length=length), kind=kinds)
        for time, length in ((0, [500, np.nan, 5.2, 0]), (0.1, np.nan))
    )
    for traffic in (first, second):
        assert traffic.length.tolist() == [500, 12, 5.2, 4.6]
        assert traffic.sized.tolist() == [True, False, True, False]
        assert traffic.kind[-1] == Kind.UNKNOWN


@pytest.mark.parametrize("period", [0.5, 1.0])
def test_a_slow_source_with_jitter_and_a_missed_frame_is_followed(period):
    times = np.delete(period * (np.arange(40) + np.random.default_rng(0).uniform(-0.2, 0.2, 40)), 9)
    results = run(frame(time, 20 * time + 0.1 * time**2, speed=np.nan) for time in times)
    assert column(results, "age") == pytest.approx(times - times[0])
    assert column(results, "speed")[5:] == pytest.approx(20 + 0.2 * times[5:], abs=0.1)
