"""The simulators, the measures and the study. Seeds here are not those of documented figures."""

import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from drivestyle_ros.cli.main import main
from drivestyle_ros.evaluation.planner import peers
from drivestyle_ros.evaluation.planner.comparisons import compared
from drivestyle_ros.evaluation.planner.frontier import conflicts_at
from drivestyle_ros.evaluation.planner.measures import attempts, measure, touching
from drivestyle_ros.evaluation.planner.replayed import human_changes
from drivestyle_ros.io.datasets import read_dataset
from drivestyle_ros.io.recording import Recording
from drivestyle_ros.planning.result import Plan
from drivestyle_ros.planning.verdict import Verdict, explained
from drivestyle_ros.simulation.body import STEP, Body
from drivestyle_ros.simulation.episode import SENSOR_RANGE, Conduct, Episode, run_episode
from drivestyle_ros.simulation.network import Placement, Ring, State
from drivestyle_ros.simulation.scenarios import SCENARIOS, Laps, Merge
from drivestyle_ros.simulation.world import EGO_DRIVER
from drivestyle_ros.simulation.yielding import SHARES, Attitude
from drivestyle_ros.style.result import Style

pytest.importorskip("libsumo")
pytest.importorskip("highway_env")

SEED = 900_000
TIMES = np.arange(11) * STEP


def made_up(truth, entering=0, heading=0.0):
    frames, count = truth.s.shape
    ego = Conduct(*(np.broadcast_to(x, frames) for x in (heading, 0, entering, False)))
    drivers = [EGO_DRIVER, *[replace(EGO_DRIVER, style=Style.AGGRESSIVE)] * (count - 1)]
    sizes = np.full(count, 4.6), np.full(count, 1.8)
    return Episode(Laps(lead_in=0), truth, ego, *sizes, drivers, [], None, [], [])


def cut_in(gap, closing=0.0, braking=0.0, at=slice(10, 15), back=False):
    """The ego moves left from 1 s on, ahead of one aggressive follower."""
    time = np.arange(150) * STEP
    lateral = ((1, 2, 3), (-5.4, -4.4, -5.4)) if back else ((1, 4.5), (-5.4, -1.8))
    d = np.column_stack([np.interp(time, *lateral), np.full(150, -1.8)])
    s = 25 * time[:, None] - [0, gap + 4.6]
    speed, acceleration = np.full((150, 2), 25.0), np.zeros((150, 2))
    speed[:, 1] += closing
    acceleration[at, 1] = -braking
    truth = State(s, d, speed, acceleration, np.where(d > -3.6, 1, 2))
    return measure(made_up(truth, ((time >= 1) & (time < 3)).astype(int)))


def smooth_step(time, begins, lasts):
    u = np.clip((time - begins) / lasts, 0, 1)
    return u**3 * (10 - 15 * u + 6 * u**2)


def scripted(speed, d, **advice):
    """A policy that holds `speed`, is at `d(time)` and always advises the same."""

    def policy(tracks):
        why = Verdict("requested")
        decision = replace(explained(tracks.stamp, "normal", "keep", why, why, why), **advice)
        return Plan(decision, TIMES, tracks.s[0] + speed * TIMES, d(tracks.stamp / 1e9 + TIMES))

    return policy


@pytest.mark.parametrize(
    ("case", "counted"),
    [
        ({"gap": 40}, set()),
        ({"gap": 14}, {"headway"}),
        ({"gap": 25, "closing": 9}, {"time_to_collision"}),
        ({"gap": 70, "closing": 21}, {"needed_braking"}),
        ({"gap": 40, "braking": 3.1}, {"actual_braking"}),
        ({"gap": 40, "braking": 3.1, "at": 92}, {"actual_braking"}),
        ({"gap": 40, "braking": 3.1, "at": 97}, set()),
        ({"gap": 14, "back": True}, {"headway", "aborted"}),
        ({"gap": -1}, {"headway", "collisions"}),
    ],
)
def test_conflicts_are_counted_as_defined(case, counted):
    found = cut_in(**case)
    kinds = {"headway", "time_to_collision", "needed_braking", "actual_braking"}
    assert {k for k in kinds | {"aborted", "collisions"} if found[k]} == counted
    assert found["conflicts"] == bool(counted)
    assert found["follower_braked"] == ("braking" in case)
    assert found["changes"] + found["aborted"] == 1


def test_time_with_an_aggressive_driver_close_behind():
    assert cut_in(24)["tailgated"] == pytest.approx(15 - 2.75, abs=0.1)
    assert cut_in(26)["tailgated"] == 0


def test_rectangles_overlap_where_matplotlib_says_so():
    random = np.random.default_rng(0)
    s, d = random.uniform(-1, 1, (2, 400, 2)) * [[[0, 6]], [[0, 4]]]
    heading = random.uniform(-0.7, 0.7, 400)
    found = touching(made_up(State(s, d, s, s, s), heading=heading))[:, 1]
    car = Outline.unit_rectangle().transformed(Affine2D().translate(-0.5, -0.5).scale(4.6, 1.8))
    assert found.tolist() == [
        car.transformed(Affine2D().rotate(angle)).intersects_path(
            car.transformed(Affine2D().translate(x, y))
        )
        for x, y, angle in zip(s[:, 1], d[:, 1], heading, strict=True)
    ]
    assert 0.2 < found.mean() < 0.8


def test_policies_are_compared_at_equal_progress():
    gains, conflicts = np.array([1.0, 2.0, 1.2]), np.array([2.0, 32.0, 50.0])
    assert conflicts_at(1.5, gains, conflicts) == pytest.approx(8)
    assert conflicts_at(0.5, gains, conflicts) == 1
    assert conflicts_at(3.0, gains, conflicts) == 32

    def merging(time_left, failed):
        return {"time_left": np.array([time_left]), "failed": np.array([failed - 0.5])}

    ratios = compared(merging(15.0, 4), [merging(10.0, 2), merging(20.0, 32)], has_goal=True)
    assert ratios["failed_ratio_at_equal_time"](np.arange(1)) == pytest.approx(0.5)


@pytest.mark.parametrize("speed", [3.0, 30.0])
def test_the_car_follows_a_path(speed):
    body = Body(4.6, 0.0, 0.0, speed)
    for now in np.arange(70) * STEP:
        time = now + TIMES
        s, d = speed * time + 3 * smooth_step(time, 1, 4), 3.6 * smooth_step(time, 1, 4)
        assert (body.s, body.d) == pytest.approx((s[0], d[0]), abs=0.15)
        body.follow(Plan(None, TIMES, s, d))


def test_a_standing_car_cannot_move_sideways():
    body = Body(4.6, 0.0, 0.0, 0.0)
    for _ in range(30):
        body.follow(Plan(None, TIMES, np.zeros(11), 1 + TIMES))
    assert (body.s, body.d, body.heading) == (0, 0, 0)


def test_an_episode_repeats_and_shows_only_noisy_tracks_in_range():
    one, again = (run_episode(seed=SEED + 1, seconds=8, lead_in=2) for _ in range(2))
    assert repr(one.decisions) == repr(again.decisions)
    errors = np.concatenate([t.s - one.truth.s[k, t.ids - 1] for k, t in enumerate(one.tracks)])
    assert errors.std() == pytest.approx(0.1, rel=0.1)
    assert all(np.ptp(t.s) < 2 * SENSOR_RANGE + 1 for t in one.tracks)
    assert max(len(t.ids) for t in one.tracks) < len(one.drivers) / 2


def test_our_stepping_of_highway_env_is_its_own():
    with (
        SCENARIOS["busy"].world(SEED, 12.0) as ours,
        SCENARIOS["busy"].world(SEED, 12.0) as its,
    ):
        its.highway.vehicles[0].enable_lane_change = True
        for _ in range(50):
            ours.own_step(ours.own_intent(True), 0)
            its.highway.act()
            its.highway.step(STEP)
    assert ours.state.lane[0] > 1
    np.testing.assert_allclose(ours.state.s, [v.position[0] for v in its.highway.vehicles])


@pytest.mark.parametrize(
    ("shift", "advice", "reacts", "attempted"),
    [
        (0.8, {}, False, False),
        (1.0, {}, True, True),
        (0.0, {"signal": "left"}, True, False),
        (0.0, {"action": "change_left", "target_lane": 2}, True, True),
    ],
)
def test_sumos_drivers_answer_a_signal_a_change_and_the_line(shift, advice, reacts, attempted):
    class Two(Laps):
        def _place(self, random, seed, ego):
            steady = replace(ego, speed_factor=15 / 33.3)
            return [Placement(ego, 3, 460.0, 15.0), Placement(steady, 2, 436.0, 15.0)]

    policy = scripted(15, lambda time: -9 + shift * smooth_step(time, 0, 2), **advice)
    episode = run_episode(policy, Two(), seconds=4, lead_in=0)
    assert (episode.truth.speed[:, 1].min() < 14.9) == reacts
    assert bool(attempts(episode)) == attempted
    assert episode.truth.d[-1, 0] == pytest.approx(-9 + shift, abs=0.1)


@pytest.mark.parametrize(
    ("scenario", "side", "d"), [("mixed_ramp", "left", -9), ("mixed_dense", "right", -2)]
)
def test_mixed_drivers_make_room_carry_on_or_close_up(scenario, side, d, monkeypatch):
    def driven(attitude, signal):
        for style in SHARES:
            monkeypatch.setitem(SHARES, style, np.eye(3)[attitude])
        policy = scripted(SCENARIOS[scenario].speed, lambda time: d + 0 * time, signal=signal)
        truth = run_episode(policy, scenario, SEED, seconds=4, lead_in=0).truth
        return truth.s[-1, (truth.lane[0] == 2) & (truth.s[0] < truth.s[0, 0])].max()

    yields, ignores, closes = (driven(attitude, side) for attitude in Attitude)
    assert yields + 0.5 < ignores < closes - 0.5
    assert ignores == driven(Attitude.YIELDS, "")


def test_no_simulator_saves_a_reckless_ego():
    rams = run_episode(scripted(20, lambda time: -2 + 0 * time), "jam", SEED, seconds=3)
    assert measure(rams)["collisions"]
    overruns = run_episode(scripted(35, lambda time: -9 + 0 * time), Merge(speed=20), SEED, 11)
    assert measure(overruns)["off_road"]


def test_a_crossing_is_requested_lane_by_lane():
    requests = []
    policy = scripted(24, lambda time: -2 - 8 * smooth_step(time, 0, 6))
    episode = run_episode(policy, "busy", SEED, request=requests.append)
    assert [request.command for request in requests] == ["right", "right", "veto"]
    assert [attempt.target for attempt in attempts(episode)] == [2, 3]
    assert len(episode.tracks) == episode.arrival + 50


def test_mobil_leaves_a_lane_that_ends():
    found = measure(run_episode(peers.Mobil(2.0), "lane_drop", SEED, 30, 0))
    assert found["changes"]
    assert not found["off_road"] + found["collisions"]


def test_a_replayed_change_is_compared_with_the_gap_taken_and_the_real_braking():
    """Car 1 passes car 2 and moves in ahead of it at 6 s. Car 2 then brakes at 2 m/s2."""
    time = np.arange(110) * STEP
    slowing = np.clip(time - 6.5, 0, 2)
    s = np.column_stack([20 * time, 17.5 + 15 * time - 2 * np.cumsum(slowing) * STEP])
    d = np.column_stack([-5.4 + 3.6 * smooth_step(time, 4, 4), np.full(110, -1.8)])
    same = (np.full(220, value) for value in (4.6, 1.8, np.nan, np.nan))
    rows = (np.arange(110).repeat(2) * 10**8, np.tile([1, 2], 110), np.ones(220, np.uint8))
    (change,) = human_changes(Recording("two", Ring().road, *rows, s.ravel(), d.ravel(), *same))
    assert [change.advice[lead].gap_alongside_was_taken for lead in (3, 1)] == [False, True]
    assert not change.advice[3].permitted
    assert change.reaction.real_braking == pytest.approx(2, abs=0.05)
    assert change.reaction.predicted_braking < 1


def test_the_command_gives_tables_comparisons_and_a_plot(tmp_path, capsys, monkeypatch):
    for name, scenario in SCENARIOS.items():
        monkeypatch.setitem(SCENARIOS, name, replace(scenario, seconds=1.0, lead_in=0.0))
    options = ["--episodes=2", "--scenarios=ring,all_mixed", "--seed=9", f"--out={tmp_path}"]
    assert main(["evaluate", "planner", *options, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert "simulated" in result["data"]
    assert {row["completed"] for row in result["tables"]["merges"]} == {0}
    assert {
        ("all_mixed", "blind", "failed_or_braked_ratio_at_equal_time"),
        ("mixed_dense", "no_style", "time_taken_difference"),
        ("ring", "lc2013", "conflicts_per_change_ratio"),
        ("ring", "mobil", "conflicts_ratio_at_equal_speed"),
    } < {
        (row["scenario"], row["policy"], row["measure"])
        for row in result["tables"]["planner_against_others"]
    }
    assert (tmp_path / "trade_off.png").stat().st_size


def test_an_episode_is_shown_or_saved(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "mixed_ramp", replace(SCENARIOS["mixed_ramp"], seconds=2.0))
    assert main(["simulate"]) == 0
    assert capsys.readouterr().out.count("\n|") == 21
    assert main(["simulate", f"--out={tmp_path / 'scene.csv'}"]) == 0
    (scene,) = read_dataset(tmp_path / "scene.csv").recordings
    assert (len(list(scene.frames())), scene.road.end(3)) == (20, 500)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--policies=tesla", "is not one of"),
        ("--scenarios=moon", "is not one of"),
        ("--policies=mobil:fast", "settings are numbers"),
        ("--policies=mobil:-1", "settings are numbers"),
        ("--policies=planner:99", "imposed_braking"),
        ("--policies=lc2013 --scenarios=jam", "none of these policies"),
    ],
)
def test_an_unknown_name_or_setting_is_refused(options, cause, tmp_path, capsys):
    assert main(["evaluate", "planner", *options.split(), f"--out={tmp_path / 'out'}"]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
