"""The simulator, the measures and the study. Seeds here are not those of the documented figures."""

import json
from dataclasses import replace

import numpy as np
import pytest

from drivestyle_ros.cli.main import main
from drivestyle_ros.evaluation.planner import peers
from drivestyle_ros.evaluation.planner.frontier import conflicts_at
from drivestyle_ros.evaluation.planner.measures import attempts, measure
from drivestyle_ros.evaluation.planner.policies import CONTENDERS, Trial
from drivestyle_ros.simulation.episode import SENSOR_RANGE, Episode, run_episode
from drivestyle_ros.simulation.network import State
from drivestyle_ros.simulation.scenarios import EGO_DRIVER, SCENARIOS, STEP
from drivestyle_ros.style.result import Style

pytest.importorskip("libsumo")


def cut_in(gap, closing=0.0, braking=0.0, at=slice(10, 15), back=False):
    """A made-up episode: the ego moves left from 1 s on, ahead of one aggressive follower."""
    time = np.arange(150) * STEP
    lateral = ((1, 2, 3), (-5.4, -4.4, -5.4)) if back else ((1, 4.5), (-5.4, -1.8))
    d = np.column_stack([np.interp(time, *lateral), np.full(150, -1.8)])
    s = 25 * time[:, None] - [0, gap + 4.6]
    speed, acceleration = np.full((150, 2), 25.0), np.zeros((150, 2))
    speed[:, 1] += closing
    acceleration[at, 1] = -braking
    truth = State(s, d, speed, acceleration, np.where(d > -3.6, 1, 2))
    drivers = [EGO_DRIVER, replace(EGO_DRIVER, style=Style.AGGRESSIVE)]
    sizes = np.full(2, 4.6), np.full(2, 1.8)
    return measure(Episode(truth, *sizes, drivers, 0, [], [], np.zeros(150, bool)))


@pytest.mark.parametrize(
    ("case", "counted"),
    [
        ({"gap": 40}, set()),
        ({"gap": 14}, {"headway"}),
        ({"gap": 25, "closing": 9}, {"time_to_collision"}),
        ({"gap": 70, "closing": 21}, {"needed_braking"}),
        ({"gap": 40, "braking": 3.1}, {"actual_braking"}),
        ({"gap": 60, "braking": 3.1}, {"actual_braking", "distant"}),
        ({"gap": 40, "braking": 3.1, "at": 92}, {"actual_braking"}),
        ({"gap": 40, "braking": 3.1, "at": 97}, set()),
        ({"gap": 14, "back": True}, {"headway", "aborted"}),
        ({"gap": -1}, {"headway", "collisions"}),
    ],
)
def test_conflicts_are_counted_as_defined(case, counted):
    found = cut_in(**case)
    kinds = {"headway", "time_to_collision", "needed_braking", "actual_braking"}
    assert {k for k in kinds | {"aborted", "collisions", "distant"} if found[k]} == counted
    assert found["conflicts"] == bool(counted)
    assert found["completed"] + found["aborted"] == 1


def test_time_with_an_aggressive_driver_close_behind():
    assert cut_in(24)["tailgated"] == pytest.approx(15 - 2.75, abs=0.1)
    assert cut_in(26)["tailgated"] == 0


def test_policies_are_compared_at_equal_speed():
    gains, conflicts = np.array([1.0, 2.0, 1.2]), np.array([2.0, 32.0, 50.0])
    assert conflicts_at(1.5, gains, conflicts) == pytest.approx(8)
    assert conflicts_at(0.5, gains, conflicts) == 1
    assert conflicts_at(3.0, gains, conflicts) == 32


def test_an_episode_repeats_and_shows_only_noisy_tracks_in_range():
    one, again = (run_episode(seed=900_001, seconds=10, lead_in=2) for _ in range(2))
    assert repr(one.decisions) == repr(again.decisions)
    errors = np.concatenate([t.s - one.truth.s[k, t.ids - 1] for k, t in enumerate(one.tracks)])
    assert errors.std() == pytest.approx(0.1, rel=0.1)
    assert all(np.ptp(t.s) < 2 * SENSOR_RANGE + 1 for t in one.tracks)
    assert max(len(t.ids) for t in one.tracks) < len(one.drivers) / 2


def test_an_abort_takes_the_ego_back_without_a_jump():
    never = peers.Peer()

    def dither(tracks):
        plan = never(tracks)
        if tracks.stamp == 1e9:
            target = 1 if plan.decision.target_lane == 2 else 2
            return replace(
                plan, decision=replace(plan.decision, action="change_left", target_lane=target)
            )
        return (
            replace(plan, decision=replace(plan.decision, action="abort"))
            if tracks.stamp == 2e9
            else plan
        )

    episode = run_episode(dither, seed=900_000, seconds=8, lead_in=0)
    (attempt,) = attempts(episode)
    s, d, speed = (values[:, 0] for values in episode.truth[:3])
    assert (attempt.completed, attempt.stop - attempt.start) == (False, 19)
    assert abs(np.diff(d)).max() < 0.11
    np.testing.assert_allclose(np.diff(s), (speed[1:] + speed[:-1]) / 2 * STEP, atol=1e-6)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_pipeline_drives_every_scenario_without_touching_anybody(scenario):
    found = measure(run_episode(scenario=scenario, seed=900_001))
    assert found["collisions"] == found["other_collisions"] == 0
    assert found["speed"] > 3


def test_the_ego_is_never_in_the_dropped_lane():
    episode = run_episode(scenario="lane_drop", seed=900_002)
    s, lane = episode.truth.s[:, 0], episode.truth.lane[:, 0]
    assert s[-1] > 1500
    assert not ((lane == 3) & (s % 1000 > 500)).any()


@pytest.mark.parametrize("policy", [name for name in CONTENDERS if CONTENDERS[name].build])
def test_every_policy_drives(policy):
    contender = CONTENDERS[policy]
    trial = Trial(policy, contender.settings[0], "lane_drop", 900_000)
    found = measure(run_episode(contender.build(trial), trial.scenario, trial.seed, 20, 0))
    assert (found["completed"] > 0) == (policy != "never")


def test_the_command_gives_tables_ratios_and_a_plot(tmp_path, capsys):
    options = ["--episodes=2", "--policies=planner:2.5:3,lc2013", "--scenarios=ring", "--seed=9"]
    assert main(["evaluate", "planner", *options, "--json", f"--out={tmp_path}"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert "simulated" in result["data"]
    assert [(row["policy"], row["setting"]) for row in result["tables"]["trade_off"]] == [
        *(("never", 0), ("planner", 2.5), ("planner", 3)),
        *(("lc2013", setting) for setting in CONTENDERS["lc2013"].settings),
    ]
    ratio = result["ratios"]["lc2013"]["equal_speed"]
    assert 0 < ratio["low"] <= ratio["high"]
    assert (tmp_path / "trade_off.png").stat().st_size


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--policies=tesla", "is not one of"),
        ("--scenarios=moon", "is not one of"),
        ("--policies=mobil:fast", "settings are numbers"),
        ("--policies=mobil:-1", "settings are numbers"),
        ("--policies=planner:99", "imposed_braking"),
    ],
)
def test_an_unknown_name_or_setting_is_refused(option, cause, tmp_path, capsys):
    assert main(["evaluate", "planner", option, "--episodes=2", f"--out={tmp_path / 'out'}"]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
