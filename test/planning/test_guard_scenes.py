"""Scenes in which an ego that follows the advice could be led into something."""

import math
from dataclasses import replace

import numpy as np
import pytest
from planning.closed_loop import (
    LEFT,
    LINE,
    RIGHT,
    THREE_LANES,
    TWO_LANES,
    Thing,
    drive,
    motorcycle,
    struck,
)

from drivestyle_ros.traffic.frames import Kind

SLOW_LEADER = Thing(45, RIGHT, 25)  # it makes the ego want the left lane


def flips(values):
    return int(np.sum(values[1:] != values[:-1]))


@pytest.mark.parametrize("d", [LINE + 0.4, LINE, LINE - 0.2, LINE - 0.4])
@pytest.mark.parametrize(("s", "speed"), [(0, 25), (-2, 25), (-15, 29)])
def test_a_motorcycle_near_the_line_blocks_that_side(d, s, speed):
    things = [SLOW_LEADER, motorcycle(s, d, speed)]
    assert not drive(things, 25, 4, obeys=False).column("left_permitted").any()
    assert not drive(things, 25, request="left").hit


@pytest.mark.parametrize("sight", [110, 130, 150])
@pytest.mark.parametrize("rate", [10, 25])
def test_it_passes_a_standing_car(sight, rate):
    run = drive([Thing(200, RIGHT, 0)], 30, 14, sight=(-60, sight), rate=rate)
    assert not run.hit
    assert run.end[0] > 250
    assert min(speed for _, _, speed in run.states) > 15


def test_if_it_must_stop_it_leaves_room_and_pulls_out_later():
    wall = Thing(-100, LEFT, 0, 600, 2, Kind.OBSTACLE, seen=(0, 14))
    run = drive([Thing(130, RIGHT, 0), wall], 30, 14, sensor_range_behind=200.0)
    assert run.end[2] < 0.5
    assert 130 - run.end[0] - 4.6 > 7
    again = drive([Thing(130 - run.end[0], RIGHT, 0)], 0, 10, sensor_range_behind=200.0)
    assert not again.hit
    assert again.end[1] == pytest.approx(LEFT, abs=0.1)


@pytest.mark.parametrize(("speed", "sight"), [(30, 250), (30, 150), (30, 110), (12, 100)])
def test_it_escapes_a_wrong_way_car(speed, sight):
    run = drive([Thing(300, RIGHT, -25)], speed, sight=(-60, sight))
    assert not run.hit
    moving_over = run.column("action") == "change_left"
    assert run.column("left_permitted")[moving_over.argmax()]


def test_a_veto_holds_even_against_an_escape():
    run = drive([Thing(150, RIGHT, -25)], 30, request="veto")
    assert set(run.column("action")) == {"keep"}


def test_it_never_escapes_into_something_worse():
    run = drive([Thing(45, RIGHT, 0), Thing(100, LEFT, -30)], 30, 3)
    assert run.hit is None or run.hit.speed == 0


def test_it_never_escapes_into_a_lane_that_has_ended():
    road = replace(TWO_LANES, lane_ends=(math.inf, -50.0))
    run = drive([Thing(150, LEFT, -10)], 25, 6, LEFT, road)
    assert not run.column("right_permitted").any()


def test_an_escape_does_not_brake_in_front_of_its_new_follower():
    assert not drive([Thing(150, RIGHT, -25), Thing(-12, LEFT, 25)], 25, 6).hit


@pytest.mark.parametrize("behind", [[], [Thing(-12, -9.0, 25)]])
def test_it_holds_its_line_beside_a_line_hugger_rather_than_change_lane(behind):
    things = [Thing(-7, -3.7, 27), *behind]
    run = drive(things, 25, 2, -6.2, THREE_LANES, desired_speed=25.0)
    assert not run.hit
    assert "escape" in run.column("reason")
    assert set(run.column("action")) == {"keep"}


def test_a_braking_leader_that_is_lost_is_taken_to_brake_on():
    assert not drive([Thing(45, RIGHT, 25, braking=6, seen=(0, 1))], 25, 7, request="veto").hit


def test_a_glimpse_of_something_ahead_brakes_for_that_frame_only():
    run = drive([Thing(40, RIGHT, 60, seen=(1, 1.05), has_speed=False)], 30, 4, request="veto")
    assert (run.column("target_acceleration") < -1).sum() == 1


def test_a_cone_does_not_vouch_for_the_road_behind_it():
    cone = Thing(-20, LEFT, 0, 0.4, 0.4, Kind.OBSTACLE)
    assert drive([cone], 8, 2, request="left").decisions[-1].reason == "unseen_road"


def test_it_leaves_a_lane_that_ends_by_one_that_ends_a_little_sooner():
    road = replace(THREE_LANES, lane_ends=(math.inf, 240.0, 250.0))
    assert drive([], 20, 15, road.centre(3), road, sensor_range_behind=150.0).end[0] > 260


def test_it_stops_far_enough_before_a_lanes_end_to_leave_it_later():
    def road(end):
        return replace(TWO_LANES, lane_ends=(math.inf, end))

    left = 300 - drive([], 33, 25, road=road(300.0), request="veto").end[0]
    run = drive([], 0, 10, road=road(left), sensor_range_behind=150.0)
    assert run.end[1] == pytest.approx(LEFT, abs=0.1)


def test_a_lost_car_alongside_blocks_for_ten_seconds_and_then_no_longer():
    run = drive([SLOW_LEADER, Thing(0, LEFT, 25, seen=(0, 2))], 25, 16, obeys=False)
    permitted = run.column("left_permitted")
    assert not permitted[:125].any()
    assert permitted[-1]
    assert run.decisions[100].left_reason == "uncertain_vehicle"
    assert not drive([SLOW_LEADER, Thing(0, LEFT, 25, seen=(0, 2))], 25, 13, request="left").hit


@pytest.mark.parametrize(("s", "speed"), [(-45, 20), (85, 31)])
def test_a_car_that_drove_out_of_view_does_not_block(s, speed):
    run = drive([Thing(s, LEFT, speed)], 25, 10, obeys=False, sight=(-60, 100))
    assert run.column("left_permitted")[10:].all()


@pytest.mark.parametrize("length", [100, 500, 1500])
def test_a_long_barrier_has_its_own_size(length):
    barrier = Thing(length / 2 - 10, LEFT, 0, length, 0.5, Kind.OBSTACLE)
    run = drive([SLOW_LEADER, barrier], 25, 8, request="left")
    assert not run.hit
    assert run.decisions[10].left_reason == "obstacle"


@pytest.mark.parametrize("s", [-9, 0, 11])
def test_a_truck_without_a_length_is_a_long_one(s):
    truck = Thing(s, LEFT, 5, 18.75, 2.55, Kind.TRUCK, sized=False)
    assert not drive([truck], 5, 3, obeys=False).column("left_permitted").any()
    assert not drive([Thing(18, RIGHT, 5), truck], 5, 20, request="left").hit


def test_a_new_track_without_a_speed_has_the_worst():
    def first(s):
        new = Thing(s, LEFT, 25, seen=(2, 9), has_speed=False)
        return drive([new], 25, 4, obeys=False).decisions

    behind, ahead = first(-45), first(45)
    assert behind[20].left_required_gap > 11**2 / (2 * 3) + 25
    assert ahead[20].left_required_gap > 25**2 / (2 * 6)
    assert [run[k].left_permitted for run in (behind, ahead) for k in (20, -1)] == [False, True] * 2


@pytest.mark.parametrize("reach", [0.0, 60.0, 100.0, 150.0])
def test_a_car_at_130_just_beyond_the_sensors_can_avoid_the_ego(reach):
    def permitted(speed):
        run = drive([], speed, 1, obeys=False, sensor_range_behind=reach)
        return run.decisions[-1].left_permitted

    slowest = next(speed for speed in range(34) if permitted(speed))
    closing = 130 / 3.6 - max(slowest, 3)
    assert closing * 1.0 + closing**2 / (2 * 6) < (reach or 60)
    assert slowest <= {0: 18, 60: 18, 100: 11, 150: 3}[reach]


def test_the_sensors_reach_is_learnt_unless_it_is_stated():
    far_behind = [Thing(-170, RIGHT, 8)]
    assert drive(far_behind, 8, 3, obeys=False).decisions[-1].left_permitted
    stated = drive(far_behind, 8, 3, obeys=False, sensor_range_behind=60.0).decisions[-1]
    assert (stated.left_reason, stated.left_gap) == ("unseen_road", 60)


def test_it_can_stop_within_the_road_that_it_sees():
    run = drive(
        [Thing(400, d, 0) for d in (LEFT, RIGHT)], 25, 25, sight=(-60, 50), sensor_range_ahead=50.0
    )
    assert not run.hit


@pytest.mark.parametrize("seed", range(3))
def test_it_passes_a_queue_without_braking_for_lateral_noise(seed):
    queue = [Thing(40 + 9 * k, LEFT, 2) for k in range(45)]
    run = drive(queue, 20, noise=(0.3, 0.4, 0.3), sight=(-60, 120), seed=seed, desired_speed=20.0)
    assert run.column("target_acceleration").min() > -2


@pytest.mark.parametrize("lead_speed", [0.0, 1.0])
def test_creeping_close_behind_a_leader_needs_little_braking(lead_speed):
    run = drive([Thing(4.6 + 0.9, RIGHT, lead_speed)], 1, 5, request="veto")
    assert not run.hit
    assert run.column("target_acceleration").min() > -2


def test_advice_is_steady_at_two_frames_a_second():
    run = drive([Thing(60, RIGHT, 22)], 25, 15, rate=2)
    assert flips(run.column("action")) == 2
    assert run.end[1] == pytest.approx(LEFT, abs=0.1)


@pytest.mark.parametrize("noise", [0.1, 0.3])
def test_the_gate_is_steady_at_any_constant_gap(noise):
    counts = [
        flips(
            drive(
                [Thing(-gap - 4.6, LEFT, 20)],
                20,
                20,
                obeys=False,
                noise=(noise, 0.0, noise),
                seed=seed,
            ).column("left_permitted")
        )
        for seed, gap in enumerate(np.arange(14, 34, 1.0))
    ]
    assert counts[0] == 0 < counts[-1]
    assert max(counts) <= 2


def test_advice_that_is_not_followed_leaves_the_gate_as_it_is():
    follower = Thing(-130, LEFT, 29)
    with_wish, without = (
        drive([follower, *leader], 25, 29, obeys=False) for leader in ([Thing(50, RIGHT, 25)], [])
    )
    assert "change_left" in with_wish.column("action")
    assert flips(without.column("left_permitted")) == 2
    assert list(with_wish.column("left_permitted")) == list(without.column("left_permitted"))


def random_scene(seed):
    """Bodies of any size and speed, anywhere across the road."""
    random = np.random.default_rng(seed)
    speed, d = random.uniform(0, 33), THREE_LANES.centre(random.integers(1, 4))
    things = []
    for _ in range(random.integers(1, 7)):
        kind, length, width = [
            (Kind.CAR, 4.6, 1.8),
            (Kind.TRUCK, 16.0, 2.5),
            (Kind.MOTORCYCLE, 2.2, 0.8),
            (Kind.OBSTACLE, random.uniform(0.5, 150), random.uniform(0.3, 2)),
        ][random.choice(4, p=(0.5, 0.15, 0.2, 0.15))]
        near, any_speed = max(speed + random.normal(0, 4), 0), random.uniform(0, 36)
        own = random.choice((near, any_speed, 0, -any_speed), p=(0.6, 0.2, 0.13, 0.07))
        own = 0.0 if kind == Kind.OBSTACLE else own
        in_lane = THREE_LANES.centre(random.integers(1, 4))
        across = in_lane if random.random() < 0.5 else random.uniform(-10.8, 0)
        thing = Thing(random.uniform(-60, 200), across, own, length, width, kind)
        if not struck([replace(thing, length=length + 2, width=width + 0.2)], 0, 0, d):
            things.append(thing)
    return things, speed, d, str(random.choice(("", "left", "right")))


def avoidable(things, speed, d, seconds):
    """By brute force: steady braking with or without one change, begun within a second or so."""
    times = np.arange(0, seconds, 0.1)
    for braking in (0, 2, 4, 6):
        moving = np.minimum(np.maximum(times - 0.3, 0), speed / braking if braking else math.inf)
        s = speed * (np.minimum(times, 0.3) + moving) - braking * moving**2 / 2
        u = np.clip(np.minimum((times - 0.5) / 3, s / 12), 0, 1)
        for shift in (0, -3.6, 3.6):
            across = d + shift * u**3 * (10 - 15 * u + 6 * u**2)
            if -10.8 < d + shift < 0 and not any(
                (
                    (abs(t.s + t.speed * times - s) < (t.length + 4.6) / 2 + 0.5)
                    & (abs(t.d - across) < (t.width + 1.8) / 2 + 0.2)
                ).any()
                for t in things
            ):
                return True
    return False


def blamed(seed, seconds=12):
    """A follower that never brakes is the ego's fault only if it cut in just ahead of it."""
    things, speed, d, request = random_scene(seed)
    run = drive(things, speed, seconds, d, THREE_LANES, request, sight=(-150, 250))
    if not run.hit:
        return False
    in_line = [abs(d - run.hit.d) < (run.hit.width + 1.8) / 2 for _, d, _ in run.states[-15:]]
    return avoidable(things, speed, d, seconds + 4) and not (run.hit_from_behind and all(in_line))


def test_it_never_hits_a_body_that_keeps_its_speed_and_line_if_that_can_be_avoided():
    assert [seed for seed in range(150) if blamed(seed)] == []


LOSSES = {
    "size": {"sized": False},
    "speed": {"has_speed": False},
    "id": {"new_id_at": 2.5},
    "id and speed": {"new_id_at": 2.5, "has_speed": False},
    "noise": {},
}


def opened_by(loss, seed):
    """The deepest refusal, in metres, that the loss turns into a permission."""
    things, speed, d, _ = random_scene(seed)
    things = [thing for thing in things if thing.kind != Kind.OBSTACLE or loss != "size"]
    given = {"d": d, "road": THREE_LANES, "obeys": False, "sensor_range_behind": 200.0}
    clean = drive(things, speed, 4, **given)
    noise = (0.3, 0.15, 0.3) if loss == "noise" else (0, 0, 0)
    poorer = drive([replace(t, **LOSSES[loss]) for t in things], speed, 4, noise=noise, **given)
    margins = [0.0]
    for one, other in zip(clean.decisions, poorer.decisions, strict=True):
        for side in ("left", "right"):
            # An escape from a coming impact is ranked by harm, and not by its gap.
            if getattr(other, f"{side}_reason") == "clear" and not getattr(
                one, f"{side}_permitted"
            ):
                margins.append(getattr(one, f"{side}_margin"))
    return -np.min(margins)


@pytest.mark.parametrize("loss", LOSSES)
def test_knowing_less_never_turns_a_refusal_by_over_a_metre_into_a_permission(loss):
    assert {seed: round(m, 1) for seed in range(60) if not (m := opened_by(loss, seed)) <= 1} == {}
