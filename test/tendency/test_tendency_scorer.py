from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivestyle_ros.tendency.features import STEP, UNITS, columns
from drivestyle_ros.tendency.hsmm import Hsmm
from drivestyle_ros.tendency.parameters import TendencyParameters
from drivestyle_ros.tendency.scorer import TRACK, RoleFilter, TendencyScorer
from drivestyle_ros.tendency.semantics import HIGHD
from drivestyle_ros.traffic.frames import SECOND, Kind, Tracks
from drivestyle_ros.traffic.road import LaneType, Road
from drivestyle_ros.traffic.smoothing import Smoother
from drivestyle_ros.training.tendency.gibbs import Prior

ROAD = Road((0.0, -3.6, -7.2), (LaneType.DRIVING,) * 2)
CALM, TAILGATER, WEAVER, RACER = range(4)


def drive(rate=10, flow=25.0, seconds=12):
    """A calm car with a tailgater, another car that weaves and brakes, and one that races."""
    usual_gap = 4.6 + 1.5 * (flow + 3)
    for frame in range(seconds * rate + 1):
        t = frame / rate
        start = np.array([0, -4.6 - 0.4 * (flow + 3), usual_gap, -usual_gap])
        yield Tracks(
            stamp=frame * SECOND // rate,
            ego_id=-1,
            road=ROAD,
            ids=np.arange(4),
            kind=np.full(4, Kind.CAR, np.uint8),
            s=start + flow * t + [0, 0, 1.5 * np.sin(t), 0.5 * t * t],
            d=np.array([-5.4, -5.4, -5.4 + 0.8 * np.sin(1.2 * t), -1.8]),
            length=np.full(4, 4.6),
            width=np.full(4, 1.8),
            speed=flow + np.array([0, 0, 1.5 * np.cos(t), t]),
            spacing=np.full(4, np.nan),
        )


def smoothed(frames):
    return list(map(Smoother().step, frames))


def scores(traffic, scorer=None):
    """[frame, role, vehicle]"""
    results = map((scorer or TendencyScorer()).step, traffic)
    return np.array([(result.front_tendency, result.rear_tendency) for result in results])


def rows_of(tracks, rows):
    names = ("ids", "kind", "s", "d", "length", "width", "speed", "spacing")
    return replace(tracks, **{name: getattr(tracks, name)[rows] for name in names})


@pytest.mark.parametrize("flow", [4.0, 15.0, 33.0])
def test_behaviour_decides_the_scores_at_any_speed(flow):
    front, rear = scores(smoothed(drive(flow=flow)))[-1]
    assert front[CALM] == pytest.approx(1)
    assert front[WEAVER] > 4.5
    assert rear[TAILGATER] > rear[CALM] + 0.8
    assert rear[RACER] > rear[CALM] + 2


@pytest.mark.parametrize(("rate", "noise"), [(2, 0.05), (10, 0.05), (10, 0.15), (25, 0.25)])
def test_lateral_noise_is_not_taken_for_swerving_and_hides_none(rate, noise):
    random = np.random.default_rng(0)

    def front_scores():
        frames = drive(rate, seconds=20)
        noisy = (replace(item, d=item.d + random.normal(0, noise, 4)) for item in frames)
        return scores(smoothed(noisy))[-1, 0]

    front = np.mean([front_scores() for _ in range(5)], axis=0)
    assert front[CALM] < 1.5
    assert front[WEAVER] > 4.5


@pytest.mark.parametrize("period", [2, 4, 10])
def test_wider_weaving_never_scores_less(period):
    """A weave's two halves cancel if they are taken for one segment."""
    swing = np.array([0.1, 0.4, 1.0, 1.8])
    frames = [
        replace(
            f,
            d=swing * np.sin(2 * np.pi * f.stamp / SECOND / period),
            s=np.arange(4) * 1e3,
            speed=np.zeros(4),
        )
        for f in drive(seconds=30)
    ]
    front = scores(smoothed(frames))[200:, 0].mean(axis=0)
    assert np.diff(front).min() > -0.05
    assert front[-1] > 4.7


def test_the_highd_preset_scores_raw_speed():
    preset = TendencyParameters(thresholds="highd")
    slow, fast = (scores(smoothed(drive(flow=v)), TendencyScorer(preset))[-1] for v in (20.0, 40.0))
    assert slow[1, CALM] == pytest.approx(2)  # low speed, uniform, medium spacing
    assert fast[1, CALM] == pytest.approx(5)  # the same at a high speed


@pytest.mark.parametrize(("rate", "tolerance"), [(25, 0.03), (2, 0.15)])
def test_rates_agree(rate, tolerance):
    at_10, other = (scores(smoothed(drive(r)))[3 * r :: r] for r in (10, rate))
    assert np.abs(other - at_10).mean() < tolerance  # a doubtful boundary may fall either way


def test_live_score_is_the_papers_mean_over_segments_once_each_has_begun():
    means = np.array([[0, 0, 1], [1, 1, -1], [0.09, 0, -0.06]])
    hsmm = Hsmm(
        np.full(3, 1 / 3),
        (1 - np.eye(3)) / 2,
        np.tile(Prior(STEP).hazard(), (3, 1)),
        HIGHD[0].squashed(means),
        np.tile(1e-4 * np.eye(3), (3, 1, 1)),
    )
    role = RoleFilter(hsmm, HIGHD[0], HIGHD[0], memory=np.inf)
    state, values, taken, so_far = np.zeros((1, 2), TRACK)[:, 0], np.zeros((1, len(UNITS))), 0, []
    for primitive, duration in [(0, 5), (1, 3), (2, 40), (0, 9), (2, 4)]:
        values[0, columns(HIGHD[0].features)] = means[primitive]
        so_far.append([1, 7, 3][primitive])
        for _ in range(duration):
            taken += 1
            score, found = role.step(state, np.array([0]), values, np.array([taken]))
            assert (score[0], found[0]) == (pytest.approx(np.mean(so_far)), primitive)


def test_old_behaviour_is_forgotten():
    frames = smoothed(drive(seconds=40))
    calm = [replace(f, lateral_speed=f.d * 0, lateral_acceleration=f.d * 0) for f in frames[100:]]
    short, long = (
        scores(frames[:100] + calm, TendencyScorer(TendencyParameters(memory=memory)))
        for memory in (3.0, 1e6)
    )
    assert short[-1, 0, WEAVER] < long[-1, 0, WEAVER] - 0.5


def test_scores_start_within_a_second_and_a_second_lap_equals_the_first():
    traffic, scorer = smoothed(drive()), TendencyScorer()
    first = scorer.step(traffic[0])
    assert np.isnan(first.rear_tendency).all()
    assert (first.rear_primitive == -1).all()
    lap = scores(traffic, scorer)
    assert np.isfinite(lap[6:]).all()
    np.testing.assert_array_equal(scores(traffic, scorer), lap)


def test_origins_ids_and_row_order_do_not_matter():
    random, plain = np.random.default_rng(0), list(drive())
    orders = [random.permutation(4) for _ in plain]
    road = replace(ROAD, boundaries=tuple(ROAD.edges + 50))
    moved = [
        rows_of(
            replace(
                f, stamp=f.stamp + 10**18 + 7, ids=9**9 - f.ids, s=f.s + 5e4, d=f.d + 50, road=road
            ),
            order,
        )
        for f, order in zip(plain, orders, strict=True)
    ]
    expected = [frame[:, o] for frame, o in zip(scores(smoothed(plain)), orders, strict=True)]
    np.testing.assert_allclose(scores(smoothed(moved)), expected, atol=1e-6)


def test_obstacles_have_no_tendency_and_empty_frames_pass():
    frames = [replace(f, kind=np.array([Kind.OBSTACLE, 1, 1, 1], np.uint8)) for f in drive()]
    final = scores(smoothed(frames))[-1]
    assert np.isnan(final[:, 0]).all()
    assert np.isfinite(final[:, 1:]).all()
    assert scores(smoothed(rows_of(f, slice(0)) for f in frames)).shape[1:] == (2, 0)


def test_a_score_is_held_while_the_track_is_a_guess_and_dropped_when_it_begins_again():
    frames = list(drive())
    for frame in frames[50:54] + frames[80:90]:
        frame.s[WEAVER] = np.nan
    front = scores(smoothed(frames))[:, 0, WEAVER]
    assert (front[50:54] == front[49]).all()
    assert np.isfinite(front[54:80]).all()
    assert np.isnan(front[90:95]).all()


TRAFFIC = smoothed(drive(seconds=4))


@given(
    st.sampled_from(["acceleration", "lateral_speed", "lateral_acceleration", "speed", "gap"]),
    st.floats(),
    st.integers(0, 39),
)
def test_any_value_keeps_scores_in_range_and_spoils_no_other_track(name, value, onset):
    spoiled = [
        replace(f, **{name: np.where(f.ids == RACER, value, getattr(f, name))})
        for f in TRAFFIC[onset:]
    ]
    found, clean = scores(TRAFFIC[:onset] + spoiled), scores(TRAFFIC)
    assert np.nanmin(found) >= 1 - 1e-9
    assert np.nanmax(found[:, 0]) <= 7 + 1e-9
    assert np.nanmax(found[:, 1]) <= 8 + 1e-9
    assert (np.isfinite(found) == np.isfinite(clean))[:, :, :RACER].all()
    roles = 1 if name == "speed" else 2  # a neighbour's speed is part of the rear role
    np.testing.assert_array_equal(found[:, :roles, :RACER], clean[:, :roles, :RACER])
